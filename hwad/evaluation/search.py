"""The inner search: the steps and the model, tuned jointly on the inner folds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import numpy as np

from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.trained import Member
from hwad.models.base import Fitter
from hwad.models.race import Race
from hwad.steps.step import Layout, NoColumns, Stage, Step

log = logging.getLogger("hwad")
# A model at one point of its grid: the steps inside it, if it is a pipeline, and its final estimator.
Candidate = tuple[list[Step], Any]


class FoldModel:
    """A candidate fitted on an inner fold, with that fold's validation rows as it sees them.

    It answers as its model does on those rows, and computes each answer once for the search and the calibration.
    """

    def __init__(self, member: Member, validation: Rows) -> None:
        self.member, self.validation = member, validation
        for name in ("predict", "predict_proba", "decision_function"):
            if hasattr(member.fitted, name):
                answer = cache(partial(getattr(member.fitted, name), validation.X))
                setattr(self, name, lambda _, answer=answer: answer())


@dataclass
class _Fold:
    stage: Stage
    fitter: Fitter
    last: tuple[float, FoldModel] | None = None

    def run(self, estimator: Any, scorer: Scorer) -> tuple[float, FoldModel]:
        fitted, validation = self.fitter.fit(estimator), self.stage.validation
        # A shortcut returns the very same model for candidates that come out equal.
        if self.last is None or self.last[1].member.fitted is not fitted:
            model = FoldModel(Member(self.stage.transform, fitted), validation)
            self.last = scorer.of_model(fitted if scorer.external else model, validation.X, validation.y), model
        return self.last


def search(
    layouts: Sequence[Layout],
    candidates: Sequence[Candidate],
    folds: list[Stage],
    scorer: Scorer,
    fitter_for: Callable[[Any, Rows], Fitter],
) -> tuple[float, int, int, list[FoldModel]]:
    """The best score, the positions of its layout and candidate, and their fold models.

    Ties go to the earlier of each.
    """
    race: Race[FoldModel] = Race(len(folds), scorer.perfect)
    sharing: dict[Any, list[int]] = defaultdict(list)
    for index, (steps, estimator) in enumerate(candidates):
        sharing[repr([getattr(step, "key", step) for step in steps]), type(estimator)].append(index)
    errors: list[NoColumns] = []
    for position, prepared in _distinct(layouts, folds, errors):
        for indices in sharing.values():
            estimators = [candidates[index][1] for index in indices]
            if not (stages := _after(prepared, candidates[indices[0]][0], errors)):
                continue
            ready = [_Fold(stage, fitter_for(estimators[0], stage.rows)) for stage in stages]
            for next_one in ready[0].fitter.order(estimators):
                run_fold = partial(_run_fold, ready, estimators[next_one], scorer)
                race.enter(position * len(candidates) + indices[next_one], run_fold)
    if not race.kept and errors:
        raise errors[0]
    if not race.kept:
        raise HwadError("No candidate has a defined inner score. Check that the model gives one score for each class.")
    return race.best, *divmod(race.rank, len(candidates)), race.kept


def _distinct(
    layouts: Sequence[Layout], folds: list[Stage], errors: list[NoColumns]
) -> Iterator[tuple[int, list[Stage]]]:
    """The last layout comes first: the largest k tends to win, and an early leader lets the race drop the others.

    One that gives the same rows as the layout before it would only lose the tie.
    """
    later = None
    for position in reversed(range(len(layouts))):
        if stages := _after(folds, layouts[position].steps, errors):
            if later and not all(map(_same_rows, stages, later[1])):
                yield later
            later = position, stages
    if later:
        yield later


def _after(folds: list[Stage], steps: list[Step], errors: list[NoColumns]) -> list[Stage]:
    try:
        return [fold.after(steps) for fold in folds]
    except NoColumns as error:
        log.info("A candidate was left out: %s", error)
        errors.append(error)
        return []


def _same_rows(one: Stage, other: Stage) -> bool:
    pairs = (one.rows.X, other.rows.X), (one.rows.y, other.rows.y), (one.validation.X, other.validation.X)
    return all(np.array_equal(*pair) for pair in pairs)


def _run_fold(folds: list[_Fold], estimator: Any, scorer: Scorer, fold: int) -> tuple[float, FoldModel]:
    return folds[fold].run(estimator, scorer)
