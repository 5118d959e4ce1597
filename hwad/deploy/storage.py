"""Saves and loads models, in a form whose loading runs no code from the file."""

import dataclasses
import io
import json
import re
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from hwad.data.dataset import Schema
from hwad.deploy import stored
from hwad.deploy.archive import ABOUT, CARD, FITTED, read_archive, refusing_damage
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.model import SavedModel
from hwad.deploy.parts import check_parts
from hwad.deploy.reference import Reference
from hwad.errors import HwadError, listed
from hwad.results.files import FORMAT_VERSION, write_bytes

OWN_MODULE = re.compile(rb'(?<="__module__": ")hwad(\.[\w.]+)?(?=")')
# Fixed: trusting whatever a file names would defeat the point. skops itself trusts scikit-learn's estimators.
# hwad's forests store plain arrays, and its boosters and networks XGBoost's and Keras's own formats.
TRUSTED = [
    *(f"{stored.__name__}.{name}" for name in stored.HOMES),
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
]


def _with_own_module(content: bytes, module: str) -> bytes:
    """skops finds a class by its module, so a file says only `hwad`, and loading looks in `stored`."""
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, OWN_MODULE.sub(module.encode(), part) if name == "schema.json" else part)
    return buffer.getvalue()


def safely_dumped(fitted: Any) -> bytes:
    """Refuses whatever loading would refuse."""
    try:
        content = _with_own_module(skops.io.dumps(fitted), "hwad")
        foreign = set(skops.io.get_untrusted_types(data=_with_own_module(content, stored.__name__))) - set(TRUSTED)
    except (TypeError, ValueError, AttributeError) as error:
        content, foreign = b"", {f"parts that skops cannot write ({error})"}
    if foreign:
        raise HwadError(
            "This model cannot be saved in a form that loads without running code: it holds"
            f" {listed(sorted(foreign), 3)}. It can still be evaluated; to save one, choose another model."
        )
    return content


def save_model(model: SavedModel, path: Path) -> None:
    fitted = {
        "trained": model.trained,
        "reference": vars(model.reference),
        "fingerprints": model.fingerprints.plain(),
        "cutoffs": model.cutoffs,
        "background": model.background,
    }
    about = {
        "format_version": FORMAT_VERSION,
        "kind": "hwad model",
        **model.about,
        "schema": dataclasses.asdict(model.schema),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(CARD, about.pop("card"))
        archive.writestr(ABOUT, json.dumps(about, indent=1, default=lambda value: value.tolist()))
        archive.writestr(FITTED, safely_dumped(fitted))
    write_bytes(path, buffer.getvalue())


def _upgrade_format_1(about: dict[str, Any], fitted: dict[str, Any]) -> None:
    """Format 1 knew people by their ID column alone, and no rounded rows."""
    reading, reference = about["reading"], fitted["reference"]
    people = {reading["group"]: np.array([], "<u8"), reading["id"]: reference.pop("people")}
    people.pop(None, None)
    fitted["fingerprints"] = {"rows": reference.pop("fingerprints"), "people": people, "grid": None}
    reading["id_patterns"] = dict.fromkeys(people, reading["group_pattern"])
    reading["joined_ids"] = {}


def load_model(path: str | Path) -> SavedModel:
    path = Path(path).expanduser()
    about, content = read_archive(path)
    with refusing_damage(path), warnings.catch_warnings(action="ignore"):
        try:
            fitted = skops.io.loads(_with_own_module(content, stored.__name__), trusted=TRUSTED)
        except UntrustedTypesFoundException:
            raise HwadError(f"{path.name} holds objects that hwad does not trust. Use a model from `fit`.") from None
        if about["format_version"] == 1:
            _upgrade_format_1(about, fitted)
        described = about.pop("schema")
        categories = {name: tuple(levels) for name, levels in described["categories"].items()}
        schema = Schema(described["columns"], categories, described["feature_groups"], tuple(described["confounders"]))
        remembered = Reference(**fitted["reference"]), Fingerprints.from_plain(fitted["fingerprints"])
        model = SavedModel(about, schema, fitted["trained"], *remembered, fitted["cutoffs"], fitted["background"])
        if not len(model.cutoffs) == len(model.trained.divisors) == len(model.classes):
            raise ValueError("its parts disagree")
        check_parts(model.trained)
        # Whatever else is wrong shows on any row.
        model.trained.predict_proba(model.reference.low[None])
        return model
