"""Runs every check."""

import warnings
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


def audit_dataset(dataset: Dataset, stepwise_calibration: bool = False) -> list[Finding]:
    """Looks for leaks and defects in a table, and returns the findings with the most serious first.

    Parameters
    ----------
    dataset : Dataset
    stepwise_calibration : bool
        Whether isotonic calibration will be used, which needs more cases.

    Examples
    --------
    >>> [finding.code for finding in hwad.audit_dataset(hwad.load_table(cohort.assign(empty=0.0), "diagnosis"))]
    ['constant-columns']
    """
    dataset = screened(dataset)
    with warnings.catch_warnings(action="ignore"):
        findings = stopping_findings(dataset) + [finding for check in CHECKS for finding in check(dataset)]
        measure_repairs(dataset, findings)
    # An external cohort adds nobody to learn from.
    findings += columns.few_events(dataset.cohorts[0] if dataset.cohorts else dataset, stepwise_calibration)
    remedies = study_named(dataset.study).remedies
    for finding in findings:
        finding.remedy = f"{finding.remedy} {remedies.get(finding.code, '')}".strip()
    return sorted(findings, key=lambda finding: SEVERITIES.index(finding.severity))


def audit_record(dataset: Dataset, stepwise_calibration: bool = False) -> dict[str, Any]:
    """One dataset's entry in audit.json."""
    findings = [
        {key: value for key, value in vars(finding).items() if key != "repair"}
        for finding in audit_dataset(dataset, stepwise_calibration)
    ]
    return {
        "dataset": dataset.name,
        "synthetic": dataset.synthetic,
        "data_digest": dataset.digest,
        "findings": findings,
    }
