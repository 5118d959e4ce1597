"""What the inner search chose, and how steadily."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, listing, title
from hwad.report.comparison import Comparison
from hwad.report.panels import panel_size, selections
from hwad.report.redaction import without_folders
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.curves import mean_jaccard

MOST_FEATURES = 25


def blocks(comparison: Comparison) -> Iterator[Block]:
    results = [each for each in comparison.results if "params" in each.folds]
    if results:
        rows = (row_start(each) | {"Chosen values (folds)": _choices(each)} for each in results)
        yield Table(
            "hyperparameters", "The hyperparameters that the inner search chose, with the number of folds.", rows
        )
    chosen = {each: selections(each, "selected_features") for each in results if len(each.folds) > 1}
    selecting = {each: sets for each, sets in chosen.items() if any(one != sets[0] for one in sets)}
    if selecting:
        yield Table(
            "feature_stability",
            "How many predictors the folds selected, and how steadily. An overlap (Jaccard index) of 1 means the same "
            "ones every time.",
            (
                row_start(each)
                | {
                    "Median selected": int(np.median([len(one) for one in sets])),
                    "Median used": round(panel_size(each)),
                    "In every fold": len(set.intersection(*sets)),
                }
                | {"In any fold": len(set.union(*sets)), "Mean overlap": mean_jaccard(sets[:60])}
                for each, sets in selecting.items()
            ),
        )
        shares = {
            each: {
                name: count / len(sets)
                for name, count in Counter(name for one in sets for name in sorted(one)).most_common()
            }
            for each, sets in list(selecting.items())[:2]
        }
        caption = f"How often the leading models' searches selected each predictor, for up to {MOST_FEATURES} of them."
        yield Figure(
            "feature_stability", caption, partial(frequency_bars, {each.label: own for each, own in shares.items()})
        )
        rows = (
            row_start(each) | {"Predictor": name, "Share of folds": share}
            for each, own in shares.items()
            for name, share in own.items()
        )
        yield Table("selected_features", "The share of folds that selected each predictor.", rows, shown=8)


def _choices(result: Result) -> str:
    chosen = [json.loads(text) for text in result.folds["params"]]
    parts = []
    for key in dict.fromkeys(key for each in chosen for key in each):
        values = Counter(
            f"{each[key]:.3g}" if isinstance(each[key], float) else str(each[key]) for each in chosen if key in each
        )
        counts = ", ".join(f"{value} ({count})" for value, count in values.most_common(5))
        parts.append(
            f"{key.removeprefix('estimator__').removeprefix('regressor__')}: {counts}{', …' * (len(values) > 5)}"
        )
    return without_folders("; ".join(parts))


def frequency_bars(shares: dict[str, dict[str, float]]) -> Any:
    """A panel for each title."""
    leading = [dict(list(each.items())[:MOST_FEATURES]) for each in shares.values()]
    figure, axes = listing([list(each) for each in leading])
    for axis, name, each in zip(axes, shares, leading, strict=True):
        axis.barh(range(len(each)), list(each.values()), color=COLOURS[0])
        axis.set(xlabel="Share of folds", xlim=(0, 1), title=title(name))
    return figure
