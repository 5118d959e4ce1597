"""The names under which a model file holds hwad's own objects. They are part of the format; the modules are not."""

from importlib import import_module
from typing import Any

HOMES = {
    "Average": "hwad.models.portfolio",
    "Boosted": "hwad.models.shortcuts.boosting",
    "Calibrator": "hwad.evaluation.calibration",
    "Encoder": "hwad.models.encoding",
    "Forest": "hwad.models.shortcuts.forest",
    "Member": "hwad.evaluation.trained",
    "Network": "hwad.models.network",
    "NormalScores": "hwad.models.portfolio",
    "Scaling": "hwad.models.encoding",
    "Stack": "hwad.models.shortcuts.fitting",
    "Trained": "hwad.evaluation.trained",
    "Transform": "hwad.models.encoding",
}


def __getattr__(name: str) -> Any:
    if name not in HOMES:
        raise AttributeError(name)
    return getattr(import_module(HOMES[name]), name)
