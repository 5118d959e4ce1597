"""The model card, in Markdown."""

import json
import re
from typing import Any

import numpy as np

from hwad.errors import listed, unconverged_sentence
from hwad.evaluation.trained import Trained
from hwad.report.inflation import inflation_sentences
from hwad.report.methods import methods
from hwad.report.result import Result
from hwad.report.words import (
    EVALUATION_NAMES,
    METRIC_NAMES,
    dataset_name,
    dataset_sentence,
    finding_sentence,
    interval,
    number,
)

DEFAULT_USE = "Research on cohorts like the training cohort. The author gave no more specific use."
SHOWN = ("roc_auc", "accuracy", "balanced_accuracy", "brier", "threshold_sensitivity", "threshold_specificity")


def _plain(text: str) -> str:
    """Users' names and labels stay text when the card is rendered."""
    return re.sub(r"([\\`*<>|$]|\](?=\())", r"\\\1", " ".join(text.split()))


def privacy_sentence(about: dict[str, Any]) -> str:
    if keepers := about["holds_training_rows"]:
        return f"This model holds training rows (in {listed(keepers)}). A data use agreement may forbid sharing it."
    return "No part of this model is known to keep training rows. It holds each column's range and mean."


def model_card(about: dict[str, Any], trained: Trained, results: list[Result], use: str | None) -> str:
    main = next(each for each in results if each.is_main)
    configuration = main.configuration
    parts = [f"# {_plain(configuration.choices['model'])} on {_plain(dataset_name(configuration.data))}"]
    if inflated := inflation_sentences(main):
        parts.append(f"**{_plain(inflated)}**")
    if about["serious_findings"]:
        parts.append("**The audit found serious defects in the training table:**")
        parts.append("\n".join(f"- {_plain(finding_sentence(each))}" for each in about["serious_findings"]))
    if configuration.data["synthetic"]:
        parts.append("**Trained on synthetic data. It says nothing about real people.**")
    if main.exploratory:
        parts.append(f"**The estimate is exploratory, because {_plain(main.exploratory)}.**")
    parts += ["## Intended use", _plain(use or DEFAULT_USE), "hwad is a research tool, not a diagnostic device."]
    parts += [
        "## Estimated performance",
        "These figures describe the training procedure on held-out rows of the same table"
        + (", as given and so inflated." if inflated else "."),
    ]
    for result in results:
        rows = [
            f"| {METRIC_NAMES[name]} | {number(result.mean(name))} | {interval(*result.intervals[name])} |"
            for name in SHOWN
            if np.isfinite(result.mean(name))
        ]
        if len(result.classes) == 2 and not result.small_classes:
            for name, value, low, high, _ in zip(("slope", "intercept"), *result.calibration(), strict=True):
                rows.append(f"| Calibration {name} | {number(value)} | {interval(low, high)} |")
        parts.append(
            "\n".join(
                [f"| {EVALUATION_NAMES[result.evaluation].capitalize()} | Mean | 95% CI |", "|---|---|---|", *rows]
            )
        )
    stored = "" if trained.threshold is None else f" The stored threshold is {trained.threshold:.4f}."
    stored += f" No risk comes closer to 0 or 1 than {trained.risk_limit:.2g}."
    if about["unconverged_fits"]:
        stored += f" {unconverged_sentence(about['unconverged_fits'], 'on all rows')}"
    parts += [
        "## Training",
        _plain(" ".join([dataset_sentence(configuration.data), *configuration.notes])),
        _plain(" ".join(text for part, text in methods(main).items() if part != "warning")),
        _plain(
            "The procedure was then repeated on all rows, and chose"
            f" {json.dumps(trained.params, default=repr)}.{stored} Conformal sets aim at {about['coverage']:.0%}"
            " coverage in each class, for people like those in training."
        ),
        "## Audit",
        "\n".join(f"- {each['severity']}: {_plain(finding_sentence(each))}" for each in configuration.findings)
        or "No findings.",
        "## Sharing",
        privacy_sentence(about)
        + " One-way fingerprints of the rows and IDs let `validate` recognise them, and let anyone who has one test"
        " whether it was used.",
    ]
    return "\n\n".join(parts) + "\n"
