"""The methods, from what the components said of themselves when they ran. Each part is a sentence or two."""

import numpy as np

from hwad.errors import listed
from hwad.report.inflation import inflation_sentences
from hwad.report.panels import averaging_sentence
from hwad.report.redaction import without_folders, without_small_counts
from hwad.report.result import Result
from hwad.report.words import dataset_name, incomparable_sentence


def methods(result: Result) -> dict[str, str]:
    said, manifest = result.description["methods"], result.configuration.manifest
    versions = ", ".join(f"{name} {version}" for name, version in manifest["versions"].items() if version)
    model = [
        f"The model was {said['model']}.",
        said.get("outcome"),
        said.get("tuner"),
        _search(result),
        said.get("search"),
        manifest.get("own_splits"),
    ]
    if result.unconverged_fits:
        model.append(f"Fits that did not converge ({result.unconverged_fits}) were used as they stood.")
    parts = {
        "warning": [incomparable_sentence(result), inflation_sentences(result)],
        "data": [_data(result)],
        "validation": [_validation(result), without_small_counts(said.get("design") or "")],
        "preprocessing": [said["preprocessing"], said["confounders"], said.get("harmonisation")],
        "selection": [said.get("selector") or "No selector came before the model.", averaging_sentence(result)],
        "resampling": [said.get("resampling")],
        "model": model,
        **{name: [text] for name, text in result.outcome.report.methods(result).items()},
        "baseline": [
            f"{result.outcome.report.BASELINE_MODEL} on {result.baseline.name} was evaluated on the same folds."
            if result.baseline
            else None
        ],
        "explanation": [said.get("explainer") if result.has("shap.npz") else None],
        "uncertainty": [_uncertainty(result)],
        "software": [f"The software was {versions}."],
    }
    texts = {name: " ".join(filter(None, sentences)) for name, sentences in parts.items()}
    return {name: without_folders(text) for name, text in texts.items() if text}


def _data(result: Result) -> str:
    data, people = result.configuration.data, "Each row was taken as another person."
    if data["participants"] < data["rows"]:
        people = f"The rows were taken as those of {data['participants']} people"
        people += "." if result.is_external else ", and no fold parted a person."
    counts = result.outcome.report.cohort_words(data, in_prose=True)[0]
    return (
        f"We analysed {data['rows']} rows of {dataset_name(data)} ({counts}) with "
        f"{data['predictors']} candidate predictors. {people}"
    )


def _validation(result: Result) -> str:
    if result.is_external:
        return (
            "They were scored once by a saved model, without refitting. That model was developed on another cohort as"
            " follows."
        )
    design, seeds, folds = result.description["methods"]["cv"], list(result.configuration.jobs), result.folds
    if len(folds) == len(seeds):
        # Whole people seldom make up the asked share exactly.
        share = np.mean(folds["n_test"] / result.configuration.data["rows"])
        design += f", with {share:.0%} of the rows set aside before any fitting"
    text = f"Performance was estimated by {design} ({'seeds' if len(seeds) > 1 else 'seed'} {listed(seeds, 12)})."
    return f"{text} Every fitted step saw training rows only." if result.holds_out else text


def _search(result: Result) -> str | None:
    description = result.description
    if not description["searched"]:
        return None
    metric = result.metric(description["scoring"])
    return (
        f"Inner {description['inner_folds']}-fold cross-validation {'maximised' if metric.sign > 0 else 'minimised'} "
        f"{metric.in_prose} over {' and '.join(description['searched'])}."
    )


def _uncertainty(result: Result) -> str:
    if result.untested:
        return f"The scores are descriptive, because {result.untested}."
    return (
        f"Variances came from {variance_source(result)}. Bounded scores have 95% Wilson intervals at the sample size "
        "that this "
        "implies, and others t-intervals on the log scale. Any comparisons used t-tests with Holm's correction across "
        "pairs."
    )


def variance_source(result: Result) -> str:
    if result.held_out.splits.max() == 0:
        return "a bootstrap of participants"
    return "Nadeau and Bengio's corrected resampled estimate, steadied by a bootstrap of participants"
