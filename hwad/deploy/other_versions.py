"""Tells a model that needs another version of a library from a damaged one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sklearn.calibration import _CalibratedClassifier

from hwad.deploy.archive import first_line
from hwad.errors import HwadError
from hwad.models.links import Damage
from hwad.results.versions import installed

# By package. A model can hold their own objects, whose layout may change with each minor version.
LIBRARIES = {"sklearn": "scikit-learn", "scipy": "scipy", "xgboost": "xgboost", "lightgbm": "lightgbm"}
# The key as XGBoost writes it, after its length, so that a column of this name does not match.
DROPOUT_WEIGHTS = b"\x0bweight_drop"


def _minor(version: str) -> list[int]:
    return [int(number) for number in version.split(".")[:2]]


def changed_libraries(saved: Mapping[str, str]) -> dict[str, str]:
    """By package, the installed version of each library that is of another minor version than the `saved` one."""
    here = {package: installed(name) for package, name in LIBRARIES.items() if name in saved}
    return {
        package: version
        for package, version in here.items()
        if version and _minor(version) != _minor(saved[LIBRARIES[package]])
    }


def check_dropout(content: bytes, saved: Mapping[str, str]) -> None:
    """XGBoost has moved these weights twice. An older version overlooks them, and predicts wrongly without an error."""
    here = changed_libraries(saved).get("xgboost")
    if here and _minor(here) < _minor(saved["xgboost"]) and DROPOUT_WEIGHTS in content:
        raise ValueError("a booster with dropout cannot go back to an older XGBoost")


def check_calibration(part: Any, saved: Mapping[str, str]) -> None:
    """From 1.10, scikit-learn hands its calibrators other scores, which those of the other version would misread."""
    if not isinstance(part, _CalibratedClassifier) or "sklearn" not in changed_libraries(saved):
        return
    has_probabilities, has_margin = (hasattr(part.estimator, name) for name in ("predict_proba", "decision_function"))
    if has_probabilities and (has_margin or part.method != "isotonic"):
        raise ValueError("CalibratedClassifierCV calibrates other scores there")


@contextmanager
def naming_versions(path: Path, saved: Mapping[str, str]) -> Iterator[None]:
    """The archive's checksums have held by now, so a failure under other versions is most likely due to them."""
    try:
        yield
    except HwadError, Damage:
        raise
    except Exception as error:
        if not (changed := changed_libraries(saved)):
            raise
        needed = " ".join(f"{LIBRARIES[package]}=={saved[LIBRARIES[package]]}" for package in changed)
        found = ", ".join(f"{LIBRARIES[package]} {version}" for package, version in changed.items())
        raise HwadError(
            f"{path.name} does not open under {found} ({first_line(error)}). "
            f"Use it where {needed} is installed, or run `fit` again."
        ) from None
