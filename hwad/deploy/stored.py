"""The names under which a model file holds hwad's own objects. They are part of the format; the modules are not."""

from importlib import import_module
from typing import Any

_BY_MODULE = {
    "hwad.deploy.upgrades": ["Calibrator"],
    "hwad.data.dataset": ["Schema"],
    "hwad.evaluation.trained": ["Member"],
    "hwad.models.cox": ["Cox", "CoxRisk"],
    "hwad.models.hazards": ["Hazards", "Survival"],
    "hwad.models.network": ["Network", "NetworkRegressor"],
    "hwad.models.portfolio": ["Average", "NormalScores", "Portfolio"],
    "hwad.models.sampled": ["Sampled"],
    "hwad.models.shortcuts.boosting": ["Boosted", "BoostedRegressor"],
    "hwad.models.shortcuts.fitting": ["Stack"],
    "hwad.models.shortcuts.forest": ["Forest", "RegressionForest"],
    "hwad.outcomes.classification.calibration": ["ByClass", "Calibration", "Temperature"],
    "hwad.outcomes.classification.trained": ["Trained"],
    "hwad.outcomes.regression.trained": ["TrainedRegressor"],
    "hwad.steps.adapters": ["Transformer"],
    "hwad.steps.always": ["Beside"],
    "hwad.steps.combat": ["Combat"],
    "hwad.steps.selectors": ["Anova", "Lasso", "Mrmr", "MutualInfo", "Pca", "Rfe"],
    "hwad.steps.preprocessing": ["Encoder", "OneHot", "Preprocessing", "Scaling"],
    "hwad.steps.step": ["Keep", "Transform"],
}
HOMES = {name: module for module, names in _BY_MODULE.items() for name in names}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(name)
    return getattr(import_module(HOMES[name]), name)
