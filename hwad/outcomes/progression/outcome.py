"""The outcome of a study that predicts who has an event by a given time."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from hwad.outcomes.outcome import Outcome
from hwad.outcomes.progression.metrics import METRICS, TallyAtHorizon
from hwad.settings import CHECKED, one_or_many
from hwad.stats.follow_up import STATUSES, follow_up
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric

Statuses = Annotated[tuple[str, ...], BeforeValidator(lambda given: [str(each) for each in one_or_many(given) or ()])]


@dataclass(frozen=True, config=CHECKED)
class Progression(Outcome):
    """The outcome of a `Dataset` with a status and a follow-up `time`. Models give the absolute risk by the horizon.

    Parameters
    ----------
    event : value, or list of values
        The status of those who had the event.
    horizon : float
        In the unit of the follow-up time.
    competing : list of values
        Those of events that rule it out, such as death.
    censored : list of values
        Those that mean that the follow-up ended without any event.

    Examples
    --------
    >>> table = cohort.assign(years=np.exp(-cohort["x0"] + cohort.pop("x5")))
    >>> outcome = hwad.Progression(event="AD", horizon=1, censored="CN")
    >>> hwad.load_table(table, "diagnosis", time="years", outcome=outcome).classes
    ('no event seen by 1', 'event by 1')
    """

    event: Statuses = ()
    horizon: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    competing: Statuses = ()
    censored: Statuses = ("0", "censored", "false", "no")

    kind: ClassVar = "progression"
    main_metric: ClassVar = "roc_auc"
    learned: ClassVar = ("threshold", "rule_out", "rule_in")
    rivals: ClassVar = {"baseline": None, "naive": "brier"}
    smallest_stratum: ClassVar = "The group '{}'"

    @property
    def until(self) -> float:
        """The horizon, which reading a table has made sure of."""
        assert self.horizon is not None
        return self.horizon

    @property
    def classes(self) -> tuple[str, ...]:  # type: ignore[override]
        return f"no event seen by {self.until:.10g}", f"event by {self.until:.10g}"

    @property
    def looks_ahead(self) -> bool:
        return True

    @property
    def metrics(self) -> dict[str, Metric]:
        return METRICS

    def as_classes(self, y: np.ndarray) -> list[np.ndarray]:
        statuses = np.unique(y["status"], return_inverse=True)[1]
        return [y["case"], statuses] if statuses.any() else [y["case"]]

    def check_held_out(self, y: np.ndarray) -> None:
        """Those who reach the horizon stand in for all who were censored, so a handful would decide the score."""
        remedy = "These are the held-out rows. Choose a shorter outcome.horizon, or hold more people out."
        self.labels().check_horizon(y, self.until, 1, self.labels().FEWEST_FOLLOWED, remedy)

    def tally(self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any]) -> TallyAtHorizon:
        return TallyAtHorizon(predictions, weights, learned, self.until)

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        y = predictions.y
        return {
            "time": y["time"],
            "label": np.array(STATUSES, dtype=object)[y["status"]],
            "risk": predictions.output[:, 1],
        }

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        risk, status = table["risk"].to_numpy(float), pd.Index(STATUSES).get_indexer(table["label"])
        y = follow_up(table["time"].to_numpy(float), status, self.until)
        return Predictions(table["row"].to_numpy(), y, np.column_stack([1 - risk, risk]), (risk >= 0.5).astype(int))
