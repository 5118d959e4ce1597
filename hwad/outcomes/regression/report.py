"""What a report says about a continuous score."""

from collections.abc import Iterator
from typing import Any

from hwad.errors import counted
from hwad.outcomes.regression.figures import prediction_figures
from hwad.outcomes.regression.metrics import METRICS
from hwad.outcomes.regression.outcome import Regression
from hwad.report.blocks import Block, Table
from hwad.report.cohort import cohorts_in, shareable_cohort
from hwad.report.result import Result
from hwad.report.words import row_start

__all__ = ["prediction_figures"]

CARD_METRICS = tuple(METRICS)
BASELINE_MODEL, COEFFICIENT = "A ridge regression", "Coefficient"
RIVALS = {"naive": "the training mean", "unchanged": "assuming no change"}


def shown_metrics(outcome: Regression) -> tuple[str, ...]:
    return tuple(METRICS)


terminal_metrics = shown_metrics


def subgroup_metrics(outcome: Regression) -> tuple[str, ...]:
    return "mae", "r2"


def predicted(result: Result) -> str:
    return result.configuration.target


def question(result: Result) -> str:
    return (
        f"How well can a model of {counted(result.configuration.data['predictors'], 'predictor')} predict "
        f"{predicted(result)}?"
    )


def cohort_words(data: dict[str, Any], in_prose: bool = False) -> tuple[str, str]:
    name, cell, _ = shareable_cohort(data, [])[1]
    spread = f", quartiles {cell.detail}" if cell.detail else ""
    return f"median {'score' if name == '(y)' else data.get('target_label', name)} {cell.text}{spread}", ""


def how_scored(result: Result) -> str:
    return f"with the errors in the unit of {predicted(result)}"


def coefficient_of(result: Result, label: str) -> dict[str, str]:
    return {}


def methods(result: Result) -> dict[str, str]:
    unchanged = " So did each person's own score at the index visit." if "unchanged" in result.rivals else ""
    return {"naive": f"Predicting the training rows' mean for everyone served as a reference.{unchanged}"}


def checklist(result: Result, parts: dict[str, str]) -> dict[str, str]:
    """Items of TRIPOD+AI, given the parts of the methods."""
    data = cohorts_in(result.configuration.data)[0]
    return {
        "8a-c": f"The outcome was the value of {data['target']}.",
        "10": f"There were {data['participants']} people for {data['predictors']} candidate predictors.",
        "12e": f"RMSE, MAE, R² and Pearson's correlation. {parts['naive']} {parts['uncertainty']}",
        "13": "It does not apply to a continuous outcome.",
        "15": f"A predicted value of {data['target']}, without a threshold.",
    }


def pooled_estimates(result: Result) -> dict[str, tuple[float, float, float]]:
    return {}


def performance_tables(results: list[Result]) -> Iterator[Table]:
    yield from ()


def external_blocks(result: Result) -> Iterator[Block]:
    validation = result.configuration.manifest["validation"]
    caption = (
        f"The conformal interval around a prediction should cover the true value {validation['coverage']:.0%} of the "
        "time, but need not in a cohort unlike the training one."
    )
    yield Table("conformal", caption, [row_start(result) | {"Coverage": validation["covered"]}])
