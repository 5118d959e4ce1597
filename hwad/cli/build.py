"""Instantiates a resolved config: first the protocol, which is quick to check, then the data and the model."""

import dataclasses
import inspect
import json
from functools import cache
from typing import TYPE_CHECKING, Any

from hydra.errors import InstantiationException
from hydra.utils import get_object, instantiate

from hwad.cli.changes import Config
from hwad.cli.config import SEED
from hwad.errors import HwadError, suggestion
from hwad.settings import LOADER_OPTIONS, Protocol, explained

if TYPE_CHECKING:
    from hwad.data.dataset import Dataset
    from hwad.evaluation.experiment import Experiment
    from hwad.models.base import Model

PROTOCOL_KEYS = [field.name for field in dataclasses.fields(Protocol)]


@cache
def _instance(group: str, text: str) -> Any:
    config = json.loads(text)
    if "_target_" not in config:
        return instantiate(config, _convert_="all")
    # The config is already resolved, so what still looks like an interpolation is text, such as a file's name.
    literal = {key: value for key, value in config.items() if "${" in json.dumps(value)}
    rest = {key: value for key, value in config.items() if key not in literal}
    try:
        build = instantiate(rest, _convert_="all", _partial_=True)
        with explained(group, build.func if dataclasses.is_dataclass(build.func) else set(config) - {"_target_"}):
            return build(**literal)
    except (InstantiationException, TypeError) as error:
        raise HwadError(f"Cannot build the {group}: {' '.join(str(error.__cause__ or error).split())[:250]}") from None


def build_protocol(config: Config) -> Protocol:
    parts: dict[str, Any] = {
        key: _instance(key, json.dumps(value)) if isinstance(value := config.get(key), dict) else value
        for key in PROTOCOL_KEYS
    }
    with explained(""):
        return Protocol(**parts)


def build_dataset(config: Config) -> "Dataset":
    return _dataset(json.dumps(config["dataset"]))


@cache
def _dataset(text: str) -> "Dataset":
    """The table options that a user's own loader does not take are applied to what it returns."""
    from hwad.data.advice import in_python
    from hwad.data.screening import screened

    config = json.loads(text)
    parameters = inspect.signature(_target(config, "dataset")).parameters
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return screened(_instance("dataset", text))
    options = {key: config.pop(key) for key in LOADER_OPTIONS if key in config and key not in parameters}
    try:
        loaded = _instance("dataset", json.dumps(config))
    except HwadError as error:
        if "dataset." not in str(error) or config["_target_"].startswith("hwad."):
            raise
        raise HwadError(f"{in_python(error)} These are arguments of hwad.load_table in your loader.") from None
    return screened(loaded, **options)


def _target(config: Config, group: str) -> Any:
    if "_target_" not in config:
        example = "sklearn.svm.SVC" if group == "model" else "my_package.load_cohort"
        raise HwadError(f"The {group}'s file has no _target_. Add one, such as `_target_: {example}`.")
    try:
        return get_object(config["_target_"])
    except (ImportError, ValueError):
        raise HwadError(
            f"Cannot import {group}._target_ '{config['_target_']}'. Check its spelling and installation."
        ) from None


def _check_parameters(config: Config) -> None:
    """XGBoost, for one, accepts any keyword and ignores those that it does not know."""
    target = _target(config, "model")
    parameters = inspect.signature(target).parameters
    known = set(parameters)
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        known = set(target().get_params()) if hasattr(target, "get_params") else set(config)
    for name in config:
        if name not in known and not name.startswith("_"):
            raise HwadError(f"Unknown key 'model.{name}'. {suggestion(name, sorted(known))}")


@cache
def _model(name: str, text: str) -> "Model":
    from sklearn.multiclass import OneVsRestClassifier

    from hwad.models.base import Model

    config = json.loads(text)
    grid, tuner, one_vs_rest = (config.pop(key, None) for key in ("grid", "tuner", "one_vs_rest"))
    if not isinstance(grid or {}, dict):
        raise HwadError("model.grid must map parameters to lists, as in model.grid={C:[1,10]}.")
    _check_parameters(config)
    # Members are named in YAML so that each can be overridden; scikit-learn wants pairs.
    if isinstance(config.get("estimators"), dict):
        for member in config["estimators"].values():
            _check_parameters(member)
        config["estimators"] = list(config["estimators"].items())
    estimator = _instance("model", json.dumps(config))
    if isinstance(getattr(estimator, "estimators", None), list):
        estimator.estimators = [tuple(pair) for pair in estimator.estimators]
    model = Model(
        name,
        estimator,
        _instance("model.grid", json.dumps(grid or {})),
        tuner and _instance("model.tuner", json.dumps(tuner)),
    )
    if one_vs_rest:
        return Model(
            name, OneVsRestClassifier(estimator), {f"estimator__{key}": each for key, each in model.grid.items()}
        )
    return model


@cache
def _experiment(name: str, text: str) -> "Experiment":
    from hwad.evaluation.experiment import Experiment

    config = json.loads(text)
    return Experiment(build_dataset(config), _model(name, json.dumps(config["model"])), build_protocol(config))


def with_seed(config: Config, seed: int) -> Config:
    return json.loads(json.dumps(config).replace(f'"{SEED}"', str(seed)))


def build_experiment(config: Config, model_name: str, seed: int) -> "Experiment":
    return _experiment(model_name, json.dumps(with_seed(config, seed)))


def forget() -> None:
    """Tables may change between two commands in one process."""
    for cached in (_instance, _dataset, _model, _experiment):
        cached.cache_clear()
