"""What training produces, whatever the outcome."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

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


def naive_predictions(trained: "Trained", rows: np.ndarray, y: np.ndarray) -> Predictions:
    assert trained.naive is not None
    output = np.tile(trained.naive, (len(rows), 1))
    return Predictions(rows, y, output, trained.decide(output))
