"""A trained regressor."""

from dataclasses import dataclass, field

import numpy as np

from hwad.data.dataset import Rows
from hwad.evaluation.trained import Member
from hwad.models.base import response


@dataclass
class TrainedRegressor:
    tuned: Member
    # The training mean.
    naive: np.ndarray
    learned: dict[str, float] = field(default_factory=dict)

    @property
    def members(self) -> list[Member]:
        return [self.tuned]

    def output(self, rows: Rows) -> np.ndarray:
        return response(self.tuned.fitted, self.tuned.transform(rows)).astype(float)

    def decide(self, output: np.ndarray) -> np.ndarray:
        return output[:, 0]
