"""What training produces: calibrated members, a threshold and a decision rule."""

from dataclasses import dataclass, replace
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
    # No risk comes closer than this to 0 or 1. Only a saved model has such a limit.
    risk_limit: float = 0.0

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        total = np.zeros((len(X), len(self.divisors)))
        for member in self.members:
            total += member.predict_proba(X)
        if not np.isfinite(total).all():
            raise FloatingPointError("The model returned probabilities that are not finite.")
        return self.bounded(total / len(self.members))

    def bounded(self, proba: np.ndarray) -> np.ndarray:
        if not self.risk_limit:
            return proba
        clipped = proba.clip(self.risk_limit, 1 - self.risk_limit)
        return clipped if proba.shape[1] == 2 else clipped / clipped.sum(axis=1, keepdims=True)

    def with_risk_limit(self, limit: float) -> "Trained":
        """The threshold moves with the limit, so that the highest and the lowest risks keep their decisions."""
        threshold = self.threshold
        if threshold is not None and 0 < threshold <= 1:
            threshold = float(np.clip(threshold, np.nextafter(limit, 1), 1 - limit))
        return replace(self, threshold=threshold, risk_limit=limit)

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Class codes. With two classes, a probability of 0.5 or more is positive."""
        return (proba[:, 1] >= 0.5).astype(int) if proba.shape[1] == 2 else (proba / self.divisors).argmax(axis=1)
