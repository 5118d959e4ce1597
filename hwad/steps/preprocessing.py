"""The built-in preprocessing: imputation, one-hot columns, adjustment and scaling.

Everything here is fitted on the training rows that it is given and on nothing else.
"""

import dataclasses
from itertools import compress
from typing import Any, Literal

import numpy as np
from pydantic.dataclasses import dataclass
from scipy import sparse
from sklearn.impute import KNNImputer
from sklearn.preprocessing import StandardScaler

from hwad.data.dataset import Rows, Schema
from hwad.data.scores import distinct_counts
from hwad.errors import HwadError
from hwad.settings import CHECKED, Count
from hwad.sharing import shared
from hwad.steps.step import Layout, Setting, Step, picks

# Subtracting a trend in age from a column of a few levels would write age into it, for a tree to read back.
FEWEST_VALUES_TO_ADJUST = 11
SCALING = {
    "selected": "After any selection, the remaining columns were standardised.",
    "numeric": "Numeric columns were standardised.",
    "none": "No column was rescaled.",
}


@dataclasses.dataclass
class Scaling(Step):
    def learn(self, rows: Rows) -> Rows:
        scaler = StandardScaler().fit(rows.X)
        self.mean, self.scale = scaler.mean_, scaler.scale_
        return rows.with_columns(self.apply(rows), rows.schema)

    def apply(self, rows: Rows) -> np.ndarray:
        return (rows.X - self.mean) / self.scale


@dataclass(config=CHECKED)
class Preprocessing(Step):
    """Imputes numbers, one-hot encodes categories and standardises.

    Parameters
    ----------
    imputer : "median" or "knn"
    neighbours : int
        For the nearest-neighbour imputer.
    scale : "selected", "numeric" or "none"
        "selected" scales every column after selection. "numeric" scales before it, and leaves one-hot columns alone.
    drop_constant : bool

    Examples
    --------
    >>> hwad.Preprocessing("knn", scale="numeric")
    Preprocessing(imputer='knn', neighbours=5, scale='numeric', drop_constant=False)
    """

    imputer: Literal["median", "knn"] = "median"
    neighbours: Count = 5
    scale: Literal["selected", "numeric", "none"] = "selected"
    drop_constant: bool = False

    def layouts(self, setting: Setting) -> list[Layout]:
        return [Layout({setting.place: [self], "scaling": [Scaling()] if self.scale == "selected" else []})]

    def learn(self, rows: Rows) -> Rows:
        self.encoder_ = Encoder(rows.schema)
        encoded = self.encoder_.fit_transform(rows.X, rows.schema, self)
        sources = tuple(rows.schema.origins[column] for column in self.encoder_.sources.tolist())
        return rows.with_columns(encoded, Schema(self.encoder_.names(rows.schema), {}, sources=sources))

    def apply(self, rows: Rows) -> np.ndarray:
        return self.encoder_.transform(rows.X)

    def lineage(self, inputs: int) -> sparse.csr_array:
        return picks(self.encoder_.sources, inputs)

    def describe(self) -> str:
        imputed = "their median" if self.imputer == "median" else f"{self.neighbours} nearest neighbours"
        text = (
            f"Missing numbers were imputed by {imputed}, and categories were one-hot encoded with missing as a level."
        )
        return f"{text} {SCALING[self.scale]}" + (" Constant columns were removed." if self.drop_constant else "")


class OneHot(Preprocessing):
    """Leaves missing numbers to a later step."""

    def learn(self, rows: Rows) -> Rows:
        encoded = super().learn(rows)
        self.encoder_.medians[:] = np.nan
        return encoded.with_columns(self.apply(rows), encoded.schema)


class Encoder:
    """Numbers come first, then a column for each category level that the training rows have."""

    def __init__(self, schema: Schema) -> None:
        categorical = np.array([name in schema.categories for name in schema.columns], dtype=bool)
        self.numeric, self.categorical = np.flatnonzero(~categorical), np.flatnonzero(categorical)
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
            self.scaling = Scaling()
            self.scaling.learn(Rows(numbers))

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

    def names(self, schema: Schema) -> tuple[str, ...]:
        """A level's column is named as scikit-learn's OneHotEncoder names it."""
        names = [schema.columns[column] for column in self.numeric.tolist()]
        for column, code in zip(self.level_columns, self.level_codes, strict=True):
            names.append(f"{schema.columns[column]}_{schema.categories[schema.columns[column]][code]}")
        return tuple(compress(names, self.kept))

    def transform(self, X: np.ndarray) -> np.ndarray:
        numbers = X if len(self.numeric) == X.shape[1] else X[:, self.numeric]
        return self._finish(self._assemble(self._impute(numbers), X))

    def _impute(self, numbers: np.ndarray) -> np.ndarray:
        missing = np.isnan(numbers)
        if not missing.any():
            return numbers
        if self.knn is None:
            return np.where(missing, self.medians, numbers)
        return shared(self.knn, [self.knn._fit_X, numbers], lambda: self.knn.transform(numbers))

    def _assemble(self, numbers: np.ndarray, X: np.ndarray) -> np.ndarray:
        numbers = numbers if self.scaling is None else self.scaling.apply(Rows(numbers))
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
