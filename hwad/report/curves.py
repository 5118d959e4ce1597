"""The calibration and decision curves of several models' risks, in one panel each."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import ndtri

from hwad.report.blocks import Figure
from hwad.report.canvas import GREY, colour, legend_beside, overlay
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.report.words import family_title
from hwad.stats.calibration import quantile_bins
from hwad.stats.curves import net_benefit
from hwad.stats.privacy import FEWEST_PEOPLE, merged_bins

# More bands than this would hide each other.
MOST_BANDS = 3
# Of a result and some of its pooled rows: whether each is a case, and what it weighs.
CasesOf = Callable[[Result, np.ndarray], tuple[np.ndarray, np.ndarray]]


def about(family: Family, titled: bool) -> str:
    """The start of a caption."""
    return f"{family_title(family)}. " if titled else ""


def calibration_points(result: Result, cases_of: CasesOf, code: int = 1) -> np.ndarray:
    """Rows for the bins' mean risks, their observed shares, and the ends of Wilson's interval for their people."""
    risk, people, points = result.pooled.output[:, code], result.people[result.pooled.row], []
    bins, z = merged_bins(quantile_bins(risk), people), ndtri(0.975)
    for rows in (bins == each for each in np.unique(bins)):
        cases, weights = cases_of(result, rows)
        # Over several seeds a bin holds more different people than it does in any one.
        known = people[rows][weights > 0]
        size = max(1, min(len(np.unique(known)), len(known) / len(result.configuration.jobs)))
        share, pull = np.clip(np.mean(cases * weights), 0, 1), z**2 / size
        centre, margin = share + pull / 2, np.sqrt(pull * share * (1 - share) + pull**2 / 4)
        points.append([risk[rows].mean(), share, (centre - margin) / (1 + pull), (centre + margin) / (1 + pull)])
    return np.transpose(points)


def calibration_figure(family: Family, titled: bool, cases_of: CasesOf, observed: str) -> Figure:
    results = family.results
    bands = f"The band is the 95% interval of {results[0].in_prose}"
    if 1 < len(results) <= MOST_BANDS:
        bands = "The bands are 95% intervals"
    caption = (
        f"{about(family, titled)}Calibration: the {observed.lower()} against the predicted risk, in up to ten bins of "
        f"{FEWEST_PEOPLE} or more people. Risks that are right lie on the dashed line. {bands}."
    )
    return Figure("calibration", caption, partial(_calibration, results, cases_of, observed))


def _calibration(results: list[Result], cases_of: CasesOf, observed: str) -> Any:
    figure, axis = overlay(labels := [each.label for each in results])
    points, lines = [calibration_points(each, cases_of) for each in results], []
    for index, (risk, share, low, high) in enumerate(points):
        lines += axis.plot(risk, share, "o-", color=colour(index), markersize=2.5, linewidth=1, zorder=9 - index / 9)
        if index == 0 or len(results) <= MOST_BANDS:
            axis.fill_between(risk, low, high, color=colour(index), alpha=0.14, linewidth=0)
    top = min(1, 1.1 * max(np.nanmax(each) for each in points))
    axis.plot([0, top], [0, top], color=GREY, linewidth=0.7, linestyle="--")
    axis.set(xlabel="Predicted risk", ylabel=observed, xlim=(-0.02 * top, 1.02 * top), ylim=(-0.02 * top, 1.02 * top))
    axis.locator_params(nbins=5)
    legend_beside(axis, lines, labels)
    return figure


def decision_figure(family: Family, titled: bool, cases_of: CasesOf) -> Figure:
    caption = (
        f"{about(family, titled)}Decision curves: the net benefit of acting on everyone above a risk, at this cohort's "
        "share of cases. A model is of use where it lies above both grey lines."
    )
    return Figure("decision", caption, partial(_decision, family.results, cases_of))


def _decision(results: list[Result], cases_of: CasesOf) -> Any:
    drawn = {each: {"color": colour(index)} for index, each in enumerate(results)}
    drawn |= {results[0].baseline: {"color": "black", "linestyle": ":"}} if results[0].baseline else {}
    figure, axis = overlay(labels := [*(each.label for each in drawn), "Act on everyone", "Act on nobody"], 3.4, 2.3)
    observed = {each: cases_of(each, np.ones(len(each.pooled.y), dtype=bool)) for each in drawn}
    cases, weights = observed[results[0]]
    share, highest = max(np.mean(cases * weights), 0.01), np.quantile(results[0].pooled.output[:, 1], 0.98)
    thresholds, lines = np.linspace(0.01, 0.95, 48) * min(1, max(2 * share, highest) / 0.8), []
    for index, (each, style) in enumerate(drawn.items()):
        benefit = net_benefit(observed[each][0], each.pooled.output[:, 1], thresholds, observed[each][1])
        lines += axis.plot(thresholds, benefit, linewidth=1.1, zorder=9 - index / 9, **style)
    lines += axis.plot(
        thresholds, net_benefit(cases, np.ones(len(cases)), thresholds, weights), "--", color=GREY, linewidth=0.9
    )
    lines += axis.plot(thresholds, 0 * thresholds, color=GREY, linewidth=0.9)
    axis.set(
        xlabel="Risk from which one acts", ylabel="Net benefit", xlim=(0, None), ylim=(-0.15 * share, 1.08 * share)
    )
    axis.locator_params(nbins=5)
    legend_beside(axis, lines, labels)
    return figure
