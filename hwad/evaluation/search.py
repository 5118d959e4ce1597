"""The inner search: k and the model's grid, tuned jointly on the inner folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.models.base import Fitter
from hwad.models.encoding import Transform
from hwad.models.shortcuts.fitting import fitter_for
from hwad.selection.anova import Prepared, Size
from hwad.selection.scoring import Race, score_model
from hwad.settings import Scoring


class InnerFold:
    def __init__(self, prepared: Prepared, validation: Rows) -> None:
        self.prepared, self.y = prepared, validation.y
        self.encoded = prepared.encoder.transform(validation.X)


@dataclass
class FoldModel:
    """A candidate fitted on an inner fold, with that fold's validation rows as it sees them."""

    transform: Transform
    fitted: Any
    X: np.ndarray
    y: np.ndarray


def search(
    estimators: Sequence[Any], sizes: Sequence[Size], folds: list[InnerFold], scoring: Scoring
) -> tuple[Size, int, list[FoldModel]]:
    """The best k, the best estimator's position and its fold models. Ties go to the smaller k, then the earlier."""
    race: Race[FoldModel] = Race(len(folds))
    # Beyond the first k that keeps every column, a larger one is the same model and loses the tie.
    last = next(
        (index for index, k in enumerate(sizes) if all(fold.prepared.keeps_all(k) for fold in folds)), len(sizes) - 1
    )
    # Large k first: it tends to win, and an early leader lets the race drop the others sooner.
    for position in range(last, -1, -1):
        stages = []
        for fold in folds:
            transform, rows = fold.prepared.select(sizes[position])
            stages.append((transform, fitter_for(estimators[0], rows), transform.narrow(fold.encoded), fold.y))
        for index in stages[0][1].order(estimators):
            race.enter(position * len(estimators) + index, partial(_run_fold, estimators[index], stages, scoring))
    if not race.kept:
        raise HwadError("No candidate has a defined inner score. Check that the model gives one score for each class.")
    position, index = divmod(race.rank, len(estimators))
    return sizes[position], index, race.kept


def _run_fold(
    estimator: Any, stages: list[tuple[Transform, Fitter, np.ndarray, np.ndarray]], scoring: Scoring, fold: int
) -> tuple[float, FoldModel]:
    transform, fitter, X, y = stages[fold]
    fitted = fitter.fit(estimator)
    return score_model(scoring, fitted, X, y), FoldModel(transform, fitted, X, y)
