"""What the inner search chose, and how steadily."""

import json
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, panels, title
from hwad.report.comparison import Comparison
from hwad.report.panels import panel_size, selections
from hwad.report.redaction import without_folders
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.curves import mean_jaccard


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
            "Stability of feature selection across folds. A Jaccard index of 1 means the same features every time.",
            (
                row_start(each)
                | {
                    "Median selected": int(np.median([len(one) for one in sets])),
                    "Median used": f"{panel_size(each):g}",
                    "In every fold": len(set.intersection(*sets)),
                }
                | {"In any fold": len(set.union(*sets)), "Mean Jaccard": mean_jaccard(sets[:60])}
                for each, sets in selecting.items()
            ),
        )
        leading = dict(list(selecting.items())[:2])
        yield Figure(
            "feature_stability",
            "How often each feature was selected, from the steadiest to the rarest.",
            partial(_stability, leading),
        )
        rows = (
            row_start(each) | {"Feature": name, "Share of folds": count / len(sets)}
            for each, sets in leading.items()
            for name, count in Counter(name for one in sets for name in sorted(one)).most_common()
        )
        yield Table("selected_features", "The share of folds that selected each feature.", rows, folded=True)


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


def _stability(chosen: dict[Result, list[set[str]]]) -> Any:
    figure, axes = panels(len(chosen), height=1.4, left=0.6, widest=3.1)
    for axis, (result, sets) in zip(axes, chosen.items(), strict=True):
        counts = np.sort(list(Counter(name for one in sets for name in one).values()))[::-1]
        axis.stairs(counts / len(sets), fill=True, color=COLOURS[0])
        axis.set(
            xlabel="Features that were ever selected",
            ylabel="Share of folds",
            title=title(result.name),
            yticks=[0, 0.5, 1],
        )
        axis.locator_params(axis="x", nbins=4)
    return figure
