"""What training produces: calibrated members, a threshold and a decision rule."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from hwad.evaluation.calibration import Calibrator
from hwad.models.base import response
from hwad.models.encoding import Transform


@dataclass
class Member:
    transform: Transform
    fitted: Any
    calibrator: Calibrator | None = None

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        X = self.transform(X)
        return self.calibrator(response(self.fitted, X)) if self.calibrator else self.fitted.predict_proba(X)


@dataclass
class Trained:
    members: list[Member]
    # The chosen candidate on all training rows, before calibration; fitted only if something needs it.
    tuned: Member | None
    params: dict[str, Any]
    features: list[str]
    groups: list[str] | None
    threshold: float | None
    # Each class's probability is divided by its entry before the highest is chosen.
    divisors: np.ndarray

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        total = np.zeros((len(X), len(self.divisors)))
        for member in self.members:
            total += member.predict_proba(X)
        if not np.isfinite(total).all():
            raise FloatingPointError("The model returned probabilities that are not finite.")
        return total / len(self.members)

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Class codes. With two classes, a probability of 0.5 or more is positive."""
        return (proba[:, 1] >= 0.5).astype(int) if proba.shape[1] == 2 else (proba / self.divisors).argmax(axis=1)
