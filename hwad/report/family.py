"""Results on the same participants and folds, and the tests between them."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from hwad.report.result import Result, SplitKey, split_codes
from hwad.stats import ranks
from hwad.stats.bootstrap import bias_corrected, resample_weights
from hwad.stats.held_out import paired_spread
from hwad.stats.intervals import difference_test
from hwad.stats.resampled import Estimate, defined_mean, holm

ALPHA = 0.05
WINNER_RESAMPLES = 500


def same_people(one: Result, other: Result) -> bool:
    """Equal IDs and labels can be row numbers and luck, so most shared columns must also agree."""
    first, second = one.configuration, other.configuration
    if first.manifest["participants_digest"] != second.manifest["participants_digest"]:
        return False
    columns, others = first.data["column_digests"], second.data["column_digests"]
    agree = [digest == others[name] for name, digest in columns.items() if name in others]
    return 2 * sum(agree) >= len(agree) if agree else first.data["has_ids"] and second.data["has_ids"]


@dataclass(eq=False)
class Family:
    results: list[Result]
    # Results that repeat a member's predictions with other explanations or evidence. They are no rivals.
    repeats: list[Result] = field(default_factory=list)
    # What sets it apart from other families of the same table and design.
    apart: str = ""

    def admit(self, result: Result) -> bool:
        first = self.results[0]
        if (first.evaluation, first.exploratory, first.untested) != (
            result.evaluation,
            result.exploratory,
            result.untested,
        ):
            return False
        own = set(result.keys)
        if all(own.isdisjoint(member.keys) for member in self.results) or not same_people(first, result):
            return False
        repeat = any(result.configuration.repeats(member.configuration) for member in self.results)
        (self.repeats if repeat else self.results).append(result)
        return True

    def rank(self) -> None:
        if not self.results[0].exploratory:
            means = {result: round(self.sign * result.mean(self.metric), 12) for result in self.results}
            self.results.sort(key=lambda result: np.nan_to_num(-means[result], nan=np.inf))

    @cached_property
    def common(self) -> set[SplitKey]:
        """The splits that every result has."""
        return set.intersection(*(set(result.keys) for result in self.results))

    @property
    def evaluation(self) -> str:
        return self.results[0].evaluation

    @cached_property
    def metric(self) -> str:
        """What the search optimised, if the results agree on it."""
        first = self.results[0]
        agree = all(
            (each.scoring, each.config["scoring"]) == (first.scoring, first.config["scoring"]) for each in self.results
        )
        return first.scoring if agree else first.outcome.main_metric

    @property
    def sign(self) -> int:
        return self.results[0].metric(self.metric).sign

    @property
    def shown(self) -> list[str]:
        """The metrics in the tables."""
        first = self.results[0]
        own = first.scoring if first.scoring in first.outcome.metrics else self.metric
        return [
            name
            for name in dict.fromkeys([own, *first.outcome.report.shown_metrics(first.outcome)])
            if name in first.scores
        ]

    @property
    def tested(self) -> bool:
        return len(self.results) > 1 and not self.results[0].untested and not self.results[0].exploratory

    @cached_property
    def keys(self) -> list[SplitKey]:
        return sorted({key for result in self.results for key in result.keys})

    def matrix(self, metric: str) -> np.ndarray:
        """Results x splits, with NaN where a result lacks the split."""
        position = {key: index for index, key in enumerate(self.keys)}
        scores = np.full((len(self.results), len(position)), np.nan)
        for row, result in zip(scores, self.results, strict=True):
            row[[position[key] for key in result.keys]] = result.scores.get(metric, np.nan)
        return scores

    def on_common(self, metric: str) -> np.ndarray:
        return self.matrix(metric)[:, [key in self.common for key in self.keys]]

    def shared(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Pairs x splits: whether both results have the split."""
        having = np.array([[key in own for key in self.keys] for own in (set(each.keys) for each in self.results)])
        return having[first] & having[second]

    def differences(self, metric: str, first: np.ndarray, second: np.ndarray) -> Estimate:
        """First minus second for each pair of positions, on the splits that the two share."""
        scores, held_out = self.matrix(metric), [result.held_out for result in self.results]
        seeds = np.array([seed for seed, *_ in self.keys])
        spread = paired_spread(
            held_out, metric, scores[first] - scores[second], (first, second), seeds, split_codes(self.keys)
        )
        return difference_test(spread, held_out[0].least_error(metric))

    def _seed_means(self, scores: np.ndarray, keys: list[SplitKey]) -> np.ndarray:
        seeds = np.array([seed for seed, *_ in keys])
        return np.column_stack([defined_mean(scores[:, seeds == seed]) for seed in np.unique(seeds)])

    @cached_property
    def pairs(self) -> pd.DataFrame:
        """Every pair on the family's metric, the leader's pairs first."""
        first, second = np.triu_indices(len(self.results), 1)
        estimate, scores = self.differences(self.metric, first, second), self.matrix(self.metric)
        gaps, names = scores[first] - scores[second], np.array([result.name for result in self.results])
        by_seed = self._seed_means(gaps, self.keys)
        seeds, splits = (
            np.isfinite(by_seed).sum(axis=1),
            self.shared(first, second).sum(axis=1).clip(max=split_codes(self.keys).max() + 1),
        )
        rank_p = np.array(
            [ranks.wilcoxon(row) if count > 1 else np.nan for row, count in zip(by_seed, seeds, strict=True)]
        )
        return pd.DataFrame(
            {
                "evaluation": self.evaluation,
                "configuration_a": names[first],
                "configuration_b": names[second],
                "metric": self.metric,
                "difference": estimate.mean,
                "ci_low": estimate.low,
                "ci_high": estimate.high,
                "test": np.array(["no shared folds", "paired bootstrap", "corrected t-test"])[splits.clip(max=2)],
                "p": estimate.p,
                "p_holm": holm(estimate.p),
                "n_folds": np.isfinite(gaps).sum(axis=1),
                "n_seeds": seeds,
                "wilcoxon_p": rank_p,
                "wilcoxon_p_holm": holm(rank_p),
            }
        )

    @cached_property
    def seed_scores(self) -> np.ndarray:
        """Seeds x results, on the seeds that all share."""
        scores = self._seed_means(self.on_common(self.metric), sorted(self.common)).T
        return scores[np.isfinite(scores).all(axis=1)]

    @cached_property
    def corrected_winner(self) -> tuple[float, float, float]:
        """The winner's score with the optimism of choosing it removed. Folds are scored apart, as in the tables."""
        winner, metric, sign = self.results[0], self.metric, self.sign
        if metric not in winner.outcome.metrics:
            return np.nan, np.nan, np.nan
        folds = [
            [fold for key, fold in zip(each.keys, each.by_fold, strict=True) if key in self.common]
            for each in self.results
        ]
        rows = np.unique(np.concatenate([fold.row for fold in folds[0]]))
        blocks = []
        for drawn in resample_weights(winner.people[rows], WINNER_RESAMPLES):
            both = np.asfortranarray(np.vstack([drawn, drawn == 0]))
            scores = np.empty((len(folds), len(folds[0]), len(both)))
            for position, alike in enumerate(zip(*folds, strict=True)):
                weights = both[:, np.searchsorted(rows, alike[0].row)]
                for index, fold in enumerate(alike):
                    scores[index, position] = sign * winner.outcome.weighted_scores(fold, weights, {}, metric)[metric]
            blocks.append(np.split(defined_mean(scores, axis=1), 2, axis=1))
        # Picking a winner can only flatter it, so a higher estimate is the resampling's own noise.
        raw = min(sign * winner.mean(metric), sign * float(defined_mean(self.on_common(metric)[0])))
        corrected = sign * float(np.minimum(bias_corrected(*map(np.hstack, zip(*blocks, strict=True))), raw))
        _, low, high, _ = winner.held_out.interval(metric, around=corrected)
        return corrected, float(low), float(high)
