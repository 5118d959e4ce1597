"""Honest evaluation of prediction models on small clinical tables. A research tool, not a diagnostic device."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `hwad --help` does not wait for scikit-learn.
_PUBLIC = {
    "hwad.api.evaluation": ["Evaluation"],
    "hwad.api.verbs": ["compare", "evaluate", "fit"],
    "hwad.audit.run": ["audit_dataset"],
    "hwad.data.dataset": ["Dataset"],
    "hwad.data.options": ["Join"],
    "hwad.data.table": ["load_table"],
    "hwad.deploy.external": ["External"],
    "hwad.deploy.model": ["SavedModel"],
    "hwad.deploy.storage": ["load_model"],
    "hwad.errors": ["HwadError"],
    "hwad.evaluation.controls": ["Confounders"],
    "hwad.evaluation.designs": ["Predefined", "Temporal"],
    "hwad.evaluation.protocol": ["Protocol"],
    "hwad.evaluation.searches": ["OptunaSearch", "RandomSearch"],
    "hwad.evaluation.splitters": ["CrossValidation", "Holdout", "LeaveSiteOut", "NestedCV", "SameCohort"],
    "hwad.explain.values": ["Explainer"],
    "hwad.models.cox": ["Cox"],
    "hwad.models.network": ["Network", "NetworkRegressor"],
    "hwad.outcomes.classification.calibration": ["Calibration"],
    "hwad.outcomes.classification.outcome": ["Classification"],
    "hwad.outcomes.classification.threshold": ["Threshold", "TwoCutoffs"],
    "hwad.outcomes.progression.outcome": ["Progression"],
    "hwad.outcomes.regression.outcome": ["Regression"],
    "hwad.results.files": ["read_csv"],
    "hwad.settings": ["Evidence", "Tuner"],
    "hwad.steps.combat": ["Combat"],
    "hwad.steps.selectors": ["Anova", "Lasso", "Mrmr", "MutualInfo", "Pca", "Rfe"],
    "hwad.steps.feature_groups": ["GfsSr", "Tasks"],
    "hwad.steps.preprocessing": ["Preprocessing"],
    "hwad.studies.adni.synthetic": ["load_adni_synthetic"],
    "hwad.studies.adni.synthetic_tables": ["write_adni_synthetic"],
    "hwad.studies.adni.table": ["load_adni"],
    "hwad.studies.ageing": ["load_ageing_synthetic"],
    "hwad.studies.clinic": ["load_clinic_synthetic"],
    "hwad.studies.darwin.synthetic": ["load_darwin_synthetic"],
    "hwad.studies.darwin.table": ["load_darwin", "load_darwin_realigned"],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'hwad' has no attribute '{name}'")
    return getattr(import_module(_HOME[name]), name)


def __dir__() -> list[str]:
    return __all__
