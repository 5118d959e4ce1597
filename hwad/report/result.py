"""One configuration under one kind of evaluation, with its seeds pooled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hwad.report.configurations import Configuration
from hwad.settings import Protocol, protocol_of
from hwad.stats.calibration import calibration_line
from hwad.stats.held_out import HeldOutScores, Predictions, joined
from hwad.stats.metrics import METRICS, THRESHOLD_METRICS
from hwad.stats.privacy import enough, withheld
from hwad.stats.resampled import Estimate, defined_mean
from hwad.studies import Study, study_named

DESCRIPTIVE = {"leave_site_out", "same_cohort"}
# Of two classes, the metric that describes each alone.
OF_ONE_CLASS = ("specificity", "sensitivity")
# The seed, a digest of its fold assignment, and the fold.
SplitKey = tuple[int, str, int]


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

    @cached_property
    def protocol(self) -> Protocol:
        """The settings as they ran, with the defaults that the config left unsaid."""
        return protocol_of(self.config)

    @property
    def study(self) -> Study:
        return study_named(self.configuration.data["study"])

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
        scores = {
            name: self.folds[name].to_numpy(float) for name in (*METRICS, *THRESHOLD_METRICS) if name in self.folds
        }
        if self.small_sites:
            # They would weigh as much as a large site, and subtraction would show their scores.
            small = self.folds["site"].isin(self.small_sites).to_numpy()
            scores = {name: np.where(small, np.nan, each) for name, each in scores.items()}
        for code in self.small_classes if len(self.classes) == 2 else []:
            for name in scores.keys() & {OF_ONE_CLASS[code], f"threshold_{OF_ONE_CLASS[code]}"}:
                scores[name] = np.full(len(self.folds), np.nan)
        return scores

    @cached_property
    def keys(self) -> list[SplitKey]:
        jobs = self.configuration.jobs
        pairs = zip(self.folds["seed"].tolist(), self.folds["fold"].tolist(), strict=True)
        return [(seed, jobs[seed].manifest["fold_digests"][self.evaluation], fold) for seed, fold in pairs]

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
        return joined(self.by_fold)

    @cached_property
    def people(self) -> np.ndarray:
        """The person behind each row of the table."""
        return self.participants["group"].to_numpy()

    @cached_property
    def shareable_sites(self) -> dict[str, np.ndarray]:
        """The positions of each held-out site's folds, for the sites with enough people."""
        sites = self.folds.groupby("site").indices
        return {site: each for site, each in sites.items() if enough(self.people[self.by_fold[each[0]].row])}

    @cached_property
    def small_sites(self) -> set[str]:
        return set(self.folds["site"]) - set(self.shareable_sites) if self.evaluation == "leave_site_out" else set()

    @property
    def unconverged_fits(self) -> int:
        return int(self.folds["unconverged_fits"].sum()) if "unconverged_fits" in self.folds else 0

    @cached_property
    def small_classes(self) -> list[int]:
        """The classes with too few held-out people for a figure of their own."""
        row, y, _, _ = self.pooled
        return [code for code in range(len(self.classes)) if not enough(self.people[row[y == code]])]

    @cached_property
    def withheld_classes(self) -> set[int]:
        """The small classes, and any whose figures would give theirs away."""
        row, y, _, _ = self.pooled
        return withheld([len(np.unique(self.people[row[y == code]])) for code in range(len(self.classes))])

    def mean(self, metric: str) -> float:
        return float(defined_mean(self.scores[metric])) if metric in self.scores else np.nan

    def defined(self, metric: str) -> np.ndarray:
        values = self.scores.get(metric, np.array([]))
        return values[np.isfinite(values)]

    def sd(self, metric: str) -> float:
        values = self.defined(metric)
        return float(values.std(ddof=1)) if len(values) > 1 else np.nan

    @cached_property
    def held_out(self) -> HeldOutScores:
        thresholds = self.folds["threshold"].to_numpy() if "threshold" in self.folds else None
        # An external validation has no training rows, and one split needs none.
        share = self.folds["n_test"].sum() / self.folds["n_train"].sum() if "n_train" in self.folds else 0.0
        return HeldOutScores(self.by_fold, self.folds["seed"].to_numpy(), self.scores, thresholds, self.people, share)

    @cached_property
    def intervals(self) -> dict[str, tuple[float, float]]:
        """Each metric's 95% interval."""
        if self.evaluation in DESCRIPTIVE:
            return dict.fromkeys(self.scores, (np.nan, np.nan))
        estimates = {name: self.held_out.interval(name) for name in self.scores}
        return {name: (float(each.low), float(each.high)) for name, each in estimates.items()}

    def calibration(self, code: int = 1) -> Estimate:
        """The slope and intercept of one class's risks, pooled over the folds."""
        if code not in self._calibration:
            row, y, proba, _ = self.pooled
            self._calibration[code] = calibration_line(y == code, proba[:, code], self.people[row])
        return self._calibration[code]

    @cached_property
    def _calibration(self) -> dict[int, Estimate]:
        return {}
