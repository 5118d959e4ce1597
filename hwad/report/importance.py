"""Stored SHAP values, turned into normalised importance."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.stats.metrics import ratio


def normalised(magnitudes: np.ndarray) -> np.ndarray:
    return ratio(magnitudes, magnitudes.sum(axis=-1, keepdims=True))


@dataclass
class Profile:
    """Each feature's share of the importance, overall and in each fold."""

    name: str
    label: str
    result: Result
    features: np.ndarray
    importance: np.ndarray
    by_fold: np.ndarray

    def table(self, members: dict[str, list[str]] | None = None) -> pd.DataFrame:
        """Importance and its SD across folds, from the highest down: by feature, or summed over `members`."""
        names, shares = self.features, np.vstack([self.importance, self.by_fold])
        if members:
            members = members | (
                {"(other)": rest}
                if (rest := list(set(names) - {name for each in members.values() for name in each}))
                else {}
            )
            shares = np.column_stack([shares[:, np.isin(names, each)].sum(axis=1) for each in members.values()])
            names = np.array(list(members))
        table = pd.DataFrame(
            {"feature": names, "importance": shares[0], "importance_sd": pd.DataFrame(shares[1:]).std()}
        )
        return table.sort_values("importance", ascending=False, kind="stable", ignore_index=True)


class Explained:
    """One result's SHAP values over all its seeds."""

    def __init__(self, result: Result) -> None:
        self.result = result
        stored = {seed: job.shap() for seed, job in result.configuration.jobs.items()}
        first = next(iter(stored.values()))
        self.features, self.classes, self.unit = first["features"], first["classes"], str(first["unit"])
        # A user's own explainer need not give SHAP values.
        self.kind = result.description["facts"].get("explanation", "attribution")
        self.values, self.data = (
            np.concatenate([each[name] for each in stored.values()]) for name in ("values", "data")
        )
        positions = {(seed, fold): index for index, (seed, _, fold) in enumerate(result.keys)}
        self.fold = np.array([positions[seed, fold] for seed, each in stored.items() for fold in each["fold"]])
        rows = np.concatenate([each["row"] for each in stored.values()])
        self.people = result.people[rows]
        self.correct = np.empty(len(rows), dtype=bool)
        for index, fold in enumerate(result.by_fold):
            self.correct[self.fold == index] = result.outcome.hits(fold)[
                np.searchsorted(fold.row, rows[self.fold == index])
            ]

    @cached_property
    def magnitudes(self) -> np.ndarray:
        """Rows x features, summed over the classes."""
        return np.abs(self.values).sum(axis=2, dtype=float)

    @cached_property
    def profile(self) -> Profile:
        by_fold = np.array([self.magnitudes[self.fold == fold].mean(axis=0) for fold in np.unique(self.fold)])
        return Profile(
            self.result.name,
            self.result.label,
            self.result,
            self.features,
            normalised(self.magnitudes.mean(axis=0)),
            normalised(by_fold),
        )


def explained_results(comparison: Comparison) -> list[Explained]:
    return [
        Explained(result)
        for result in sorted(comparison.results, key=lambda each: comparison.configurations.index(each.configuration))
        if result.is_main and result.has("shap.npz")
    ]


def combined_profiles(profiles: list[Profile]) -> list[Profile]:
    """The mean of a forest's and a booster's profile. Their units differ, so each is normalised first."""
    twins: dict[str, dict[str, Profile]] = {}
    for profile in profiles:
        model = profile.result.configuration.choices["model"]
        twins.setdefault(profile.result.configuration.apart_from("model"), {}).setdefault(model, profile)
    return [
        Profile(
            forest.name.replace("model=rf", "model=rf+xgb"),
            forest.label.replace(forest.result.configuration.model_name, "Random forest and XGBoost"),
            forest.result,
            forest.features,
            (forest.importance + booster.importance) / 2,
            (forest.by_fold + booster.by_fold) / 2,
        )
        for each in twins.values()
        if (forest := each.get("rf")) and (booster := each.get("xgb")) and forest.result.keys == booster.result.keys
    ]


def importance_table(profiles: list[Profile]) -> pd.DataFrame:
    tables = [each.table().assign(configuration=each.name, evaluation=each.result.evaluation) for each in profiles]
    return pd.concat(tables)[["configuration", "evaluation", "feature", "importance", "importance_sd"]]
