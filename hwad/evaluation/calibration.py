"""Calibrators that are fitted to scores, and the operating point on calibrated risks."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.calibration import _SigmoidCalibration, _TemperatureScaling
from sklearn.isotonic import IsotonicRegression

from hwad.settings import Threshold
from hwad.stats.metrics import ratio, roc_counts


@dataclass
class Calibrator:
    """What CalibratedClassifierCV fits on one fold, for scores that the search has already computed."""

    method: str
    # Whether the scores are probabilities rather than margins.
    probabilities: bool
    parts: list[Any]

    @classmethod
    def fit(cls, method: str, scores: np.ndarray, y: np.ndarray, probabilities: bool) -> "Calibrator":
        calibrator = cls(method, probabilities, [])
        if method == "temperature":
            calibrator.parts.append(_TemperatureScaling().fit(calibrator._all_classes(scores), y))
            return calibrator
        for code, column in enumerate(scores.T, start=int(scores.shape[1] == 1)):
            part = IsotonicRegression(out_of_bounds="clip") if method == "isotonic" else _SigmoidCalibration()
            calibrator.parts.append(part.fit(column, (y == code).astype(int)))
        return calibrator

    def _all_classes(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([1 - scores, scores]) if self.probabilities and scores.shape[1] == 1 else scores

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        if self.method == "temperature":
            return self.parts[0].predict(self._all_classes(scores))
        risks = np.column_stack([part.predict(column) for part, column in zip(self.parts, scores.T, strict=True)])
        risks = np.minimum(risks.astype(float), 1.0)
        if risks.shape[1] == 1:
            return np.hstack([1 - risks, risks])
        return ratio(risks, risks.sum(axis=1, keepdims=True), 1 / risks.shape[1])


def cross_calibrated(
    method: str, scores: list[np.ndarray], labels: list[np.ndarray], probabilities: bool
) -> np.ndarray:
    """Each fold's risks from a calibrator that was fitted on the other folds' scores."""
    risks = []
    for fold, own in enumerate(scores):
        others = (np.concatenate(parts[:fold] + parts[fold + 1 :]) for parts in (scores, labels))
        risks.append(Calibrator.fit(method, next(others), next(others), probabilities)(own)[:, 1])
    return np.concatenate(risks)


def operating_point(y: np.ndarray, risk: np.ndarray, rule: Threshold) -> float:
    """The threshold with the highest sensitivity at the rule's specificity or more."""
    false, true, thresholds = roc_counts(y == 1, risk)
    allowed = (false[-1] - false) / false[-1] >= rule.min
    found = np.where(allowed, true, 0)
    # If no threshold that finds a case is specific enough, nobody is called positive.
    threshold = float(thresholds[found.argmax()]) if found.any() else float(np.nextafter(1.0, 2.0))
    if rule.ties == "central" and threshold > 0.5:
        # Where the classes lie far apart, the highest is the lowest case's own risk, and new cases fall below it.
        threshold = max(0.5, float(np.nextafter(thresholds[~allowed].max(initial=0), 2)))
    return min(threshold, rule.ceiling or np.inf)
