"""Honest evaluation of classifiers on small clinical tables. A research tool, not a diagnostic device."""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

# Imported on first use, so that `hwad --help` does not wait for scikit-learn.
_PUBLIC = {
    "hwad.audit.run": ["audit_dataset"],
    "hwad.studies.adni.table": ["load_adni"],
    "hwad.studies.adni.synthetic": ["load_adni_synthetic"],
    "hwad.studies.darwin.table": ["load_darwin", "load_darwin_realigned"],
    "hwad.studies.darwin.synthetic": ["load_darwin_synthetic"],
    "hwad.data.dataset": ["Dataset"],
    "hwad.data.table": ["load_table"],
    "hwad.deploy.storage": ["load_model"],
    "hwad.errors": ["HwadError"],
    "hwad.evaluation.api": ["Evaluation", "evaluate"],
    "hwad.models.network": ["Network"],
    "hwad.results.files": ["read_csv"],
    "hwad.settings": [
        "Anova",
        "Calibration",
        "Confounders",
        "CrossValidation",
        "Evidence",
        "Explainer",
        "GfsSr",
        "Preprocessing",
        "Protocol",
        "Tasks",
        "Threshold",
        "Tuner",
    ],
}
_HOME = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name not in _HOME:
        raise AttributeError(f"module 'hwad' has no attribute '{name}'")
    return getattr(import_module(_HOME[name]), name)


def __dir__() -> list[str]:
    return __all__
