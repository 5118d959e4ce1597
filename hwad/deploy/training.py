"""Trains the model to be saved: the evaluated procedure, once more, on all rows."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.kernel_approximation import Nystroem
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.svm import SVC, SVR, NuSVC, NuSVR

from hwad.components import global_seed
from hwad.data.dataset import MISSING_CATEGORY, Dataset, Schema, hashed_level
from hwad.data.kinds import is_near_unique
from hwad.deploy.card import model_card
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.model import SavedModel
from hwad.deploy.parts import parts_of
from hwad.deploy.reader import table_about
from hwad.deploy.reference import Reference
from hwad.deploy.storage import extra_types
from hwad.errors import HwadError, listed
from hwad.evaluation.context import fitting_context
from hwad.evaluation.experiment import Experiment, params_text
from hwad.explain.by_source import Explanations
from hwad.explain.values import Explainer, explainer_kind
from hwad.report.redaction import shareable_config
from hwad.report.result import Result
from hwad.stats.privacy import enough

if TYPE_CHECKING:
    from hwad.outcomes import Trained

TRIED_ROWS = 200
ROW_KEEPERS = {
    KNeighborsClassifier: "KNN",
    KNeighborsRegressor: "KNN",
    **dict.fromkeys([SVC, NuSVC, SVR, NuSVR], "the SVM"),
    KNNImputer: "the KNN imputer",
    Nystroem: "Nystroem",
}


def check_savable(experiment: Experiment, coverage: float) -> None:
    """So that a model is refused before its training rather than after it."""
    protocol, model, dataset = experiment.protocol, experiment.model, experiment.dataset
    if not 0.5 <= coverage < 1:
        raise HwadError(f"The coverage must be at least 0.5 and below 1, not {coverage}.")
    if experiment.exploratory:
        raise HwadError("A saved model needs a held-out estimate. Use cv=nested.")
    if "external_rows" in dataset.reading:
        raise HwadError("`fit` trains on all rows, which would include cv.path's. Use cv=nested, and then `validate`.")
    texts = {name: dataset.X[name].iloc[dataset.first_rows].dropna() for name in dataset.schema.categories}
    # Numbers as categories, as in the ADNI paper, are no names.
    names = [
        name for name, text in texts.items() if is_near_unique(text.to_numpy()) and text.str.contains(r"[^\W\d]").any()
    ]
    if names:
        raise HwadError(
            f"Nearly everyone has their own text in {listed(names)}, and a saved model would store it all. "
            "Take it out of dataset.keep or dataset.categorical."
        )
    extra_types([model.estimator, protocol.preprocessing, protocol.selector, protocol.calibration])


def _keeps_rows(part: Any, rows: int) -> str | None:
    """Its name, if it is known to keep some rows or has a table with as many rows as training had."""
    if known := [name for kind, name in ROW_KEEPERS.items() if isinstance(part, kind)]:
        return known[0]
    shapes = (getattr(value, "shape", ()) for value in getattr(part, "__dict__", {}).values())
    return (
        type(part).__name__
        if any(isinstance(each, tuple) and len(each) == 2 and each[0] == rows for each in shapes)
        else None
    )


def _shareable_schema(dataset: Dataset) -> Schema:
    schema, categories = dataset.schema, {}
    for name, levels in schema.categories.items():
        codes = dataset.rows.X[:, schema.columns.index(name)]
        shown = [
            level == MISSING_CATEGORY or enough(dataset.people[codes == code]) for code, level in enumerate(levels)
        ]
        categories[name] = tuple(
            level if plain else hashed_level(level) for level, plain in zip(levels, shown, strict=True)
        )
    return replace(schema, categories=categories)


def _needed_columns(trained: Trained, dataset: Dataset) -> list[str]:
    """Those that reach a model, unless a trial shows that others matter too, as they do to a KNN imputer."""
    columns, rows = dataset.X.columns, dataset.rows.take(slice(TRIED_ROWS))
    used = columns.isin(dataset.confounders)
    for member in trained.members:
        used[member.used_columns()] = True
    if used.all():
        return list(columns)
    gaps = np.random.default_rng(0).random(rows.X.shape) < 0.2
    tried = [dataset.schema.encode(dataset.X[:TRIED_ROWS].mask(blank)) for blank in (gaps, gaps | ~used)]
    with suppress(HwadError, ValueError), fitting_context():
        whole, without = (trained.output(replace(rows, X=X)) for X in tried)
        if np.allclose(whole, without, rtol=1e-12, atol=0):
            return list(columns[used])
    return list(columns)


def train_final(
    experiment: Experiment,
    results: list[Result],
    coverage: float,
    use: str | None,
    tick: Callable[[], None] = lambda: None,
) -> SavedModel:
    """`results` are the evaluations of the same experiment. The model gets the first of their seeds."""
    dataset, configuration = experiment.dataset, results[0].configuration
    seed = configuration.sweep.plan["jobs"][0]["seed"]
    with fitting_context() as unconverged, global_seed(seed):
        trained, choice = replace(experiment.procedure(seed), tick=tick).train(dataset.rows, refit=True)
        unconverged_fits = len(unconverged)
        explainer = Explainer(background=getattr(experiment.protocol.explainer, "background", Explainer().background))
        Explanations(explainer, trained.tuned).fit(dataset.rows)
    # Uncertainty needs predictions by models that had not seen the row, and as many rows as there are.
    honest = max(
        (each for each in results if each.evaluation != "frozen_cv"), key=lambda each: len(set(each.pooled.row))
    )
    trained, cutoffs = dataset.outcome.deployment.for_saving(trained, honest, coverage)
    keepers = {name for part in parts_of(trained) if (name := _keeps_rows(part, len(dataset.y)))}
    background = explainer.background_
    if explainer_kind(explainer.model_) == "kernel" and (background[1] * len(dataset.y) < 1.5).any():
        keepers.add("the SHAP background")
    kept = ("choices", "config", "versions", "own_splits", "description")
    about = table_about(dataset) | {
        "coverage": coverage,
        "needed_columns": _needed_columns(trained, dataset),
        "entry": {"seed": seed} | {key: configuration.manifest[key] for key in kept},
        "extra_types": extra_types(trained),
        "unconverged_fits": unconverged_fits,
        "holds_training_rows": sorted(keepers),
        "serious_findings": [each for each in configuration.findings if each["severity"] == "serious"],
    }
    about["entry"] = shareable_config(about["entry"], list(dataset.person_keys))
    about["card"] = model_card(about, trained, cutoffs, params_text(choice.params), dataset, results, use)
    return SavedModel(
        about, _shareable_schema(dataset), Reference.of(dataset), Fingerprints.of(dataset), trained, cutoffs, background
    )
