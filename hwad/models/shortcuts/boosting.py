"""XGBoost through its own Booster, with one booster serving every candidate that it equals."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import xgboost

from hwad.data.dataset import Rows
from hwad.models.base import Fitter, ProbabilityModel
from hwad.models.shortcuts.proof import Shortcut

# Options under which a depth limit that no tree exceeds changes nothing. Sampling by level or node is not one.
COVERED = {
    "colsample_bytree",
    "gamma",
    "learning_rate",
    "max_delta_step",
    "min_child_weight",
    "random_state",
    "reg_alpha",
    "reg_lambda",
    "scale_pos_weight",
    "subsample",
}
DEFAULT_ROUNDS, DEFAULT_DEPTH = 100, 6


class _OneBooster:
    def __init__(self, booster: xgboost.Booster) -> None:
        self.booster = booster

    def get_booster(self) -> xgboost.Booster:
        return self.booster

    def __getstate__(self) -> dict[str, np.ndarray]:
        return {"ubj": np.frombuffer(self.booster.save_raw("ubj"), dtype=np.uint8)}

    def __setstate__(self, state: dict[str, np.ndarray]) -> None:
        self.booster = xgboost.Booster(model_file=bytearray(state["ubj"].tobytes()))


class Boosted(_OneBooster, ProbabilityModel):
    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        risk = self.booster.inplace_predict(X, validate_features=False)
        return risk if risk.ndim == 2 else np.column_stack([1 - risk, risk])


class BoostedRegressor(_OneBooster):
    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.booster.inplace_predict(X, validate_features=False)


def _settings(estimator: Any) -> tuple[dict[str, Any], int, int] | None:
    """The booster's parameters, its depth limit and its rounds; None if an option is not covered."""
    params = {key: value for key, value in vars(estimator).items() if value is not None and value is not False}
    depth, rounds = params.pop("max_depth", DEFAULT_DEPTH), params.pop("n_estimators", DEFAULT_ROUNDS)
    # The models get numbers only, so enable_categorical, which newer versions switch on, changes nothing.
    for idle in ("n_jobs", "enable_categorical"):
        params.pop(idle, None)
    usual = params.pop("objective", None) in ("binary:logistic", "reg:squarederror") and np.isnan(params.pop("missing"))
    return (params, depth, rounds) if usual and params.keys() <= COVERED and depth > 0 and rounds > 0 else None


class BoostingFitter(Fitter):
    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._last: tuple[dict[str, Any], int, _OneBooster] | None = None

    @cached_property
    def _matrix(self) -> xgboost.DMatrix:
        return xgboost.DMatrix(self.rows.X, self.rows.y, nthread=1)

    @property
    def _objective(self) -> dict[str, Any]:
        if self.rows.continuous:
            return {"objective": "reg:squarederror"}
        classes = int(self.rows.y.max()) + 1
        return (
            {"objective": "binary:logistic"} if classes == 2 else {"objective": "multi:softprob", "num_class": classes}
        )

    def order(self, estimators: Sequence[Any]) -> list[int]:
        settings = [_settings(estimator) or ({}, 0, 0) for estimator in estimators]
        keys = [(repr(params), -depth, -rounds) for params, depth, rounds in settings]
        return sorted(range(len(keys)), key=keys.__getitem__)

    def fit(self, estimator: Any) -> Any:
        settings = _settings(estimator)
        if settings is None:
            return super().fit(estimator)
        params, depth, rounds = settings
        if self._last is not None:
            last_params, last_depth, last = self._last
            booster = last.booster
            if last_params == params and depth <= last_depth and rounds <= booster.num_boosted_rounds():
                prefix = booster if rounds == booster.num_boosted_rounds() else booster[:rounds]
                # The text dump indents each node by its depth.
                if depth == last_depth or "\t" * (depth + 1) not in "".join(prefix.get_dump()):
                    return last if prefix is booster else type(last)(prefix)
        matrix = self._matrix
        booster = xgboost.Booster(params | self._objective | {"max_depth": depth, "nthread": 1}, [matrix])
        # Booster.update checks the columns again in every round, which takes a sixth of the time on small tables.
        for iteration in range(rounds):
            xgboost.core._check_call(xgboost.core._LIB.XGBoosterUpdateOneIter(booster.handle, iteration, matrix.handle))
        self._last = params, depth, (BoostedRegressor if self.rows.continuous else Boosted)(booster)
        return self._last[2]


def _examples() -> list[list[Any]]:
    sampled = {"subsample": 0.8, "colsample_bytree": 0.7, "min_child_weight": 0, "random_state": 1}
    sizes = (4, 12), (3, 10), (3, 2)
    return [
        [kind(n_estimators=rounds, max_depth=depth, n_jobs=1, **options) for rounds, depth in sizes]
        for kind in (xgboost.XGBClassifier, xgboost.XGBRegressor)
        for options in ({}, sampled)
    ]


BOOSTERS = Shortcut("boosters", "xgboost", xgboost.__version__, BoostingFitter, _examples)
