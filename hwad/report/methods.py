"""The methods, from what the components said of themselves when they ran. Each part is a sentence or two."""

import re

import numpy as np

from hwad.errors import counted, listed
from hwad.report.cohort import cohorts_in
from hwad.report.inflation import inflation_sentences
from hwad.report.panels import averaging_sentence
from hwad.report.redaction import without_folders, without_small_counts
from hwad.report.result import Result
from hwad.report.verdict import small_sites_sentence
from hwad.report.words import cohort_name, incomparable_sentence
from hwad.wording import series

# The parts that begin a paragraph.
PARAGRAPHS = ("data", "preprocessing", "uncertainty")


def methods(result: Result) -> dict[str, str]:
    said, manifest = result.description["methods"], result.configuration.manifest
    versions = series([f"{name} {version}" for name, version in manifest["versions"].items() if version])
    versions = re.sub(r"scikit-learn [^\s,]+", r"\g<0> (Pedregosa et al. 2011)", versions).replace("python", "Python")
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
    of_outcome = result.outcome.report.methods(result)
    parts = {
        "warning": [incomparable_sentence(result), inflation_sentences(result)],
        "data": [_data(result)],
        "outcome": [of_outcome.pop("outcome", None)],
        "validation": [
            _validation(result),
            without_small_counts(said.get("design") or ""),
            small_sites_sentence(result),
        ],
        "preprocessing": [said["preprocessing"], said["confounders"], said.get("harmonisation")],
        "selection": [said.get("selector") or "No selector came before the model.", averaging_sentence(result)],
        "resampling": [said.get("resampling")],
        "model": model,
        **{name: [text] for name, text in of_outcome.items()},
        "baseline": [
            f"{result.outcome.report.BASELINE_MODEL} on {result.baseline.in_prose} was evaluated on the same folds."
            if result.baseline
            else None
        ],
        "explanation": [said.get("explainer") if result.has("shap.npz") else None],
        "uncertainty": [_uncertainty(result)],
        "software": [f"We used {versions}."],
    }
    texts = {name: " ".join(filter(None, sentences)) for name, sentences in parts.items()}
    return {name: without_folders(text) for name, text in texts.items() if text}


def paragraphs(result: Result, with_warning: bool = True) -> list[str]:
    found: list[list[str]] = []
    for part, text in methods(result).items():
        if part == "warning" and not with_warning:
            continue
        if part in PARAGRAPHS or not found:
            found.append([])
        found[-1].append(text)
    return [" ".join(each) for each in found]


def _data(result: Result) -> str:
    sentences: list[str] = []
    for data in cohorts_in(result.configuration.data):
        counts, verb = result.outcome.report.cohort_words(data, in_prose=True)[0], "analysed"
        if "role" in data:
            verb = f"{data['role']} the model on"
        predictors = "" if sentences else f", with {counted(data['predictors'], 'candidate predictor')}"
        sentences.append(f"We {verb} {data['rows']:,} rows ({counts}) of {cohort_name(data)}{predictors}.")
        if data["participants"] < data["rows"]:
            whole = "" if result.is_external else ", and no fold parted a person"
            sentences.append(f"The rows were taken as those of {data['participants']:,} people{whole}.")
        else:
            sentences.append(
                "Each person had one row." if data.get("people_known") else "Each row was taken as another person."
            )
    return " ".join(sentences)


def _validation(result: Result) -> str:
    if result.is_external:
        return (
            "The rows were scored once by a saved model, without refitting. That model was developed on another "
            "cohort as follows."
        )
    design, seeds, folds = result.description["methods"]["cv"], list(result.configuration.jobs), result.folds
    if len(folds) == len(seeds) and result.evaluation != "external":
        # Whole people seldom make up the asked share exactly.
        share = np.mean(folds["n_test"] / result.configuration.data["rows"])
        design += f", with {share:.0%} of the rows set aside before any fitting"
    repeats = f", with the random seed {seeds[0]}"
    if len(seeds) > 1:
        in_a_row = len(seeds) > 2 and seeds == list(range(seeds[0], seeds[-1] + 1))
        named = f"{seeds[0]} to {seeds[-1]}" if in_a_row else listed(seeds, 12)
        repeats = f", repeated with {len(seeds)} random seeds ({named})"
    text = f"Performance was estimated by {design}{repeats}."
    return f"{text} Every fitted step saw training rows only." if result.holds_out else text


def _search(result: Result) -> str | None:
    description = result.description
    if not description["searched"]:
        return None
    metric = result.metric(description["scoring"])
    return (
        f"Inner {description['inner_folds']}-fold cross-validation {'maximised' if metric.sign > 0 else 'minimised'} "
        f"{metric.in_prose} over {series(description['searched'])}."
    )


def _uncertainty(result: Result) -> str:
    if result.untested:
        return f"The scores are descriptive, because {result.untested}."
    test = "a paired bootstrap" if result.held_out.splits.max() == 0 else "t-tests"
    return (
        f"Variances came from {variance_source(result)}. Bounded scores were given 95% score intervals (Wilson 1927) "
        f"at the sample size that this implies, and others t-intervals on the log scale. Any comparisons used {test}, "
        "corrected for the number of pairs (Holm 1979)."
    )


def variance_source(result: Result) -> str:
    if result.held_out.splits.max() == 0:
        return "a bootstrap of participants"
    return "the corrected resampled estimate (Nadeau and Bengio 2003), steadied by a bootstrap of participants"
