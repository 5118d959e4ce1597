"""The inner search: the steps and the model, tuned jointly on the inner folds."""

import logging
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import islice
from typing import Any

import numpy as np

from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.evaluation.inner_folds import Entry, FoldModel, InnerFold, fit_ahead, models_of
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.spare_cores import cores
from hwad.models.base import Fitter
from hwad.models.race import Race
from hwad.steps.step import Layout, NoColumns, Stage, Step

log = logging.getLogger("hwad")
# A model at one point of its grid: the steps inside it, if it is a pipeline, and its final estimator.
Candidate = tuple[list[Step], Any]
# With spare cores, so many sets of candidates are fitted at a time. Each holds a copy of the rows.
HEATS_AT_ONCE = 8


def search(
    layouts: Sequence[Layout],
    candidates: Sequence[Candidate],
    folds: list[Stage],
    scorer: Scorer,
    fitter_for: Callable[[Any, Rows], Fitter],
    seed: int,
) -> tuple[float, int, int, list[FoldModel]]:
    """The best score, the positions of its layout and candidate, and their fold models.

    Ties go to the earlier of each.
    """
    race: Race[Entry] = Race(len(folds), scorer.perfect)
    errors: list[NoColumns] = []
    inner_fold = partial(InnerFold, scorer=scorer, fitter_for=fitter_for, seed=seed)
    heats = _heats(layouts, candidates, folds, inner_fold, errors)
    while batch := list(islice(heats, HEATS_AT_ONCE if cores() > 1 else 1)):
        if cores() > 1:
            fit_ahead([fold for _, ready in batch for fold in ready])
        for ranks, ready in batch:
            for number, rank in enumerate(ranks):
                race.enter(rank, partial(_run_fold, ready, number))
    if not race.kept and errors:
        raise errors[0]
    if not race.kept:
        raise HwadError("No candidate has a defined inner score. Check that the model gives one score for each class.")
    return race.best, *divmod(race.rank, len(candidates)), models_of(race.kept)


def _heats(
    layouts: Sequence[Layout],
    candidates: Sequence[Candidate],
    folds: list[Stage],
    inner_fold: Callable[[Stage, list[Any]], InnerFold],
    errors: list[NoColumns],
) -> Iterator[tuple[list[int], list[InnerFold]]]:
    """Each set of candidates that come after the same steps: their ranks among all, and their folds."""
    sharing: dict[Any, list[int]] = defaultdict(list)
    for index, (steps, estimator) in enumerate(candidates):
        sharing[repr([getattr(step, "key", step) for step in steps]), type(estimator)].append(index)
    for position, prepared in _distinct(layouts, folds, errors):
        for indices in sharing.values():
            if stages := _after(prepared, candidates[indices[0]][0], errors):
                given = [candidates[index][1] for index in indices]
                ordered = [indices[each] for each in inner_fold(stages[0], given).fitter.order(given)]
                ready = [inner_fold(stage, [candidates[index][1] for index in ordered]) for stage in stages]
                yield [position * len(candidates) + index for index in ordered], ready


def _distinct(
    layouts: Sequence[Layout], folds: list[Stage], errors: list[NoColumns]
) -> Iterator[tuple[int, list[Stage]]]:
    """The last layout comes first: the largest k tends to win, and an early leader lets the race drop the others.

    One that gives the same rows as the layout before it would only lose the tie.
    """
    later = None
    for position in reversed(range(len(layouts))):
        if stages := _after(folds, layouts[position].steps, errors):
            if later and not all(map(_same_rows, stages, later[1], strict=True)):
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


def _run_fold(folds: list[InnerFold], number: int, fold: int) -> tuple[float, Entry]:
    return folds[fold].run(number)
