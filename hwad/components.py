"""How hwad calls, seeds and describes a component, whoever wrote it."""

import copy
import dataclasses
import inspect
import json
import random
import re
from annotationlib import Format
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from pathlib import PurePath
from typing import Any

import numpy as np

import hwad
from hwad.wording import in_prose

# A longer list of values, such as each row's fold, is not spelt out.
MOST_VALUES = 100


def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """Also if an annotation names a type that is imported only for a type checker."""
    return inspect.signature(function, annotation_format=Format.FORWARDREF).parameters


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = parameters_of(function).values()
    return {each.name: each.default for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)}


def asks_for(method: Any) -> Collection[str]:
    """The names of the method's parameters."""
    return _defaults(getattr(method, "__func__", method)).keys()


def call(method: Any, *arguments: Any, **offered: Any) -> Any:
    """Passes on those of the `offered` keywords that the method names."""
    return method(*arguments, **{name: value for name, value in offered.items() if name in asks_for(method)})


def seeded(component: Any, seed: int, params: Mapping[str, Any] | None = None) -> Any:
    """An unfitted copy with these parameters, and the seed wherever none was given."""
    if hasattr(component, "get_params"):
        from sklearn.base import clone

        fresh = clone(component).set_params(**clone(dict(params or {}), safe=False))
        known = fresh.get_params()
        changes: dict[str, Any] = {
            key: seed for key, value in known.items() if key.endswith("random_state") and value is None
        }
        for key in (key for key, value in known.items() if isinstance(value, list)):
            owner, _, name = key.rpartition("__")
            # YAML has no tuples.
            if tuple in getattr(known.get(owner, fresh), "_parameter_constraints", {}).get(name, ()):
                changes[key] = tuple(known[key])
        return fresh.set_params(**changes)
    fresh = copy.deepcopy(component)
    if getattr(fresh, "random_state", 0) is None:
        fresh.random_state = seed
    return fresh


@contextmanager
def global_seed(seed: int) -> Iterator[None]:
    """For code that draws from the global generators of NumPy and Python, which belong to the caller."""
    of_numpy, of_python = np.random.get_state(), random.getstate()
    np.random.seed(seed)
    random.seed(int(seed))
    try:
        yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)


def _target(kind: Any) -> str:
    own = kind.__module__.startswith("hwad.") and kind.__name__ in hwad.__all__
    return f"{'hwad' if own else kind.__module__}.{kind.__name__}"


def _arguments(component: Any) -> dict[str, Any]:
    """Those that differ from their defaults."""
    defaults: dict[str, Any] = {}
    for kind in reversed(type(component).__mro__):
        if inspect.isfunction(constructor := vars(kind).get("__init__")):
            defaults |= _defaults(constructor)
    if dataclasses.is_dataclass(component):
        defaults = {each.name: each.default for each in dataclasses.fields(component)}
    if hasattr(component, "get_params"):
        given = component.get_params(deep=False)
    else:
        # scikit-learn's repeated splitters keep some arguments apart.
        attributes = getattr(component, "__dict__", {}) | getattr(component, "cvargs", {})
        given = {name: value for name, value in attributes.items() if name in asks_for(type(component))}
    return {name: value for name, value in given.items() if repr(value) != repr(defaults.get(name))}


def config_of(value: Any) -> Any:
    """The plain data that a config file would hold for it."""
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Mapping):
        return {str(key): config_of(each) for key, each in value.items()}
    if isinstance(value, list | tuple | range):
        return [config_of(each) for each in value] if len(value) <= MOST_VALUES else f"{len(value)} values"
    if isinstance(value, PurePath) or hasattr(value, "to_csv"):
        return str(value) if isinstance(value, PurePath) else f"a table of {len(value)} rows"
    if isinstance(value, partial):
        return {"_target_": str(config_of(value.func))} | config_of(value.keywords)
    if inspect.isroutine(value) or inspect.isclass(value):
        return value.__name__
    if hasattr(value, "rvs") and hasattr(value, "dist"):
        return {"_target_": f"scipy.stats.{value.dist.name}"} | config_of(
            ({"args": value.args} if value.args else {}) | value.kwds
        )
    if hasattr(value, "_score_func"):
        return {"_target_": _target(type(value)), "scorer": re.sub(" at 0x[0-9a-f]+", "", repr(value))}
    return {"_target_": _target(type(value))} | config_of(_arguments(value))


def in_words(config: Any) -> str:
    """As code would have it, such as `SelectFpr (alpha=0.01)`."""
    if isinstance(config, list):
        return f"[{', '.join(map(in_words, config))}]"
    if not isinstance(config, dict) or "_target_" not in config:
        return json.dumps(config, ensure_ascii=False)
    fixed = [f"{key}={in_words(value)}" for key, value in config.items() if key != "_target_"]
    name = config["_target_"].rpartition(".")[2]
    return f"{name} ({', '.join(fixed)})" if fixed else name


def sentence_of(component: Any, plain: str, tuned: Collection[str] = (), continuous: bool = False) -> str:
    """What the component says of itself, or else the `plain` sentence with its name in place of {}."""
    if hasattr(component, "describe") and (not tuned or "tuned" in asks_for(component.describe)):
        return call(component.describe, tuned=list(tuned), continuous=continuous)
    return plain.format(in_prose(config_of(component), tuned))
