"""Differences between configurations, and the tests on them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.errors import counted
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, listing
from hwad.report.cells import Cell, estimate, number, p_clause, p_value
from hwad.report.comparison import Comparison
from hwad.report.configurations import ABSENT, differing_keys
from hwad.report.curves import about
from hwad.report.family import ALPHA, Family
from hwad.report.names import label_without
from hwad.report.result import Result
from hwad.report.words import row_start, score
from hwad.stats import ranks

MOST_PLOTTED, MOST_FOR_ALL_PAIRS = 20, 30


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in (each for each in comparison.families if each.tested):
        for block in (*_tests(family), *(_rank_tests(family) if len(family.common) > 1 else ())):
            if isinstance(block, Figure | Table):
                block.caption = about(family, len(comparison.families) > 1) + block.caption
            yield block
    if len({family.evaluation for family in comparison.families}) > 1:
        yield "Different kinds of evaluation answer different questions, so they are never ranked or tested together."
    configurations = comparison.configurations
    if keys := [key for key in differing_keys(configurations) if not key.endswith("_target_")]:
        rows = (
            {"Configuration": each.name, "Model": each.label}
            | {
                "Settings": "; ".join(
                    f"{key}={each.settings[key]}" for key in keys if each.settings.get(key, ABSENT) != ABSENT
                )
            }
            for each in configurations
        )
        yield Table("settings", "Every setting in which the models differ, as it is written in the config.", rows)


def _tests(family: Family) -> Iterator[Block]:
    results, pairs, metric = family.results, family.pairs, family.results[0].metric(family.metric).in_prose
    leading = pairs.head(min(len(results) - 1, MOST_PLOTTED))
    leading = leading.assign(**{name: family.sign * leading[name] for name in ("difference", "ci_low", "ci_high")})
    caption = (
        f"How far {results[0].in_prose} leads each other model in {metric}, with unadjusted 95% intervals. A filled "
        "point is a difference that holds after Holm's correction."
    )
    caption += f" The closest {MOST_PLOTTED} are shown." if len(results) - 1 > MOST_PLOTTED else ""
    labels = [each.label for each in results[1 : len(leading) + 1]]
    yield Figure("differences", caption, partial(_forest_plot, leading, labels, f"Lead in {metric}"))
    shown = pairs if len(results) <= MOST_FOR_ALL_PAIRS else pairs.head(len(results) - 1)
    scope = "" if shown is pairs else " Only the leader's pairs are shown; pairwise.csv has all."
    first, second = (each[: len(shown)] for each in np.triu_indices(len(results), 1))
    starts = [
        {"A": results[one].label, "B": results[other].label, "evaluation": family.evaluation}
        for one, other in zip(first, second, strict=True)
    ]
    tests = {"p": "p", "Holm p": "p_holm"}
    tests |= {"Wilcoxon p": "wilcoxon_p", "Wilcoxon Holm p": "wilcoxon_p_holm"} if pairs["n_seeds"].max() > 1 else {}
    rows = [
        start
        | {"A - B": estimate(row["difference"], row["ci_low"], row["ci_high"], results[0].digits)}
        | {title: p_value(row[name]) for title, name in tests.items()}
        for start, row in zip(starts, shown.to_dict("records"), strict=True)
    ]
    caption = (
        f"Differences in {metric} with 95% intervals, by the {' or '.join(dict.fromkeys(pairs['test']))}. Holm's "
        f"correction covers all pairs.{scope}"
    )
    yield Table("pairs", caption, rows, shown=8)
    by_metric = {results[0].metric(name).label: _differences(family, name, first, second) for name in family.shown}
    caption = f"A minus B with its 95% interval, for each metric.{scope}"
    yield Table("differences", caption, pd.DataFrame(starts).assign(**by_metric), shown=8)


def _differences(family: Family, metric: str, first: np.ndarray, second: np.ndarray) -> list[Cell]:
    found = family.differences(metric, first, second)
    return [estimate(mean, low, high, family.results[0].digits) for mean, low, high, _ in zip(*found, strict=True)]


def _forest_plot(pairs: pd.DataFrame, labels: list[str], label: str) -> Any:
    figure, (axis,) = listing([labels])
    rows = np.arange(len(pairs))
    axis.axvline(0, color=GREY, linewidth=0.7)
    axis.hlines(rows, pairs["ci_low"], pairs["ci_high"], color=COLOURS[0])
    fills = np.where(pairs["p_holm"] < ALPHA, COLOURS[0], "#FFFFFF")
    axis.scatter(pairs["difference"], rows, c=fills, edgecolors=COLOURS[0], zorder=3)
    axis.set_xlabel(label)
    return figure


def contrast_blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        if family.tested and (contrast := family.results[0].study.contrast):
            yield from _contrast(family, *contrast, about(family, len(comparison.families) > 1))


def _contrast(family: Family, key: str, what: str, start: str) -> Iterator[Block]:
    """Each configuration with and without the predictors that its study sets side by side."""
    twins: dict[str, dict[str, int]] = {}
    for position, result in enumerate(family.results):
        settings = dict(result.configuration.settings)
        if value := settings.pop(f"dataset.{key}", None):
            twins.setdefault(repr(settings), {})[value] = position
    rows = []
    for twin in (each for each in twins.values() if len(each) == 2):
        having, lacking = family.results[twin["true"]], family.results[twin["false"]]
        name = label_without(having.label, f"with {key}")
        for metric in family.shown[:3]:
            rows.append(
                row_start(having)
                | {"Model": name, "Metric": having.metric(metric).label}
                | {"With": score(having, metric), "Without": score(lacking, metric)}
                | {"Difference": _differences(family, metric, np.array([twin["true"]]), np.array([twin["false"]]))[0]}
            )
    if rows:
        caption = f"{start}With and without {what}, on the same people, with 95% intervals."
        yield Table(key, caption, rows, shown=12, detail=not family.results[0].is_main)


def _envelope(result: Result, metric: str) -> dict[str, float]:
    return dict(
        zip(("2.5th percentile", "97.5th percentile"), np.percentile(result.defined(metric), [2.5, 97.5]), strict=True)
    )


def _rank_tests(family: Family) -> Iterator[Block]:
    scores, pairs = family.seed_scores, len(family.pairs)
    if not len(scores):
        return
    mean_ranks = ranks.average_ranks(-family.sign * scores).mean(axis=0)
    yield Table(
        "ranks",
        f"Mean rank of the per-seed {family.results[0].metric(family.metric).in_prose}, and the range of the "
        "folds, which is no confidence interval.",
        (
            row_start(result)
            | {"Mean rank": Cell(number(rank, 2), {"": rank}), "Mean": result.mean(family.metric)}
            | _envelope(result, family.metric)
            for result, rank in zip(family.results, mean_ranks, strict=True)
        ),
    )
    if len(scores) == 1:
        yield "With one shared seed, the Friedman and Wilcoxon tests on per-seed means have nothing to compare."
        return
    if omnibus := ranks.friedman(scores):
        yield f"Friedman's test gives χ²({len(mean_ranks) - 1}) = {omnibus[0]:.2f}, {p_clause(omnibus[1])}."
    floor = ranks.wilcoxon_floor(len(scores), pairs)
    hopeless = ", so that test cannot succeed" if floor >= ALPHA else ""
    yield (
        f"With {len(scores)} seeds and {counted(pairs, 'pair')}, the smallest Holm-adjusted Wilcoxon p that any result "
        f"could reach is {floor:.3g}{hopeless}. Seeds reuse the same participants, and enough of them make any "
        "difference significant. The rank tests are shown because papers often report them; the verdict does not "
        "use them."
    )
