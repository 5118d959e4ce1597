"""The model file: a zip of plain JSON, the card, and fitted objects that load without running code from it."""

import dataclasses
import io
import json
import warnings
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from hwad.data.dataset import Schema
from hwad.deploy.model import SavedModel
from hwad.deploy.reference import Reference
from hwad.errors import HwadError, listed
from hwad.results.files import FORMAT_VERSION, write_bytes
from hwad.results.job import check_format

ABOUT, CARD, FITTED = "model.json", "card.md", "fitted.skops"
LARGEST_UNPACKED = 2**32
# Fixed: trusting whatever a file names would defeat the point. skops itself trusts scikit-learn's estimators.
# hwad's names here are part of the format. Its forests store plain arrays, and its boosters and networks
# XGBoost's and Keras's own formats.
TRUSTED = [
    "hwad.evaluation.calibration.Calibrator",
    "hwad.evaluation.trained.Member",
    "hwad.evaluation.trained.Trained",
    "hwad.models.boosting.Boosted",
    "hwad.models.encoding.Encoder",
    "hwad.models.encoding.Scaling",
    "hwad.models.encoding.Transform",
    "hwad.models.fitting.Stack",
    "hwad.models.forest.Forest",
    "hwad.models.network.Network",
    "hwad.models.portfolio.Average",
    "hwad.models.portfolio.NormalScores",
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


def safely_dumped(fitted: Any) -> bytes:
    """Refuses whatever loading would refuse."""
    try:
        content = skops.io.dumps(fitted)
        foreign = set(skops.io.get_untrusted_types(data=content)) - set(TRUSTED)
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


def load_model(path: str | Path) -> SavedModel:
    path = Path(path).expanduser()
    if not path.is_file():
        raise HwadError(f"There is no model file {path}. Name the file that `fit --out` wrote.")
    try:
        with zipfile.ZipFile(path) as archive, warnings.catch_warnings(action="ignore"):
            if sum(each.file_size for each in archive.infolist()) > LARGEST_UNPACKED:
                raise ValueError("it unpacks to more than 4 GiB")
            about = json.loads(archive.read(ABOUT)) | {"card": archive.read(CARD).decode()}
            check_format(about, path.name)
            fitted = skops.io.loads(archive.read(FITTED), trusted=TRUSTED)
        stored = about.pop("schema")
        categories = {name: tuple(levels) for name, levels in stored["categories"].items()}
        schema = Schema(tuple(stored["columns"]), categories, stored["feature_groups"], tuple(stored["confounders"]))
        model = SavedModel(
            about, schema, fitted["trained"], Reference(**fitted["reference"]), fitted["cutoffs"], fitted["background"]
        )
        if np.shape(model.cutoffs) != np.shape(model.trained.divisors) or len(model.cutoffs) != len(model.classes):
            raise ValueError("its parts disagree")
    except (HwadError, PermissionError):
        raise
    except UntrustedTypesFoundException:
        raise HwadError(
            f"{path.name} holds objects that hwad does not trust, so it was not loaded. Use a model from `fit`."
        ) from None
    except Exception as error:
        # Damage can surface as any error of zipfile, zlib, json, skops or the fitted classes.
        reason = next(iter(str(error).splitlines()), type(error).__name__)[:100]
        raise HwadError(
            f"{path.name} is damaged or is no hwad model ({reason}). Copy it again, or run `fit`."
        ) from None
    return model
