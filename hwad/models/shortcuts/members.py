"""A stack's member can be the very model that another job of the sweep fits, so the two share it."""

import json
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial
from typing import Any

from sklearn.ensemble import StackingClassifier

from hwad.models.base import Fitter
from hwad.sharing import holding, shared

_common: ContextVar[frozenset[str]] = ContextVar("members that other jobs fit too", default=frozenset())


def _settings(estimator: Any) -> str | None:
    """Those that shape the model, apart from its seed. None unless all are plain values."""
    if not hasattr(estimator, "get_params"):
        return None
    kind, params = type(estimator).__name__, estimator.get_params(deep=False) | {"n_jobs": None, "random_state": None}
    if kind.startswith("XGB") and params["max_depth"] is None:
        from hwad.models.shortcuts.boosting import DEFAULT_DEPTH

        params["max_depth"] = DEFAULT_DEPTH
    try:
        return json.dumps([kind, params], sort_keys=True)
    except TypeError:
        return None


def common_members(estimators: Iterable[Any]) -> frozenset[str]:
    """Of a sweep's estimators, the settings of those that are also members of a stack."""
    estimators = list(estimators)
    members = {
        _settings(member) for each in estimators if type(each) is StackingClassifier for _, member in each.estimators
    }
    return frozenset(filter(None, members & set(map(_settings, estimators)))) if members else frozenset()


def sharing_members(common: frozenset[str]) -> AbstractContextManager[None]:
    return holding(_common, common)


class _Sharing(Fitter):
    def __init__(self, fitter: Fitter) -> None:
        super().__init__(fitter.rows)
        self.fitter = fitter

    def order(self, estimators: Sequence[Any]) -> list[int]:
        return self.fitter.order(estimators)

    def fit(self, estimator: Any) -> Any:
        if (settings := _settings(estimator)) not in _common.get() or not isinstance(estimator.random_state, int):
            return self.fitter.fit(estimator)
        key = settings, estimator.random_state
        return shared(key, [self.rows.X, self.rows.y], partial(self.fitter.fit, estimator))


def with_shared_members(fitter: Fitter) -> Fitter:
    return _Sharing(fitter) if _common.get() else fitter
