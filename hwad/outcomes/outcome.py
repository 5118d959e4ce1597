"""What every outcome provides."""

from collections.abc import Mapping
from dataclasses import asdict
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, ClassVar, Protocol

import numpy as np
import pandas as pd

from hwad.data.dataset import Rows
from hwad.stats.held_out import Predictions
from hwad.stats.metrics import Metric

if TYPE_CHECKING:
    from hwad.evaluation.trained import Member


class Trained(Protocol):
    """The result of training, which a saved model stores."""

    members: list[Member]
    # The chosen candidate on all training rows, before calibration. Its model is fitted only if something needs it.
    tuned: Member
    # What was learned for the decisions, such as a threshold.
    learned: dict[str, float]
    # What the training rows suggest for anyone, without predictors: one row of `output`.
    naive: np.ndarray | None

    def output(self, rows: Rows) -> np.ndarray: ...

    def decide(self, output: np.ndarray) -> np.ndarray: ...


class Outcome:
    """It holds its metrics, its strata and the form of its predictions.

    Four modules beside it hold the rest, and load when they are used: `labels` reads the target, `training` turns
    fitted models into a predictor, `report` adds tables and sentences, and `deployment` serves saved models.
    """

    # Its folder, and its option in the config.
    kind: ClassVar[str]
    main_metric: ClassVar[str]
    # The metric in which the audit's forest measures what a defect is worth.
    audit_metric: ClassVar = "roc_auc"
    # What a model is compared with, in the verdict's order, each with its metric if that is not the search's.
    rivals: ClassVar[dict[str, str | None]] = {"baseline": None}
    # The columns of folds.csv that can hold what a fold learned for its decisions.
    learned: ClassVar[tuple[str, ...]] = ()
    can_be_a_diagnosis: ClassVar = False
    # The subject of a sentence about the stratum with the fewest people.
    smallest_stratum: ClassVar[str]
    # The parts into which the cohort's tables are broken down.
    classes: tuple[str, ...]

    @classmethod
    def _module(cls, name: str) -> ModuleType:
        return import_module(f"hwad.outcomes.{cls.kind}.{name}")

    @classmethod
    def labels(cls) -> ModuleType:
        return cls._module("labels")

    @property
    def training(self) -> ModuleType:
        return self._module("training")

    @property
    def report(self) -> ModuleType:
        return self._module("report")

    @property
    def deployment(self) -> ModuleType:
        return self._module("deployment")

    @property
    def looks_ahead(self) -> bool:
        """Whether a table of visits gives it from those after the index visit, which the module `visits` reads."""
        return False

    @property
    def visits(self) -> ModuleType:
        return self._module("visits")

    @property
    def stored(self) -> dict[str, Any] | None:
        """The plain data from which `outcome_of` makes it again."""
        return {"kind": self.kind} | asdict(self)  # type: ignore[call-overload]

    @property
    def metrics(self) -> dict[str, Metric]:
        raise NotImplementedError

    @property
    def strata_names(self) -> tuple[str, ...]:
        return self.classes

    def strata(self, y: np.ndarray) -> np.ndarray:
        """A code for each row, which every split must spread evenly."""
        return Rows(np.empty((len(y), 0)), y).strata

    @property
    def band_names(self) -> tuple[str, ...]:
        return self.strata_names

    def bands(self, y: np.ndarray) -> np.ndarray:
        return self.strata(y)

    def as_classes(self, y: np.ndarray) -> list[np.ndarray]:
        """Each way in which the outcome puts the rows into classes, of which no predictor may be a copy."""
        return [self.strata(y)]

    def check_held_out(self, y: np.ndarray) -> None:
        """Stops a design whose held-out rows, taken together, cannot be scored."""

    def digits(self, y: np.ndarray) -> int:
        """The decimals with which its scores are shown."""
        return 3

    def hits(self, predictions: Predictions) -> np.ndarray:
        """Whether each row was decided rightly. Only a class can be."""
        return np.zeros(len(predictions.y), dtype=bool)

    def tally(self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any]) -> Any:
        """What the weighted forms of its metrics take."""
        raise NotImplementedError

    def weighted_scores(
        self, predictions: Predictions, weights: np.ndarray, learned: Mapping[str, Any], only: str | None = None
    ) -> dict[str, np.ndarray]:
        """Each metric, or `only` one, with a score for each row of `weights`."""
        tally, available = self.tally(predictions, weights, learned), {None, *learned}
        names = [only] if only else [name for name, metric in self.metrics.items() if metric.learned in available]
        return {name: weighted(tally) for name in names if (weighted := self.metrics[name].weighted)}

    def fold_scores(self, predictions: Predictions, learned: Mapping[str, Any]) -> dict[str, float]:
        """A fold's columns in folds.csv."""
        weighted = self.weighted_scores(predictions, np.ones((1, len(predictions.y))), learned)
        scores = {name: float(each[0]) for name, each in weighted.items()}
        return {name: each for name, each in scores.items() if not self.metrics[name].learned} | dict(learned) | scores

    def columns(self, predictions: Predictions) -> dict[str, np.ndarray]:
        """Those of predictions.csv, which `predictions_in` reads again."""
        raise NotImplementedError

    def predictions_in(self, table: pd.DataFrame) -> Predictions:
        raise NotImplementedError

    def explained_outputs(self, count: int) -> tuple[str, ...]:
        """What each of an explanation's outputs points towards."""
        return self.classes[-count:]
