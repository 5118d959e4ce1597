"""The built-in rule for a second threshold on the calibrated risks."""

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

    def fit(self, risk: np.ndarray, y: np.ndarray) -> Self:
        false, true, thresholds = roc_counts(y == 1, risk)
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
