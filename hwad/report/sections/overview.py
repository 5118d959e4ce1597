"""The report's first screen: its title, the question, and every model's score in one figure."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hwad.report.blocks import Figure
from hwad.report.canvas import COLOURS, GREY, listing, same_range, short
from hwad.report.cells import number
from hwad.report.comparison import Comparison
from hwad.report.curves import about
from hwad.report.family import Family
from hwad.report.inflation import inflation_of
from hwad.report.words import OF_ORDER, dataset_name, family_title
from hwad.wording import series

MOST_MODELS, MOST_FAMILIES, MOST_ROWS = 16, 8, 40


def _chosen(comparison: Comparison, key: str) -> str | None:
    return next(
        (str(text) for each in comparison.configurations if (text := each.config.get("report", {}).get(key))), None
    )


def title(comparison: Comparison) -> str:
    first = comparison.results[0]
    tables = list(dict.fromkeys(dataset_name(each.data) for each in comparison.by_table))
    doing = "Validating a model that predicts" if first.is_external else "Predicting"
    where = series(tables) if len(tables) <= 3 else f"{len(tables)} tables"
    return _chosen(comparison, "title") or f"{doing} {first.outcome.report.predicted(first)} in {where}"


def question(comparison: Comparison) -> str:
    first = comparison.results[0]
    return _chosen(comparison, "question") or first.outcome.report.question(first)


@dataclass
class _Row:
    label: str
    score: float
    ends: tuple[float, float]
    colour: str


def _rows(family: Family, most: int) -> list[_Row]:
    first, metric = family.results[0], family.metric
    rows = [_Row(each.label, each.mean(metric), each.interval(metric), COLOURS[0]) for each in family.results[:most]]
    for rival in first.rivals.values():
        # The dashed line already stands for chance.
        if rival.role != "naive" or metric not in OF_ORDER:
            rows.append(_Row(rival.label, rival.mean(metric), rival.interval(metric), GREY))
    inflation = inflation_of(first)
    if inflation and inflation.repaired is not None and metric == first.outcome.audit_metric:
        rows.append(_Row("A random forest without the defects", inflation.repaired, (np.nan, np.nan), COLOURS[1]))
    return rows


def figure(comparison: Comparison) -> Figure:
    families = [each for each in comparison.families if each.results[0].is_main][:MOST_FAMILIES]
    most = min(MOST_MODELS, MOST_ROWS // len(families))
    rows = {each: _rows(each, most) for each in families}
    caption = about(families[0], titled=len(families) == 1)
    caption += f"Each model's {'held-out ' if all(each.results[0].holds_out for each in families) else ''}score"
    if not all(each.results[0].untested for each in families):
        caption += " with its 95% confidence interval"
        caption += ", where the design gives one" if any(each.results[0].untested for each in families) else ""
    caption += "."
    if any(row.colour == GREY for each in rows.values() for row in each):
        caption += " Grey points are simpler predictions."
    if any(row.colour == COLOURS[1] for each in rows.values() for row in each):
        caption += " The orange point comes from the audit of the table."
    if any(each.metric == "roc_auc" for each in families):
        caption += " The dashed line is chance."
    if (shown := sum(len(each.results[:most]) for each in families)) < len(comparison.configurations):
        caption += f" These are the leading {shown} of {len(comparison.configurations)}; summary.csv has all."
    return Figure("overview", caption, partial(_draw, rows))


def _draw(rows: dict[Family, list[_Row]]) -> Any:
    canvas, axes = listing([[row.label for row in each] for each in rows.values()], columns=1, right=0.55)
    for axis, (family, own) in zip(axes, rows.items(), strict=True):
        first, colours = family.results[0], [row.colour for row in own]
        metric = first.metric(family.metric)
        axis.hlines(range(len(own)), *np.transpose([row.ends for row in own]), color=colours, linewidth=1.2)
        axis.scatter([row.score for row in own], range(len(own)), s=18, c=colours, zorder=3)
        for position, row in enumerate(own):
            axis.text(
                1.02, position, number(row.score, first.digits), va="center", transform=axis.get_yaxis_transform()
            )
        if family.metric == "roc_auc":
            axis.axvline(0.5, color=GREY, linewidth=0.7, linestyle="--")
            axis.set_xlim(axis.get_xlim()[0] - 0.01, 1.005)
        axis.set_xlabel(f"{metric.label} ({'higher' if metric.sign > 0 else 'lower'} is better)")
        if len(rows) > 1:
            axis.set_title(short(family_title(family), 70))
    if len({family.metric for family in rows}) == 1 and family.metric == "roc_auc":
        same_range(axes, "x")
    return canvas
