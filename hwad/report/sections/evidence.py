"""Subgroups, the permutation test, the learning curve, and what only an external cohort can show."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, panels, same_range, title
from hwad.report.cells import Cell, count, number
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.report.sections.subgroups import subgroup_table
from hwad.report.words import row_start
from hwad.stats.curves import permutation_p
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, PRESUMED_ROWS, is_few

MOST_RESULTS = 4


def blocks(comparison: Comparison) -> Iterator[Block]:
    results = [each for each in comparison.results if each.is_main and not each.exploratory]
    yield from subgroup_table(comparison.featured(MOST_RESULTS), len(results) <= MOST_RESULTS)
    if permuted := {each: _null_scores(each) for each in results if each.has("permutations.csv")}:
        yield Table(
            "permutation_test",
            "The whole procedure, search included, repeated on permuted labels.",
            map(_permutation_row, permuted.items()),
        )
        yield Figure(
            "permutation_test",
            "Scores on permuted labels, and the observed score (line).",
            partial(_null_plot, dict(list(permuted.items())[:MOST_RESULTS])),
        )
    if curves := {each: _learning_curve(each) for each in results if each.has("learning_curve.csv")}:
        yield Figure(
            "learning_curve",
            "Held-out score by training size: mean and SD over folds.",
            partial(_curve_plot, dict(list(curves.items())[:MOST_RESULTS])),
        )
        rows = [row_start(each) | row for each, curve in curves.items() for row in curve.to_dict("records")]
        yield Table("learning_curve", "The learning curve. A size too small for the inner folds has no score.", rows)
    for each in comparison.results:
        if each.is_external:
            yield from each.outcome.report.external_blocks(each)
            yield _shift(each)


def _share(missing: float, rows: int) -> float | Cell:
    if is_few(round(missing * rows)):
        return count(f"{FEW} rows")
    return count(f"all but {FEW} rows") if is_few(round((1 - missing) * rows)) else missing


def _shift(result: Result) -> Table:
    validation = result.configuration.manifest["validation"]
    flagged = FEW if is_few(validation["flagged"]) else validation["flagged"] or "No"
    caption = (
        "Shift from the training cohort: the difference in means (or in a level's share) in training SDs, and the"
        f" missing shares. {flagged} rows lie far outside the training data or are mostly missing. A difference"
        f" that would rest on under {FEWEST_PEOPLE} people is left out."
    )
    sizes = {
        "Missing here": result.configuration.data["rows"],
        "Missing in training": validation.get("training_rows") or PRESUMED_ROWS,
    }
    shifts = (row | {name: _share(row[name], size) for name, size in sizes.items()} for row in validation["shift"])
    return Table("shift", caption, shifts, shown=12)


def _null_scores(result: Result) -> np.ndarray:
    return result.stored("permutations.csv").groupby("permutation")[result.scoring].mean().dropna().to_numpy()


def _permutation_row(item: tuple[Result, np.ndarray]) -> dict[str, Any]:
    result, null = item
    observed = result.mean(result.scoring)
    sign = result.metric(result.scoring).sign
    p = permutation_p(sign * observed, sign * null) if np.isfinite(observed) else np.nan
    scores = {
        "Metric": result.metric(result.scoring).label,
        "Observed": observed,
        "Mean when permuted": float(null.mean()),
    }
    return row_start(result) | scores | {"Permutations": len(null), "p": Cell(number(p, 4), {"": p})}


def _null_plot(permuted: dict[Result, np.ndarray]) -> Any:
    figure, axes = panels(len(permuted), 2, height=1.5)
    for axis, (result, null) in zip(axes, permuted.items(), strict=True):
        metric = result.scoring
        scores = np.append(null, result.mean(metric))
        axis.hist(null, np.histogram_bin_edges(scores[np.isfinite(scores)], 30), color=GREY)
        axis.locator_params(axis="y", integer=True, nbins=4)
        axis.axvline(result.mean(metric), color=COLOURS[1])
        axis.set(xlabel=result.metric(metric).label, ylabel="Permutations", title=title(result.label))
    return figure


def _learning_curve(result: Result) -> pd.DataFrame:
    metric = result.scoring
    folds = pd.concat([result.stored("learning_curve.csv"), result.folds.assign(share=1.0)])
    by_share = folds.groupby("share")
    scores = by_share[metric]
    columns = {
        "Training rows": by_share["n_train"].mean().round().astype(int),
        "Mean": scores.mean(),
        "SD": scores.std(),
    }
    return pd.DataFrame(columns | {"Folds without a score": scores.size() - scores.count()})


def _curve_plot(curves: dict[Result, pd.DataFrame]) -> Any:
    figure, axes = panels(len(curves), 2, height=1.6, left=0.65)
    for axis, (result, curve) in zip(axes, curves.items(), strict=True):
        axis.errorbar(
            curve["Training rows"],
            curve["Mean"],
            curve["SD"].fillna(0),
            fmt="o-",
            color=COLOURS[0],
            markersize=3,
            elinewidth=0.7,
        )
        axis.set(xlabel="Training rows", ylabel=result.metric(result.scoring).label, title=title(result.label))
    if len({each.scoring for each in curves}) == 1:
        same_range(axes, "y")
    return figure
