"""One configuration's held-out predictions, and how precisely they show each metric."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hwad.stats.bootstrap import resample_weights
from hwad.stats.intervals import (
    BY_CLASS,
    CUT_OVERLAP,
    Spread,
    effective_people,
    fold_overlap,
    people_behind,
    score_interval,
    spread_of,
)
from hwad.stats.metrics import decision_metrics, weighted_metrics
from hwad.stats.resampled import Estimate, defined_mean

# These resamples give a variance, for which a few hundred do, and fewer in a large cohort.
MOST_RESAMPLES, FEWEST_RESAMPLES, RESAMPLED_CELLS = 500, 100, 2_000_000


class Predictions(NamedTuple):
    row: np.ndarray
    y: np.ndarray
    proba: np.ndarray
    predicted: np.ndarray

    def take(self, index: np.ndarray) -> "Predictions":
        return Predictions(*(part[index] for part in self))


def joined(parts: list[Predictions]) -> Predictions:
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(eq=False)
class HeldOutScores:
    folds: list[Predictions]
    # Each fold's seed, score by metric, and learned threshold.
    seeds: np.ndarray
    scores: dict[str, np.ndarray]
    thresholds: np.ndarray | None
    # The person behind each row of the table.
    people: np.ndarray
    test_to_train: float
    _resampled: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)

    def resampled(self, seed: int) -> dict[str, np.ndarray]:
        """Each metric of one seed's pooled folds, on resamples of the people that are the same for every result."""
        if seed not in self._resampled:
            positions = np.flatnonzero(self.seeds == seed)
            row, y, proba, predicted = joined([self.folds[position] for position in positions])
            count, blocks = int(np.clip(RESAMPLED_CELLS // len(self.people), FEWEST_RESAMPLES, MOST_RESAMPLES)), []
            for everyone in resample_weights(self.people, count):
                weights = np.asfortranarray(everyone[:, row])
                blocks.append(weighted_metrics(y, proba, predicted, weights))
                if self.thresholds is not None:
                    thresholds = np.repeat(self.thresholds[positions], [len(self.folds[each].y) for each in positions])
                    found = decision_metrics(y, (proba[:, 1] >= thresholds).astype(int), 2, weights)
                    blocks[-1] |= {f"threshold_{name}": each for name, each in found.items()}
            self._resampled[seed] = {name: np.concatenate([each[name] for each in blocks]) for name in self.scores}
        return self._resampled[seed]

    def fold_deviations(self, metric: str, seed: int) -> np.ndarray:
        """Scaled so that their sum of squares is one fold's variance, and their products are covariances."""
        draws = self.resampled(seed)[metric]
        scale = np.sqrt((self.seeds == seed).sum() / max(1, np.isfinite(draws).sum() - 1))
        return np.nan_to_num(draws - defined_mean(draws)) * scale

    @cached_property
    def _first_seed(self) -> Predictions:
        return joined([fold for fold, seed in zip(self.folds, self.seeds, strict=True) if seed == self.seeds[0]])

    def people_behind(self, metric: str) -> float:
        row, y, proba, _ = self._first_seed
        return people_behind(metric, y, self.people[row], proba.shape[1])

    def overlap(self, metric: str) -> float:
        people, name = self.people_behind("roc_auc"), metric.removeprefix("threshold_")
        if name not in BY_CLASS:
            return fold_overlap(self.test_to_train, float(defined_mean(self.scores["roc_auc"])), people)
        # The AUC of the decisions.
        rates = [defined_mean(self.scores[metric.replace(name, each)]) for each in ("sensitivity", "specificity")]
        return fold_overlap(self.test_to_train, float(np.mean(rates)), people, CUT_OVERLAP)

    @cached_property
    def smallest_class(self) -> float:
        row, y, _, _ = self._first_seed
        return min(effective_people(self.people[row[y == code]]) for code in np.unique(y))

    def spread(self, metric: str) -> Spread:
        # Further seeds hardly change the resampled variance.
        seeds = np.unique(self.seeds)[:3].tolist()
        resampled = np.mean([np.square(self.fold_deviations(metric, seed)).sum() for seed in seeds])
        return spread_of(self.scores[metric], resampled, self.overlap(metric), self.smallest_class)

    def interval(self, metric: str, around: float | None = None) -> Estimate:
        """The 95% interval of the mean score, or of another value that is as uncertain."""
        # The Brier score of more than two classes runs to 2.
        top = 2 if metric == "brier" and self.folds[0].proba.shape[1] > 2 else 1
        spread = self.spread(metric)
        spread = spread if around is None else spread._replace(mean=np.array(around))
        people = self.people_behind(metric)
        # A mean of small errors really can be far more precise than a proportion.
        return score_interval(spread, people, top, np.inf if metric in {"brier", "ece"} else 3 * people)


def paired_spread(
    results: list[HeldOutScores], metric: str, gaps: np.ndarray, pairs: tuple[np.ndarray, np.ndarray], seeds: np.ndarray
) -> Spread:
    """`gaps` is pairs x splits, with NaN where a pair does not share the split; `seeds` has each split's seed."""
    first, second = pairs
    total, count = np.zeros((2, len(gaps)))
    for seed in np.unique(seeds).tolist():
        # As for one result, three seeds are enough.
        wanted = np.isfinite(gaps[:, seeds == seed]).any(axis=1) & (count < 3)
        if wanted.any():
            involved = np.union1d(first[wanted], second[wanted])
            deviations = np.array([results[position].fold_deviations(metric, seed) for position in involved])
            covariance = deviations @ deviations.T
            one, other = np.searchsorted(involved, first[wanted]), np.searchsorted(involved, second[wanted])
            total[wanted] += covariance[one, one] + covariance[other, other] - 2 * covariance[one, other]
            count[wanted] += 1
    overlaps = np.array([each.overlap(metric) for each in results])
    overlap = np.maximum(overlaps[first], overlaps[second])
    return spread_of(gaps, total.clip(0) / count.clip(1), overlap, results[0].smallest_class)
