"""The confusion matrix, without any cell that describes a handful of people."""

import textwrap
from typing import Any

import numpy as np

from hwad.report.canvas import (
    label_room,
    panels,
    short,
    title,
)
from hwad.report.result import Result
from hwad.stats.metrics import confusion, ratio
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, is_few


def decision_counts(result: Result) -> np.ndarray:
    pooled = result.pooled
    return confusion(pooled.y, pooled.predicted, len(result.class_names), np.ones((1, len(pooled.y))))


def _hidden_errors(people: np.ndarray, own: int) -> list[int]:
    """Of one true class, the cells of the wrong decisions that get no count.

    Its sensitivity gives their sum, so empty cells hide beside a small one, and else the next smallest does.
    """
    wrong = sorted((column for column in range(len(people)) if column != own), key=people.__getitem__)
    small = [column for column in wrong if people[column] < FEWEST_PEOPLE]
    return wrong[: max(2, len(small))] if any(people[small]) else []


def draw_confusion(results: list[Result]) -> Any:
    names = [short(name, 16) for name in results[0].class_names]
    if len(names) == 2:
        names = [textwrap.fill(name, 9, break_long_words=False) for name in names]
    lines = [line for name in names for line in name.splitlines()]
    slanted, room = max(map(len, lines)) * len(names) > 22, label_room(lines)
    figure, axes = panels(len(results), 3, left=0.25 + room, bottom=0.3 + room if slanted else 0.6, widest=2.2)
    for axis, result in zip(axes, results, strict=True):
        counts = decision_counts(result)[0]
        shares, edges = ratio(counts, counts.sum(axis=1, keepdims=True), 0.0), np.arange(len(names) + 1) - 0.5
        y, predicted, people = result.pooled.y, result.pooled.predicted, result.people[result.pooled.row]
        sizes = np.array(
            [len(set(people[(y == row) & (predicted == column)])) for row, column in np.ndindex(counts.shape)]
        )
        sizes = sizes.reshape(counts.shape)
        hidden = [_hidden_errors(each, row) for row, each in enumerate(sizes)]
        for row, columns in enumerate(hidden):
            shares[row, columns] = shares[row, columns].sum() / max(1, len(columns))
        axis.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        for (row, column), count in np.ndenumerate(counts):
            text = f"{count:.0f}" + f"\n{shares[row, column]:.0%}" * (len(names) == 2)
            if column in hidden[row] or is_few(int(sizes[row, column])):
                text = FEW if sizes[row, column] < FEWEST_PEOPLE else f">{FEWEST_PEOPLE - 1}"
            shade = "white" if shares[row, column] > 0.6 else "black"
            axis.text(column, row, text, ha="center", va="center", color=shade, fontsize=min(8, 42 / len(names)))
        axis.set_xticks(range(len(names)), names, rotation=90 * slanted, fontsize=7)
        axis.set_yticks(range(len(names)), names, fontsize=7)
        axis.set(xlabel="Predicted", ylabel="True", title=title(result.label), ylim=(len(names) - 0.5, -0.5))
    return figure
