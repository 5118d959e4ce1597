"""Results on the same participants and folds, and the tests between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hwad.report.result import DESCRIPTIVE, Result, SplitKey
from hwad.stats import ranks
from hwad.stats.bootstrap import bias_corrected, percentile_estimate, resample_weights
from hwad.stats.metrics import auc, decision_metrics
from hwad.stats.resampled import Estimate, corrected_t, defined_mean, holm

ALPHA = 0.05
WINNER_RESAMPLES = 500
PAIRS_AT_ONCE = 1000


def same_people(one: Result, other: Result) -> bool:
    """Equal IDs and labels can be row numbers and luck, so most shared columns must also agree."""
    first, second = one.configuration, other.configuration
    if first.manifest["participants_digest"] != second.manifest["participants_digest"]:
        return False
    columns, others = first.data["column_digests"], second.data["column_digests"]
    agree = [digest == others[name] for name, digest in columns.items() if name in others]
    return columns is others or 2 * sum(agree) >= len(agree)


@dataclass(eq=False)
class Family:
    results: list[Result]
    # The splits that every result has.
    common: set[SplitKey]

    def admit(self, result: Result) -> bool:
        first = self.results[0]
        alike = (first.evaluation, first.exploratory) == (result.evaluation, result.exploratory)
        if alike and self.common & set(result.keys) and same_people(first, result):
            self.results.append(result)
            self.common &= set(result.keys)
            return True
        return False

    def rank(self) -> None:
        if not self.results[0].exploratory:
            means = dict(zip(self.results, defined_mean(self.on_common(self.metric)).round(12), strict=True))
            self.results.sort(key=lambda result: -np.nan_to_num(means[result], nan=-1))

    @property
    def evaluation(self) -> str:
        return self.results[0].evaluation

    @cached_property
    def metric(self) -> str:
        """What the search maximised, if the results agree on it."""
        scorings = {result.config["scoring"] for result in self.results}
        return scorings.pop() if len(scorings) == 1 else "roc_auc"

    @property
    def tested(self) -> bool:
        return len(self.results) > 1 and self.evaluation not in DESCRIPTIVE and not self.results[0].exploratory

    @property
    def test(self) -> str:
        return "paired bootstrap" if len(self.common) == 1 else "corrected t-test"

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

    def differences(self, metric: str, first: np.ndarray, second: np.ndarray) -> Estimate:
        """First minus second, for each pair of positions, on the splits that the two share."""
        if len(self.common) > 1:
            scores = self.matrix(metric)
            return corrected_t(scores[first] - scores[second], self.results[0].test_to_train)
        (key,), observed = self.common, self.on_common(metric)[:, 0]
        draws = np.array([result.resampled(result.keys.index(key))[metric] for result in self.results])
        parts = [
            percentile_estimate(observed[one] - observed[other], draws[one] - draws[other])
            for one, other in zip(
                *(np.array_split(each, 1 + len(first) // PAIRS_AT_ONCE) for each in (first, second)), strict=True
            )
        ]
        return Estimate(*map(np.concatenate, zip(*parts, strict=True)))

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
        seeds = np.isfinite(by_seed).sum(axis=1)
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
                "test": self.test,
                "p": estimate.p,
                "p_holm": holm(estimate.p),
                "n_folds": np.isfinite(gaps).sum(axis=1) if len(self.common) > 1 else 1,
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
        groups, metric = self.results[0].participants["group"].to_numpy(), self.metric
        folds = [
            [fold for key, fold in zip(each.keys, each.by_fold, strict=True) if key in self.common]
            for each in self.results
        ]
        rows = np.unique(np.concatenate([fold.row for fold in folds[0]]))
        blocks = []
        for drawn in resample_weights(groups[rows], WINNER_RESAMPLES):
            both = np.asfortranarray(np.vstack([drawn, drawn == 0]))
            scores = np.empty((len(folds), len(folds[0]), len(both)))
            for position, alike in enumerate(zip(*folds, strict=True)):
                weights = both[:, np.searchsorted(rows, alike[0].row)]
                for index, (_, y, proba, predicted) in enumerate(alike):
                    scores[index, position] = (
                        auc(y, proba, weights)
                        if metric == "roc_auc"
                        else decision_metrics(y, predicted, proba.shape[1], weights)[metric]
                    )
            blocks.append(np.split(defined_mean(scores, axis=1), 2, axis=1))
        return bias_corrected(*map(np.hstack, zip(*blocks, strict=True)))
