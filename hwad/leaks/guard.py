"""Stops a run on a table that has the label worked in, unless the user has accepted the finding."""

import warnings
from dataclasses import replace
from functools import lru_cache

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.screening import screened
from hwad.errors import HwadError, suggestion
from hwad.leaks.class_means import class_means
from hwad.leaks.finding import Finding
from hwad.leaks.follow_up import follow_up_times, future_values
from hwad.leaks.label_copies import label_copies
from hwad.leaks.near_copies import near_copies
from hwad.leaks.oversampling import oversampled
from hwad.leaks.stray_codes import coded_labels

CHECKS = {
    "label-copy": label_copies,
    "follow-up-time": follow_up_times,
    "future-values": future_values,
    "code-in-label": coded_labels,
    "class-means": class_means,
    "oversampled": oversampled,
    "near-copies": near_copies,
}


def stopping_findings(dataset: Dataset) -> list[Finding]:
    with warnings.catch_warnings(action="ignore"):
        findings = [finding for check in CHECKS.values() for finding in check(dataset)]
    # Interpolated rows are near twins too.
    explained = any(each.code == "oversampled" for each in findings)
    return [each for each in findings if not (explained and each.code == "near-copies")]


# A sweep's jobs share one dataset, and each would check it again.
@lru_cache(maxsize=16)
def guarded(given: Dataset) -> Dataset:
    """The dataset as it may be evaluated, with a note for each accepted finding."""
    dataset = screened(given)
    for code in dataset.accepted:
        if code not in CHECKS:
            raise HwadError(f"dataset.accept: no finding '{code}' stops a run. {suggestion(code, CHECKS)}")
    findings = stopping_findings(dataset)
    if refused := [each for each in findings if each.code not in dataset.accepted]:
        causes = " ".join(f"{each.summary} {each.remedy}" for each in refused)
        codes = [each.code for each in findings]
        raise HwadError(
            f"Every score on this table would be meaningless. {causes} To run in spite of this, with the result "
            f"marked, add {option('accept', codes)}."
        )
    # A finding about the label itself inflates nothing, and accepting it says that the value is real.
    leaks = [each for each in findings if each.code != "code-in-label"]
    marks = [f"The scores are inflated: the run went on in spite of [{each.code}]. {each.summary}" for each in leaks]
    return replace(dataset, notes=(*marks, *dataset.notes)) if marks else dataset
