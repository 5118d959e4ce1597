"""The outcome of a study that predicts a class."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hwad.outcomes.classification.metrics import Tally, metrics_for
from hwad.outcomes.outcome import Outcome
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric


@dataclass(frozen=True)
class Classification(Outcome):
    """The outcome of a `Dataset` with classes.

    Parameters
    ----------
    classes : tuple of str
        Of two, the second is positive. Labels are positions among them.

    Examples
    --------
    >>> hwad.Classification(("CN", "AD")).metrics["roc_auc"].label
    'ROC-AUC'
    """

    classes: tuple[str, ...]
    kind: ClassVar = "classification"
    main_metric: ClassVar = "roc_auc"
    learned: ClassVar = ("threshold", "rule_out", "rule_in")
    can_be_a_diagnosis: ClassVar = True
    smallest_stratum: ClassVar = "The smallest class, '{}',"

    @property
    def stored(self) -> None:
        """Its classes say everything."""

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def metrics(self) -> dict[str, Metric]:
        return metrics_for(len(self.classes))

    def hits(self, predictions: Predictions) -> np.ndarray:
        return predictions.y == predictions.predicted

    def tally(self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any]) -> Tally:
        return Tally(predictions, weights, learned)

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        names = np.array(self.classes, dtype=object)
        labels = {"label": names[predictions.y], "predicted": names[predictions.predicted]}
        return labels | {f"p_{name}": predictions.output[:, code] for code, name in enumerate(names)}

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        y, predicted = (pd.Index(self.classes).get_indexer(table[name]) for name in ("label", "predicted"))
        return Predictions(
            table["row"].to_numpy(), y, table[[f"p_{name}" for name in self.classes]].to_numpy(float), predicted
        )
