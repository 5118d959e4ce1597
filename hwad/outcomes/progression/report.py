"""What a report says about follow-up and absolute risks."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from hwad.errors import counted
from hwad.outcomes.classification import report as of_classes
from hwad.outcomes.classification.report import OF_TWO_CUTOFFS
from hwad.outcomes.progression.figures import cases_of, prediction_figures, unit_of
from hwad.outcomes.progression.outcome import Progression
from hwad.outcomes.progression.visits import LATER
from hwad.report.blocks import Block, Table
from hwad.report.cells import estimate
from hwad.report.cohort import class_sizes, cohorts_in
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.calibration import calibration_line, observed_risk
from hwad.stats.privacy import shown_counts
from hwad.wording import series

__all__ = ["prediction_figures"]

MAIN = ("roc_auc", "brier", "c_index")
CARD_METRICS = (*MAIN, "threshold_sensitivity", "threshold_specificity", *OF_TWO_CUTOFFS)
BASELINE_MODEL, COEFFICIENT = "A cause-specific Cox model", "Hazard ratio"
RIVALS = {"naive": "the risk without predictors"}
STATES = {
    "competing": "had a competing event",
    "censored": "were censored",
    "followed": "were still followed",
}


def shown_metrics(outcome: Progression) -> tuple[str, ...]:
    return MAIN


def terminal_metrics(outcome: Progression) -> tuple[str, ...]:
    return *MAIN, *OF_TWO_CUTOFFS


def subgroup_metrics(outcome: Progression) -> tuple[str, ...]:
    return MAIN[1:]


def _status_column(result: Result) -> str:
    """A status that hwad derived from visits goes by the name of the column that it came from."""
    configuration, target = result.configuration, result.configuration.data["target"]
    return configuration.named(target if target in configuration.names else target.removeprefix(LATER))


def _statuses(result: Result, role: str) -> str:
    """A status that is only a number needs its column's name."""
    names = map(result.configuration.named, result.configuration.data["outcome"][role])
    return series(
        [f"{_status_column(result)} = {name}" if name.lstrip("-").isdigit() else name for name in names], "or"
    )


def _horizon(data: dict[str, Any]) -> str:
    horizon, unit = f"{data['outcome']['horizon']:.10g}", unit_of(data)
    return (
        f"{horizon} {unit.removesuffix('s') if horizon == '1' else unit}" if unit else f"a follow-up time of {horizon}"
    )


def predicted(result: Result) -> str:
    event, column = _statuses(result, "event"), _status_column(result)
    if event == f"{column} = 1" and not _statuses(result, "competing"):
        # The column only flags the event, so its name says it all.
        event = "the event" if column.lower() in {"status", "event", "outcome", "the outcome"} else column
    return f"the risk of {event}"


def question(result: Result) -> str:
    data, competing = result.configuration.data, _statuses(result, "competing")
    asked = (
        f"How well can a model of {counted(data['predictors'], 'predictor')} estimate {predicted(result)} by "
        f"{_horizon(data)}"
    )
    return f"{asked}, when {competing} can come first?" if competing else f"{asked}?"


def cohort_words(data: dict[str, Any], in_prose: bool = False) -> tuple[str, str]:
    """How many had the event, and a remark on the others."""
    others, cases = class_sizes(data)
    counts = f"{cases} with the event by {_horizon(data)}"
    if not (cases.isdigit() and others.isdigit()):
        # The risk, or the others' counts, would give a hidden count away.
        return counts, ""
    # The report shows the number of cases elsewhere, so a small count must hide among the others alone.
    states = [name for name in STATES if data["states"][name]]
    sizes = [data["states"][name] for name in states]
    fates = [f"{size} {STATES[name]}" for name, size in zip(states, shown_counts(sizes, sizes), strict=True)]
    return (
        counts,
        f"Of those without the event, {series(fates)}. The observed risk of the event is {data['incidence']:.1%}.",
    )


def how_scored(result: Result) -> str:
    return f"at {_horizon(result.configuration.data)} and weighted for censoring"


def coefficient_of(result: Result, label: str) -> dict[str, str]:
    return {}


def methods(result: Result) -> dict[str, str]:
    said, data = result.description["methods"], result.configuration.data
    event = f"The event was {_statuses(result, 'event')}"
    if competing := _statuses(result, "competing"):
        event += f", with {competing} as a competing event"
    return {
        "calibration": said.get("calibration", "Risks were not recalibrated."),
        "decision": said.get("threshold", ""),
        "outcome": (
            f"{event}, and its absolute risk by {_horizon(data)} was predicted. Controls were all who were known not "
            "to have it by then."
        ),
        "scores": (
            "ROC-AUC, the Brier score and the concordance index (Wolbers et al. 2014) used Kaplan-Meier weights for "
            "censoring (Blanche et al. 2013), which assume that it does not depend on the predictors. The training "
            "rows' cumulative incidence served as the reference."
        ),
    }


def checklist(result: Result, parts: dict[str, str]) -> dict[str, str]:
    """Items of TRIPOD+AI, given the parts of the methods."""
    data = cohorts_in(result.configuration.data)[0]
    return {
        "8a-c": parts["outcome"],
        "10": f"There were {data['rows']} rows, {cohort_words(data)[0]}.",
        "12e": f"Discrimination, calibration and net benefit at the horizon. {parts['scores']} {parts['uncertainty']}",
        "12g": parts["calibration"],
        "13": of_classes.checklist(result, parts | {"decision": ""})["13"],
        "15": f"The absolute risk of the event by the horizon. {parts.get('decision', 'No threshold was set.')}",
    }


@lru_cache(maxsize=64)
def pooled_estimates(result: Result) -> dict[str, tuple[float, float, float]]:
    """Those that are no mean over folds, each with its interval."""
    (cases, weights), risk, people = (
        cases_of(result, np.ones(len(result.pooled.y), dtype=bool)),
        result.pooled.output[:, 1],
        result.people[result.pooled.row],
    )
    if result.small_strata or np.isnan(weights).any():
        return {}
    known = weights > 0
    slope, intercept = zip(*calibration_line(cases[known], risk[known], people[known], weights[known])[:3], strict=True)
    return {
        "mean_risk": (float(risk.mean()), np.nan, np.nan),
        "observed_risk": observed_risk(cases * weights, people),
        "calibration_slope": slope,
        "calibration_intercept": intercept,
    }


def performance_tables(results: list[Result]) -> Iterator[Table]:
    titles = ("Mean risk", "Observed risk", "Slope", "Intercept")
    rows = [
        row_start(each) | {title: estimate(*each) for title, each in zip(titles, estimates.values(), strict=True)}
        for each in results
        if (estimates := pooled_estimates(each))
    ]
    if rows:
        caption = (
            "Calibration of the pooled held-out risks, with 95% intervals. The observed risk is the cumulative "
            f"incidence. {of_classes.IDEAL_CALIBRATION}"
        )
        yield Table("calibration", caption, rows)
    yield from of_classes.cut_tables(results)


def external_blocks(result: Result) -> Iterator[Block]:
    yield from ()
