"""What training produces, whatever the outcome."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from hwad.steps.step import Transform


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
