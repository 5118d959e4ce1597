"""Saves and loads models. Loading runs no code from the file, unless the user trusts it."""

import dataclasses
import io
import json
import pickle
import re
import warnings
import zipfile
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import Any

import cloudpickle
import skops.io
from skops.io.exceptions import UntrustedTypesFoundException

from hwad.data.dataset import Rows, Schema
from hwad.deploy import stored
from hwad.deploy.archive import ABOUT, CARD, FITTED, PICKLED, read_archive, refusing_damage, trust_sentence
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.model import SavedModel
from hwad.deploy.other_versions import changed_libraries, check_calibration, check_dropout, naming_versions
from hwad.deploy.parts import check_parts, parts_of
from hwad.deploy.portable import RESTORED_TREE, fill_in, with_portable_trees
from hwad.deploy.reference import Reference
from hwad.deploy.upgrades import upgrade_model
from hwad.errors import HwadError
from hwad.models.links import Damage
from hwad.results.files import FORMAT_VERSION, write_bytes, write_text
from hwad.settings import one_or_many

OWN_MODULE = re.compile(rb'(?<="__module__": ")hwad(\.[\w.]+)?(?=")')
# Fixed: trusting whatever a file names would defeat the point. skops itself trusts scikit-learn's estimators.
# hwad's forests store plain arrays, and boosters and networks their libraries' own formats.
TRUSTED = [
    *(f"{stored.__name__}.{name}" for name in stored.HOMES),
    RESTORED_TREE,
    "collections.OrderedDict",
    "collections.defaultdict",
    "lightgbm.basic.Booster",
    "lightgbm.sklearn.LGBMClassifier",
    "lightgbm.sklearn.LGBMRegressor",
    "numpy.dtype",
    "sklearn.feature_selection._mutual_info.mutual_info_classif",
    "sklearn.feature_selection._mutual_info.mutual_info_regression",
    "sklearn.feature_selection._univariate_selection.chi2",
    "sklearn.feature_selection._univariate_selection.f_classif",
    "sklearn.feature_selection._univariate_selection.f_regression",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.calibration._TemperatureScaling",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.utils._bunch.Bunch",
    "xgboost.core.Booster",
    "xgboost.sklearn.XGBClassifier",
    "xgboost.sklearn.XGBRegressor",
]


def _with_schema(content: bytes, change: Callable[[bytes], bytes]) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as source, zipfile.ZipFile(buffer := io.BytesIO(), "w") as target:
        for name in source.namelist():
            part = source.read(name)
            target.writestr(name, change(part) if name == "schema.json" else part)
    return buffer.getvalue()


def _for_saving(schema: bytes) -> bytes:
    """skops finds a class by its module, so a file says only `hwad`, and loading looks in `stored`."""
    return OWN_MODULE.sub(b"hwad", schema)


def _for_loading(schema: bytes) -> bytes:
    return with_portable_trees(OWN_MODULE.sub(stored.__name__.encode(), schema))


def _untrusted(content: bytes) -> list[str]:
    return sorted(set(skops.io.get_untrusted_types(data=_with_schema(content, _for_loading))) - set(TRUSTED))


def _dumped(fitted: Any) -> tuple[str, bytes, list[str]]:
    """The file's name and content, and what must be trusted by name in order to load it."""
    # skops fails in any way on what it does not know, such as a DataFrame or a lambda.
    with suppress(Exception):
        content = _with_schema(skops.io.dumps(fitted), _for_saving)
        if extra := _untrusted(content):
            skops.io.loads(_with_schema(content, _for_loading), trusted=[*TRUSTED, *extra])
        # A notebook's classes cannot be imported elsewhere, but a pickle carries them.
        if not any(name.startswith("__main__.") for name in extra):
            return FITTED, content, extra
    try:
        return PICKLED, cloudpickle.dumps(fitted), ["pickle"]
    except (pickle.PicklingError, TypeError) as error:
        raise HwadError(f"This model cannot be saved ({error}). Keep files and connections out of its parts.") from None


def extra_types(fitted: Any) -> list[str]:
    return _dumped(fitted)[2]


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        return super().find_class(
            stored.__name__ if module.startswith("hwad.") and name in stored.HOMES else module, name
        )


def _loaded(path: Path, name: str, content: bytes, trusted: list[str], about: dict[str, Any]) -> Any:
    changed = changed_libraries(about["entry"]["versions"])
    try:
        if name == FITTED:
            return skops.io.loads(_with_schema(content, _for_loading), trusted=[*TRUSTED, *trusted])
        if "pickle" in trusted:
            return _Unpickler(io.BytesIO(content)).load()
        extra = ["pickle"]
    except UntrustedTypesFoundException:
        extra = _untrusted(content)
        # skops trusted these where the model was saved, so the installed scikit-learn lacks them.
        lacking = [
            each for each in extra if each.startswith("sklearn.") and each not in about.get("extra_types", extra)
        ]
        if lacking and "sklearn" in changed:
            raise TypeError(f"it has no {lacking[0].rpartition('.')[2]}") from None
    except ModuleNotFoundError as error:
        if str(error.name).partition(".")[0] in changed:
            raise
        raise HwadError(
            f"{path.name} needs the module '{error.name}'. Install it, or add its folder to PYTHONPATH."
        ) from None
    raise HwadError(f"{path.name} was not opened. {trust_sentence(extra)}")


def card_path(path: Path) -> Path:
    return path.with_name(f"{path.name}.card.md")


def save_model(model: SavedModel, path: Path, overwrite: bool) -> None:
    if not overwrite and (existing := [each for each in (path, card_path(path)) if each.exists()]):
        raise HwadError(f"{existing[0]} exists. Name another file, or allow it to be overwritten.")
    fitted = {
        "trained": model.trained,
        "reference": vars(model.reference),
        "fingerprints": model.fingerprints.plain(),
        "cutoffs": model.cutoffs,
        "background": model.background,
    }
    about = {
        "kind": "hwad model",
        **model.about,
        "format_version": FORMAT_VERSION,
        "schema": dataclasses.asdict(model.schema),
    }
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(CARD, about.pop("card"))
        archive.writestr(ABOUT, json.dumps(about, indent=1, default=lambda value: value.tolist()))
        archive.writestr(*_dumped(fitted)[:2])
    write_bytes(path, buffer.getvalue())
    write_text(card_path(path), model.card)


def load_model(path: str | Path, trusted: Collection[str] = ()) -> SavedModel:
    """Opens a saved model. That runs no code from the file, unless you trust further types.

    Parameters
    ----------
    path : path
        The file that `fit` wrote.
    trusted : list of str
        The full names of further types, such as your own step's class. A model that needs any names them in its error.

    Examples
    --------
    >>> hwad.fit(GaussianNB(), hwad.load_table(cohort, "diagnosis")).save("model.hwad")
    >>> len(hwad.load_model("model.hwad").predict(cohort)) == len(cohort)
    True
    """
    path = Path(path).expanduser()
    about, name, content = read_archive(path)
    versions = about["entry"].get("versions", {})
    with refusing_damage(path), naming_versions(path, versions), warnings.catch_warnings(action="ignore"):
        check_dropout(content, versions)
        fitted = _loaded(path, name, content, list(one_or_many(trusted)), about)
        upgrade_model(about, fitted)
        for part in parts_of(fitted["trained"]):
            fill_in(part)
        described = about.pop("schema")
        categories = {column: tuple(levels) for column, levels in described["categories"].items()}
        schema = Schema(described["columns"], categories, described["feature_groups"], tuple(described["confounders"]))
        remembered = Reference(**fitted["reference"]), Fingerprints.from_plain(fitted["fingerprints"])
        model = SavedModel(about, schema, *remembered, fitted["trained"], fitted["cutoffs"], fitted["background"])
        if not model.outcome.deployment.is_whole(model):
            raise Damage("its parts disagree")
        check_parts(model.trained)
        for part in parts_of(model.trained):
            check_calibration(part, versions)
        # Whatever else is wrong shows on any row.
        if not model.needs():
            model.trained.output(Rows(model.reference.low[None]))
        return model
