"""The people behind the results: who was left out, what the others are like, and what the audit found."""

import textwrap
from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import pandas as pd
from matplotlib.figure import Figure as Canvas

from hwad.data.dataset import folded
from hwad.errors import listed
from hwad.report.blocks import Block, Figure, Heading, Items, Table
from hwad.report.canvas import COLOURS, GREY, short
from hwad.report.cells import count
from hwad.report.cohort import shareable_cohort, shareable_flow, variables_in
from hwad.report.comparison import Comparison
from hwad.report.configurations import Configuration
from hwad.report.importance import Explained
from hwad.report.panels import selections
from hwad.report.redaction import without_small_counts
from hwad.report.words import dataset_name, dataset_sentence, finding_sentence
from hwad.results.sweep import named_columns
from hwad.stats.privacy import FEWEST_PEOPLE

# A table of up to this many predictors is shown whole.
MOST_SHOWN, LEADING = 16, 8


def blocks(comparison: Comparison, explained: list[Explained]) -> Iterator[Block]:
    for configuration, (data, notes) in zip(comparison.by_table, comparison.datasets, strict=True):
        name = f"{dataset_name(data)}, {data['predictors']:,} predictors"
        if len(comparison.by_table) > 1:
            yield Heading(name)
        yield dataset_sentence(data)
        if notes:
            yield Items(list(map(without_small_counts, notes)))
        classes = [each[:1].upper() + each[1:] for each in data["class_names"]]
        if len(data["flow"]) > 2:
            steps = shareable_flow(data)
            yield Figure("flow", f"The flow of participants in {dataset_name(data)}.", partial(_flow, steps, data))
            rows = [[step, *map(count, sizes)] for step, *sizes in steps]
            caption = f"The rows of {dataset_name(data)} at each step."
            yield Table("flow", caption, pd.DataFrame(rows, columns=["Step", "Rows", *classes]), detail=True)
        variables, which = _variables(configuration, comparison, explained)
        caption = (
            f"The participants in {dataset_name(data)}, as the median with its quartiles or as the count with its "
            "share."
            f"{which} Figures for fewer than {FEWEST_PEOPLE} people are left out, with any that would give them away."
        )
        titles = [
            "Variable",
            "All",
            *(f"Class {each}" if each in {"Variable", "All", "Missing"} else each for each in classes),
            "Missing",
        ]
        yield Table("cohort", caption, pd.DataFrame(shareable_cohort(data, variables), columns=titles), shown=30)
        if data["feature_groups"] and not data["feature_types"]:
            groups = (
                {"Group": group, "Predictors": len(each), "Names": listed(each, 20)}
                for group, each in data["feature_groups"].items()
            )
            yield Table("feature_groups", f"The groups of predictors in {dataset_name(data)}.", groups, detail=True)
        if findings := configuration.findings:
            found = (
                {"Severity": each["severity"], "Check": each["code"], "Finding": finding_sentence(each)}
                | {"Remedy": each["remedy"]}
                for each in findings
            )
            yield Table("audit", f"What the audit found in {name}. It was evaluated as given.", found, detail=True)
        elif configuration.manifest["data_digest"] in configuration.sweep.audits:
            yield "The audit found no defect in this table."


def _variables(first: Configuration, comparison: Comparison, explained: list[Explained]) -> tuple[list[str], str]:
    """Those for the cohort table, and a sentence on how they were chosen."""
    data, stored = first.data, list(dict.fromkeys(variables_in(first.data)))
    if "leading" not in data or data["predictors"] <= MOST_SHOWN:
        return stored, "" if len(stored) >= data["predictors"] else " It shows some of the predictors."
    digest = first.manifest["data_digest"]
    results = [each for each in comparison.results if each.configuration.manifest["data_digest"] == digest]
    named = {folded(name) for each in results for name in named_columns(each.config)}
    chosen = (
        Counter(name for each in selections(results[0]) for name in each)
        if "selected_features" in results[0].folds
        else Counter()
    )
    # Equally often selected ones keep the order of their difference between the classes.
    ranked, how = (
        sorted(data["leading"], key=lambda name: -chosen[name]),
        "were selected most often and go most closely with the outcome",
    )
    if profile := next((each.profile for each in explained if each.result in results), None):
        ranked, how = profile.table()["feature"].tolist(), f"matter most to {profile.result.in_prose}"
    fixed = [*data["demographics"], *(name for name in stored if folded(name) in named)]
    leading = [name for name in ranked if name in stored and name not in fixed][:LEADING]
    return [*fixed, *leading], f" Beside any demographic and required variables, it shows the predictors that {how}."


def _flow(steps: list[list[str]], data: dict[str, Any]) -> Any:
    (_, start, *_), *between, (_, end, *sizes) = steps
    left_out = [step for step in between if step[0].startswith("Left out")]
    by_class = [f"{short(name, 34)}: {size}" for name, size in zip(data["class_names"], sizes, strict=True)]
    kept = [
        f"{step.removeprefix('Kept ').capitalize()}: {size}"
        for step, size, *_ in between
        if not step.startswith("Left out")
    ]
    people = f", of {data['participants']:,} people" if data["participants"] < data["rows"] else ""
    last = "\n".join([f"Evaluated: {end} rows{people}", *by_class, *(short(each) for each in kept)])
    height = 0.9 + 0.55 * len(left_out) + 0.16 * (last.count("\n") + 1) + 0.1
    figure = Canvas((6.6, height))
    axis = figure.add_axes((0, 0, 1, 1), xlim=(0, 6.6), ylim=(height, 0), frame_on=False, xticks=[], yticks=[])
    box, arrow = (
        {"boxstyle": "round,pad=0.5", "facecolor": "white", "linewidth": 0.9},
        {"arrowstyle": "->", "color": GREY, "shrinkA": 0},
    )
    axis.text(1.6, 0.25, f"In the file: {start} rows", ha="center", va="center", bbox=box | {"edgecolor": COLOURS[0]})
    for position, (step, size, *_) in enumerate(left_out):
        level, reason = 0.8 + 0.55 * position, textwrap.fill(short(step.removeprefix("Left out: "), 100), 52)
        axis.annotate("", (2.5, level), (1.6, level), arrowprops=arrow)
        axis.text(2.58, level, f"{size} left out: {reason}", va="center", bbox=box | {"edgecolor": GREY})
    bottom = 0.75 + 0.55 * len(left_out)
    axis.annotate("", (1.6, bottom - 0.06), (1.6, 0.37), arrowprops=arrow)
    axis.text(1.6, bottom, last, ha="center", va="top", linespacing=1.35, bbox=box | {"edgecolor": COLOURS[0]})
    return figure
