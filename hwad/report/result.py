"""One configuration under one kind of evaluation, with its seeds pooled."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hwad.data.dataset import outcome_of
from hwad.report.configurations import Configuration
from hwad.report.names import EVALUATIONS, label_without
from hwad.stats.held_out import HeldOutScores, Predictions, joined
from hwad.stats.metrics import Metric
from hwad.stats.privacy import FEWEST_PEOPLE, enough, shareable_levels, withheld
from hwad.stats.resampled import defined_mean
from hwad.studies import Study, study_named
from hwad.wording import series

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

# The seed, a digest of its fold assignment, and the fold.
SplitKey = tuple[int, str, int]


def split_codes(keys: list[SplitKey]) -> np.ndarray:
    """Equal for the same split under other seeds."""
    return np.unique([f"{digest} {fold}" for _, digest, fold in keys], return_inverse=True)[1]


@dataclass(eq=False)
class Result:
    configuration: Configuration
    evaluation: str
    # Set if it is not the model's but one of the outcome's `rivals`, which a job stores beside it.
    role: str = ""
    _intervals: dict[str, tuple[float, float]] = field(default_factory=dict)

    @property
    def name(self) -> str:
        if self.role == "baseline":
            return f"{series(self.description['baseline'])} alone"
        return self.outcome.report.RIVALS[self.role] if self.role else self.configuration.name

    @property
    def label(self) -> str:
        """The name for a reader. A baseline's begins with the name of a column, which stays as it is."""
        if self.role:
            return self.name if self.role == "baseline" else self.name[0].upper() + self.name[1:]
        return self._without_design(self.configuration.label)

    @property
    def in_prose(self) -> str:
        """The label in mid-sentence."""
        return self.name if self.role else self._without_design(self.configuration.in_prose)

    def _without_design(self, label: str) -> str:
        """The folds that accompany a hold-out must not go by its name."""
        return label if self.is_main else label_without(label, EVALUATIONS.get(self.description["evaluation"], ""))

    @property
    def class_names(self) -> list[str]:
        return self.configuration.data["class_names"]

    @cached_property
    def rivals(self) -> dict[str, Result]:
        roles = self.outcome.rivals if self.is_main and not self.role else {}
        return {
            role: Result(self.configuration, self.evaluation, role) for role in roles if self.has(f"{role}_folds.csv")
        }

    @property
    def baseline(self) -> Result | None:
        return self.rivals.get("baseline")

    @cached_property
    def digits(self) -> int:
        return self.outcome.digits(self.pooled.y)

    @property
    def incomparable(self) -> dict[str, str]:
        """The predictors in which another cohort is not like the training data, each with the reason."""
        manifest = self.configuration.manifest
        return manifest.get("validation", manifest).get("incomparable", {})

    @property
    def config(self) -> dict[str, Any]:
        return self.configuration.config

    @property
    def description(self) -> dict[str, Any]:
        """What the components said of themselves when the job ran."""
        return self.configuration.manifest["description"]

    @property
    def study(self) -> Study:
        return study_named(self.configuration.data["study"])

    @cached_property
    def outcome(self) -> Outcome:
        return outcome_of(self.configuration.manifest)

    @property
    def is_external(self) -> bool:
        """Whether a saved model was scored on another cohort."""
        return "validation" in self.configuration.manifest

    @property
    def is_main(self) -> bool:
        """False for the cross-validation that accompanies a hold-out."""
        return self.is_external or self.evaluation == self.description["evaluation"]

    @property
    def untested(self) -> str | None:
        """Why its scores get no intervals and no tests."""
        return self.description["untested"] if self.is_main and not self.is_external else None

    @property
    def holds_out(self) -> bool:
        """False if the scored rows also guided the selection."""
        return not self.description["exploratory"]

    @property
    def exploratory(self) -> str | None:
        return self.config.get("exploratory") if self.holds_out else self.untested

    @property
    def is_pooled(self) -> bool:
        """Whether the folds are too small for scores of their own."""
        return self.description["pooled"] and not self.is_external

    @property
    def by_site(self) -> bool:
        return "site" in self.folds and bool((self.folds["site"].fillna("") != "").all())

    @property
    def scoring(self) -> str:
        """What the search optimised. A saved model does not hold a user's own scorer."""
        return name if (name := self.description["scoring"]) in self.folds else self.outcome.main_metric

    def metric(self, name: str) -> Metric:
        return self.outcome.metrics.get(name) or Metric(name, span=None)

    def _file(self, name: str) -> str:
        return f"{self.role}_{name}" if self.role else name

    def has(self, name: str) -> bool:
        return all(job.has(self._file(name)) for job in self.configuration.jobs.values())

    def stored(self, name: str) -> pd.DataFrame:
        """One of its jobs' tables, over all seeds."""
        jobs = self.configuration.jobs
        table = pd.concat([job.table(self._file(name)) for job in jobs.values()], ignore_index=True)
        return table[table["evaluation"] == self.evaluation].reset_index(drop=True)

    @cached_property
    def folds(self) -> pd.DataFrame:
        return self.stored("folds.csv")

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        names = dict.fromkeys(name for name in (*self.outcome.metrics, self.scoring) if name in self.folds)
        scores = {name: self.folds[name].to_numpy(float) for name in names}
        if self.is_pooled:
            by_seed = {seed: self._pooled_scores(seed) for seed in self.configuration.jobs}
            scores = {name: np.array([by_seed[seed][name] for seed, *_ in self.keys]) for name in names}
        if self.by_site:
            scores = self._site_scores(scores)
        hidden = [name for name in names if self.metric(name).of_stratum in self.small_strata]
        # A predictive value that few folds define rests on the handful of people who reached the cut.
        hidden += [name for name in names if self.metric(name).learned and np.isnan(scores[name]).mean() > 0.5]
        return scores | {name: np.full(len(self.folds), np.nan) for name in hidden}

    def _site_scores(self, of_folds: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
        """A small site gets no score, which would weigh as much as a large one's. It counts within a pooled one."""
        scores = {name: np.full(len(self.folds), np.nan) for name in of_folds}
        for positions in (each for by_seed in self.sites.values() for each in by_seed):
            found = {name: each[positions[0]] for name, each in of_folds.items()}
            if len(positions) > 1:
                # A user's scorer cannot be run here, so its scores are weighted by their rows.
                own, sizes = of_folds[self.scoring][positions], self.folds["n_test"].to_numpy()[positions]
                defined = np.isfinite(own)
                found[self.scoring] = np.average(own[defined], weights=sizes[defined]) if defined.any() else np.nan
                found |= self._scores_together(positions)
            for name in scores:
                scores[name][positions[0]] = found[name]
        return scores

    def _scores_together(self, positions: np.ndarray) -> dict[str, float]:
        return self.outcome.fold_scores(*self._held_out({}).of_folds(positions))

    def _pooled_scores(self, seed: int) -> dict[str, float]:
        scores = self._scores_together(np.flatnonzero(self.folds["seed"] == seed))
        if self.has("resamples.csv"):
            resamples = self.stored("resamples.csv")
            scores[self.scoring] = resamples.loc[resamples["seed"] == seed, "pooled"].iloc[0]
        return scores

    @cached_property
    def keys(self) -> list[SplitKey]:
        jobs = self.configuration.jobs
        pairs = zip(self.folds["seed"].tolist(), self.folds["fold"].tolist(), strict=True)
        return [(seed, jobs[seed].manifest["fold_digests"][self.evaluation], fold) for seed, fold in pairs]

    @property
    def participants(self) -> pd.DataFrame:
        return next(iter(self.configuration.jobs.values())).table("participants.csv")

    @cached_property
    def by_fold(self) -> list[Predictions]:
        table = self.stored("predictions.csv").sort_values("row", kind="stable")
        whole = self.outcome.predictions_in(table)
        positions = table.groupby(["seed", "fold"]).indices
        return [whole.take(positions[seed, fold]) for seed, _, fold in self.keys]

    @property
    def scored_parts(self) -> list[Predictions]:
        """The folds, or pooled ones where they are too small for a score."""
        if self.by_site:
            return [self.held_out.of_folds(each)[0] for by_seed in self.sites.values() for each in by_seed]
        return [self.held_out.of_seed(seed)[0] for seed in self.configuration.jobs] if self.is_pooled else self.by_fold

    @cached_property
    def pooled(self) -> Predictions:
        return joined(self.by_fold)

    @cached_property
    def people(self) -> np.ndarray:
        """The person behind each row of the table."""
        return self.participants["group"].to_numpy()

    @cached_property
    def sites(self) -> dict[str, list[np.ndarray]]:
        """For each held-out site that can be shown and each seed, the positions of its fold and of any that join it."""
        names, seeds = self.folds["site"].to_numpy(), self.folds["seed"].to_numpy()
        fold_of_row = np.repeat(np.arange(len(names)), self.folds["n_test"])
        members = {name: names[fold_of_row] == name for name in sorted(set(names))}
        sites = {}
        for name, rows in shareable_levels(members, self.people[self.pooled.row], "smaller sites").items():
            positions = np.flatnonzero(np.bincount(fold_of_row[rows]))
            positions = positions[np.argsort(-self.folds["n_test"].to_numpy()[positions], kind="stable")]
            sites[name] = [positions[seeds[positions] == seed] for seed in np.unique(seeds)]
        return sites

    @property
    def small_sites(self) -> set[str]:
        """Those with too few people for a score of their own."""
        by_site = zip(self.folds["site"], self.by_fold, strict=True)
        return {site for site, fold in by_site if not enough(self.people[fold.row])}

    @property
    def unconverged_fits(self) -> int:
        return int(self.folds["unconverged_fits"].sum()) if "unconverged_fits" in self.folds else 0

    @cached_property
    def _people_by_stratum(self) -> list[int]:
        strata, people = self.outcome.strata(self.pooled.y), self.people[self.pooled.row]
        return [len(np.unique(people[strata == code])) for code in range(len(self.outcome.strata_names))]

    @property
    def small_strata(self) -> list[int]:
        """Those with too few held-out people for a figure of their own."""
        return [code for code, people in enumerate(self._people_by_stratum) if people < FEWEST_PEOPLE]

    @property
    def withheld_strata(self) -> set[int]:
        """The small ones, and any whose figures would give theirs away."""
        return withheld(self._people_by_stratum)

    def mean(self, metric: str) -> float:
        return float(defined_mean(self.scores[metric])) if metric in self.scores else np.nan

    def defined(self, metric: str) -> np.ndarray:
        values = self.scores.get(metric, np.array([]))
        return values[np.isfinite(values)]

    def sd(self, metric: str) -> float:
        values = self.defined(metric)
        return float(values.std(ddof=1)) if len(values) > 1 and not self.is_pooled else np.nan

    def _held_out(self, scores: dict[str, np.ndarray]) -> HeldOutScores:
        folds = self.folds
        # An external validation has no training rows, one split needs none, and a plain prediction learns no noise.
        share = (
            folds["n_test"].sum() / folds["n_train"].sum()
            if "n_train" in folds and self.role in {"", "baseline"}
            else 0.0
        )
        learned = {name: folds[name].to_numpy() for name in self.outcome.learned if name in folds}
        by_seed = self.stored("resamples.csv").groupby("seed")["resampled"] if self.has("resamples.csv") else ()
        stored = {seed: {self.scoring: each.to_numpy(float)} for seed, each in by_seed}
        seeds, splits = folds["seed"].to_numpy(), split_codes(self.keys)
        return HeldOutScores(
            self.outcome, self.by_fold, seeds, splits, scores, self.people, share, learned, stored, not self.role
        )

    @cached_property
    def held_out(self) -> HeldOutScores:
        return self._held_out(self.scores)

    def interval(self, metric: str) -> tuple[float, float]:
        """Its 95% interval."""
        if metric not in self._intervals:
            _, low, high, _ = (np.nan,) * 4 if self.untested else self.held_out.interval(metric)
            self._intervals[metric] = float(low), float(high)
        return self._intervals[metric]
