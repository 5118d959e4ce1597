"""Figures of a regressor's held-out predictions. They show bins of people, never a single person."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.outcomes.regression.outcome import Regression
from hwad.report.blocks import Block, Figure
from hwad.report.canvas import COLOURS, GREY, panels, short, title
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.stats.calibration import quantile_bins
from hwad.stats.privacy import FEWEST_PEOPLE, merged_bins, shared_histogram

MOST_SHOWN, BINS = 8, 20


def prediction_figures(comparison: Comparison) -> Iterator[Block]:
    results = comparison.featured(MOST_SHOWN, Regression.kind)
    bins = f"Each point is the mean of a bin of {FEWEST_PEOPLE} or more people, and its line their SD."
    caption = f"Observed against predicted values, which should lie on the dashed line. {bins}"
    yield Figure("predicted", caption, partial(_against_predicted, results, False))
    caption = f"Residuals (observed minus predicted) against predicted values. {bins}"
    yield Figure("residuals", caption, partial(_against_predicted, results, True))
    caption = (
        f"The distribution of the residuals, within three SDs. Bars are joined until they hold {FEWEST_PEOPLE} people."
    )
    yield Figure("residual_distribution", caption, partial(_distribution, results), detail=True)


def _against_predicted(results: list[Result], residuals: bool) -> Any:
    figure, axes = panels(len(results), columns=3, left=0.7)
    for axis, result in zip(axes, results, strict=True):
        row, y, _, predicted = result.pooled
        table = pd.DataFrame({"x": predicted, "y": y - predicted if residuals else y})
        bins = table.groupby(merged_bins(quantile_bins(predicted, BINS), result.people[row]))
        x, target = bins["x"].mean(), short(result.configuration.target, 20)
        axis.errorbar(x, bins["y"].mean(), bins["y"].std(), fmt="o", color=COLOURS[0], markersize=3, elinewidth=0.6)
        through = (x.mean(), 0 if residuals else x.mean())
        axis.axline(through, slope=int(not residuals), color=GREY, linewidth=0.7, linestyle="--")
        if not residuals:
            ends = *axis.get_xlim(), *axis.get_ylim()
            axis.set(xlim=(min(ends), max(ends)), ylim=(min(ends), max(ends)))
        axis.set(
            xlabel=f"Predicted {target}", ylabel="Residual" if residuals else "Observed", title=title(result.label)
        )
        axis.locator_params(nbins=4)
    return figure


def _distribution(results: list[Result]) -> Any:
    figure, axes = panels(len(results), columns=3, height=1.4, left=0.7)
    for axis, result in zip(axes, results, strict=True):
        row, y, _, predicted = result.pooled
        residuals = y - predicted
        edges = residuals.mean() + np.linspace(-3, 3, BINS + 1) * (residuals.std() or 1)
        within = (edges[0] <= residuals) & (residuals <= edges[-1])
        heights = shared_histogram(residuals[within], result.people[row][within], edges)
        axis.stairs(heights, edges, fill=True, color=COLOURS[0])
        axis.axvline(0, color=GREY, linewidth=0.7, linestyle="--")
        axis.set(xlabel="Residual", ylabel="Predictions", title=title(result.label))
        axis.locator_params(nbins=4)
    return figure
