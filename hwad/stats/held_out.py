"""One configuration's held-out predictions, and how precisely they show each metric."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hwad.stats.bootstrap import resample_weights
from hwad.stats.intervals import Spread, fold_overlap, metric_interval, spread_of
from hwad.stats.metrics import Metric, effective_people
from hwad.stats.resampled import Estimate, defined_mean

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

# These resamples give a variance, for which a few hundred do, and fewer in a large cohort.
MOST_RESAMPLES, FEWEST_RESAMPLES, RESAMPLED_CELLS = 500, 100, 2_000_000


class Predictions(NamedTuple):
    row: np.ndarray
    y: np.ndarray
    # The model's numbers for each row, such as each class's probability.
    output: np.ndarray
    predicted: np.ndarray

    def take(self, index: np.ndarray) -> Predictions:
        return Predictions(*(part[index] for part in self))


def joined(parts: list[Predictions]) -> Predictions:
    return Predictions(*map(np.concatenate, zip(*parts, strict=True)))


def once_each(values: np.ndarray, splits: np.ndarray) -> np.ndarray:
    """A splitter that ignores the seed gives the same splits again. Their scores are averaged, and count once."""
    distinct = np.unique(splits)
    if len(distinct) == len(splits):
        return values
    return np.stack([defined_mean(values[..., splits == each]) for each in distinct], axis=-1)


@dataclass(eq=False)
class HeldOutScores:
    outcome: Outcome
    folds: list[Predictions]
    # Each fold's seed, a code for its split, and its score by metric.
    seeds: np.ndarray
    splits: np.ndarray
    scores: dict[str, np.ndarray]
    # The person behind each row of the table.
    people: np.ndarray
    test_to_train: float
    # What each fold learned for its decisions, such as a threshold.
    learned: dict[str, np.ndarray] = field(default_factory=dict)
    # By seed and metric: the resampled scores that a job stored, for a metric without a weighted form.
    stored: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)
    # Whether all will be asked for, so that they can share their sums.
    every_metric: bool = True
    _resampled: dict[int, dict[str, np.ndarray]] = field(default_factory=dict)

    def metric(self, name: str) -> Metric:
        return self.outcome.metrics.get(name) or Metric(name, span=None)

    def of_seed(self, seed: int) -> tuple[Predictions, dict[str, np.ndarray]]:
        return self.of_folds(np.flatnonzero(self.seeds == seed))

    def of_folds(self, positions: np.ndarray) -> tuple[Predictions, dict[str, np.ndarray]]:
        """Those folds pooled, with what was learned for each row."""
        folds = [self.folds[position] for position in positions]
        sizes = [len(fold.y) for fold in folds]
        return joined(folds), {name: np.repeat(each[positions], sizes) for name, each in self.learned.items()}

    def resampled(self, metric: str, seed: int) -> np.ndarray:
        """Its scores of one seed's pooled folds, on resamples of the people that are the same for every result."""
        found = self._resampled.setdefault(seed, dict(self.stored.get(seed, {})))
        if metric not in found:
            pooled, learned = self.of_seed(seed)
            count = int(np.clip(RESAMPLED_CELLS // len(self.people), FEWEST_RESAMPLES, MOST_RESAMPLES))
            only = None if self.every_metric else metric
            blocks = [
                self.outcome.weighted_scores(pooled, np.asfortranarray(everyone[:, pooled.row]), learned, only)
                for everyone in resample_weights(self.people, count)
            ]
            found |= {name: np.concatenate([each[name] for each in blocks]) for name in blocks[0]}
        return found[metric]

    def fold_deviations(self, metric: str, seed: int) -> np.ndarray:
        """Scaled so that their sum of squares is one fold's variance, and their products are covariances."""
        draws = self.resampled(metric, seed)
        return np.nan_to_num(draws - defined_mean(draws)) * np.sqrt(
            self._folds_worth / max(1, np.isfinite(draws).sum() - 1)
        )

    @cached_property
    def _first_seed(self) -> Predictions:
        return self.of_seed(self.seeds[0])[0]

    @cached_property
    def _folds_worth(self) -> float:
        """How many folds' rows one seed holds out. A row that is held out again adds nothing."""
        rows = self._first_seed.row
        return effective_people(rows) / len(rows) * (self.seeds == self.seeds[0]).sum()

    def people_behind(self, metric: str) -> float:
        return self.metric(metric).people(self._first_seed.y, self.people[self._first_seed.row])

    def least_error(self, metric: str) -> float:
        """What one person can change."""
        return self.metric(metric).unit(self._first_seed) / self.people_behind(metric)

    def _within_span(self, name: str) -> float:
        bottom, top = self.metric(name).span or (0, 1)
        return float((defined_mean(self.scores[name]) - bottom) / (top - bottom))

    def overlap(self, name: str) -> float:
        metric, main = self.metric(name), self.outcome.main_metric
        signal = np.mean([self._within_span(each) for each in metric.signal or self.metric(main).signal or [main]])
        return fold_overlap(self.test_to_train, float(signal), self.people_behind(main), metric.noise_overlap)

    @cached_property
    def smallest_stratum(self) -> float:
        strata, people = self.outcome.strata(self._first_seed.y), self.people[self._first_seed.row]
        return min(effective_people(people[strata == code]) for code in np.unique(strata))

    @property
    def _resampled_seeds(self) -> list[int]:
        """Further seeds hardly change the resampled variance."""
        return np.unique(self.seeds)[:3].tolist()

    def spread(self, metric: str) -> Spread:
        resampled = np.mean([np.square(self.fold_deviations(metric, seed)).sum() for seed in self._resampled_seeds])
        return spread_of(
            once_each(self.scores[metric], self.splits), resampled, self.overlap(metric), self.smallest_stratum
        )

    def interval(self, name: str, around: float | None = None) -> Estimate:
        """The 95% interval of the mean score, or of another value that is as uncertain."""
        metric, spread = self.metric(name), self.spread(name)
        if metric.span is None and not ((self.scores[name] < 0) | (self.scores[name] > 1)).any():
            metric = replace(metric, span=(0, 1))
        means = [spread.mean]
        if metric.biased_in_folds:
            # The pooled rows show where the score lies without that bias, so the interval reaches around it too.
            means.append(np.mean([defined_mean(self.resampled(name, seed)) for seed in self._resampled_seeds]))
        people, least = self.people_behind(name), self.least_error(name)
        shift = 0 if around is None else around - spread.mean
        found = [metric_interval(metric, spread._replace(mean=np.array(each + shift)), people, least) for each in means]
        return found[0]._replace(low=np.min([each.low for each in found]), high=np.max([each.high for each in found]))


def paired_spread(
    results: list[HeldOutScores],
    metric: str,
    gaps: np.ndarray,
    pairs: tuple[np.ndarray, np.ndarray],
    seeds: np.ndarray,
    splits: np.ndarray,
) -> Spread:
    """`gaps` is pairs x splits, with NaN where a pair does not share the split. The last two name each split."""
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
    return spread_of(once_each(gaps, splits), total.clip(0) / count.clip(1), overlap, results[0].smallest_stratum)
