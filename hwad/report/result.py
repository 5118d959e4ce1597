"""One configuration under one kind of evaluation, with its seeds pooled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from hwad.report.configurations import Configuration
from hwad.stats.bootstrap import percentile_estimate, resample_weights
from hwad.stats.metrics import METRICS, THRESHOLD_METRICS, decision_metrics, weighted_metrics
from hwad.stats.resampled import corrected_t, defined_mean

DESCRIPTIVE = {"leave_site_out", "same_cohort"}
# The seed, a digest of its fold assignment, and the fold.
SplitKey = tuple[int, str, int]


class Predictions(NamedTuple):
    row: np.ndarray
    y: np.ndarray
    proba: np.ndarray
    predicted: np.ndarray

    def take(self, index: np.ndarray) -> "Predictions":
        return Predictions(*(part[index] for part in self))


@dataclass(eq=False)
class Result:
    configuration: Configuration
    evaluation: str

    @property
    def name(self) -> str:
        return self.configuration.name

    @property
    def config(self) -> dict[str, Any]:
        return self.configuration.config

    @property
    def classes(self) -> list[str]:
        return self.configuration.manifest["classes"]

    @property
    def is_main(self) -> bool:
        """False for the cross-validation that accompanies a hold-out."""
        return self.evaluation in {self.config["cv"]["scheme"], "external"}

    @property
    def exploratory(self) -> str | None:
        if self.evaluation == "same_cohort":
            return "the rows that chose the feature groups also scored them"
        return self.config["exploratory"]

    @cached_property
    def folds(self) -> pd.DataFrame:
        table = pd.concat([job.folds for job in self.configuration.jobs.values()], ignore_index=True)
        return table[table["evaluation"] == self.evaluation].reset_index(drop=True)

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        return {name: self.folds[name].to_numpy(float) for name in (*METRICS, *THRESHOLD_METRICS) if name in self.folds}

    @cached_property
    def keys(self) -> list[SplitKey]:
        jobs = self.configuration.jobs
        pairs = zip(self.folds["seed"].tolist(), self.folds["fold"].tolist(), strict=True)
        return [(seed, jobs[seed].manifest["fold_digests"][self.evaluation], fold) for seed, fold in pairs]

    @property
    def test_to_train(self) -> float:
        return float(self.folds["n_test"].sum() / self.folds["n_train"].sum())

    @property
    def participants(self) -> pd.DataFrame:
        return next(iter(self.configuration.jobs.values())).participants

    @cached_property
    def by_fold(self) -> list[Predictions]:
        table = pd.concat([job.predictions for job in self.configuration.jobs.values()])
        table = table[table["evaluation"] == self.evaluation].sort_values("row", kind="stable")
        codes = pd.Index(self.classes)
        proba = table[[f"p_{name}" for name in self.classes]].to_numpy(float)
        whole = Predictions(
            table["row"].to_numpy(), codes.get_indexer(table["label"]), proba, codes.get_indexer(table["predicted"])
        )
        positions = table.groupby(["seed", "fold"]).indices
        return [whole.take(positions[seed, fold]) for seed, _, fold in self.keys]

    @cached_property
    def pooled(self) -> Predictions:
        return Predictions(*map(np.concatenate, zip(*self.by_fold, strict=True)))

    def mean(self, metric: str) -> float:
        return float(defined_mean(self.scores[metric])) if metric in self.scores else np.nan

    def defined(self, metric: str) -> np.ndarray:
        values = self.scores.get(metric, np.array([]))
        return values[np.isfinite(values)]

    def sd(self, metric: str) -> float:
        values = self.defined(metric)
        return float(values.std(ddof=1)) if len(values) > 1 else np.nan

    def resampled(self, position: int = 0) -> dict[str, np.ndarray]:
        """Each metric on bootstrap resamples of one split's participants."""
        if position not in self._resampled:
            fold, blocks = self.by_fold[position], []
            for weights in resample_weights(self.participants["group"].to_numpy()[fold.row]):
                found = weighted_metrics(fold.y, fold.proba, fold.predicted, weights)
                if "threshold" in self.folds:
                    called = (fold.proba[:, 1] >= self.folds["threshold"][position]).astype(int)
                    found |= {
                        f"threshold_{name}": each for name, each in decision_metrics(fold.y, called, 2, weights).items()
                    }
                blocks.append(found)
            self._resampled[position] = {
                name: np.concatenate([block[name] for block in blocks]) for name in self.scores
            }
        return self._resampled[position]

    @cached_property
    def _resampled(self) -> dict[int, dict[str, np.ndarray]]:
        return {}

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """95% intervals: corrected for overlapping folds, or bootstrapped for a single split."""
        if self.evaluation in DESCRIPTIVE:
            return dict.fromkeys(self.scores, (np.nan, np.nan))
        values = np.array(list(self.scores.values()))
        if len(self.folds) == 1:
            estimate = percentile_estimate(values[:, 0], np.array(list(self.resampled().values())))
        else:
            estimate = corrected_t(values, self.test_to_train)
        # The Brier score of more than two classes runs to 2.
        limits = [2 if name == "brier" and len(self.classes) > 2 else 1 for name in self.scores]
        bounds = zip(estimate.low.clip(0).tolist(), estimate.high.clip(max=limits).tolist(), strict=True)
        return dict(zip(self.scores, bounds, strict=True))
