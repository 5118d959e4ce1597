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
from hwad.report.cohort import cohorts_in, shareable_cohort, shareable_flow, variables_in
from hwad.report.comparison import Comparison
from hwad.report.configurations import Configuration
from hwad.report.importance import Explained
from hwad.report.panels import selections
from hwad.report.redaction import without_small_counts
from hwad.report.words import cohort_name, dataset_sentence, finding_sentence
from hwad.results.sweep import named_columns
from hwad.stats.privacy import FEWEST_PEOPLE, is_few

# A table of up to this many predictors is shown whole.
MOST_SHOWN, LEADING = 16, 8
OWN_COLUMNS = {"Step", "Rows", "Variable", "All", "Missing"}
LEFT_OUT = "Left out: "


def blocks(comparison: Comparison, explained: list[Explained]) -> Iterator[Block]:
    described: list[dict[str, Any]] = []
    for configuration, (data, notes) in zip(comparison.by_table, comparison.datasets, strict=True):
        name = f"{cohort_name(data)}, {data['predictors']:,} predictors"
        if len(comparison.by_table) > 1:
            yield Heading(name)
        yield dataset_sentence(data)
        if notes:
            yield Items(list(map(without_small_counts, notes)))
        variables, which = _variables(configuration, comparison, explained)
        for cohort in cohorts_in(data):
            yield from _flow_blocks(cohort)
            yield _cohort_table(cohort, variables, which, described)
        if data["feature_groups"] and not data["feature_types"]:
            groups = (
                {"Group": group, "Predictors": len(each), "Names": listed(each, 20)}
                for group, each in data["feature_groups"].items()
            )
            yield Table("feature_groups", f"The groups of predictors in {cohort_name(data)}.", groups, detail=True)
        if findings := configuration.findings:
            found = (
                {"Severity": each["severity"], "Check": each["code"], "Finding": finding_sentence(each)}
                | {"Remedy": each["remedy"]}
                for each in findings
            )
            yield Table("audit", f"What the audit found in {name}. It was evaluated as given.", found, detail=True)
        elif configuration.manifest["data_digest"] in configuration.sweep.audits:
            yield "The audit found no defect in this table."


def _class_titles(data: dict[str, Any]) -> list[str]:
    return [f"Class {each}" if each in OWN_COLUMNS or each.isdigit() else each for each in data["class_names"]]


def _flow_blocks(data: dict[str, Any]) -> Iterator[Block]:
    if len(data["flow"]) <= 2:
        return
    steps = shareable_flow(data)
    yield Figure("flow", f"The flow of participants in {cohort_name(data)}.", partial(_flow, steps, data))
    # Only a class is known of a row that was left out.
    classes = [] if data.get("outcome") else _class_titles(data)
    rows = [[step, *map(count, sizes[: 1 + len(classes)])] for step, *sizes in steps]
    caption = f"The rows of {cohort_name(data)} at each step."
    yield Table("flow", caption, pd.DataFrame(rows, columns=["Step", "Rows", *classes]), detail=True)


def _cohort_table(data: dict[str, Any], variables: list[str], which: str, described: list[dict[str, Any]]) -> Block:
    """It joins the cohorts that have been `described`, unless the difference from one would describe a few people."""
    for other in (each for each in described if each["name"] == data["name"]):
        if is_few(abs(other["participants"] - data["participants"])):
            return f"The participants are nearly those of {cohort_name(other)}, so they are not described again."
    described.append(data)
    caption = (
        f"The participants in {cohort_name(data)}, as the median with its quartiles or as the count with its "
        f"share.{which} Figures for fewer than {FEWEST_PEOPLE} people are left out, with any that would give them away."
    )
    titles = ["Variable", "All", *_class_titles(data), "Missing"]
    return Table("cohort", caption, pd.DataFrame(shareable_cohort(data, variables), columns=titles), shown=30)


def _variables(first: Configuration, comparison: Comparison, explained: list[Explained]) -> tuple[list[str], str]:
    """Those for the cohort table, and a sentence on how they were chosen."""
    data, stored = first.data, list(dict.fromkeys(variables_in(first.data)))
    if "leading" not in data or data["predictors"] <= MOST_SHOWN:
        return stored, "" if len(stored) >= data["predictors"] else " It shows some of the predictors."
    digest = first.manifest["data_digest"]
    results = [each for each in comparison.results if each.configuration.manifest["data_digest"] == digest]
    named = {folded(name) for each in results for name in named_columns(each.config)}
    ranked, how = data["leading"], "go most closely with the outcome"
    if "selected_features" in results[0].folds and results[0].description["methods"].get("selector"):
        chosen = Counter(name for each in selections(results[0]) for name in each)
        # Equally often selected ones keep their order.
        ranked, how = sorted(ranked, key=lambda name: -chosen[name]), f"were selected most often and {how}"
    if profile := next((each.profile for each in explained if each.result in results), None):
        ranked, how = profile.table()["feature"].tolist(), f"matter most to {profile.result.in_prose}"
    fixed = [*data["demographics"], *(name for name in stored if folded(name) in named)]
    leading = [name for name in ranked if name in stored and name not in fixed][:LEADING]
    return [*fixed, *leading], f" Beside any demographic and required variables, it shows the predictors that {how}."


def _last_box(steps: list[list[str]], data: dict[str, Any]) -> list[str]:
    _, *between, (_, rows, *sizes) = steps
    people = f", of {data['participants']} people" if data["participants"] < data["rows"] else ""
    by_class = [f"{short(name, 34)}: {size}" for name, size in zip(data["class_names"], sizes, strict=True)]
    kept = [f"{short(step)}: {size}" for step, size, *_ in between if not step.startswith(LEFT_OUT)]
    return [f"Evaluated: {rows} rows{people}", *by_class, *kept]


def _flow(steps: list[list[str]], data: dict[str, Any]) -> Any:
    """Its coordinates are inches from the top left."""
    left_out = [(step.removeprefix(LEFT_OUT), size) for step, size, *_ in steps if step.startswith(LEFT_OUT)]
    last, width, trunk, pitch = _last_box(steps, data), 6.6, 1.6, 0.55
    bottom = 0.75 + pitch * len(left_out)
    height = bottom + 0.16 * len(last) + 0.25
    figure = Canvas((width, height))
    axis = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0), frame_on=False, xticks=[], yticks=[])
    box = {"boxstyle": "round,pad=0.5", "facecolor": "white", "edgecolor": COLOURS[0], "linewidth": 0.9}
    arrow = {"arrowstyle": "->", "color": GREY, "shrinkA": 0}
    axis.text(trunk, 0.25, f"In the file: {steps[0][1]} rows", ha="center", va="center", bbox=box)
    for position, (reason, size) in enumerate(left_out):
        level, text = 0.8 + pitch * position, textwrap.fill(f"{size} left out: {short(reason, 100)}", 60)
        axis.annotate("", (trunk + 0.9, level), (trunk, level), arrowprops=arrow)
        axis.text(trunk + 0.98, level, text, va="center", bbox=box | {"edgecolor": GREY})
    axis.annotate("", (trunk, bottom - 0.06), (trunk, 0.37), arrowprops=arrow)
    axis.text(trunk, bottom, "\n".join(last), ha="center", va="top", linespacing=1.35, bbox=box)
    return figure
