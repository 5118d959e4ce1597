"""Trains the model to be saved: the evaluated procedure, once more, on all rows."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.model_selection import ParameterGrid
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import SVC, NuSVC

from hwad.deploy.card import model_card
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.model import SavedModel
from hwad.deploy.reference import Reference
from hwad.deploy.storage import safely_dumped
from hwad.errors import HwadError
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.training import Procedure, fitting_context
from hwad.explain.values import explainer_kind, summarise_background
from hwad.models.fitting import fit
from hwad.models.network import Network
from hwad.report.result import Result
from hwad.selection.anova import Prepared, ordered_sizes
from hwad.stats.curves import conformal_cutoffs

ROW_KEEPERS = {KNeighborsClassifier: "KNN", SVC: "the SVM", NuSVC: "the SVM", KNNImputer: "the KNN imputer"}
TRIAL_ROWS_PER_CLASS = 30


def check_savable(experiment: Experiment) -> None:
    """Fits and saves a miniature, so that an unsavable model is refused before the real training."""
    protocol, model, dataset = experiment.protocol, experiment.model, experiment.dataset
    if protocol.cv.scheme == "same_cohort":
        raise HwadError("A saved model needs a held-out estimate. Use cv=nested.")
    if isinstance(model.estimator, Network):
        return
    candidate = model.candidate(ParameterGrid(dict(model.grid))[0], 0)
    few = np.concatenate(
        [np.flatnonzero(dataset.y == code)[:TRIAL_ROWS_PER_CLASS] for code in range(len(dataset.classes))]
    )
    rows, columns = dataset.rows.take(few), np.arange(dataset.X.shape[1])
    with fitting_context():
        prepared = Prepared(replace(rows, groups=None), dataset.schema, protocol.preprocessing, columns)
        try:
            miniature = fit(candidate, prepared.select(ordered_sizes(protocol.selector.k, len(columns))[0])[1])
        except ValueError:
            miniature = candidate  # It needs more rows than these; its own type is still checked.
    safely_dumped(miniature)


def _parts(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple):
        for each in value:
            yield from _parts(each)
    elif type(value).__module__.startswith(("hwad.", "sklearn.")) and hasattr(value, "__dict__"):
        yield value
        yield from _parts(list(vars(value).values()))


def train_final(
    procedure: Procedure, experiment: Experiment, results: list[Result], coverage: float, use: str | None
) -> SavedModel:
    """`results` are the stored evaluations of the same experiment."""
    dataset, configuration = experiment.dataset, results[0].configuration
    with fitting_context():
        trained = procedure.train(dataset.rows, refit=True)
        assert trained.tuned is not None
        fitted, inputs = trained.tuned.fitted, trained.tuned.transform(dataset.rows.X)
        background = summarise_background(fitted, inputs, experiment.protocol.explainer.background)
    # The cut-offs need predictions by models that had not seen the row, and as many rows as there are.
    honest = max(
        (each for each in results if each.evaluation != "frozen_cv"), key=lambda each: len(set(each.pooled.row))
    )
    row, y, proba, _ = honest.pooled
    cutoffs = conformal_cutoffs(y, proba, honest.participants["group"].to_numpy()[row], coverage)
    keepers = {name for part in _parts(trained) for kind, name in ROW_KEEPERS.items() if isinstance(part, kind)}
    if explainer_kind(fitted) == "kernel" and (background[1] * len(inputs) < 1.5).any():
        keepers.add("the SHAP background")
    about = {
        "classes": list(dataset.classes),
        "coverage": coverage,
        "reading": dataset.reading,
        "data": {"name": dataset.name, "synthetic": dataset.synthetic},
        "entry": {key: configuration.manifest[key] for key in ("seed", "choices", "config", "versions", "own_splits")},
        "holds_training_rows": sorted(keepers),
        "serious_findings": [each for each in configuration.findings if each["severity"] == "serious"],
    }
    about["card"] = model_card(about, trained, results, use)
    return SavedModel(
        about, dataset.schema, trained, Reference.of(dataset), Fingerprints.of(dataset), cutoffs, background
    )
