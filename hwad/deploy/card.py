"""The model card, in Markdown."""

import json
import re
from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.data.dataset import Dataset
from hwad.deploy.archive import trust_sentence
from hwad.errors import listed, unconverged_sentence
from hwad.report.cells import interval, number
from hwad.report.family import Family
from hwad.report.inflation import inflation_sentences
from hwad.report.methods import paragraphs
from hwad.report.redaction import without_folders
from hwad.report.references import cited_in
from hwad.report.result import Result
from hwad.report.verdict import gain_sentences
from hwad.report.words import dataset_name, dataset_sentence, evaluation_name, finding_sentence
from hwad.wording import chosen_in_prose

if TYPE_CHECKING:
    from hwad.outcomes import Trained

DEFAULT_USE = "Research on cohorts like the training cohort. The author gave no more specific use."


def _plain(text: str) -> str:
    """Users' names and labels stay text when the card is rendered."""
    return re.sub(r"([\\`*<>|$]|\](?=\())", r"\\\1", " ".join(text.split()))


def privacy_sentence(about: dict[str, Any]) -> str:
    if keepers := about["holds_training_rows"]:
        return f"This model holds training rows (in {listed(keepers)}). A data use agreement may forbid sharing it."
    return "No part of this model is known to keep training rows. It holds each column's range and mean."


def model_card(
    about: dict[str, Any],
    trained: Trained,
    cutoffs: np.ndarray,
    params: str,
    dataset: Dataset,
    results: list[Result],
    use: str | None,
) -> str:
    main = next(each for each in results if each.is_main)
    configuration = main.configuration
    parts = [f"# {_plain(configuration.model_name)} on {_plain(dataset_name(configuration.data))}"]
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
    if gains := gain_sentences(Family([main])):
        parts.append(_plain(" ".join(gains)))
    for result in results:
        report = result.outcome.report
        estimates = {
            result.metric(name).label: (result.mean(name), *result.interval(name))
            for name in dict.fromkeys([result.scoring, *report.CARD_METRICS])
            if np.isfinite(result.mean(name))
        }
        estimates |= {
            name.replace("_", " ").capitalize(): each for name, each in report.pooled_estimates(result).items()
        }
        rows = [
            f"| {name} | {number(value, result.digits)} | {interval(low, high, result.digits)} |"
            for name, (value, low, high) in estimates.items()
        ]
        parts.append("\n".join([f"| {evaluation_name(result).capitalize()} | Mean | 95% CI |", "|---|---|---|", *rows]))
    stored = main.outcome.deployment.card_sentences(trained, cutoffs, about["coverage"])
    if about["unconverged_fits"]:
        stored += f" {unconverged_sentence(about['unconverged_fits'], 'on all rows')}"
    text, terms = main.outcome.deployment.equation(trained, dataset)
    if terms:
        by_site = any("sites" in each.transform.needs() for each in trained.members)
        unharmonised = ", from a site that training did not have; `predict` harmonises the others" if by_site else ""
        if (confounders := configuration.config.get("confounders", {})).get("use") == "adjust":
            text += f" The terms of {listed(confounders['columns'])} only carry out the adjustment, and are no effects."
        width = len(terms["(intercept)"])
        rows = [
            f"| {_plain(term)} | {' | '.join(f'{value:.6g}' for value in values)} |" for term, values in terms.items()
        ]
        parts += [
            "## Equation",
            "Add each term's value times its coefficient to the intercept; a level is 1 or 0. "
            f"{_plain(text)} This holds for a row without missing numbers, and without values that only a few people "
            f"had{unharmonised}.",
            "\n".join([f"| Term |{' Coefficient |' * width}", "|---" * (width + 1) + "|", *rows]),
        ]
    methods, chosen = paragraphs(main, with_warning=False), without_folders(chosen_in_prose(json.loads(params)))
    parts += [
        "## Training",
        _plain(" ".join([dataset_sentence(configuration.data), *configuration.notes])),
        *map(_plain, methods),
        _plain(f"The procedure was then repeated on all rows{f', and chose {chosen}' if chosen else ''}. {stored}"),
        "## Audit",
        "\n".join(f"- {each['severity']}: {_plain(finding_sentence(each))}" for each in configuration.findings)
        or "No findings.",
        "## Sharing",
        privacy_sentence(about)
        + " One-way fingerprints of the rows and IDs let `validate` recognise them, and let anyone who has one test"
        " whether it was used.",
    ]
    if about["extra_types"]:
        parts.append(_plain(trust_sentence(about["extra_types"])))
    parts += ["## References", "\n".join(f"- {each}" for each in cited_in(" ".join(methods)))]
    return "\n\n".join(parts) + "\n"
