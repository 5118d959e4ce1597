"""Finds the rows that belong to one person, and stops where the table leaves that in doubt."""

import re

import numpy as np
import pandas as pd

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset, folded
from hwad.data.identity import FEWEST_PARTICIPANTS, names_participants
from hwad.data.options import TableOptions
from hwad.data.reading.layout import ROW_NAMES
from hwad.errors import HwadError

STEM_PATTERNS = (r"(.+)[_.-][^_.-]+$", r"(.+) \S+$", r"(.*\d)[A-Za-z]+\d*$")
# An ID column may have this share of blank or irregular cells.
IRREGULAR = 0.1
INDEPENDENT = "dataset.independent=true"


def find_participants(
    cells: Cells, roles: dict[str, str], identifiers: dict[str, np.ndarray], options: TableOptions
) -> tuple[np.ndarray, list[np.ndarray], str | None]:
    """Each row's ID, the columns whose equal values tie rows together, and the column that holds the IDs."""
    named = [name for name, values in identifiers.items() if names_participants(name, values)]
    texts = [name for name, values in identifiers.items() if values.dtype == object and _mostly_unique(values)]
    others = [name for name, values in identifiers.items() if name != ROW_NAMES and _mostly_unique(values)]
    if ROW_NAMES in identifiers and ROW_NAMES not in texts and not _row_numbers(identifiers[ROW_NAMES]):
        named.append(ROW_NAMES)
    id_column = roles.get("id") or next(iter(named + texts + others), roles.get("group"))
    ids, source = row_ids(cells, id_column), roles.get("group", id_column)
    links = {}
    if "group" in roles or options.group_pattern:
        if source is None:
            raise HwadError("dataset.group_pattern needs a column to read. Add dataset.id=COLUMN.")
        links[source] = participants_in(cells, source, options.group_pattern)
        if (
            options.group_pattern
            and np.mean([not re.search(options.group_pattern, text) for text in row_ids(cells, source)]) > IRREGULAR
        ):
            raise HwadError(f"dataset.group_pattern does not match the values of '{source}'. Widen it.")
    if not options.independent:
        if id_column and not links:
            _refuse_shared_stems(id_column, ids)
        # A wider group, such as a family or batch, must not part the rows of one person either.
        links = {name: participants_in(cells, name) for name in [id_column, *named] if name} | links
        for name, values in links.items():
            if (blank := pd.isna(values)).mean() > IRREGULAR and name in (source, id_column):
                raise HwadError(
                    f"'{name}' is empty in {blank.sum()} rows, first in row {cells.lines[blank.argmax()]}, as happens "
                    f"with merged cells. Fill it in, or add {INDEPENDENT} if each of those rows is another person."
                )
    return ids, list(links.values()), id_column


def _mostly_unique(values: np.ndarray) -> bool:
    return pd.Series(values).nunique() > len(values) / 2


def _row_numbers(values: np.ndarray) -> bool:
    """What R and pandas add: unique numbers, or numbers that start again where tables were stacked."""
    return values.dtype != object and (len(set(values)) == len(values) or (np.diff(values) == 1).mean() > 0.9)


def row_ids(cells: Cells, column: str | None) -> np.ndarray:
    if column is None:
        return np.arange(1, len(cells) + 1).astype(str).astype(object)
    return np.array([text or "" for text in cells.text(column)], dtype=object)


def participants_in(cells: Cells, column: str, pattern: str | None = None) -> np.ndarray:
    return participants_of(row_ids(cells, column), pattern)


def participants_of(ids: np.ndarray, pattern: str | None) -> np.ndarray:
    """The pattern's first group, or the whole ID where it does not match; None for a blank."""
    try:
        expression = re.compile(pattern or ".+")
    except re.error as error:
        raise HwadError(f"dataset.group_pattern is not a regular expression: {error}. Correct it.") from None
    stems = [
        (match and match[min(1, expression.groups)]) or text for text in ids for match in [expression.search(text)]
    ]
    return np.array([folded(stem) or None for stem in stems], dtype=object)


def _refuse_shared_stems(name: str, ids: np.ndarray) -> None:
    """IDs such as S01_1, S01_2 usually mean repeated recordings of one person."""
    distinct = pd.Series(ids, dtype="str").drop_duplicates()
    for pattern in STEM_PATTERNS:
        stems = distinct.str.extract(pattern)[0]
        sizes = stems.value_counts()
        shared = sizes[sizes > 1].sum() >= len(distinct) / 5
        if stems.isna().mean() <= IRREGULAR and len(sizes) >= FEWEST_PARTICIPANTS and shared:
            first, second = distinct[stems == sizes.index[0]].iloc[:2]
            raise HwadError(
                f"The {len(distinct)} IDs in '{name}' share {len(sizes)} stems ({first}, {second}), so rows may be "
                "repeated recordings of one person, which would inflate every score. To keep each person in one "
                f"fold add dataset.group_pattern='{pattern}'; if every row is another person add {INDEPENDENT}."
            )


def refuse_hidden_participants(dataset: Dataset, groups: np.ndarray | None) -> None:
    """A predictor with many repeated values, none of which ever mixes classes, identifies people, whatever its name."""
    first = np.arange(len(dataset.y)) if groups is None else np.unique(groups, return_index=True)[1]
    X, y = dataset.rows.X[first], dataset.y[first]
    order = np.argsort(X, axis=0)
    repeats = np.diff(np.take_along_axis(X, order, axis=0), axis=0) == 0
    changes = np.diff(y.astype(np.int8)[order], axis=0) != 0
    chance = float(np.sum((np.bincount(y) / len(y)) ** 2))
    count = repeats.sum(axis=0)
    # A score that simply separates the classes changes class only once or twice along its order.
    scattered = (changes & np.isfinite(np.take_along_axis(X, order, axis=0))[1:]).sum(axis=0) > 2 * len(dataset.classes)
    suspects = ~(repeats & changes).any(axis=0) & scattered & (count >= len(y) / 3) & (chance**count < 1e-8)
    if suspects.any():
        name = dataset.X.columns[suspects.argmax()]
        raise HwadError(
            f"Rows with the same '{name}' always have the same class, so they may be one person's rows, which would "
            f"inflate every score. Name the participants' column with dataset.group, or add {INDEPENDENT}."
        )
