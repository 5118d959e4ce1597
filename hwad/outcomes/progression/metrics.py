"""The metrics of risks at a horizon. All but the concordance are a classifier's, under censoring weights."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from hwad.outcomes.classification.metrics import Tally, metrics_for
from hwad.stats.follow_up import CENSORED, censoring_weights, concordance
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric

OF_CLASSIFIERS = ("roc_auc", "brier", "average_precision", "log_loss")


class TallyAtHorizon(Tally):
    def __init__(
        self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any], horizon: float
    ) -> None:
        self.follow_up, self.drawn = predictions.y, weights
        cases = predictions._replace(y=predictions.y["case"])
        super().__init__(cases, censoring_weights(predictions.y, horizon, weights), learned)


def _of_cases(metric: Metric) -> Metric:
    def people(y: np.ndarray, who: np.ndarray) -> float:
        # Those censored before the last case say next to nothing about the horizon.
        known = (y["status"] != CENSORED) | (y["time"] >= y["time"][y["case"] == 1].max(initial=0))
        return metric.people(y["case"][known], who[known])

    return replace(metric, people=people, exact=None, signal=metric.signal if metric.learned else ())


_CLASSIFIERS = {
    name: _of_cases(metric) for name, metric in metrics_for(2).items() if name in OF_CLASSIFIERS or metric.learned
}
METRICS = _CLASSIFIERS | {
    "c_index": replace(
        _CLASSIFIERS["roc_auc"],
        label="C-index",
        weighted=lambda tally: concordance(tally.follow_up, tally.proba[:, 1], tally.drawn),
    )
}
