"""Held-out SHAP: importance by feature, group and type, its sensitivity, and beeswarms."""

from collections.abc import Iterator
from functools import partial
from itertools import combinations, islice
from typing import Any

import numpy as np
import pandas as pd

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, listing, short, title
from hwad.report.importance import Explained, Profile, combined_profiles
from hwad.report.words import row_start
from hwad.stats.privacy import FEWEST_PEOPLE, enough, singles_out
from hwad.stats.resampled import defined_mean

TOP, MOST_SHOWN, BEESWARM_TOP, MOST_POINTS = 20, 8, 10, 200


def blocks(explained: list[Explained]) -> Iterator[Block]:
    if not explained:
        return
    kind = " or ".join(dict.fromkeys(each.kind for each in explained))
    yield (
        f"These are {kind} values of held-out rows, from the tuned model before any calibration. A predictor that a "
        "fold did not select counts as zero there. They describe the model, not the disease, and correlated "
        "predictors share their importance."
    )
    rows = (row_start(each.result) | {"Rows explained": len(each.values), "Unit": each.unit} for each in explained)
    yield Table(
        "shap_units",
        "Raw values in different units cannot be compared; shares of the importance can.",
        rows,
        detail=True,
    )
    single = [each.profile for each in explained]
    combined = combined_profiles(single)
    caption = f"The share of the mean absolute {kind} value, by {{}}."
    caption += " The lines show the SD across folds." if any(len(each.by_fold) > 1 for each in single) else ""
    yield Figure(
        "importance",
        caption.format("predictor, for the leading ones"),
        partial(_bars, {each.label: each.table() for each in single[:MOST_SHOWN]}),
    )
    leading = (combined or single)[:MOST_SHOWN]
    yield Table(
        "leading_features",
        "The ten leading predictors, with their share of the importance.",
        _stacked(dict.fromkeys(range(len(leading))), leading, "Predictor", 10),
        10,
        detail=True,
    )
    for key, label in (("feature_groups", "group of predictors"), ("feature_types", "kind of measure")):
        members = {index: found for index, each in enumerate(leading) if (found := each.result.configuration.data[key])}
        if members:
            tables = {leading[index].label: leading[index].table(_with_words(each)) for index, each in members.items()}
            yield Figure(f"importance_by_{key}", caption.format(label), partial(_bars, tables, 25))
            yield Table(
                f"importance_by_{key}",
                f"Importance by {label}.",
                _stacked(members, leading, label.capitalize()),
                6,
                detail=True,
            )
    if contrasts := [*_sensitivity(combined), *_sensitivity(single)]:
        yield Table(
            "selection_sensitivity", "How much the importance profile depends on the selector.", contrasts, detail=True
        )
    for each in explained[:MOST_SHOWN]:
        if (len(each.classes) > 1 or each is explained[0]) and len(_leading(each, each.values[:, :, 0])):
            caption = (
                f"{each.result.label}: each point is the mean of {FEWEST_PEOPLE} or more held-out people with like "
                f"{each.kind} values, from a low value of the predictor (dark) to a high one (yellow); grey is missing."
            )
            yield Figure("beeswarm", caption, partial(_beeswarms, each))
    forest = next((each for each in explained if each.result.configuration.choices["model"] == "rf"), explained[0])
    if enough(forest.people[forest.correct]) and enough(forest.people[~forest.correct]):
        caption = (
            f"{forest.result.label}: the predictors' weight in {forest.correct.sum()} correct and "
            f"{(~forest.correct).sum()} misclassified predictions. The contrast was not planned, and is not tested."
        )
        yield Figure("misclassified", caption, partial(_contrast, forest), detail=True)


def _with_words(members: dict[str, list[str]]) -> dict[str, list[str]]:
    """A bare number would say nothing on an axis."""
    return {f"task {name}" if name.isdigit() else name: each for name, each in members.items()}


def _stacked(
    members: dict[int, Any], profiles: list[Profile], label: str, most: int | None = None
) -> Iterator[dict[str, Any]]:
    for index, each in members.items():
        profile = profiles[index]
        published = profile.result.study.published_details(profile.result).get("type_importance")
        in_paper = "rf+xgb" in profile.name and label == "Kind of measure"
        for row in profile.table(each).iloc[:most].itertuples():
            start = {"Configuration": profile.name, "Model": profile.label, "evaluation": profile.result.evaluation}
            paper = {"In the paper": published.get(row.feature)} if published and in_paper else {}
            spread = {"SD across folds": row.importance_sd} if len(profile.by_fold) > 1 else {}
            yield start | {label: row.feature, "Importance": row.importance} | spread | paper


def _sensitivity(profiles: list[Profile]) -> Iterator[dict[str, Any]]:
    for one, other in combinations(profiles, 2):
        if one.result.configuration.apart_from("selector") == other.result.configuration.apart_from("selector"):
            ranks = pd.DataFrame({"one": one.importance, "other": other.importance}).rank()
            tops = [set(each.table()["feature"][:TOP]) for each in (one, other)]
            yield {"A": one.label, "B": other.label, "evaluation": one.result.evaluation} | {
                "Spearman correlation": float(ranks["one"].corr(ranks["other"])),
                f"Shared of the top {TOP}": len(tops[0] & tops[1]),
            }


def _bars(tables: dict[str, pd.DataFrame], most: int = TOP) -> Any:
    figure, axes = listing([list(table["feature"][:most]) for table in tables.values()])
    for axis, (name, table) in zip(axes, tables.items(), strict=True):
        top = table.iloc[:most]
        axis.barh(
            range(len(top)),
            top["importance"],
            xerr=top["importance_sd"].fillna(0),
            color=COLOURS[0],
            error_kw={"linewidth": 0.6},
        )
        axis.set(xlabel="Share of importance", title=title(name), xlim=(0, None))
    return figure


def _leading(explained: Explained, values: np.ndarray) -> np.ndarray:
    """The direction of a predictor that only a few people have would show their outcome."""
    ranked = np.argsort(-np.abs(values).mean(axis=0))
    shareable = (column for column in ranked if not singles_out(explained.data[:, column], explained.people))
    return np.fromiter(islice(shareable, BEESWARM_TOP), dtype=int)


def _beeswarms(explained: Explained) -> Any:
    order = [_leading(explained, each) for each in explained.values.transpose(2, 0, 1)]
    figure, axes = listing([list(explained.features[each]) for each in order])
    random = np.random.default_rng(0)
    # One row for each person, so that any few rows are as many people.
    shuffled = random.permutation(len(explained.values))
    rows = shuffled[np.unique(explained.people[shuffled], return_index=True)[1]]
    points = np.array_split(np.arange(len(rows)), min(MOST_POINTS, len(rows) // FEWEST_PEOPLE))
    for output, (axis, features) in enumerate(zip(axes, order, strict=True)):
        values = explained.values[rows][:, features, output]
        shades = pd.DataFrame(explained.data[rows][:, features]).rank(pct=True).to_numpy()
        by_value = np.argsort(values, axis=0)
        values, shades = (
            np.array([defined_mean(np.take_along_axis(each, by_value[point], axis=0), axis=0) for point in points])
            for each in (values, shades)
        )
        # Points spread more widely where many have a like value.
        bins = np.digitize(values, np.linspace(values.min(), values.max(), 60))
        crowd = np.column_stack([np.bincount(each)[each] for each in bins.T])
        heights = np.arange(len(features)) + random.uniform(-0.4, 0.4, values.shape) * np.sqrt(
            crowd / crowd.max(axis=0)
        )
        known = np.isfinite(shades)
        axis.axvline(0, color=GREY, linewidth=0.6)
        axis.scatter(values[~known], heights[~known], s=7, color="#BBBBBB", linewidths=0, rasterized=True)
        axis.scatter(
            values[known],
            heights[known],
            s=7,
            c=shades[known],
            cmap="viridis",
            vmin=0,
            vmax=1,
            linewidths=0,
            rasterized=True,
        )
        axis.set(
            xlabel=f"{explained.kind} value ({explained.unit})",
            title=f"Towards {short(explained.result.configuration.named(str(explained.classes[output])), 24)}",
        )
    return figure


def _contrast(explained: Explained) -> Any:
    right, wrong = (explained.magnitudes[rows].mean(axis=0) for rows in (explained.correct, ~explained.correct))
    largest, widest = np.argsort(-(right + wrong))[:15], np.argsort(-np.abs(wrong - right))[:15]
    figure, (levels, gaps) = listing([list(explained.features[largest]), list(explained.features[widest])])
    rows = np.arange(len(largest))
    levels.barh(rows - 0.2, right[largest], 0.4, color=COLOURS[0], label="correct")
    levels.barh(rows + 0.2, wrong[largest], 0.4, color=COLOURS[1], label="misclassified")
    levels.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2)
    levels.set_xlabel(f"Mean absolute {explained.kind} ({explained.unit})")
    gaps.barh(rows, (wrong - right)[widest], color=np.where((wrong > right)[widest], COLOURS[1], COLOURS[0]))
    gaps.set_xlabel("Misclassified minus correct")
    return figure
