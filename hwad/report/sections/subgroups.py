"""Scores within subgroups and sites."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Table
from hwad.report.cohort import open_ended
from hwad.report.result import OF_ONE_CLASS, Result
from hwad.report.words import METRIC_NAMES, interval, row_start
from hwad.stats.bootstrap import resample_weights
from hwad.stats.held_out import Predictions
from hwad.stats.intervals import Spread, people_behind, score_interval
from hwad.stats.metrics import auc, metrics
from hwad.stats.privacy import FEWEST_PEOPLE, enough, withheld

RESAMPLES = 500
LEFT_OUT = (
    f"A figure that would describe fewer than {FEWEST_PEOPLE} people is left out, with any that would give it away."
)


def subgroup_table(results: list[Result]) -> Iterator[Block]:
    if rows := [row for each in results for row in _subgroups(each)]:
        caption = f"Held-out predictions pooled within each subgroup, with 95% intervals. {LEFT_OUT}"
        yield Table("subgroups", caption, rows, shown=20)


def site_table(results: list[Result], shown: tuple[str, ...]) -> Table:
    rows = []
    for result in results:
        sites = result.shareable_sites
        hidden = _hidden_classes([result.by_fold[positions[0]] for positions in sites.values()], result.people)
        for (site, positions), classes in zip(sites.items(), hidden, strict=True):
            scores = _shareable({name: float(result.folds[name][positions].mean()) for name in shown}, classes)
            rows.append(
                row_start(result)
                | {"Site": site, "Rows": int(result.folds["n_test"][positions[0]])}
                | {METRIC_NAMES[name]: scores[name] for name in shown}
            )
    caption = f"Each held-out site. A blank is a metric that the site's classes leave undefined. {LEFT_OUT}"
    return Table("sites", caption, rows, 24)


def _hidden_classes(parts: list[Predictions], people: np.ndarray) -> list[set[int]]:
    """For each part of a cohort of two classes, the classes that get no figure in it."""
    hidden: list[set[int]] = [set() for _ in parts]
    for code in range(2) if parts and parts[0].proba.shape[1] == 2 else ():
        for index in withheld([len(np.unique(people[part.row[part.y == code]])) for part in parts]):
            hidden[index].add(code)
    return hidden


def _shareable(scores: dict[str, float], hidden: set[int]) -> dict[str, float]:
    """Without the metrics that describe a hidden class, or from which its results follow."""
    kept = {OF_ONE_CLASS[code] for code in range(2) if code not in hidden}
    return {name: score if name in kept or not hidden else np.nan for name, score in scores.items()}


def _levels(levels: np.ndarray, people: np.ndarray) -> dict[str, np.ndarray]:
    """The rows of each level that can be shown. Levels of a few people join the smallest of those, unnamed."""
    rows = {name: levels == level for level, name in open_ended(sorted(set(levels))).items()}
    shown = {name: each for name, each in rows.items() if enough(people[each])}
    rare = ~np.any([*shown.values(), np.zeros(len(levels), dtype=bool)], axis=0)
    # Were they merely left out, subtraction from the whole cohort would show their scores.
    if shown and rare.any() and not enough(people[rare]):
        smallest = min(shown, key=lambda name: shown[name].sum())
        shown[f"{smallest}, with rarer levels"] = shown.pop(smallest) | rare
    return shown


def _subgroups(result: Result) -> Iterator[dict[str, Any]]:
    table, pooled = result.participants, result.pooled
    others = (
        ("accuracy", "sensitivity", "specificity") if len(result.classes) == 2 else ("accuracy", "balanced_accuracy")
    )
    for column in (name for name in table if name.startswith("subgroup_")):
        levels = _levels(table[column].to_numpy()[pooled.row], result.people[pooled.row])
        parts = [pooled.take(rows) for rows in levels.values()]
        for name, part, hidden in zip(levels, parts, _hidden_classes(parts, result.people), strict=True):
            scores = _shareable(metrics(part.y, part.proba, part.predicted), hidden)
            yield (
                row_start(result)
                | {"Subgroup": f"{column.removeprefix('subgroup_')}: {name}", "Rows": len(set(part.row))}
                | {
                    "ROC-AUC": scores["roc_auc"],
                    "95% CI": _auc_interval(scores["roc_auc"], part, result.people[part.row]),
                }
                | {METRIC_NAMES[metric]: scores[metric] for metric in others}
            )


def _auc_interval(score: float, part: Predictions, people: np.ndarray) -> str:
    if not np.isfinite(score):
        return ""
    draws = np.concatenate([auc(part.y, part.proba, weights) for weights in resample_weights(people, RESAMPLES)])
    spread = Spread(np.array(score), np.nanvar(draws), np.array(np.inf))
    _, low, high, _ = score_interval(spread, people_behind("roc_auc", part.y, people, part.proba.shape[1]))
    return interval(float(low), float(high))
