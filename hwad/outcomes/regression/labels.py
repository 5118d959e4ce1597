"""From a target column to a score."""

from typing import Any

import numpy as np

from hwad.data.cells import Cells
from hwad.data.columns import LARGEST_VALUE
from hwad.data.dataset import Dataset
from hwad.data.options import TableOptions
from hwad.errors import HwadError, counted
from hwad.outcomes.regression.outcome import Regression


def scores_in(cells: Cells, target: str) -> np.ndarray:
    if (scores := cells.numbers(target)) is None:
        raise HwadError(f"'{target}' holds words, and outcome=regression needs numbers. Use outcome=classification.")
    if (np.abs(scores) > LARGEST_VALUE).any():
        raise HwadError(f"'{target}' has values beyond 1e38. Rescale it, or name dataset.missing_values.")
    return scores


class Labels:
    """Reads one table's target, as its rows are narrowed down."""

    def __init__(self, cells: Cells, target: str, options: TableOptions) -> None:
        for key in (key for key in ("classes", "positive", "time") if getattr(options, key) is not None):
            raise HwadError(f"outcome=regression takes no dataset.{key}. Remove it, or choose another outcome.")
        self.target, self.outcome = target, options.outcome
        self.rules = [("no label", lambda rows: np.isfinite(scores_in(rows, target)))]

    def counts(self, cells: Cells) -> dict[str, int]:
        return {}

    def encoded(self, cells: Cells) -> tuple[np.ndarray, Regression, dict[str, Any]]:
        y = scores_in(cells, self.target)
        if (distinct := len(np.unique(y))) < 3:
            raise HwadError(
                f"'{self.target}' has only {counted(distinct, 'value')}, so it is no score. Choose another "
                "dataset.target, or outcome=classification."
            )
        return y, self.outcome, {}


def as_columns(dataset: Dataset, target: str) -> tuple[dict[str, Any], dict[str, Any]]:
    return {target: np.asarray(dataset.y)}, {"target": target, "outcome": dataset.outcome}


def measures(dataset: Dataset) -> dict[str, np.ndarray]:
    return {dataset.reading.get("target", "target"): dataset.y}


def described(dataset: Dataset) -> dict[str, Any]:
    return {}


def too_few(dataset: Dataset, small: dict[str, int]) -> tuple[str, list[str]]:
    return f"The table has {counted(len(dataset.first_rows), 'participant')}: too few for these folds", []
