"""Calibrators, which turn a model's scores into probabilities."""

import dataclasses
from typing import Any, Literal, Self

import numpy as np
from pydantic.dataclasses import dataclass
from sklearn.base import clone
from sklearn.calibration import _SigmoidCalibration, _TemperatureScaling
from sklearn.isotonic import IsotonicRegression

from hwad.components import call
from hwad.errors import HwadError
from hwad.settings import CHECKED
from hwad.stats.metrics import ratio


@dataclasses.dataclass
class ByClass:
    """A regressor of each class on its own score, as in CalibratedClassifierCV."""

    parts: list[Any]

    @classmethod
    def of(cls, regressor: Any, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None) -> ByClass:
        parts = [clone(regressor, safe=False) for _ in scores.T]
        for code, (part, column) in enumerate(zip(parts, scores.T, strict=True), start=int(scores.shape[1] == 1)):
            call(part.fit, column[:, None], (y == code).astype(int), sample_weight=weights)
        return cls(parts)

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        risks = [part.predict(column[:, None]) for part, column in zip(self.parts, scores.T, strict=True)]
        risk = np.column_stack(risks).astype(float).clip(0, 1)
        return risk if len(risks) == 1 else ratio(risk, risk.sum(axis=1, keepdims=True), 1 / len(risks))


@dataclasses.dataclass
class Temperature:
    scaling: Any
    # Whether the scores are probabilities rather than margins.
    probabilities: bool

    def all_classes(self, scores: np.ndarray) -> np.ndarray:
        return np.hstack([1 - scores, scores]) if self.probabilities and scores.shape[1] == 1 else scores

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        return self.scaling.predict(self.all_classes(scores))


@dataclass(config=CHECKED)
class Calibration:
    """CalibratedClassifierCV's calibrators, for the scores that the search has already computed.

    Parameters
    ----------
    method : "isotonic", "sigmoid", "temperature" or "none"
    ensemble : bool
        True averages the inner folds' calibrated models. False fits one calibrator to all their held-out scores, and
        puts it on a model of all training rows.

    Examples
    --------
    >>> hwad.Calibration("sigmoid", ensemble=False)
    Calibration(method='sigmoid', ensemble=False)
    """

    method: Literal["isotonic", "sigmoid", "temperature", "none"] = "isotonic"
    ensemble: bool = True

    @property
    def switched_off(self) -> bool:
        return self.method == "none"

    @property
    def facts(self) -> dict[str, bool]:
        # Its outermost steps are a risk of exactly 0 and 1, and it needs many cases.
        return {"stepwise_calibration": self.method == "isotonic"}

    def fit(
        self, scores: np.ndarray, y: np.ndarray, probabilities: bool = False, sample_weight: np.ndarray | None = None
    ) -> Self:
        self.fitted_: ByClass | Temperature
        if self.method == "temperature":
            self.fitted_ = Temperature(_TemperatureScaling(), probabilities)
            self.fitted_.scaling.fit(self.fitted_.all_classes(scores), y, sample_weight)
        else:
            isotonic = self.method == "isotonic"
            self.fitted_ = ByClass.of(
                IsotonicRegression(out_of_bounds="clip") if isotonic else _SigmoidCalibration(),
                scores,
                y,
                sample_weight,
            )
        return self

    def predict_proba(self, scores: np.ndarray) -> np.ndarray:
        return calibrated(self.fitted_, scores)

    def describe(self) -> str:
        how = "a model of all training rows, calibrated on out-of-fold scores"
        how = "the mean of the inner folds' calibrated models" if self.ensemble else how
        return f"Probabilities came from {how} ({self.method} calibration)."


def fitted_calibrator(
    calibrator: Any, scores: np.ndarray, y: np.ndarray, weights: np.ndarray | None, probabilities: bool
) -> Any:
    """`scores` has a column for each class, or one for two classes."""
    if not hasattr(calibrator, "predict_proba"):
        return ByClass.of(calibrator, scores, y, weights)
    fresh = clone(calibrator, safe=False)
    call(fresh.fit, scores, y, probabilities=probabilities, sample_weight=weights)
    return fresh


def reverses(calibrator: Any) -> bool:
    """A sigmoid can learn that a model did worse than chance, and then gives higher scores lower risks."""
    parts = getattr(getattr(calibrator, "fitted_", None), "parts", [])
    return len(parts) == 1 and isinstance(parts[0], _SigmoidCalibration) and parts[0].a_ > 0


def calibrated(calibrator: Any, scores: np.ndarray) -> np.ndarray:
    """A probability for each class, also from a calibrator that gives only the positive one's."""
    proba = np.reshape(calibrator.predict_proba(scores), (len(scores), -1))
    proba = np.hstack([1 - proba, proba]) if proba.shape[1] == 1 else proba
    if proba.shape[1] != max(2, scores.shape[1]) or not (proba.min() >= 0 and abs(proba.sum(axis=1) - 1).max() < 1e-4):
        raise HwadError(
            "The calibrator must give each row probabilities that add up to 1, even beyond its training scores. "
            "IsotonicRegression needs out_of_bounds='clip' for that."
        )
    return proba
