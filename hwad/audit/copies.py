"""Rows and blocks that were copied."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.data.people.copies import chance_matches, identical_rows
from hwad.errors import counted
from hwad.leaks.finding import Finding, Repair

FEWEST_DISTINCT_VALUES = 4


def _repeated(X: np.ndarray) -> list[np.ndarray]:
    codes = identical_rows(X)
    rows = np.flatnonzero(np.bincount(codes)[codes] > 1)
    return [rows[each] for each in pd.Series(rows).groupby(codes[rows]).indices.values()]


def _purity(sets: list[np.ndarray], y: np.ndarray) -> int:
    return sum(int(np.ptp(y[rows]) == 0) for rows in sets)


def duplicate_rows(dataset: Dataset) -> Iterator[Finding]:
    sets, people = _repeated(dataset.rows.X), dataset.groups
    # Matches that were not grouped on loading are those that chance explains.
    if sets and people is not None and all(np.ptp(people[rows]) == 0 for rows in sets):
        surplus, pure = sum(map(len, sets)) - len(sets), _purity(sets, dataset.bands)
        yield Finding(
            "duplicate-rows",
            "warning",
            f"Another row is repeated exactly in {counted(surplus, 'row')}. In {pure} of the {len(sets)} sets of such "
            "rows, "
            "all have one class.",
            "They were kept in one fold, so they cannot leak, but they count twice. Remove true copies.",
            {"groups": len(sets), "surplus": surplus, "pure_groups": pure},
        )


def copied_blocks(dataset: Dataset) -> Iterator[Finding]:
    X, copies = dataset.rows.X, {}
    for group, names in dataset.feature_groups.items():
        block = X[:, dataset.X.columns.get_indexer(names)]
        sets = [
            rows
            for rows in _repeated(block)
            if len(set(block[rows[0]][np.isfinite(block[rows[0]])])) >= max(FEWEST_DISTINCT_VALUES, len(names) / 2)
            and (dataset.groups is None or np.ptp(dataset.groups[rows]) > 0)
        ]
        distinct = np.unique(np.nan_to_num(block), axis=0) if sets else block
        if sets and chance_matches(distinct) < 1e-4:
            copies[group] = sets
    if not copies:
        return
    sets = [rows for each in copies.values() for rows in each]
    surplus, pure = sum(map(len, sets)) - len(sets), _purity(sets, dataset.bands)
    blanked = dataset.X.copy()
    for group, each in copies.items():
        later = np.concatenate([rows[1:] for rows in each])
        blanked.iloc[later, dataset.X.columns.get_indexer(dataset.feature_groups[group])] = np.nan
    yield Finding(
        "copied-blocks",
        "serious" if surplus >= 3 and pure >= 0.8 * len(sets) else "warning",
        f"Whole sets of measurements are exact copies of another person's, in {surplus} places. In {pure} of the "
        f"{len(sets)} sets of people who share values, all have one class, which a model can learn by heart.",
        "Set the copies to missing at the source.",
        {"groups": len(sets), "surplus": surplus, "pure_groups": pure}
        | {"surplus_by_feature_group": {group: sum(map(len, each)) - len(each) for group, each in copies.items()}},
        Repair("with the copies set to missing", blanked),
    )
