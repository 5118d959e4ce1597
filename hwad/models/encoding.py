"""From a table's matrix to a model's input: imputation, one-hot columns, adjustment and scaling.

Everything here is fitted on the training rows that it is given and on nothing else.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

from hwad.data.dataset import Schema
from hwad.data.scores import distinct_counts
from hwad.errors import HwadError
from hwad.settings import Preprocessing

# Subtracting a trend in age from a column of a few levels would write age into it, for a tree to read back.
FEWEST_VALUES_TO_ADJUST = 11


@dataclass
class Scaling:
    mean: np.ndarray
    scale: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> "Scaling":
        scaler = StandardScaler().fit(X)
        return cls(scaler.mean_, scaler.scale_)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return (X - self.mean) / self.scale


class Encoder:
    """Numbers come first, then a column for each category level that the training rows have."""

    def __init__(self, schema: Schema, columns: np.ndarray) -> None:
        categorical = np.array([schema.columns[column] in schema.categories for column in columns], dtype=bool)
        self.numeric, self.categorical = columns[~categorical], columns[categorical]
        self.knn: Any = None
        self.scaling: Scaling | None = None
        self.trend: np.ndarray | None = None

    def fit_transform(self, X: np.ndarray, schema: Schema, options: Preprocessing) -> np.ndarray:
        missing = np.isnan(X[:, self.numeric])
        seen = ~missing.all(axis=0)
        self.numeric, counts = self.numeric[seen], (~missing).sum(axis=0)[seen]
        numbers = X[:, self.numeric]
        # Sorting puts NaN last. np.nanmedian would take longer than a small model does to fit.
        self.medians = np.take_along_axis(np.sort(numbers, axis=0), np.array([counts - 1, counts]) // 2, axis=0).mean(
            axis=0
        )
        if options.imputer == "knn" and len(self.numeric):
            self.knn = KNNImputer(n_neighbors=options.neighbours).fit(numbers)
        numbers = self._impute(numbers)
        if options.scale == "numeric" and len(self.numeric):
            self.scaling = Scaling.of(numbers)

        levels = [(column, code) for column in self.categorical for code in np.unique(X[:, column])]
        self.level_columns, self.level_codes = np.array(levels, dtype=int).reshape(-1, 2).T
        sources = np.concatenate([self.numeric, self.level_columns])
        encoded = self._assemble(numbers, X)
        self.confounding = np.isin(sources, [schema.columns.index(name) for name in schema.confounders])
        if self.confounding.any():
            self._fit_trend(encoded)
        self.kept = ~self.confounding & (np.ptp(encoded, axis=0) > 0 if options.drop_constant else True)
        if not self.kept.any():
            raise HwadError("No predictor varies in a training fold. Add predictors or rows.")
        # The table column behind each output column.
        self.sources = sources[self.kept]
        return self._finish(encoded)

    def transform(self, X: np.ndarray) -> np.ndarray:
        numbers = X if len(self.numeric) == X.shape[1] else X[:, self.numeric]
        return self._finish(self._assemble(self._impute(numbers), X))

    def _impute(self, numbers: np.ndarray) -> np.ndarray:
        missing = np.isnan(numbers)
        if not missing.any():
            return numbers
        return np.where(missing, self.medians, numbers) if self.knn is None else self.knn.transform(numbers)

    def _assemble(self, numbers: np.ndarray, X: np.ndarray) -> np.ndarray:
        numbers = numbers if self.scaling is None else self.scaling(numbers)
        return np.hstack([numbers, X[:, self.level_columns] == self.level_codes]) if len(self.level_codes) else numbers

    def _fit_trend(self, encoded: np.ndarray) -> None:
        self.centre = encoded[:, self.confounding].mean(axis=0)
        trend = np.linalg.lstsq(encoded[:, self.confounding] - self.centre, encoded - encoded.mean(axis=0))[0]
        distinct = distinct_counts(np.sort(encoded, axis=0))
        self.trend = trend * (distinct >= FEWEST_VALUES_TO_ADJUST)

    def _finish(self, encoded: np.ndarray) -> np.ndarray:
        if self.trend is not None:
            encoded = encoded - (encoded[:, self.confounding] - self.centre) @ self.trend
        return encoded if self.kept.all() else encoded[:, self.kept]


@dataclass
class Transform:
    """The whole way from a table's matrix to one model's input."""

    encoder: Encoder
    columns: np.ndarray
    scaling: Scaling | None

    @property
    def sources(self) -> np.ndarray:
        return self.encoder.sources[self.columns]

    def narrow(self, encoded: np.ndarray) -> np.ndarray:
        chosen = encoded[:, self.columns]
        return chosen if self.scaling is None else self.scaling(chosen)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.narrow(self.encoder.transform(X))
