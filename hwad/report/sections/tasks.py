"""Feature groups: each alone, chosen within folds, and chosen on the whole cohort."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, colour, label_room, panels, short, title
from hwad.report.comparison import Comparison
from hwad.report.names import model_label
from hwad.report.panels import selections
from hwad.report.result import Result
from hwad.report.words import evaluation_name, row_start, score
from hwad.stats.curves import mean_jaccard


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        yield from _each_alone(
            [each for each in family.results if _chosen_as(each) == "fixed" and not each.exploratory]
        )
    searched = [each for each in comparison.results if _chosen_as(each) == "searched"]
    if held_out := [each for each in searched if each.holds_out]:
        yield from _nested(held_out)
    if same_cohort := [each for each in searched if not each.holds_out]:
        yield from _same_cohort(same_cohort, comparison)


def _chosen_as(result: Result) -> str | None:
    return None if result.is_external else result.description["facts"].get("feature_groups")


def _budget(result: Result) -> int:
    return len(selections(result, "selected_groups")[0])


def _main(result: Result) -> float:
    return result.mean(result.outcome.main_metric)


def _label(result: Result) -> str:
    return result.metric(result.outcome.main_metric).label


def _in_table_order(result: Result, groups: set[str]) -> list[str]:
    return [name for name in result.configuration.data["feature_groups"] if name in groups]


def _each_alone(results: list[Result]) -> Iterator[Block]:
    by_group: dict[str, list[Result]] = defaultdict(list)
    for result in results:
        if len(groups := selections(result, "selected_groups")[0]) == 1 and np.isfinite(_main(result)):
            by_group[groups.pop()].append(result)
    if len(by_group) < 2:
        return
    by_group = {name: by_group[name] for name in _in_table_order(results[0], set(by_group))}
    rows = []
    for group, alike in by_group.items():
        best = max(alike, key=lambda each: each.metric(each.outcome.main_metric).sign * _main(each))
        row: dict[str, Any] = {
            "Task": group,
            "evaluation": best.evaluation,
            "Best model": best.configuration.model_name,
        }
        main, *others = best.outcome.report.shown_metrics(best.outcome)[:3]
        row |= {_label(best): score(best, main)} | {best.metric(name).label: best.mean(name) for name in others}
        published = best.study.published_details(best).get("best_by_group")
        if published:
            model, theirs = published[group].split()
            row |= {"Best in the paper": model_label(model), "Its ROC-AUC": float(theirs)}
        rows.append(row)
    caption = (
        "The best model for each task alone, with its 95% interval. Picking the best of several makes both optimistic."
    )
    yield Table("taskwise", caption, rows, shown=25)
    yield Figure("taskwise", f"{_label(results[0])} of each model on each task alone.", partial(_taskwise, by_group))


def _group_axis(axis: Any, names: list[str]) -> None:
    axis.set_xticks(range(len(names)), [short(name, 14) for name in names], rotation=90 * (max(map(len, names)) > 2))
    axis.set_xlim(-0.6, len(names) - 0.4)


def _taskwise(by_group: dict[str, list[Result]]) -> Any:
    figure, (axis,) = panels(1, height=2.3, left=0.7, bottom=0.2 + min(1.1, label_room(list(by_group))), widest=6.8)
    points: dict[str, list[tuple[int, float]]] = defaultdict(list)
    for position, alike in enumerate(by_group.values()):
        for result in alike:
            points[result.configuration.model_name].append((position, _main(result)))
    for index, model in enumerate(sorted(points)):
        axis.plot(
            *np.transpose(points[model]), "os^vD<>P"[index % 8], color=colour(index), markersize=3.5, label=f" {model}"
        )
    axis.legend(ncols=4, loc="lower center", bbox_to_anchor=(0.5, 1), handletextpad=0, columnspacing=1)
    _group_axis(axis, list(by_group))
    axis.set(xlabel="Task", ylabel=_label(alike[0]))
    return figure


def _nested(results: list[Result]) -> Iterator[Block]:
    rows = []
    for result in results:
        sets = selections(result, "selected_groups")
        row = row_start(result) | {
            _label(result): score(result, result.outcome.main_metric),
            "Mean overlap": mean_jaccard(sets),
        }
        if published := result.study.published_details(result).get("jaccard"):
            row["Overlap in the paper"] = published
        shown = " | ".join(",".join(_in_table_order(result, one)) for one in sets[:5])
        rows.append(
            row
            | {
                "Tasks in every fold": ", ".join(_in_table_order(result, set.intersection(*sets))) or "none",
                "First folds' choices": shown,
            }
        )
    yield Table(
        "task_selection",
        "Tasks chosen within each training fold and scored on held-out rows, with 95% intervals. An overlap (Jaccard "
        "index) of 1 means the same tasks every time.",
        rows,
    )
    yield Figure("task_frequency", "How many folds chose each task.", partial(_frequency, results[:4]))


def _frequency(results: list[Result]) -> Any:
    room = min(1.1, label_room(list(results[0].configuration.data["feature_groups"])))
    figure, axes = panels(len(results), 1, 1.2, bottom=0.2 + room, widest=6.8)
    for axis, result in zip(axes, results, strict=True):
        names, sets = list(result.configuration.data["feature_groups"]), selections(result, "selected_groups")
        axis.bar(range(len(names)), [sum(name in one for one in sets) for name in names], color=COLOURS[0])
        _group_axis(axis, names)
        axis.set(xlabel="Task", ylabel="Folds", title=title(result.label), ylim=(0, len(sets)), yticks=[0, len(sets)])
    return figure


def _same_cohort(results: list[Result], comparison: Comparison) -> Iterator[Block]:
    results = sorted(results, key=_budget)
    yield Table(
        "same_cohort",
        "Exploratory: the search's own score on the cohort that guided it. It is no estimate of performance.",
        (
            row_start(each)
            | {"Budget": _budget(each), "Search score": _main(each)}
            | {"Tasks": ", ".join(_in_table_order(each, selections(each, "selected_groups")[0]))}
            for each in results
        ),
    )
    first = results[0].configuration
    references = [
        each
        for each in comparison.results
        if not each.description["methods"].get("selector")
        and (each.config["model"], each.configuration.data) == (first.config["model"], first.data)
    ]
    curve = [
        each
        for each in results
        if (each.config["model"], each.configuration.data) == (first.config["model"], first.data)
    ]
    if len(curve) > 1:
        caption = "Exploratory same-cohort score by task budget. The lines mark the full battery, for orientation only."
        yield Figure("same_cohort", caption, partial(_budget_curve, curve, references))


def _budget_curve(results: list[Result], references: list[Result]) -> Any:
    figure, (axis,) = panels(1, height=2, left=0.65, widest=4.2)
    budgets = [_budget(each) for each in results]
    axis.plot(
        budgets,
        [_main(each) for each in results],
        "o-",
        color=COLOURS[1],
        label="same-cohort search (exploratory)",
    )
    for each in references:
        style = ":" if each.holds_out else "--"
        axis.axhline(_main(each), color=GREY, linestyle=style, label=f"all tasks, {evaluation_name(each)}")
    axis.legend(loc="lower right")
    axis.set(xlabel="Number of tasks", ylabel=_label(results[0]), xticks=budgets)
    return figure
