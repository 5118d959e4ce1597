"""Scores within subgroups and sites."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Table
from hwad.report.cells import Cell, estimate
from hwad.report.cohort import open_ended
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.bootstrap import resample_weights
from hwad.stats.held_out import Predictions
from hwad.stats.intervals import Spread, metric_interval
from hwad.stats.privacy import FEWEST_PEOPLE, shareable_levels, withheld

RESAMPLES = 500
LEFT_OUT = (
    f"A figure that would describe fewer than {FEWEST_PEOPLE} people is left out, with any that would give it away."
)


def subgroup_table(results: list[Result], are_all: bool) -> Iterator[Block]:
    if rows := [row for each in results for row in _subgroups(each)]:
        which = "" if are_all else f" of the {len(results)} leading models"
        caption = f"Held-out predictions{which}, pooled within each subgroup, with 95% intervals. {LEFT_OUT}"
        yield Table("subgroups", caption, rows, shown=16)


def site_table(results: list[Result], shown: list[str]) -> Table:
    rows = []
    for result in results:
        parts = [result.held_out.of_folds(by_seed[0])[0] for by_seed in result.sites.values()]
        for (site, by_seed), part, hidden in zip(result.sites.items(), parts, _hidden(result, parts), strict=True):
            own = [positions[0] for positions in by_seed]
            scores = {name: np.nan if hidden else float(result.scores[name][own].mean()) for name in shown}
            rows.append(
                row_start(result)
                | {"Site": site, "Rows": len(part.row)}
                | {result.metric(name).label: scores[name] for name in shown}
            )
    caption = f"Each held-out site. A blank is a metric that the site's classes leave undefined. {LEFT_OUT}"
    return Table("sites", caption, rows, 24)


def _hidden(result: Result, parts: list[Predictions]) -> list[bool]:
    """Whether each part of the cohort gets no scores, for having only a few people of a class.

    Most scores would rest on them, and the other class's would give its own size away, and so theirs.
    """
    hidden: set[int] = set()
    for code in range(len(result.outcome.strata_names)):
        rows = (part.row[result.outcome.strata(part.y) == code] for part in parts)
        hidden |= withheld([len(np.unique(result.people[each])) for each in rows])
    return [index in hidden for index in range(len(parts))]


def _levels(levels: np.ndarray, people: np.ndarray) -> dict[str, np.ndarray]:
    rows = {name: levels == level for level, name in open_ended(sorted(set(levels))).items()}
    return shareable_levels(rows, people, "rarer levels")


def _subgroups(result: Result) -> Iterator[dict[str, Any]]:
    table, pooled, outcome = result.participants, result.pooled, result.outcome
    main, others = outcome.main_metric, outcome.report.subgroup_metrics(outcome)
    for column in (name for name in table if name.startswith("subgroup_")):
        if column == "subgroup_site" and result.by_site:
            continue  # The table of sites has them.
        levels = _levels(table[column].to_numpy()[pooled.row], result.people[pooled.row])
        parts = [pooled.take(rows) for rows in levels.values()]
        for name, part, hidden in zip(levels, parts, _hidden(result, parts), strict=True):
            if hidden:
                continue
            scores = outcome.fold_scores(part, {})
            yield (
                row_start(result)
                | {"Subgroup": f"{column.removeprefix('subgroup_')}: {name}", "Rows": len(set(part.row))}
                | {result.metric(main).label: _with_interval(result, scores[main], part)}
                | {result.metric(metric).label: scores[metric] for metric in others}
            )


def _with_interval(result: Result, score: float, part: Predictions) -> Cell:
    if not np.isfinite(score):
        return estimate(np.nan, np.nan, np.nan)
    main, people = result.outcome.main_metric, result.people[part.row]
    draws = [result.outcome.weighted_scores(part, each, {}, main)[main] for each in resample_weights(people, RESAMPLES)]
    spread = Spread(np.array(score), np.nanvar(np.concatenate(draws)), np.array(np.inf))
    metric = result.metric(main)
    behind = metric.people(part.y, people)
    _, low, high, _ = metric_interval(metric, spread, behind, metric.unit(part) / behind)
    return estimate(score, float(low), float(high), result.digits)
