"""The gain over a baseline, and panels of different sizes."""

import math
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from hwad.report import canvas
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY
from hwad.report.cells import Cell, estimate, p_value
from hwad.report.comparison import Comparison
from hwad.report.panels import Panels, averaging_sentence, gains, panel_size, panels_of, selected_size, selections
from hwad.report.sections.tuning import frequency_bars
from hwad.report.verdict import panel_sentence
from hwad.report.words import row_start

MOST_SHOWN, MOST_TICKS = 4, 14


def added_value_blocks(comparison: Comparison) -> Iterator[Block]:
    rows = [
        row_start(result)
        | {"Set against": gain.rival.label, "Metric": result.metric(gain.metric).label}
        | {"Model's score": result.mean(gain.metric), "Baseline's score": gain.rival.mean(gain.metric)}
        | {"Gain": estimate(gain.mean, gain.low, gain.high, result.digits), "Holm p": p_value(gain.p)}
        for family in comparison.families
        for role in family.results[0].outcome.rivals
        for result, gain in gains(family, role).items()
    ]
    if rows:
        yield Table(
            "added_value",
            "Each model against a simpler prediction, on the same folds. The gain has its 95% interval.",
            rows,
        )


def blocks(comparison: Comparison) -> Iterator[Block]:
    for panels in [each for family in comparison.families for each in panels_of(family)][:MOST_SHOWN]:
        label, chosen = panels.best.metric(panels.metric).label, selections(panels.smallest)
        yield (
            f"{panel_sentence(panels)} Each fold chooses its own predictors, so the scores belong to that "
            "procedure. A fixed list of the most frequent ones would need another cohort to confirm it."
        )
        if averaging_sentence(panels.smallest):
            yield "A run with pooled calibration (calibration=pooled) has one model, and so one panel."
        rows = (
            row_start(each)
            | {
                "Selected": Cell(f"{selected_size(each):g}", {"": selected_size(each)}),
                "Needed": Cell(f"{panel_size(each):g}", {"": panel_size(each)}),
                label: each.mean(panels.metric),
                "Loss": estimate(loss, low, high, each.digits),
            }
            for each, (loss, low, high) in panels.losses.items()
        )
        yield Table(
            "panels",
            "The median numbers of predictors that one model selects and that a prediction needs, each panel's score, "
            "and its loss against the best with a 95% interval.",
            rows,
        )
        caption = (
            f"{label} by the size of the panel, with 95% intervals. The grey band is the margin within which a panel "
            f"counts as good as the best, {panels.best.in_prose}."
        )
        yield Figure("panels", caption, partial(_by_size, panels))
        counts = Counter(name for each in chosen for name in sorted(each)).most_common()
        shares = {name: count / len(chosen) for name, count in counts}
        caption = f"How often each predictor was in the panel of {panels.smallest.in_prose}."
        yield Figure("panel_features", caption, partial(frequency_bars, {"": shares}))
        yield Table(
            "panel_features",
            caption,
            ({"Predictor": name, "Share of folds": share} for name, share in shares.items()),
            detail=True,
        )


def _by_size(panels: Panels) -> Any:
    figure, (axis,) = canvas.panels(1, height=1.9, left=0.65, bottom=0.62, widest=4.2)
    results, metric, best = list(panels.losses), panels.best.metric(panels.metric), panels.best.mean(panels.metric)
    positions = np.arange(len(results))
    axis.axhspan(best, best - metric.sign * panels.margin, color=GREY, alpha=0.25, linewidth=0)
    axis.vlines(
        positions, *np.transpose([each.interval(panels.metric) for each in results]), color=COLOURS[0], linewidth=0.8
    )
    axis.plot(positions, [each.mean(panels.metric) for each in results], "o-", color=COLOURS[0], markersize=3)
    step = math.ceil(len(results) / MOST_TICKS)
    label, ticks = "Predictors", [f"{selected_size(each):g}" for each in results]
    if any(map(averaging_sentence, results)):
        label = "Predictors selected (and needed by the averaged models together)"
        ticks = [f"{tick}\n({panel_size(each):g})" for tick, each in zip(ticks, results, strict=True)]
    axis.set_xticks(positions[::step], ticks[::step])
    axis.set(xlabel=label, ylabel=metric.label)
    return figure
