"""What training produces, whatever the outcome."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.data.dataset import Dataset
from hwad.stats.held_out import Predictions
from hwad.steps.step import Transform

if TYPE_CHECKING:
    from hwad.outcomes import Trained


@dataclass
class Member:
    transform: Transform
    fitted: Any
    calibrator: Any = None

    def used_columns(self) -> np.ndarray:
        """The positions of the table's columns that reach the model, and that it does not discard by itself."""
        lineage = self.transform.lineage()
        return np.unique(
            (lineage[self.fitted.get_support()] if hasattr(self.fitted, "get_support") else lineage).indices
        )


@dataclass
class Choice:
    """What the search chose."""

    params: dict[str, Any]
    features: list[str]
    feature_groups: list[str]
    # The layout of steps and the model's parameters, with which training can be repeated without a search.
    frozen: Any = field(default=None, repr=False)


def plain_predictions(trained: Trained, dataset: Dataset, rows: np.ndarray) -> dict[str, Predictions]:
    """By role, those that need no model: the training rows' mean or risk, and a score that does not change."""
    outputs = {} if trained.naive is None else {"naive": np.tile(trained.naive, (len(rows), 1))}
    if (earlier := dataset.reading.get("unchanged")) in dataset.column_names:
        scores = dataset.column(earlier).to_numpy(float)[rows, None]
        outputs |= {"unchanged": scores} if np.isfinite(scores).all() else {}
    return {role: Predictions(rows, dataset.y[rows], each, trained.decide(each)) for role, each in outputs.items()}
