"""Candidates on the inner folds. With spare cores, they are fitted ahead of the race that asks for them."""

import math
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from hwad.components import global_seed
from hwad.data.dataset import Rows
from hwad.evaluation.context import count_unconverged, fitting_context
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.spare_cores import cores, side_by_side
from hwad.evaluation.trained import Member
from hwad.models.base import Fitter
from hwad.models.shortcuts.svm import decisions
from hwad.sharing import packed, restored
from hwad.steps.step import Stage, Step

# With fewer tasks than this for each core, the last would run long alone.
TASKS_PER_CORE = 4
# Only so many fitted models come back from the other processes. A winner that is not among them is fitted again.
MOST_RETURNED = 32


class FoldModel:
    """A candidate fitted on an inner fold, with that fold's validation rows as it sees them.

    It answers as its model does on those rows, and computes each answer once for the search and the calibration.
    """

    def __init__(self, member: Member, validation: Rows, seed: int) -> None:
        self.member, self.validation, self.seed = member, validation, seed
        for name in ("predict", "predict_proba", "decision_function"):
            if hasattr(member.fitted, name):
                method = partial(decisions, member.fitted) if name == "predict" else getattr(member.fitted, name)
                answer = cache(partial(_answer, method, validation.X, seed))
                setattr(self, name, lambda _, answer=answer: answer())

    def __reduce__(self) -> tuple[Any, ...]:
        return FoldModel, (self.member, self.validation, self.seed)


def _answer(method: Callable[[np.ndarray], np.ndarray], X: np.ndarray, seed: int) -> np.ndarray:
    """Seeded, since the number of cores decides whether the search or the calibration asks first."""
    with global_seed(seed):
        return method(X)


class _Ahead(NamedTuple):
    score: float
    unconverged: int
    model: bytes | None


@dataclass(eq=False)
class InnerFold:
    """Estimators that see the same rows, in the order in which they share the most work."""

    stage: Stage
    estimators: list[Any]
    scorer: Scorer
    fitter_for: Callable[[Any, Rows], Fitter]
    seed: int
    _last: tuple[float, FoldModel] | None = field(default=None, init=False)
    _ahead: dict[int, _Ahead] = field(default_factory=dict, init=False)

    @cached_property
    def fitter(self) -> Fitter:
        return self.fitter_for(self.estimators[0], self.stage.rows)

    def run(self, number: int) -> tuple[float, Entry]:
        if (ahead := self._ahead.get(number)) is None:
            score, model = self._fit(number)
            return score, Entry(self, number, model)
        count_unconverged(ahead.unconverged)
        return ahead.score, Entry(self, number, None)

    def _fit(self, number: int) -> tuple[float, FoldModel]:
        validation, scorer = self.stage.validation, self.scorer
        with global_seed(self.seed):
            fitted = self.fitter.fit(self.estimators[number])
            # A shortcut returns the very same model for candidates that come out equal.
            if self._last is None or self._last[1].member.fitted is not fitted:
                model = self._as_fold_model(fitted)
                self._last = scorer.of_model(fitted if scorer.external else model, validation.X, validation.y), model
        return self._last

    def _as_fold_model(self, fitted: Any) -> FoldModel:
        return FoldModel(Member(self.stage.transform, fitted), self.stage.validation, self.seed)

    def _fit_ahead(self, numbers: Sequence[int], returned: int) -> dict[int, _Ahead]:
        """With the models of the best few. It stops at an error, which the race raises if it gets that far."""
        found: dict[int, _Ahead] = {}
        best: dict[int, Any] = {}
        with suppress(Exception), fitting_context() as unconverged:
            for number in numbers:
                score, model = self._fit(number)
                found[number], best[number] = _Ahead(score, len(unconverged), None), model.member.fitted
                unconverged.clear()
                if len(best) > returned:
                    del best[min(best, key=lambda each: found[each].score)]
        # One model can serve several candidates.
        contents = {id(fitted): packed(fitted) for fitted in {id(each): each for each in best.values()}.values()}
        return found | {number: found[number]._replace(model=contents[id(each)]) for number, each in best.items()}

    def _returned(self, number: int) -> bytes | None:
        return self._ahead[number].model

    def model_from_ahead(self, number: int) -> FoldModel:
        if (fitted := restored(self._returned(number))) is not None:
            return self._as_fold_model(fitted)
        with fitting_context():  # Its warnings have been counted.
            return self._fit(number)[1]


class Entry(NamedTuple):
    """One candidate on one fold. It has no model yet if it was fitted ahead."""

    fold: InnerFold
    number: int
    model: FoldModel | None


def fit_ahead(folds: Sequence[InnerFold]) -> None:
    """Fits every candidate on the spare cores. The race then goes as it would have gone, but only looks them up."""
    parts = math.ceil(TASKS_PER_CORE * cores() / len(folds))
    tasks = [
        (fold, numbers.tolist())
        for fold in folds
        for numbers in np.array_split(np.arange(len(fold.estimators)), min(parts, len(fold.estimators)))
    ]
    _run(tasks, MOST_RETURNED // len(tasks))


def _run(tasks: list[tuple[InnerFold, list[int]]], returned: int) -> None:
    # Each task gets a copy without a fitter, which may hold what cannot be pickled.
    work = [partial(replace(fold)._fit_ahead, numbers, returned) for fold, numbers in tasks]
    for position, found, _ in side_by_side(work):
        tasks[position][0]._ahead |= found


def models_of(entries: list[Entry]) -> list[FoldModel]:
    """The winner's."""
    lacking = [each for each in entries if each.model is None and not each.fold._returned(each.number)]
    if len(lacking) > 1:
        _run([(each.fold, [each.number]) for each in lacking], 1)
    return [each.model or each.fold.model_from_ahead(each.number) for each in entries]


def prepared_ahead(stages: list[Stage], steps: list[Step]) -> list[Stage]:
    """With spare cores, the stages fit those steps side by side, and remember them for when they are asked."""
    stages = list(stages)
    work = [partial(_remembering, stage, steps) for stage in stages] if cores() > 1 else []
    for position, content, unconverged in side_by_side(work):
        if stage := restored(content):
            stages[position] = stage
            count_unconverged(unconverged)
    return stages


def _remembering(stage: Stage, steps: list[Step]) -> bytes | None:
    # An error is met again by whatever needs those steps.
    with suppress(Exception):
        stage.after(steps)
        return packed(stage)
    return None
