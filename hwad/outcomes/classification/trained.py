"""A trained classifier: calibrated members, a threshold and a decision rule."""

from dataclasses import dataclass, replace

import numpy as np

from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.evaluation.trained import Member
from hwad.models.base import response
from hwad.outcomes.classification.calibration import calibrated


@dataclass
class Trained:
    members: list[Member]
    # The chosen candidate on all training rows, before calibration. Its model is fitted only if something needs it.
    tuned: Member
    # The cuts on the risk: a threshold, or those that rule out and rule in.
    learned: dict[str, float]
    # Each class's probability is divided by its entry before the highest is chosen.
    divisors: np.ndarray
    # No risk comes closer than this to 0 or 1. Only a saved model has such a limit.
    risk_limit: float = 0.0
    # For progression: the probabilities that the training rows suggest for anyone.
    naive: np.ndarray | None = None

    def output(self, rows: Rows) -> np.ndarray:
        """Each class's probability."""
        total = np.zeros((len(rows.X), len(self.divisors)))
        for member in self.members:
            X = member.transform(rows)
            calibrator = member.calibrator
            total += (
                member.fitted.predict_proba(X)
                if calibrator is None
                else calibrated(calibrator, response(member.fitted, X))
            )
        if not np.isfinite(total).all():
            raise HwadError("The model returned probabilities that are not finite. Check its settings.")
        return self.bounded(total / len(self.members))

    def bounded(self, proba: np.ndarray) -> np.ndarray:
        if not self.risk_limit:
            return proba
        clipped = proba.clip(self.risk_limit, 1 - self.risk_limit)
        return clipped if proba.shape[1] == 2 else clipped / clipped.sum(axis=1, keepdims=True)

    def with_risk_limit(self, limit: float) -> Trained:
        """The cuts move with the limit, so that the highest and the lowest risks keep their decisions."""
        lowest, highest = np.nextafter(limit, 1), 1 - limit
        learned = {
            name: float(np.clip(cut, lowest, highest)) if 0 < cut <= 1 else cut for name, cut in self.learned.items()
        }
        return replace(self, learned=learned, risk_limit=limit)

    def decide(self, proba: np.ndarray) -> np.ndarray:
        """Class codes. With two classes, a probability of 0.5 or more is positive."""
        return (proba[:, 1] >= 0.5).astype(int) if proba.shape[1] == 2 else (proba / self.divisors).argmax(axis=1)
