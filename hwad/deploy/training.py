"""Trains the model to be saved: the evaluated procedure, once more, on all rows."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, NuSVC

from hwad.data.dataset import MISSING_CATEGORY, Dataset, Schema, hashed_level
from hwad.data.kinds import is_near_unique
from hwad.deploy.card import model_card
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.model import SavedModel
from hwad.deploy.parts import parts_of
from hwad.deploy.reference import Reference
from hwad.deploy.storage import safely_dumped
from hwad.errors import HwadError, listed
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.training import Procedure, fitting_context
from hwad.explain.values import explainer_kind, summarise_background
from hwad.models.network import Network
from hwad.models.shortcuts.fitting import fit
from hwad.report.redaction import shareable_config
from hwad.report.result import Result
from hwad.selection.anova import Prepared, ordered_sizes
from hwad.stats.curves import conformal_cutoffs
from hwad.stats.privacy import enough

ROW_KEEPERS = {KNeighborsClassifier: "KNN", SVC: "the SVM", NuSVC: "the SVM", KNNImputer: "the KNN imputer"}
TRIAL_ROWS_PER_CLASS = 30
# Far from the training rows a sigmoid rounds to 0 or 1.
SMALLEST_RISK = 1e-9


def check_savable(experiment: Experiment) -> None:
    """Fits and saves a miniature, so that an unsavable model is refused before the real training."""
    protocol, model, dataset = experiment.protocol, experiment.model, experiment.dataset
    if protocol.cv.scheme == "same_cohort":
        raise HwadError("A saved model needs a held-out estimate. Use cv=nested.")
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
    if isinstance(model.estimator, Network):
        return
    candidate = model.candidate(ParameterGrid(dict(model.grid))[0], 0)
    few = np.concatenate(
        [np.flatnonzero(dataset.y == code)[:TRIAL_ROWS_PER_CLASS] for code in range(len(dataset.classes))]
    )
    rows, columns = dataset.rows.take(few), np.arange(dataset.X.shape[1])
    with fitting_context():
        prepared = Prepared(replace(rows, people=None), dataset.schema, protocol.preprocessing, columns)
        try:
            miniature = fit(candidate, prepared.select(ordered_sizes(protocol.selector.k, len(columns))[0])[1])
        except ValueError:
            miniature = candidate  # It needs more rows than these; its own type is still checked.
    safely_dumped(miniature)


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


def train_final(
    procedure: Procedure, experiment: Experiment, results: list[Result], coverage: float, use: str | None
) -> SavedModel:
    """`results` are the stored evaluations of the same experiment."""
    dataset, configuration = experiment.dataset, results[0].configuration
    # Isotonic calibration gives its outermost steps a risk of exactly 0 and 1, which no cohort can justify.
    isotonic = experiment.protocol.calibration.method == "isotonic"
    risk_limit = 0.5 / (len(dataset.first_rows) + 1) if isotonic else SMALLEST_RISK
    with fitting_context() as unconverged:
        trained = procedure.train(dataset.rows, refit=True).with_risk_limit(risk_limit)
        unconverged_fits = len(unconverged)
        assert trained.tuned is not None
        fitted, inputs = trained.tuned.fitted, trained.tuned.transform(dataset.rows.X)
        background = summarise_background(fitted, inputs, experiment.protocol.explainer.background)
    # The cut-offs need predictions by models that had not seen the row, and as many rows as there are.
    honest = max(
        (each for each in results if each.evaluation != "frozen_cv"), key=lambda each: len(set(each.pooled.row))
    )
    row, y, proba, _ = honest.pooled
    cutoffs = conformal_cutoffs(y, trained.bounded(proba), honest.people[row], coverage)
    keepers = {name for part in parts_of(trained) for kind, name in ROW_KEEPERS.items() if isinstance(part, kind)}
    if explainer_kind(fitted) == "kernel" and (background[1] * len(inputs) < 1.5).any():
        keepers.add("the SHAP background")
    about: dict[str, Any] = {
        "classes": list(dataset.classes),
        "coverage": coverage,
        "reading": dataset.reading,
        "data": {"name": dataset.name, "synthetic": dataset.synthetic},
        "entry": {key: configuration.manifest[key] for key in ("seed", "choices", "config", "versions", "own_splits")},
        "unconverged_fits": unconverged_fits,
        "holds_training_rows": sorted(keepers),
        "serious_findings": [each for each in configuration.findings if each["severity"] == "serious"],
    }
    about["entry"]["config"] = shareable_config(about["entry"]["config"], list(dataset.person_keys))
    about["card"] = model_card(about, trained, results, use)
    return SavedModel(
        about, _shareable_schema(dataset), trained, Reference.of(dataset), Fingerprints.of(dataset), cutoffs, background
    )
