"""The built-in rules for cuts on the calibrated risks."""

from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from hwad.settings import CHECKED, Share
from hwad.stats.metrics import roc_counts


@dataclass(config=CHECKED)
class Threshold:
    """The threshold with the highest sensitivity at a given specificity or more.

    Parameters
    ----------
    min : float or None
        The lowest specificity. None learns no threshold.
    ties : "central" or "highest"
        Of the thresholds with that sensitivity, the one nearest to 0.5 or the highest is taken.
    ceiling : float or None
        Anyone with at least this risk is called positive, whatever that does to the specificity.

    Examples
    --------
    >>> hwad.Threshold(0.9).fit(np.array([0.1, 0.2, 0.3]), np.array([0, 1, 1])).threshold_
    0.2
    """

    min: Annotated[float, Field(ge=0, le=1)] | None = 0.8
    ties: Literal["central", "highest"] = "central"
    ceiling: Share | None = 0.9

    @property
    def switched_off(self) -> bool:
        return self.min is None

    @property
    def facts(self) -> dict[str, Any]:
        return {"target_specificity": self.min}

    def fit(self, risk: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        false, true, thresholds = roc_counts(y == 1, risk, sample_weight)
        allowed = (false[-1] - false) / false[-1] >= self.min
        found = np.where(allowed, true, 0)
        # If no threshold that finds a case is specific enough, nobody is called positive.
        threshold = float(thresholds[found.argmax()]) if found.any() else float(np.nextafter(1.0, 2.0))
        if self.ties == "central" and threshold > 0.5:
            # Where the classes lie far apart, the highest is the lowest case's own risk, and new cases fall below it.
            threshold = max(0.5, float(np.nextafter(thresholds[~allowed].max(initial=0), 2)))
        self.threshold_ = min(threshold, self.ceiling or np.inf)
        return self

    def describe(self) -> str:
        text = (
            f"A second threshold maximised sensitivity at a specificity of at least {self.min} on out-of-fold training"
            f" predictions; of equal ones, the {'highest' if self.ties == 'highest' else 'nearest to 0.5'} was taken."
        )
        return f"{text} It was never set above {self.ceiling}." if self.ceiling else text


@dataclass(config=CHECKED)
class TwoCutoffs:
    """A low cut-off that rules out and a high one that rules in. Risks between them are indeterminate.

    Where one cut-off can meet both targets, both are the one nearest to 0.5 that does.

    Parameters
    ----------
    sensitivity : float
        At least this share of the cases is not ruled out.
    specificity : float
        At least this share of the controls is not ruled in.

    Examples
    --------
    >>> rule = hwad.TwoCutoffs().fit(np.array([0.1, 0.3, 0.6, 0.9]), np.array([0, 1, 0, 1]))
    >>> rule.rule_out_, round(rule.rule_in_, 6)
    (0.3, 0.6)
    """

    sensitivity: Annotated[float, Field(gt=0, le=1)] = 0.9
    specificity: Annotated[float, Field(gt=0, le=1)] = 0.9

    @property
    def facts(self) -> dict[str, Any]:
        return {"two_cutoffs": [self.sensitivity, self.specificity]}

    def fit(self, risk: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        false, true, thresholds = roc_counts(y == 1, risk, sample_weight)
        low = thresholds[(true / true[-1]).round(9) >= self.sensitivity].max()
        high = np.nextafter(thresholds[(1 - false / false[-1]).round(9) < self.specificity].max(), 2)
        self.rule_out_, self.rule_in_ = (
            (float(low), float(high)) if low < high else (float(np.clip(0.5, high, low)),) * 2
        )
        return self

    def describe(self) -> str:
        return (
            "On out-of-fold training predictions, a rule-out cut-off was set for a sensitivity of "
            f"{self.sensitivity} and a"
            f" rule-in cut-off for a specificity of {self.specificity}. Risks between them were indeterminate."
        )
