"""The values that a search may try for each parameter, and the checks on them."""

import math
from collections.abc import Mapping, Sized
from typing import Any

from scipy import stats
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid

from hwad.components import seeded
from hwad.errors import HwadError, suggestion
from hwad.settings import explained

# By parameter: a list of values, a scipy distribution, or a range such as {"low": 0.01, "high": 10, "log": True}.
Grid = Mapping[str, Any]
MOST_POINTS = 100_000


def distribution_of(values: Any) -> Any:
    """A range between whole numbers gives whole numbers, unless it is on the log scale."""
    if not isinstance(values, Mapping):
        return values
    low, high = values["low"], values["high"]
    if values.get("log"):
        return stats.loguniform(low, high)
    return (
        stats.randint(low, high + 1)
        if isinstance(low, int) and isinstance(high, int)
        else stats.uniform(low, high - low)
    )


def _examples(values: Any, key: str, search: Any) -> Any:
    """The values by which a parameter is checked."""
    if isinstance(values, Mapping):
        low, high = values.get("low"), values.get("high")
        numbers = isinstance(low, int | float) and isinstance(high, int | float) and low < high
        if not numbers or values.keys() - {"low", "high", "log"} or (values.get("log") and values["low"] <= 0):
            raise HwadError(
                f"{key} must be a list, or a range such as {{low:0.01,high:10,log:true}} with low below high."
            )
    if not hasattr(distribution := distribution_of(values), "rvs"):
        if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise HwadError(f"The grid must list at least one value, as in {key}=[...].")
        return values
    if search is None:
        raise HwadError(f"{key} is a range, which a grid search cannot try. Add search=random, or list the values.")
    return distribution.rvs(2, random_state=0).tolist()


def configured(estimator: Any, params: Mapping[str, Any]) -> Any:
    """An unfitted copy with these parameters."""
    return clone(estimator).set_params(**clone(dict(params), safe=False)) if params else estimator


def parts_of(estimator: Any) -> list[Any]:
    """The estimator, and the values of its parameters at every depth."""
    return [estimator, *(estimator.get_params().values() if hasattr(estimator, "get_params") else ())]


def check_points(*grids: Grid) -> None:
    """Of a grid search, which tries every combination of these grids in every inner fold."""
    points = math.prod(len(values) for grid in grids for values in grid.values() if isinstance(values, Sized))
    if points > MOST_POINTS:
        raise HwadError(
            f"The grid has {points:,} combinations, and the limit is {MOST_POINTS:,}. List fewer values, or sample "
            "them with search=random."
        )


def checked_candidates(estimator: Any, grid: Grid, what: str, group: str, search: Any = None) -> list[Any]:
    """The estimator at each point of the grid. Fitting skips scikit-learn's own checks, so they are made here."""
    if not isinstance(grid, Mapping):
        raise HwadError(f"The grid must map parameters to lists of values, as in {group}.grid={{C:[1,10]}}.")
    if grid and not hasattr(estimator, "get_params"):
        raise HwadError(f"{what} has a grid, but no get_params. Derive its class from sklearn.base.BaseEstimator.")
    known = estimator.get_params() if grid else {}
    for key in grid:
        if key not in known:
            raise HwadError(f"{what} has no parameter '{key}'. {suggestion(key, known)}")
    examples = {key: _examples(values, f"{group}.grid.{key}", search) for key, values in grid.items()}
    points = ParameterGrid(examples)
    if search is not None and examples:
        # A search can take a grid far too large to list, so each value is tried beside the others' first.
        first = {key: values[0] for key, values in examples.items()}
        points = [first | {key: value} for key, values in examples.items() for value in values]
    with explained(group):
        candidates = [seeded(estimator, 0, params) for params in points]
    for part in (part for each in candidates for part in parts_of(each) if hasattr(part, "_parameter_constraints")):
        try:
            part._validate_params()
        except ValueError as error:
            raise HwadError(f"{what}: {error}") from None
    return candidates
