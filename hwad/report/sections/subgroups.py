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
from hwad.stats.privacy import FEWEST_PEOPLE, enough

RESAMPLES = 500
LEFT_OUT = f"A figure that would describe fewer than {FEWEST_PEOPLE} people is left out."


def subgroup_table(results: list[Result]) -> Iterator[Block]:
    if rows := [row for each in results for row in _subgroups(each)]:
        caption = f"Held-out predictions pooled within each subgroup, with 95% intervals. {LEFT_OUT}"
        yield Table("subgroups", caption, rows, shown=20)


def site_table(results: list[Result], shown: tuple[str, ...]) -> Table:
    rows = []
    for result in results:
        for site, positions in result.shareable_sites.items():
            scores = {name: float(result.folds[name][positions].mean()) for name in shown}
            scores = _shareable(scores, result.by_fold[positions[0]], result.people)
            rows.append(
                row_start(result)
                | {"Site": site, "Rows": int(result.folds["n_test"][positions[0]])}
                | {METRIC_NAMES[name]: scores[name] for name in shown}
            )
    caption = f"Each held-out site. A blank is a metric that the site's classes leave undefined. {LEFT_OUT}"
    return Table("sites", caption, rows, 24)


def _shareable(scores: dict[str, float], part: Predictions, people: np.ndarray) -> dict[str, float]:
    """Without the metrics that describe a class of a few people, or from which its results follow."""
    classes = part.proba.shape[1]
    few = [code for code in np.unique(part.y) if not enough(people[part.row[part.y == code]])]
    if not few or classes > 2:
        return scores
    kept = {OF_ONE_CLASS[code] for code in range(2) if code not in few}
    return {name: score if name in kept else np.nan for name, score in scores.items()}


def _subgroups(result: Result) -> Iterator[dict[str, Any]]:
    table, classes = result.participants, len(result.classes)
    others = ("accuracy", "sensitivity", "specificity") if classes == 2 else ("accuracy", "balanced_accuracy")
    for column in (name for name in table if name.startswith("subgroup_")):
        levels = table[column].to_numpy()[result.pooled.row]
        for level, name in open_ended(sorted(set(table[column]))).items():
            part = result.pooled.take(levels == level)
            people = result.people[part.row]
            if not enough(people):
                continue
            scores = _shareable(metrics(part.y, part.proba, part.predicted), part, result.people)
            yield (
                row_start(result)
                | {"Subgroup": f"{column.removeprefix('subgroup_')}: {name}", "Rows": len(set(part.row))}
                | {"ROC-AUC": scores["roc_auc"], "95% CI": _auc_interval(scores["roc_auc"], part, people)}
                | {METRIC_NAMES[metric]: scores[metric] for metric in others}
            )


def _auc_interval(score: float, part: Predictions, people: np.ndarray) -> str:
    if not np.isfinite(score):
        return ""
    draws = np.concatenate([auc(part.y, part.proba, weights) for weights in resample_weights(people, RESAMPLES)])
    spread = Spread(np.array(score), np.nanvar(draws), np.array(np.inf))
    _, low, high, _ = score_interval(spread, people_behind("roc_auc", part.y, people, part.proba.shape[1]))
    return interval(float(low), float(high))
