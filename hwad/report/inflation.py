"""Says in plain words when a defect in the table inflates a score, why, and what to believe instead."""

import json
from dataclasses import dataclass
from typing import Any

from hwad.errors import listed
from hwad.report.result import Result

# A smaller fall of the audit's forest is within its own noise.
NOTICEABLE = 0.02
# Each with its article, and its score by chance.
AUDIT_METRICS = {"roc_auc": ("a ROC-AUC", 0.5), "r2": ("an R²", 0.0)}
CAUSES = {
    "shifted-groups": "its rows appear to mix the measurements of different people",
    "copied-blocks": "blocks of values were copied between participants",
    "label-copy": "the label is repeated among its predictors ({columns})",
    "label-in-column": "a predictor gives the label away ({columns}), as if it were derived from the diagnosis",
    "follow-up-time": "a follow-up time is among its predictors ({columns})",
    "future-values": "predictors hold what was known only later ({columns})",
    "class-means": "cells were filled in with values of their own class",
    "oversampled": "some rows were interpolated between others",
    "near-copies": "many rows are near copies of others",
    "defining-predictors": "scores that define the diagnosis are among its predictors ({columns})",
    "site-predicts-label": "the classes come largely from different sites or phases",
    "missingness-predicts-label": "the pattern of its empty cells reveals the label",
}
# These are defects however little the forest gains from them.
ALWAYS = {"label-copy", "future-values", "follow-up-time", "class-means", "oversampled", "near-copies"}
# These are certain enough to count at a smaller fall.
STRUCTURAL = {"shifted-groups": 0.005, "copied-blocks": 0.005}
# No repair of the table can undo these.
BEYOND_REPAIR = {"oversampled", "near-copies"}
# A model need not pick these up, so it must score above the repaired table to show that it did.
INDIRECT = {"site-predicts-label", "missingness-predicts-label"}
BY_COLUMNS = {"label-copy", "future-values", "follow-up-time", "label-in-column", "defining-predictors", "class-means"}


@dataclass(frozen=True)
class Inflation:
    causes: str
    # The audit's metric, with its article.
    a_metric: str
    # The score of the audit's forest on the table as given and without the defects, where it could be measured.
    forest: tuple[float, float] | None
    own_score: float
    # Whether the verdict quotes another metric, so that the model's own score in this one must be said too.
    other_metric: bool
    # A predictor that gives the label away can also be a very good marker.
    certain: bool

    @property
    def verb(self) -> str:
        return "inflated" if self.certain else "likely inflated"

    @property
    def metric(self) -> str:
        return self.a_metric.split()[1]

    @property
    def repaired(self) -> float | None:
        """The best estimate without the defects. The forest's says nothing about a model that scores below it."""
        return None if self.forest is None or self.own_score < self.forest[1] else self.forest[1]

    def sentences(self) -> str:
        opening = f"These scores are {self.verb} by the table: {self.causes}."
        if self.forest is None:
            return f"{opening} No estimate without that can be made from it."
        given, repaired = self.forest
        measured = f"a standard random forest falls from {given:.2f} to {repaired:.2f} when the table is repaired"
        own = f", against this model's {self.own_score:.2f}" if self.other_metric else ""
        if self.own_score < repaired:
            estimate = f"This model's {self.metric} without that is unknown, and probably lower; {measured}."
        else:
            estimate = (
                f"The best estimate without that is {self.a_metric} of about {repaired:.2f}{own}, since {measured}."
            )
        return f"{opening} {estimate}"

    def stamp(self, table: str) -> str:
        """Short enough for a figure."""
        text = f"Scores are {self.verb} by defects in {table}"
        if self.repaired is None:
            return f"{text}."
        return f"{text} (without them, {self.metric} is about {self.repaired:.2f})."


def _reaches(finding: dict[str, Any], result: Result) -> bool:
    """Whether this result can have profited from the defect."""
    if finding["code"] == "site-predicts-label" and result.by_site:
        return False
    metric = result.outcome.audit_metric
    repaired = finding["auc"].get("changed", AUDIT_METRICS[metric][1])
    if finding["code"] in INDIRECT and result.mean(metric) < repaired + NOTICEABLE:
        return False
    if finding["code"] in BY_COLUMNS and "selected_features" in result.folds:
        used = {name for text in result.folds["selected_features"] for name in json.loads(text)}
        return not used.isdisjoint(_columns(finding))
    return True


def _columns(finding: dict[str, Any]) -> list[str]:
    evidence = finding["evidence"]
    return list(evidence.get("columns") or evidence.get("agreement") or [])


def _inflates(finding: dict[str, Any]) -> bool:
    auc = finding["auc"]
    if finding["severity"] != "serious" or finding["code"] not in CAUSES:
        return False
    if finding["code"] in ALWAYS or "changed" not in auc:
        return True
    return auc["as_given"] - auc["changed"] >= STRUCTURAL.get(finding["code"], NOTICEABLE)


def inflation_of(result: Result) -> Inflation | None:
    findings = [each for each in result.configuration.findings if _inflates(each) and _reaches(each, result)]
    codes = [each["code"] for each in findings]
    # A copy of the label also gives it away, which need not be said twice.
    said = [each for each in findings if each["code"] != "label-in-column" or "label-copy" not in codes]
    if not said:
        return None
    said.sort(key=lambda each: list(CAUSES).index(each["code"]))
    causes = [CAUSES[each["code"]].format(columns=listed(_columns(each), 3)) for each in said]
    measured = [each["auc"] for each in findings if "changed" in each["auc"]]
    forest = None
    if measured and BEYOND_REPAIR.isdisjoint(codes):
        together = len(findings) > 1
        repaired = min(each.get("all_changed", each["changed"]) if together else each["changed"] for each in measured)
        forest = measured[0]["as_given"], min(repaired, measured[0]["as_given"])
    metric = result.outcome.audit_metric
    return Inflation(
        ", and ".join(causes),
        AUDIT_METRICS[metric][0],
        forest,
        result.mean(metric),
        result.scoring != metric,
        codes != ["label-in-column"],
    )


def inflation_sentences(result: Result) -> str:
    inflation = inflation_of(result)
    return inflation.sentences() if inflation else ""
