"""A model with its grid, and the plain way of fitting its candidates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from sklearn.base import clone, is_classifier
from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from hwad.data.cells import label_text
from hwad.data.dataset import Rows, find_name
from hwad.data.splits import stratified_folds
from hwad.errors import HwadError, suggestion
from hwad.settings import Tuner


@dataclass(frozen=True)
class Model:
    name: str
    estimator: Any
    grid: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    tuner: Tuner | None = None

    def __post_init__(self) -> None:
        if not hasattr(self.estimator, "__sklearn_tags__") or not is_classifier(self.estimator):
            raise HwadError(f"Model '{self.name}' is not a scikit-learn classifier. Choose one that is.")
        if not isinstance(self.grid, Mapping):
            raise HwadError("The grid must map parameters to lists of values, as in {C: [1, 10]}.")
        known = self.estimator.get_params()
        for key, values in self.grid.items():
            if key not in known:
                raise HwadError(f"Model '{self.name}' has no parameter '{key}'. {suggestion(key, known)}")
            if isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
                raise HwadError(f"The grid of '{key}' must list at least one value, as in model.grid.{key}=[...].")
        for params in ParameterGrid(dict(self.grid)):
            candidate = self.candidate(params, 0)
            for part in (candidate, *candidate.get_params().values()):
                if hasattr(part, "_parameter_constraints"):
                    try:
                        part._validate_params()
                    except ValueError as error:
                        raise HwadError(f"Model '{self.name}': {error}") from None

    def for_classes(self, classes: Sequence[str]) -> "Model":
        """Estimators see class codes, so weights that are keyed by label must be keyed by code."""

        def coded(key: str, value: Any) -> Any:
            if not key.endswith("class_weight") or not isinstance(value, dict):
                return value
            return {
                classes.index(find_name(label_text(label), classes, "class")): each for label, each in value.items()
            }

        changed = {
            key: new for key, value in self.estimator.get_params().items() if (new := coded(key, value)) is not value
        }
        grid = {key: [coded(key, value) for value in values] for key, values in self.grid.items()}
        if not changed and not any(key.endswith("class_weight") for key in grid):
            return self
        return replace(self, estimator=clone(self.estimator).set_params(**changed), grid=grid)

    def candidate(self, params: Mapping[str, Any], seed: int) -> Any:
        """An unfitted estimator with these parameters, and the seed wherever none was given."""
        estimator = clone(self.estimator).set_params(**clone(dict(params), safe=False))
        unseeded = [
            key for key, value in estimator.get_params().items() if key.endswith("random_state") and value is None
        ]
        return estimator.set_params(**dict.fromkeys(unseeded, seed))


class Fitter:
    """Fits candidates on one training matrix.

    A subclass gives the very same models sooner, by sharing work between candidates or skipping overhead.
    It hands every option that it does not cover to this class.
    """

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def order(self, estimators: Sequence[Any]) -> list[int]:
        """The order in which the candidates share the most work."""
        return list(range(len(estimators)))

    def fit(self, estimator: Any) -> Any:
        estimator, rows = clone(estimator), self.rows
        if rows.people is None:
            return estimator.fit(rows.X, rows.y)
        splitting = [
            key for key, cv in estimator.get_params().items() if key.split("__")[-1] == "cv" and cv != "prefit"
        ]
        for key in splitting:
            owner, cv = key.removesuffix("cv"), estimator.get_params()[key]
            # Row numbers mean nothing to an estimator that is itself fitted on a part of the rows.
            if any(other != key and other.startswith(owner) for other in splitting):
                raise HwadError("A cross-validating estimator inside another cannot keep groups whole. Remove one.")
            count = cv.get_n_splits() if hasattr(cv, "n_splits") else cv if isinstance(cv, int) else 5
            estimator.set_params(**{key: stratified_folds(rows, count, None)})
        extra = {"groups": rows.people} if has_fit_parameter(estimator, "groups") and not splitting else {}
        return estimator.fit(rows.X, rows.y, **extra)


def response(fitted: Any, X: np.ndarray, prefer: str = "decision_function") -> np.ndarray:
    """A model's scores: one column for two classes, else one per class."""
    other = "predict_proba" if prefer == "decision_function" else "decision_function"
    scores = np.asarray(getattr(fitted, prefer if hasattr(fitted, prefer) else other)(X))
    if not np.isfinite(scores).all():
        raise HwadError(f"{type(fitted).__name__} returned scores that are not finite. Check its settings.")
    scores = scores.reshape(len(X), -1)
    return scores[:, 1:] if scores.shape[1] == 2 else scores


class ProbabilityModel:
    """A fitted model that predicts its most probable class."""

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)
