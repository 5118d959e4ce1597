"""The names, cells and sentences that many parts of a report share."""

from typing import Any

import numpy as np

from hwad.data.dataset import outcome_of
from hwad.data.describe import people_sentence
from hwad.errors import counted, listed
from hwad.report.cells import Cell, estimate
from hwad.report.cohort import cohorts_in
from hwad.report.family import Family
from hwad.report.names import EVALUATIONS
from hwad.report.result import Result

# They judge only the order of the predictions, so one prediction for everyone has a fixed score in them.
OF_ORDER = ("roc_auc", "c_index", "correlation")


def evaluation_name(result: Result) -> str:
    name = EVALUATIONS.get(result.evaluation, result.evaluation)
    return name if result.is_main else f"{name} within the training part"


def score(result: Result, metric: str) -> Cell:
    """With its 95% interval, and in a CSV file its SD across the folds."""
    is_fixed = result.role == "naive" and metric in OF_ORDER
    low, high = result.interval(metric) if metric in result.scores and not is_fixed else (np.nan, np.nan)
    return estimate(result.mean(metric), low, high, result.digits, SD=result.sd(metric))


def with_any_intervals(result: Result) -> str:
    """For a caption."""
    return "" if result.untested else ", with 95% intervals"


def dataset_name(data: dict[str, Any]) -> str:
    return data.get("label", data["name"]) + (" (synthetic data)" if data["synthetic"] else "")


def cohort_name(data: dict[str, Any]) -> str:
    """With what sets it apart from the report's other tables of that name, such as a filter."""
    return dataset_name(data) + (f" ({data['apart']})" if data.get("apart") else "")


def dataset_sentence(data: dict[str, Any]) -> str:
    return " ".join(map(_cohort_sentence, cohorts_in(data)))


def _cohort_sentence(data: dict[str, Any]) -> str:
    counts, remark = outcome_of(data).report.cohort_words(data)
    name = cohort_name(data) + (f", on which the models were {data['role']}" if "role" in data else "")
    size = f"{data['rows']:,} rows ({counts}), {counted(data['predictors'], 'predictor')}"
    return f"{name}: {size}. {people_sentence(data)} {remark}".strip()


def row_start(result: Result) -> dict[str, Any]:
    return {"Configuration": result.name, "Model": result.label, "evaluation": result.evaluation}


def family_title(family: Family) -> str:
    first = family.results[0]
    title = f"{dataset_name(first.configuration.data)}, {evaluation_name(first)}"
    title += f" ({family.apart})" if family.apart else ""
    return title + (", exploratory" if first.exploratory else "")


def finding_sentence(finding: dict[str, Any]) -> str:
    return " ".join(filter(None, [finding["summary"], finding["effect"]]))


def incomparable_sentence(result: Result) -> str:
    """For a validation whose predictors are not those that the model knows."""
    if not (faults := result.incomparable):
        return ""
    named = listed((f"{column} ({reason})" for column, reason in faults.items()), 5)
    return f"This cohort is not comparable with the training data in {named}, so these scores do not judge the model."
