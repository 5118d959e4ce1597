"""Runs every check."""

import warnings
from collections.abc import Collection
from typing import Any

from hwad.audit import columns, copies, giveaways, shifts
from hwad.audit.probe import measure_repairs
from hwad.data.dataset import Dataset
from hwad.data.screening import screened
from hwad.leaks.finding import SEVERITIES, Finding
from hwad.leaks.guard import stopping_findings
from hwad.studies import study_named

CHECKS = (
    copies.duplicate_rows,
    copies.copied_blocks,
    shifts.shifted_groups,
    giveaways.label_in_column,
    giveaways.label_in_order,
    giveaways.missingness_predicts_label,
    giveaways.site_predicts_label,
    giveaways.defining_predictors,
    columns.codes_as_values,
    columns.linear_dependence,
    columns.constant_columns,
)


def audit_dataset(dataset: Dataset, calibrations: Collection[str] = ()) -> list[Finding]:
    """The findings, most serious first. `calibrations` names the methods that will be used."""
    dataset = screened(dataset)
    with warnings.catch_warnings(action="ignore"):
        findings = stopping_findings(dataset) + [finding for check in CHECKS for finding in check(dataset)]
        measure_repairs(dataset, findings)
    findings += columns.few_events(dataset, calibrations)
    remedies = study_named(dataset.study).remedies
    for finding in findings:
        finding.remedy = f"{finding.remedy} {remedies.get(finding.code, '')}".strip()
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def audit_record(dataset: Dataset, calibrations: Collection[str]) -> dict[str, Any]:
    """One dataset's entry in audit.json."""
    findings = [
        {key: value for key, value in vars(finding).items() if key != "repair"}
        for finding in audit_dataset(dataset, calibrations)
    ]
    return {
        "dataset": dataset.name,
        "synthetic": dataset.synthetic,
        "data_digest": dataset.digest,
        "findings": findings,
    }
