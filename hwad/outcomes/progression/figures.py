"""Figures of held-out risks against what the follow-up showed."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from hwad.data.dates import unit_in
from hwad.outcomes.progression.outcome import Progression
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import colour, legend_beside, overlay, panels, same_range, title
from hwad.report.cells import Cell
from hwad.report.comparison import Comparison
from hwad.report.curves import about, calibration_figure, decision_figure
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.calibration import quantile_bins
from hwad.stats.follow_up import censoring_weights, follow_up, incidence
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import binary_auc
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, enough, is_few, merged_bins, rounded, withheld
from hwad.stats.resampled import defined_mean

STEPS = 10
RISK_GROUPS = (("low", colour(2)), ("middle", colour(0)), ("high", colour(1)))


def horizon_of(result: Result) -> float:
    assert isinstance(result.outcome, Progression)
    return result.outcome.until


def cases_of(result: Result, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Whether each of those pooled rows is a case, and its censoring weight among them."""
    y = result.pooled.y[rows]
    return y["case"] == 1, censoring_weights(y, horizon_of(result))


def prediction_figures(comparison: Comparison) -> Iterator[Block]:
    if any(each.small_strata for each in comparison.results if each.outcome.kind == Progression.kind):
        yield f"Results with fewer than {FEWEST_PEOPLE} held-out cases or controls are not drawn."
    titled = len(comparison.families) > 1
    for family in comparison.overlaid(Progression.kind):
        results, start = family.results, about(family, titled)
        curves = {each: auc_over_time(each) for each in (*results, results[0].baseline) if each}
        if len(curves[results[0]]) > 1:
            caption = (
                f"{start}How well the risk at the horizon picks out those who have the event by each earlier time."
            )
            yield Figure("auc_over_time", caption, partial(_auc_over_time, curves))
        rows = (
            row_start(each) | {"Time": Cell(f"{time:.10g}", {"": time}), "ROC-AUC": auc}
            for each, curve in curves.items()
            for time, auc in curve.items()
        )
        yield Table("auc_over_time", f"{start}The ROC-AUC by each time up to the horizon.", rows, detail=True)
        yield calibration_figure(family, titled, cases_of, "Observed incidence")
        seed = ", under the first seed" if len(results[0].configuration.jobs) > 1 else ""
        caption = (
            f"{start}Cumulative incidence in thirds of the held-out risk{seed}. Below are the numbers still at risk, "
            f"rounded to tens. Each piece of a line covers the events of {FEWEST_PEOPLE} or more people. A third with "
            "fewer has no line, nor has one that would give them away."
        )
        yield Figure("incidence", caption, partial(_incidence, results[:3]))
        yield decision_figure(family, titled, cases_of)


def _auc_by(part: Predictions, time: float) -> float:
    y = follow_up(part.y["time"], part.y["status"], time)
    return binary_auc(y["case"] == 1, part.output[:, 1], censoring_weights(y, time)[None])[0]


def _step_ends(y: np.ndarray, people: np.ndarray, horizon: float) -> np.ndarray:
    """Round times up to the horizon, between which enough people have the event."""
    times, cases = np.linspace(0, horizon, STEPS + 1), y["case"] == 1
    if not enough(people[cases]):
        return times[:0]
    steps = merged_bins(np.searchsorted(times[1:], y["time"][cases]), people[cases])
    return np.append(times[np.unique(steps)[1:]], horizon)


def auc_over_time(result: Result) -> dict[float, float]:
    times = _step_ends(result.pooled.y, result.people[result.pooled.row], horizon_of(result)).tolist()
    return {
        time: float(defined_mean(np.array([_auc_by(each, time) for each in result.scored_parts]))) for time in times
    }


def unit_of(data: dict[str, Any]) -> str | None:
    """Of the follow-up time, if its name or the one that the user gave it says so."""
    return unit_in(data.get("time_label", data["time"]))


def _time_label(result: Result) -> str:
    unit = unit_of(result.configuration.data)
    return f"Follow-up ({unit})" if unit else "Follow-up time"


def _auc_over_time(curves: dict[Result, dict[float, float]]) -> Any:
    figure, axis = overlay(labels := [each.label for each in curves], 3.4, 2.3)
    lines = []
    for index, (result, curve) in enumerate(curves.items()):
        style = {"color": "black", "linestyle": ":"} if result.role else {"color": colour(index)}
        lines += axis.plot(list(curve), list(curve.values()), marker="o", markersize=2.5, linewidth=1.1, **style)
    lowest = np.nanmin([0.5, *(auc for curve in curves.values() for auc in curve.values())])
    axis.set(xlabel=_time_label(next(iter(curves))), ylabel="ROC-AUC", xlim=(0, None), ylim=(lowest, 1))
    legend_beside(axis, lines, labels)
    return figure


def _at_risk(people: int) -> str:
    """Rounded, since the fall from one exact number to the next can be a single person."""
    return FEW if is_few(people) else str(rounded(people))


def _incidence(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3, height=1.6, left=0.75, bottom=1.0)
    for axis, result in zip(axes, results, strict=True):
        first = result.held_out.of_seed(result.keys[0][0])[0]
        first, horizon = first.take(np.unique(first.row, return_index=True)[1]), horizon_of(result)
        groups, ticks = quantile_bins(first.output[:, 1], len(RISK_GROUPS)), np.linspace(0, horizon, 5)
        cases = [
            result.people[first.row[(groups == code) & (first.y["case"] == 1)]] for code in range(len(RISK_GROUPS))
        ]
        hidden = withheld([len(np.unique(each)) for each in cases])
        for code in np.unique(groups):
            y, people = first.y[groups == code], result.people[first.row[groups == code]]
            name, shade = RISK_GROUPS[code]
            if code not in hidden:
                times = _step_ends(y, people, horizon)
                axis.plot(np.append(0, times), np.append(0, incidence(y, times)), color=shade)
            # In a row under the axis, which also serves as the legend.
            place = {"y": -0.38 - 0.095 * code, "transform": axis.get_xaxis_transform(), "color": shade, "fontsize": 7}
            axis.text(x=-0.17 * horizon, s=name, ha="right", **place)
            for tick in ticks:
                axis.text(x=tick, s=_at_risk(len(np.unique(people[y["time"] >= tick]))), ha="center", **place)
        axis.set_xticks(ticks, [f"{tick:.4g}" for tick in ticks])
        axis.set(xlabel=_time_label(result), ylabel="Cumulative incidence", title=title(result.label))
        axis.set_xlim(-0.05 * horizon, 1.05 * horizon)
        axis.locator_params(axis="y", nbins=4)
        axis.set_ylim(bottom=0)
    same_range(axes, "y")
    return figure
