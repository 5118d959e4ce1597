"""The race that finds the candidate with the best mean score."""

from collections.abc import Callable

import numpy as np


class Race[Kept]:
    """Finds the best mean score over the folds; of equal means the lowest rank wins.

    No score exceeds `perfect`, so a candidate is dropped once perfect scores on its other folds could not save it.
    The winner is the one that scoring everything would give.
    """

    def __init__(self, folds: int, perfect: float = 1.0) -> None:
        self.perfect = perfect
        self.scores = np.full(folds, -np.inf)
        self.rank = -1
        self.kept: list[Kept] = []

    @property
    def best(self) -> float:
        return float(self.scores.mean())

    def enter(self, rank: int, run_fold: Callable[[int], tuple[float, Kept]]) -> bool:
        scores, kept, best = np.full(len(self.scores), self.perfect), {}, self.best
        # The leader's hardest folds come first: they leave the least room to catch up.
        for fold in np.argsort(self.scores, kind="stable").tolist():
            scores[fold], kept[fold] = run_fold(fold)
            if not scores.mean() >= best:
                return False
        if scores.mean() == best and rank > self.rank:
            return False
        self.scores, self.rank, self.kept = scores, rank, [kept[fold] for fold in sorted(kept)]
        return True
