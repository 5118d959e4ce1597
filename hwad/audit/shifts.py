"""Feature groups whose rows are shifted against each other."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import ndtri

from hwad.data.dataset import Dataset
from hwad.data.scores import normal_scores
from hwad.errors import counted
from hwad.leaks.finding import Finding, Repair
from hwad.studies.darwin.realign import MAX_ROWS, realigned

LAGS = (-3, -2, -1, 1, 2, 3)
SHORTEST_RUN = 20
FALSE_ALARMS = 1e-4
MOST_COLUMNS = 40
# Realignment compares every task with every other.
MOST_TASKS_TO_REALIGN = 100


def _scores(dataset: Dataset, names: list[str]) -> np.ndarray:
    """Normal scores within each class, so that the class itself correlates nothing."""
    numeric = [name for name in names if name not in dataset.schema.categories][:MOST_COLUMNS]
    block = dataset.rows.X[:, dataset.X.columns.get_indexer(numeric)]
    for code in range(len(dataset.outcome.band_names)):
        block[dataset.bands == code] = normal_scores(block[dataset.bands == code])
    return block


def _comparable(one: np.ndarray, other: np.ndarray, same_features: bool) -> tuple[np.ndarray, np.ndarray]:
    """Uncorrelated features on common axes, or else each group's leading component."""
    if not same_features:
        return tuple(block @ np.linalg.eigh(block.T @ block)[1][:, -1:] for block in (one, other))
    variances, axes = np.linalg.eigh((one.T @ one + other.T @ other) / (2 * len(one)))
    whiten = axes / np.sqrt(variances + 0.3)
    return one @ whiten, other @ whiten


def _strongest_shift(one: np.ndarray, other: np.ndarray, signed: bool) -> tuple[float, int, int, int, int]:
    """The z-score, lag, first row and length of the run that agrees best when shifted, and the runs tried."""
    size, best, tried = len(one), (0.0, 0, 0, 0), 0
    products = np.array([(one * np.roll(other, -lag, axis=0)).sum(axis=1) for lag in (0, *LAGS)])
    spread = np.sqrt(np.trace((one.T @ one) @ (other.T @ other))) / size
    # Clipped, so that a few extreme rows cannot pass for a run.
    totals = np.pad((products / (spread or 1)).clip(-3, 3).cumsum(axis=1), ((0, 0), (1, 0)))
    length = size
    while length >= SHORTEST_RUN:
        starts = np.unique(np.append(np.arange(0, size - length, length // 4), size - length))
        z = (totals[:, starts + length] - totals[:, starts]) / np.sqrt(length)
        z = z if signed else np.abs(z)
        # Batches and repeated visits make neighbours alike too, but never more alike than a row is to itself.
        z = np.where(z[1:] - z[0] > 3, z[1:], 0)
        lag, start = np.unravel_index(z.argmax(), z.shape)
        best, tried = max(best, (float(z.max()), LAGS[lag], int(starts[start]), length)), tried + z.size
        length //= 2
    return *best, tried


def shifted_groups(dataset: Dataset) -> Iterator[Finding]:
    blocks = {group: _scores(dataset, names) for group, names in dataset.feature_groups.items()}
    pairs = list(pairwise(group for group, block in blocks.items() if block.any()))
    matched = bool(dataset.feature_types)
    shifts: list[dict[str, Any]] = []
    for one, other in pairs:
        same = matched and blocks[one].shape == blocks[other].shape
        z, lag, start, length, tried = _strongest_shift(*_comparable(blocks[one], blocks[other], same), same)
        if tried and z > -ndtri(FALSE_ALARMS / (2 * tried * len(pairs))):
            shifts.append({"groups": [one, other], "lag": lag, "rows": [start + 1, start + length], "z": round(z, 1)})
    if not shifts:
        return
    repair = None
    if (
        matched
        and len(dataset.y) <= MAX_ROWS
        and len(blocks) <= MOST_TASKS_TO_REALIGN
        and not dataset.schema.categories
    ):
        repaired = realigned(dataset)
        repair = Repair("after realignment", repaired.X) if repaired is not dataset else None
    first, second = (f"task {name}" if name.isdigit() else name for name in shifts[0]["groups"])
    others = f" The same holds for {counted(len(shifts) - 1, 'other pair')}." if len(shifts) > 1 else ""
    yield Finding(
        "shifted-groups",
        "serious",
        f"Some rows appear to mix different people: their values in {first} fit those in {second} of a neighbouring "
        f"row better than their own.{others}",
        "Rebuild the table by joining on participant IDs.",
        {"shifts": shifts},
        repair,
    )
