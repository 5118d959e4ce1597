"""Instantiates each config group's component."""

import dataclasses
import pkgutil
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from hydra.errors import InstantiationException
from hydra.utils import instantiate
from sklearn.compose import TransformedTargetRegressor
from sklearn.multiclass import OneVsRestClassifier
from sklearn.preprocessing import StandardScaler

import hwad
from hwad.cli.changes import Config
from hwad.cli.routes import option_route
from hwad.components import asks_for, parameters_of
from hwad.data.advice import in_python
from hwad.data.dataset import Dataset
from hwad.data.screening import screened
from hwad.errors import HwadError, nearest, suggestion
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.protocol import GROUPS, STEP_GROUPS, Protocol
from hwad.models.base import Model
from hwad.settings import LOADER_OPTIONS, explained

EXAMPLES = {"model": "sklearn.svm.SVC", "dataset": "my_package.load_cohort", "cv": "sklearn.model_selection.KFold"}


def _target(config: Any, group: str) -> Any:
    if not isinstance(config, dict) or "_target_" not in config:
        example = EXAMPLES.get(group, "my_package.MyClass")
        raise HwadError(f"The {group}'s file has no _target_. Add one, such as `_target_: {example}`.")
    target = str(config["_target_"])
    try:
        return pkgutil.resolve_name(target)
    except ImportError, AttributeError, ValueError:
        if target.startswith("imblearn.") and not find_spec("imblearn"):
            raise HwadError(
                f'This {group} needs imbalanced-learn. In hwad\'s folder, run: pip install ".[smote]"'
            ) from None
        name = target.rpartition(".")[2]
        remedy = "Check its spelling, and that its module is installed or lies in --config-dir."
        remedy = f"Write hwad.{name}." if target.startswith("hwad.") and name in hwad.__all__ else remedy
        raise HwadError(f"Cannot import {group}._target_ '{target}'. {remedy}") from None


def _check_parameters(config: Config, group: str) -> None:
    """XGBoost, for one, accepts any keyword and ignores those that it does not know."""
    target = _target(config, group)
    parameters = parameters_of(target)
    known, is_open = set(parameters), any(each.kind is each.VAR_KEYWORD for each in parameters.values())
    if dataclasses.is_dataclass(target):
        known, is_open = {each.name for each in dataclasses.fields(target)}, False
    elif is_open:
        known = {name for kind in getattr(target, "__mro__", ()) for name in parameters_of(kind.__init__)}
    for name in (name for name in config if name not in known and not name.startswith("_")):
        # Some classes do take further keywords, so there only a near miss counts.
        if not is_open or nearest(name, known, 0.8):
            raise HwadError(f"Unknown key '{group}.{name}'. {suggestion(name, sorted(known))}")


def _instance(config: Any, group: str, **given: Any) -> Any:
    if not isinstance(config, dict):
        return config
    try:
        if "_target_" not in config or config.get("_partial_"):
            return instantiate(config, _convert_="all")
        _check_parameters(config, group)
        # The config is already resolved, so what still looks like an interpolation is text, such as a file's name.
        literal = {key: value for key, value in config.items() if "${" in str(value)}
        build = instantiate({key: config[key] for key in config if key not in literal}, _convert_="all", _partial_=True)
        with explained(group, set(config) - {"_target_"}):
            return build(**literal, **given)
    except HwadError as error:
        for key, value in config.items():
            refused = isinstance(value, str) and str(error).startswith(f"{group}.{key}={value!r}")
            if refused and (route := option_route(group, value)):
                raise HwadError(f"{error} {route}") from None
        raise
    except (InstantiationException, TypeError, ValueError) as error:
        raise HwadError(f"Cannot build the {group}: {' '.join(str(error.__cause__ or error).split())[:250]}") from None


def _grid(config: Config, group: str) -> Config:
    """Takes it out of the config."""
    grid = config.pop("grid", None) or {}
    if not isinstance(grid, dict):
        raise HwadError(f"{group}.grid must map parameters to lists, as in {group}.grid={{C:[1,10]}}.")
    return _instance(grid, f"{group}.grid")


def _estimator(config: Config, group: str) -> Any:
    """Members are named in YAML so that each can be overridden; scikit-learn wants pairs."""
    _target(config, group)
    lists = [key for key in ("estimators", "steps", "transformers", "transformer_list") if key in config]
    for key in (key for key in lists if isinstance(config[key], dict)):
        for member in config[key].values():
            _check_parameters(member, group)
        config = config | {key: list(map(list, config[key].items()))}
    estimator = _instance(config, group)
    for key in (key for key in lists if isinstance(getattr(estimator, key, None), list)):
        setattr(estimator, key, list(map(tuple, getattr(estimator, key))))
    return estimator


def build_protocol(config: Config) -> Protocol:
    parts: Config = {
        key: _instance(config[key], key) for key in ("confounders", "evidence", "scoring", "decision") if key in config
    }
    step_grid: Config = {}
    for group in (group for group in GROUPS if group in config):
        own = dict(config[group]) if isinstance(config[group], dict) else config[group]
        if own and group == "selector" and "always" in own:
            parts["always"] = own.pop("always")
        if own and group in STEP_GROUPS:
            step_grid |= {f"{group}__{key}": values for key, values in _grid(own, group).items()}
        if own and group == "cv" and "inner_folds" in own and "inner_folds" not in asks_for(_target(own, group)):
            parts["inner_folds"] = own.pop("inner_folds")
        parts[group] = _estimator(own, group) if own else None
    return Protocol(**parts, step_grid=step_grid)


def build_dataset(config: Config, outcome_config: Config | None = None) -> Dataset:
    """A loader gets the outcome if it takes one. Any other must have read its table for that outcome."""
    loader, outcome = _target(config, "dataset"), _instance(outcome_config, "outcome") if outcome_config else None
    takes_outcome = loader is hwad.load_table or "outcome" in asks_for(loader)
    dataset = _loaded(config, {"outcome": outcome} if outcome and takes_outcome else {})
    found = dataset.outcome.stored or {"kind": dataset.outcome.kind}
    asked = outcome.stored if outcome else {"kind": "classification"}
    if asked["kind"] != found["kind"] or asked.get("horizon") not in (None, found.get("horizon")):
        horizon = f" outcome.horizon={found['horizon']:g}" if "horizon" in found else ""
        raise HwadError(
            f"The dataset '{dataset.name}' is read for outcome={found['kind']}{horizon}. Choose that, or use "
            "dataset=table. A loader of your own can take `outcome` and pass it to hwad.load_table."
        )
    return dataset


def _loaded(config: Config, given: Config) -> Dataset:
    """The table options that a user's own loader does not take are applied to what it returns."""
    parameters = parameters_of(_target(config, "dataset"))
    if any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
        return screened(_instance(config, "dataset", **given))
    options = {key: config[key] for key in LOADER_OPTIONS if key in config and key not in parameters}
    try:
        loaded = _instance({key: value for key, value in config.items() if key not in options}, "dataset", **given)
    except HwadError as error:
        if (
            "dataset." not in str(error)
            or config["_target_"].startswith("hwad.")
            or str(error).startswith("Unknown key")
        ):
            raise
        raise HwadError(f"{in_python(error)} These are arguments of hwad.load_table in your loader.") from None
    return screened(loaded, **options)


def build_model(config: Config, name: str) -> Model:
    config = dict(config)
    grid, tuner, one_vs_rest = _grid(config, "model"), config.pop("tuner", None), config.pop("one_vs_rest", None)
    scale_target = config.pop("scale_target", None)
    estimator = _estimator(config, "model")
    if one_vs_rest:
        estimator, grid = OneVsRestClassifier(estimator), {f"estimator__{key}": each for key, each in grid.items()}
    if scale_target:
        estimator = TransformedTargetRegressor(estimator, transformer=StandardScaler(), check_inverse=False)
        grid = {f"regressor__{key}": each for key, each in grid.items()}
    return Model(name, estimator, grid, _instance(tuner, "model.tuner"))


class Builder:
    """Equal settings give the same object, so that a sweep reads each table and makes each split once."""

    def __init__(self) -> None:
        self._built: dict[tuple[Callable[..., Any], str], Any] = {}

    def _once(self, build: Callable[..., Any], *settings: Any) -> Any:
        if (key := (build, repr(settings))) not in self._built:
            self._built[key] = build(*settings)
        return self._built[key]

    def experiment(self, config: Config, choices: dict[str, str]) -> Experiment:
        return self._once(self._experiment, config, choices.get("model", "model"))

    def _experiment(self, config: Config, name: str) -> Experiment:
        protocol = self._once(
            build_protocol,
            {key: value for key, value in config.items() if key not in {"dataset", "outcome", "model", "report"}},
        )
        dataset = self._once(build_dataset, config["dataset"], config.get("outcome"))
        return Experiment(dataset, self._once(build_model, config["model"], name), protocol)
