"""Subgroups, the permutation test, the learning curve, and what only an external cohort can show."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import COLOURS, GREY, panels, title
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.report.sections.performance import row_start
from hwad.report.words import METRIC_NAMES, interval, number
from hwad.stats.bootstrap import percentile_estimate, resample_weights
from hwad.stats.curves import calibration_line, permutation_p, predictive_values
from hwad.stats.metrics import auc, metrics

MOST_RESULTS, SUBGROUP_RESAMPLES = 4, 500


def blocks(comparison: Comparison) -> Iterator[Block]:
    results = [each for each in comparison.results if each.is_main and not each.exploratory]
    if rows := [row for each in comparison.featured(MOST_RESULTS) for row in _subgroups(each)]:
        caption = (
            "Held-out predictions pooled within each subgroup, with a bootstrap interval. Small subgroups are"
            " imprecise."
        )
        yield Table("subgroups", caption, rows, shown=20)
    if permuted := {
        each: _null_scores(each)
        for each in results
        if each.config["evidence"]["permutations"] and each.evaluation != "external"
    }:
        yield Table(
            "permutation_test",
            "The whole procedure, search included, repeated on permuted labels.",
            map(_permutation_row, permuted.items()),
        )
        yield Figure(
            "permutation_test",
            "Scores on permuted labels, and the observed score (line).",
            partial(_null_plot, dict(list(permuted.items())[:MOST_RESULTS])),
        )
    if curves := {
        each: _learning_curve(each)
        for each in results
        if each.config["evidence"]["learning_curve"] and each.evaluation != "external"
    }:
        yield Figure(
            "learning_curve",
            "Held-out score by training size: mean and SD over folds.",
            partial(_curve_plot, dict(list(curves.items())[:MOST_RESULTS])),
        )
        rows = [row_start(each) | row for each, curve in curves.items() for row in curve.to_dict("records")]
        yield Table("learning_curve", "The learning curve. A size too small for the inner folds has no score.", rows)
    for each in comparison.results:
        if each.evaluation == "external":
            yield from _external(each)


def _subgroups(result: Result) -> Iterator[dict[str, Any]]:
    people = result.participants
    for column in (name for name in people if name.startswith("subgroup_")):
        levels = people[column].to_numpy()[result.pooled.row]
        for level in sorted(set(levels)):
            row, y, proba, predicted = result.pooled.take(levels == level)
            scores = metrics(y, proba, predicted)
            draws = [
                auc(y, proba, weights)
                for weights in resample_weights(people["group"].to_numpy()[row], SUBGROUP_RESAMPLES)
            ]
            _, low, high, _ = percentile_estimate(np.array([scores["roc_auc"]]), np.concatenate(draws)[None])
            others = (
                ("accuracy", "sensitivity", "specificity") if proba.shape[1] == 2 else ("accuracy", "balanced_accuracy")
            )
            yield (
                row_start(result)
                | {"Subgroup": f"{column.removeprefix('subgroup_')}: {level}", "Rows": len(set(row))}
                | {"ROC-AUC": scores["roc_auc"], "95% CI": interval(low[0], high[0])}
                | {METRIC_NAMES[name]: scores[name] for name in others}
            )


def _stored(result: Result, name: str) -> pd.DataFrame:
    return pd.concat([job.table(name) for job in result.configuration.jobs.values()])


def _null_scores(result: Result) -> np.ndarray:
    return (
        _stored(result, "permutations.csv").groupby("permutation")[result.config["scoring"]].mean().dropna().to_numpy()
    )


def _permutation_row(item: tuple[Result, np.ndarray]) -> dict[str, Any]:
    result, null = item
    observed = result.mean(result.config["scoring"])
    p = number(permutation_p(observed, null), 4) if np.isfinite(observed) else ""
    scores = {
        "Metric": METRIC_NAMES[result.config["scoring"]],
        "Observed": observed,
        "Mean when permuted": float(null.mean()),
    }
    return row_start(result) | scores | {"Permutations": len(null), "p": p}


def _null_plot(permuted: dict[Result, np.ndarray]) -> Any:
    figure, axes = panels(len(permuted), 2, height=1.5)
    for axis, (result, null) in zip(axes, permuted.items(), strict=True):
        metric = result.config["scoring"]
        axis.hist(null, np.linspace(0, 1, 51), color=GREY)
        axis.axvline(result.mean(metric), color=COLOURS[1])
        axis.set(xlabel=METRIC_NAMES[metric], ylabel="Permutations", title=title(result.name))
    return figure


def _learning_curve(result: Result) -> pd.DataFrame:
    metric = result.config["scoring"]
    folds = pd.concat([_stored(result, "learning_curve.csv"), result.folds.assign(share=1.0)])
    by_share = folds.groupby("share")
    scores = by_share[metric]
    columns = {
        "Training rows": by_share["n_train"].mean().round().astype(int),
        "Mean": scores.mean(),
        "SD": scores.std(),
    }
    return pd.DataFrame(columns | {"Folds without a score": scores.size() - scores.count()})


def _curve_plot(curves: dict[Result, pd.DataFrame]) -> Any:
    figure, axes = panels(len(curves), 2, height=1.6, left=0.65)
    for axis, (result, curve) in zip(axes, curves.items(), strict=True):
        axis.errorbar(
            curve["Training rows"],
            curve["Mean"],
            curve["SD"].fillna(0),
            fmt="o-",
            color=COLOURS[0],
            markersize=3,
            elinewidth=0.7,
        )
        axis.set(xlabel="Training rows", ylabel=METRIC_NAMES[result.config["scoring"]], title=title(result.name))
    return figure


def _external(result: Result) -> Iterator[Block]:
    validation, (_, y, proba, _) = result.configuration.manifest["validation"], result.pooled
    codes = [1] if len(result.classes) == 2 else range(len(result.classes))
    rows = []
    for code in codes:
        groups = result.participants["group"].to_numpy()
        draws = [
            calibration_line(y == code, proba[:, code], weights)
            for block in resample_weights(groups, 200)
            for weights in block
        ]
        observed = np.array(calibration_line(y == code, proba[:, code]))
        estimate = percentile_estimate(observed, np.transpose(draws))
        slope, intercept = (
            f"{number(value)} {interval(low, high)}" for value, low, high, _ in zip(*estimate, strict=True)
        )
        rows.append(row_start(result) | {"Class": result.classes[code], "Slope": slope, "Intercept": intercept})
    yield Table(
        "calibration", "Calibration slope (ideally 1) and intercept (ideally 0), with bootstrap intervals.", rows
    )
    if len(result.classes) == 2:
        caption = f"Predictive values at a prevalence of {validation['prevalence']:.1%}, with bootstrap intervals."
        yield Table("predictive_values", caption, _predictive_values(result, validation["prevalence"]))
    caption = (
        f"Conformal sets aim to hold the true class {validation['coverage']:.0%} of the time; a shifted cohort can"
        " break that."
    )
    yield Table("conformal", caption, (row_start(result) | row for row in validation["conformal"]))
    caption = (
        "Shift from the training cohort: the difference in means (or in a level's share) in training SDs, and the"
        f" missing shares. {validation['flagged']} rows lie far outside the training data or are mostly missing."
    )
    yield Table("shift", caption, validation["shift"], shown=12)


def _predictive_values(result: Result, prevalence: float) -> Iterator[dict[str, Any]]:
    draws = result.resampled()
    for label, prefix in (("0.5", ""), ("stored", "threshold_")):
        if f"{prefix}sensitivity" in draws:
            names = f"{prefix}sensitivity", f"{prefix}specificity"
            observed = np.ravel(predictive_values(result.scores[names[0]], result.scores[names[1]], prevalence))
            estimate = percentile_estimate(
                observed, np.array(predictive_values(draws[names[0]], draws[names[1]], prevalence))
            )
            positive, negative = (
                f"{number(value)} {interval(low, high)}" for value, low, high, _ in zip(*estimate, strict=True)
            )
            yield row_start(result) | {
                "Threshold": label,
                "Positive predictive value": positive,
                "Negative predictive value": negative,
            }
