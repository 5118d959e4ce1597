"""On a library version that the tests have not met, a shortcut must equal the stock class before it is used."""

import logging
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from hwad.data.dataset import Rows
from hwad.models.base import Fitter, response

log = logging.getLogger("hwad")

# The releases under which tests/models/test_exactness.py has passed.
TESTED = {
    "scikit-learn": {"1.9.0", "1.9.1", "1.10.0"},
    "xgboost": {"3.2.0", "3.3.0", "3.4.0", "3.4.1", "3.5.0"},
}


@dataclass(frozen=True)
class Shortcut:
    name: str
    library: str
    version: str
    fitter: type[Fitter]
    # Small grids that reach each of the fitter's savings. One fitter takes a grid's candidates in their order.
    examples: Callable[[], Sequence[Sequence[Any]]]

    def fitter_for(self, rows: Rows) -> Fitter:
        """Its own fitter where that is exact, and otherwise the plain one."""
        return self.fitter(rows) if is_exact(self.name, self.library, self.version, self._check) else Fitter(rows)

    def _check(self) -> bool:
        return all(_equals_stock(self.fitter, grid) for grid in self.examples())


def is_exact(name: str, library: str, version: str, check: Callable[[], bool]) -> bool:
    """On an untested version, `check` compares the shortcut with the stock class, once in each process."""
    if version in TESTED[library]:
        return True
    fault = _fault(check)
    _report(name, library, version, fault, tuple(logging.getLogger().handlers))
    return not fault


@cache
def _fault(check: Callable[[], bool]) -> str | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            exact = check()
    except Exception as error:
        # A library's private parts can change in any way.
        return f"failed with {type(error).__name__}"
    return None if exact else "gave other predictions than the stock class"


def _equals_stock(kind: type[Fitter], grid: Sequence[Any]) -> bool:
    random = np.random.default_rng(0)
    X, new = random.normal(size=(2, 60, 6)).round(1)
    score = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=len(X))
    targets = [score] if is_regressor(grid[0]) else [np.digitize(score, cuts) for cuts in ([0.5], [-0.5, 1])]
    for y in targets:
        fitters = kind(Rows(X, y)), Fitter(Rows(X, y))
        for estimator in grid:
            ours, stock = (response(fitter.fit(estimator), new, "predict_proba") for fitter in fitters)
            if not np.array_equal(ours, stock):
                return False
    return True


@lru_cache(maxsize=16)
def _report(name: str, library: str, version: str, fault: str | None, handlers: tuple[logging.Handler, ...]) -> None:
    """Once for each set of `handlers`, since a worker writes the logs of many jobs."""
    untested = f"hwad was not tested with {library} {version}. Its shortcut for {name}"
    if fault:
        log.warning("%s %s in a check, so the slower stock class is used.", untested, fault)
    else:
        log.info("%s equalled the stock class in a check, and is used.", untested)
