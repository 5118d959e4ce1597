"""The outcome of a study that predicts a score."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from hwad.outcomes.outcome import Outcome
from hwad.outcomes.regression.metrics import METRICS, Errors
from hwad.settings import CHECKED
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric


@dataclass(frozen=True, config=CHECKED)
class Regression(Outcome):
    """The outcome of a `Dataset` whose target is a number. The name "regression" stands for it too.

    Parameters
    ----------
    after : float, optional
        For a table of visits: the score is forecast this long after the index visit, in years if the visits have dates.

    Examples
    --------
    >>> hwad.load_table(cohort, "x0", outcome=hwad.Regression()).outcome.main_metric
    'rmse'
    """

    after: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None

    kind: ClassVar = "regression"
    main_metric: ClassVar = "rmse"
    audit_metric: ClassVar = "r2"
    rivals: ClassVar = {"naive": "rmse", "unchanged": "rmse", "baseline": None}
    smallest_stratum: ClassVar = "The cohort"
    classes: ClassVar = ()  # type: ignore[misc]

    @property
    def looks_ahead(self) -> bool:
        return self.after is not None

    @property
    def metrics(self) -> dict[str, Metric]:
        return METRICS

    @property
    def strata_names(self) -> tuple[str, ...]:
        return ("everyone",)

    @property
    def band_names(self) -> tuple[str, ...]:
        return "lower half", "upper half"

    def bands(self, y: np.ndarray) -> np.ndarray:
        """As even as the ties allow."""
        middle = np.median(y)
        return min(y > middle, y >= middle, key=lambda upper: abs(upper.mean() - 0.5)).astype(int)

    def as_classes(self, y: np.ndarray) -> list[np.ndarray]:
        return []

    def digits(self, y: np.ndarray) -> int:
        return int(np.clip(2 - np.floor(np.log10(y.std() or 1)), 3, 12))

    def tally(self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any]) -> Errors:
        return Errors(predictions.y, predictions.predicted, weights)

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        return {"observed": predictions.y, "predicted": predictions.predicted}

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        observed, predicted = (table[name].to_numpy(float) for name in ("observed", "predicted"))
        return Predictions(table["row"].to_numpy(), observed, predicted[:, None], predicted)

    def explained_outputs(self, count: int) -> tuple[str, ...]:
        return ("a higher score",)
