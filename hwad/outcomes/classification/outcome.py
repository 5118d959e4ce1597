"""The outcome of a study that predicts a class."""

from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from types import ModuleType
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from hwad.outcomes.classification.metrics import Tally, metrics_for
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric


@dataclass(frozen=True)
class Classification:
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
    main_metric: ClassVar = "roc_auc"
    # The columns of folds.csv that hold what a fold learned for its decisions.
    learned: ClassVar = ("threshold", "rule_out", "rule_in")

    @staticmethod
    def labels() -> ModuleType:
        return import_module(".labels", __package__)

    @property
    def training(self) -> ModuleType:
        return import_module(".training", __package__)

    @property
    def report(self) -> ModuleType:
        return import_module(".report", __package__)

    @property
    def deployment(self) -> ModuleType:
        return import_module(".deployment", __package__)

    @property
    def binary(self) -> bool:
        return len(self.classes) == 2

    @property
    def metrics(self) -> dict[str, Metric]:
        return metrics_for(len(self.classes))

    @property
    def strata_names(self) -> tuple[str, ...]:
        return self.classes

    def strata(self, y: np.ndarray) -> np.ndarray:
        """A code for each row, which every split must spread evenly."""
        return y

    def weighted_scores(
        self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any], only: str | None = None
    ) -> dict[str, np.ndarray]:
        """Each metric, or `only` one, with a score for each row of `weights`."""
        tally = Tally(predictions, weights, learned)
        names = (
            [only] if only else [name for name, metric in self.metrics.items() if metric.learned in {None, *learned}]
        )
        return {name: weighted(tally) for name in names if (weighted := self.metrics[name].weighted)}

    def fold_scores(self, predictions: Predictions, learned: Mapping[str, Any]) -> dict[str, float]:
        """A fold's columns in folds.csv."""
        weighted = self.weighted_scores(predictions, np.ones((1, len(predictions.y))), learned)
        scores = {name: float(each[0]) for name, each in weighted.items()}
        return {name: each for name, each in scores.items() if not self.metrics[name].learned} | dict(learned) | scores

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        """Those of predictions.csv, which `predictions_in` reads again."""
        names = np.array(self.classes, dtype=object)
        labels = {"label": names[predictions.y], "predicted": names[predictions.predicted]}
        return labels | {f"p_{name}": predictions.output[:, code] for code, name in enumerate(names)}

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        y, predicted = (pd.Index(self.classes).get_indexer(table[name]) for name in ("label", "predicted"))
        return Predictions(
            table["row"].to_numpy(), y, table[[f"p_{name}" for name in self.classes]].to_numpy(float), predicted
        )

    def explained_outputs(self, count: int) -> tuple[str, ...]:
        """What each of an explanation's outputs points towards."""
        return self.classes[-count:]
