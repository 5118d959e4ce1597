"""Whether the predictors add anything to a baseline, and how few of them will do."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from hwad.report.family import Family
from hwad.report.result import Result
from hwad.stats.resampled import DECIMALS, holm


def _lead(one: Result, other: Result, metric: str) -> tuple[float, float, float, float]:
    """How much better the first is, with the interval and p-value if the design allows them."""
    sign = one.metric(metric).sign
    if one.untested:
        return sign * (one.mean(metric) - other.mean(metric)), np.nan, np.nan, np.nan
    mean, low, high, p = (
        float(each[0]) for each in Family([one, other]).differences(metric, np.array([0]), np.array([1]))
    )
    return sign * mean, min(sign * low, sign * high), max(sign * low, sign * high), p


class Gain(NamedTuple):
    rival: Result
    metric: str
    mean: float
    low: float
    high: float
    # With Holm's correction over the family.
    p: float


@lru_cache(maxsize=32)
def gains(family: Family, role: str) -> dict[Result, Gain]:
    """Each result's gain over its rival of that role."""
    metric = family.results[0].outcome.rivals[role] or family.metric
    rivals = {each: each.rivals[role] for each in family.results if role in each.rivals}
    found = {each: Gain(rival, metric, *_lead(each, rival, metric)) for each, rival in rivals.items()}
    adjusted = holm(np.array([gain.p for gain in found.values()]))
    return {each: gain._replace(p=p) for (each, gain), p in zip(found.items(), adjusted.tolist(), strict=True)}


def selections(result: Result, column: str = "selected_features") -> list[set[str]]:
    return [set(json.loads(text)) for text in result.folds[column]]


def panel_size(result: Result) -> float:
    """How many predictors a prediction needs. Earlier formats stored only the selection of one model."""
    return float(result.folds["n_used"].median()) if "n_used" in result.folds else selected_size(result)


def selected_size(result: Result) -> float:
    return float(np.median([len(each) for each in selections(result)]))


def averaging_sentence(result: Result) -> str:
    if "selected_features" not in result.folds or panel_size(result) <= selected_size(result):
        return ""
    return (
        "Each of the averaged models made its own selection, so a prediction needed a median of "
        f"{panel_size(result):g} predictors rather than {selected_size(result):g}."
    )


@dataclass(eq=False)
class Panels:
    """Results that differ only in a fixed `selector.k`, the best first."""

    results: list[Result]
    metric: str

    @property
    def best(self) -> Result:
        return self.results[0]

    @property
    def margin(self) -> float:
        return self.best.description["margin"]

    @cached_property
    def losses(self) -> dict[Result, tuple[float, float, float]]:
        """Against the best, with intervals, from the smallest panel up."""
        by_size = sorted(self.results, key=panel_size)
        return {
            each: (0.0, np.nan, np.nan) if each is self.best else _lead(self.best, each, self.metric)[:3]
            for each in by_size
        }

    @property
    def smallest(self) -> Result:
        return next(each for each, (loss, _, _) in self.losses.items() if round(loss, DECIMALS) <= self.margin)


@lru_cache(maxsize=16)
def panels_of(family: Family) -> list[Panels]:
    alike = defaultdict(list)
    for result in family.results:
        fixed = "k" not in result.description["searched"] and "selected_features" in result.folds
        if fixed and result.is_main and not result.exploratory and np.isfinite(result.mean(family.metric)):
            alike[result.configuration.apart_from("selector.k")].append(result)
    return [
        Panels(each, family.metric) for each in alike.values() if len(each) > 1 and len(set(map(panel_size, each))) > 1
    ]
