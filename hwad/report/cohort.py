"""The stored description of a cohort, less whatever describes a handful of people."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np

from hwad.report.cells import Cell, count
from hwad.stats.privacy import FEW, FEWEST_PEOPLE, about, is_few, shown_counts, withheld

LEVEL_COUNT = re.compile(r"(\d+) \((\d+)%\)")
BAND = re.compile(r"(-?[\d.]+(?:e[+-]\d+)?) to (-?[\d.]+(?:e[+-]\d+)?)")


def _people(data: dict[str, Any]) -> list[list[int]]:
    """The people behind each cell. Format 1 has only the counts of rows that the cells show."""
    if "cohort_people" in data:
        return data["cohort_people"]
    sizes = [sum(data["class_counts"]), *data["class_counts"]]
    counts = []
    for _, *cells, missing in data["cohort"]:
        shown = [LEVEL_COUNT.fullmatch(cell) for cell in cells]
        counts.append(
            [*(int(each[1]) if each else size for each, size in zip(shown, sizes, strict=True)), int(missing or 0)]
        )
    return counts


def cohorts_in(data: dict[str, Any]) -> list[dict[str, Any]]:
    """The table's description, or those of the training and the external cohort that it stacks.

    Their sums are never shown, since they would give either's small counts away.
    """
    roles = zip(data.get("cohorts", ()), ("trained", "scored"), strict=False)
    return [data | {"label": own["name"]} | own | {"role": role} for own, role in roles] or [data]


def class_sizes(data: dict[str, Any]) -> list[str]:
    return shown_counts(data["class_counts"], _people(data)[0][1:-1])


def shareable_flow(data: dict[str, Any]) -> list[list[str]]:
    """Rows of [step, all, each class...]."""
    first, *removed, last = (
        [step["rows"], *(step["by_class"].get(name, 0) for name in data["classes"])] for step in data["flow"]
    )
    shown = []
    for total, *by_class in removed:
        # Rows without a class are one more part of the total.
        parts = [*by_class, total - sum(by_class)]
        shown.append([FEW, *[""] * len(by_class)] if is_few(total) else [str(total), *shown_counts(parts, parts)[:-1]])
    shown.append([str(last[0]), *class_sizes(data)])
    # An exact start would give its column's hidden counts away.
    start = [
        str(size) if all(cell.isdigit() for cell in column) else about(size)
        for size, column in zip(first, zip(*shown, strict=True), strict=True)
    ]
    return [[step["step"], *row] for step, row in zip(data["flow"], [start, *shown], strict=True)]


def variables_in(data: dict[str, Any]) -> list[str]:
    """The column behind each stored row but the first. Earlier formats have only the rows' names."""
    return data.get("cohort_variables") or [row[0].partition(": ")[0] for row in data["cohort"][1:]]


def _as_cell(text: str) -> Cell:
    if level := LEVEL_COUNT.fullmatch(text):
        return Cell(level[1], {"count": int(level[1]), "percent": int(level[2])}, f"{level[2]}%")
    median, *ends = map(float, re.findall(r"[^\s\[\],]+", text) or [np.nan])
    shown = [f"{each + 0.0:.10g}" if np.isfinite(each) else "" for each in (median, *ends)]
    return Cell(shown[0], dict(zip(("median", "Q1", "Q3"), (median, *ends), strict=False)), " to ".join(shown[1:]))


def shareable_cohort(data: dict[str, Any], variables: Sequence[str]) -> list[list[Any]]:
    """Rows of [variable, all, each class..., missing], for the outcome's own measures and then these variables."""
    totals, *stored = zip(map(list, data["cohort"]), _people(data), strict=True)
    by_variable = defaultdict(list)
    for name, row in zip(variables_in(data), stored, strict=True):
        by_variable[name].append(row)
    table = []
    for variable in (by_variable[name] for name in dict.fromkeys([*data.get("measures", []), *variables])):
        # Later columns first, since an empty first one no longer shows that these are levels.
        for column in reversed(range(len(totals[1]) - 1)):
            _hide_few(variable, column, totals[1][column])
        for (name, *cells, missing), people in variable:
            for column, size in enumerate(totals[1][:-1]):
                if size < FEWEST_PEOPLE:
                    cells[column] = ""
                elif people[column] < 2 * FEWEST_PEOPLE:
                    # The quartiles of so few people are their own values.
                    cells[column] = cells[column].partition(" [")[0]
            if cells[0] != "":
                # The other classes would give a hidden one away.
                by_class = [""] * len(cells[1:]) if "" in cells[1:] and LEVEL_COUNT.fullmatch(cells[0]) else cells[1:]
                table.append(
                    [name, *map(_as_cell, [cells[0], *by_class]), count(FEW if is_few(people[-1]) else missing)]
                )
    sizes = (Cell(size, {"count": count(size).numbers[""]}) for size in (totals[0][1], *class_sizes(data)))
    return [["Rows", *sizes, None], *table]


def _hide_few(variable: list[tuple[list[str], list[int]]], column: int, total: int) -> None:
    """Empties one column's small cells, and any from which they would follow. The missing are one more part."""
    people = [each[column] for _, each in variable]
    is_levels = any(LEVEL_COUNT.fullmatch(cells[1]) for cells, _ in variable)
    for index in withheld([*people, max(0, total - sum(people))] if is_levels else people) - {len(people)}:
        variable[index][0][column + 1] = ""


def open_ended(levels: list[str]) -> dict[str, str]:
    """Names for a subgroup's levels. The outer bands of a measurement would show its extremes."""
    bands = sorted(filter(None, map(BAND.fullmatch, levels)), key=lambda band: float(band[1]))
    names = {band[0]: band[0] for band in bands}
    if bands:
        lowest, highest = bands[0], bands[-1]
        names[lowest[0]], names[highest[0]] = f"up to {lowest[2]}", f"from {highest[1]}"
        if len(bands) == 1:
            names[lowest[0]] = "known"
    return names | {level: level for level in levels if level not in names}
