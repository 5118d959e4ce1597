"""Differences between configurations, and the tests on them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.errors import counted
from hwad.report.blocks import Block, Figure, Heading, Table
from hwad.report.canvas import COLOURS, GREY, listing, short
from hwad.report.comparison import Comparison
from hwad.report.configurations import ABSENT, differing_keys
from hwad.report.family import ALPHA, Family
from hwad.report.result import Result
from hwad.report.words import family_title, interval, number, p_clause, p_value, row_start
from hwad.stats import ranks

MOST_PLOTTED, MOST_FOR_ALL_PAIRS = 20, 30


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        if family.tested:
            yield Heading(family_title(family))
            yield from _tests(family)
            yield from _contrast(family)
            if len(family.common) > 1:
                yield from _rank_tests(family)
    if len({family.evaluation for family in comparison.families}) > 1:
        yield (
            "Different kinds of evaluation answer different questions. They are never pooled, ranked or tested"
            " together."
        )
    configurations = comparison.configurations
    if keys := [key for key in differing_keys(configurations) if not key.endswith("_target_")]:
        rows = (
            {
                "Configuration": each.name,
                "Differing settings": "; ".join(
                    f"{key}={each.settings[key]}" for key in keys if each.settings.get(key, ABSENT) != ABSENT
                ),
            }
            for each in configurations
        )
        yield Table("settings", "Every setting in which the configurations differ.", rows, folded=True)


def _tests(family: Family) -> Iterator[Block]:
    pairs, metric = family.pairs, family.results[0].metric(family.metric).in_prose
    leading = pairs.head(min(len(family.results) - 1, MOST_PLOTTED))
    leading = leading.assign(**{name: family.sign * leading[name] for name in ("difference", "ci_low", "ci_high")})
    yield Figure(
        "differences",
        f"How far {family.results[0].name} leads each other configuration in {metric}, with unadjusted 95% intervals. "
        "A filled point is a difference that holds after Holm's correction."
        + f" The closest {MOST_PLOTTED} are shown."
        * (len(family.results) - 1 > MOST_PLOTTED),
        partial(_forest_plot, leading, f"Lead of {short(family.results[0].name, 36)} in {metric}"),
    )
    shown = pairs if len(family.results) <= MOST_FOR_ALL_PAIRS else pairs.head(len(family.results) - 1)
    scope = "" if shown is pairs else " Only the leader's pairs are shown; pairwise.csv has all."
    rows = [
        {"A": row.configuration_a, "B": row.configuration_b, "evaluation": row.evaluation}
        | {
            "A - B": row.difference,
            "95% CI": interval(row.ci_low, row.ci_high, family.results[0].digits),
            "p": p_value(row.p),
            "Holm p": p_value(row.p_holm),
        }
        | (
            {"Wilcoxon p": p_value(row.wilcoxon_p), "Wilcoxon Holm p": p_value(row.wilcoxon_p_holm)}
            if pairs["n_seeds"].max() > 1
            else {}
        )
        for row in shown.itertuples()
    ]
    yield Table(
        "pairs",
        f"Differences in {metric} by the {' or '.join(dict.fromkeys(pairs['test']))}, with Holm's correction over all"
        f" pairs.{scope}",
        rows,
        shown=8,
    )
    first, second = (each[: len(shown)] for each in np.triu_indices(len(family.results), 1))
    table = pd.DataFrame(
        {"A": shown["configuration_a"], "B": shown["configuration_b"], "evaluation": family.evaluation}
    )
    for name in family.shown:
        table[family.results[0].metric(name).label] = _described(family, name, first, second)
    yield Table("differences", f"A - B with its 95% interval, for each metric.{scope}", table, folded=True)


def _described(family: Family, metric: str, first: np.ndarray, second: np.ndarray) -> list[str]:
    estimate = family.differences(metric, first, second)
    digits = family.results[0].digits
    return [
        f"{number(mean, digits)} {interval(low, high, digits)}" for mean, low, high, _ in zip(*estimate, strict=True)
    ]


def _forest_plot(pairs: pd.DataFrame, label: str) -> Any:
    figure, (axis,) = listing([list(pairs["configuration_b"])])
    rows = np.arange(len(pairs))
    axis.axvline(0, color=GREY, linewidth=0.7)
    axis.hlines(rows, pairs["ci_low"], pairs["ci_high"], color=COLOURS[0])
    fills = np.where(pairs["p_holm"] < ALPHA, COLOURS[0], "#FFFFFF")
    axis.scatter(pairs["difference"], rows, c=fills, edgecolors=COLOURS[0], zorder=3)
    axis.set_xlabel(label)
    return figure


def _contrast(family: Family) -> Iterator[Block]:
    """Each configuration with and without the predictors that its study sets side by side."""
    if not (contrast := family.results[0].study.contrast):
        return
    key, what = contrast
    twins: dict[str, dict[str, int]] = {}
    for position, result in enumerate(family.results):
        settings = dict(result.configuration.settings)
        if value := settings.pop(f"dataset.{key}", None):
            twins.setdefault(repr(settings), {})[value] = position
    rows = []
    for twin in (each for each in twins.values() if len(each) == 2):
        having, lacking = family.results[twin["true"]], family.results[twin["false"]]
        name = having.name.replace(f"dataset.{key}=true", "").strip() or having.configuration.choices["model"]
        for metric in family.shown[:-1]:
            row = {"Configuration": name, "evaluation": family.evaluation, "Metric": having.metric(metric).label}
            for label, each in (("With", having), ("Without", lacking)):
                row[label] = f"{number(each.mean(metric))} {interval(*each.intervals[metric])}"
            row["Difference"] = _described(family, metric, np.array([twin["true"]]), np.array([twin["false"]]))[0]
            rows.append(row)
    if rows:
        yield Table(key, f"With and without {what}, on the same people, with 95% intervals.", rows, shown=24)


def _envelope(result: Result, metric: str) -> str:
    low, high = np.percentile(result.defined(metric), [2.5, 97.5])
    return interval(low, high, result.digits)


def _rank_tests(family: Family) -> Iterator[Block]:
    scores, pairs = family.seed_scores, len(family.pairs)
    if not len(scores):
        return
    mean_ranks = ranks.average_ranks(-family.sign * scores).mean(axis=0)
    yield Table(
        "ranks",
        f"Mean rank of the per-seed {family.results[0].metric(family.metric).in_prose}, and the envelope of the "
        "folds, which is no confidence"
        " interval.",
        (
            row_start(result)
            | {"Mean rank": number(rank, 2), "Mean": result.mean(family.metric)}
            | {"2.5th to 97.5th percentile": _envelope(result, family.metric)}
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
        "difference significant. The rank tests are shown for comparison with the DARWIN paper; the verdict does not "
        "use them."
    )
