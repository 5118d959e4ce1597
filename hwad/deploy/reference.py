"""What a saved model remembers of its training table: enough to spot strange rows and shift."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, Schema
from hwad.stats.metrics import ratio
from hwad.stats.privacy import commonest, enough, is_few, withheld

MOSTLY_MISSING, OFTEN = 0.5, 1 / 3
# A row is far out if one value exceeds the training range by more than this share of the range.
SMALLEST_MARGIN = 0.5


@dataclass
class Reference:
    low: np.ndarray
    high: np.ndarray
    margin: float
    mean: np.ndarray
    sd: np.ndarray
    missing: np.ndarray
    # For each categorical column, the training share of each level.
    shares: dict[str, np.ndarray]

    @classmethod
    def of(cls, dataset: Dataset) -> Reference:
        frame, schema, X = dataset.X, dataset.schema, dataset.rows.X
        numbers = pd.DataFrame(X)
        # How far each column's extreme lies beyond the other rows: what a new row does by chance.
        ordered, last = np.sort(X, axis=0), np.isfinite(X).sum(axis=0) - 1
        low, second_low, second_high, high = np.take_along_axis(
            ordered, np.array([0 * last, 0 * last + 1, last - 1, last]).clip(0, len(X) - 1), axis=0
        )
        beyond = np.where(high == X, ratio(high - second_high, second_high - low), 0)
        beyond = np.fmax(beyond, np.where(low == X, ratio(second_low - low, high - second_low), 0))
        margin = max(SMALLEST_MARGIN, float(np.quantile(np.nan_to_num(beyond).max(axis=1), 0.98)))
        shares = {
            name: np.bincount(X[:, schema.columns.index(name)].astype(int), minlength=len(levels)) / len(X)
            for name, levels in schema.categories.items()
        }
        statistics = numbers.mean().to_numpy(), numbers.std().to_numpy(), frame.isna().mean().to_numpy()
        return cls(low, high, margin, *statistics, shares)

    def flags(self, X: np.ndarray, missing: np.ndarray, schema: Schema) -> np.ndarray:
        """For each row, why its prediction deserves doubt; empty if there is no reason.

        `missing` covers the columns whose gaps matter.
        """
        numeric = np.array([name not in schema.categories for name in schema.columns]) & (self.high > self.low)
        slack = self.margin * (self.high - self.low)
        far = (((self.low - X > slack) | (X - self.high > slack)) & numeric).any(axis=1)
        if numeric.sum() >= 10:
            far |= (((self.low > X) | (self.high < X)) & numeric).sum(axis=1) > numeric.sum() / 2
        unseen = (X[:, [schema.columns.index(name) for name in schema.categories]] == -1).any(axis=1)
        empty = missing.mean(axis=1) > MOSTLY_MISSING
        return np.select([empty, far, unseen], ["mostly_missing", "far_from_training", "unknown_category"], "")

    def incomparable(self, frame: pd.DataFrame, X: np.ndarray, schema: Schema) -> dict[str, str]:
        """The columns that do not hold what they held in training, as after a change of units, each with the reason."""
        present = frame[list(schema.columns)].notna().to_numpy()
        count, numbers = present.sum(axis=0), pd.DataFrame(X)
        is_text, width = np.isin(schema.columns, list(schema.categories)), self.high - self.low
        outside = ratio(((self.low > X) | (self.high < X)).sum(axis=0), count, 0.0)
        far = ratio(((self.low - width > X) | (self.high + width < X)).sum(axis=0), count, 0.0)
        spread, level = ratio(numbers.std().to_numpy(), self.sd), ratio(numbers.mean().to_numpy(), self.mean)
        # Other units multiply the mean and the spread alike.
        rescaled = (self.low >= 0) & ((np.fmax(spread, level) < 0.45) | (np.fmin(spread, level) > 2.2))
        # Only a column of two values has all the variance that its range allows. One sex alone is no fault.
        measured = ~is_text & (self.sd**2 < 0.99 * (self.mean - self.low) * (self.high - self.mean))
        reasons = {
            "mostly empty": 1 - count / len(X) > self.missing + MOSTLY_MISSING,
            "often a category that training did not have": is_text & (outside > OFTEN),
            "coded in another way": ~is_text & ~measured & (width > 0) & (outside > 0.05),
            "often outside the training range": ~is_text & (outside > OFTEN),
            "partly far outside the training range": ~is_text & (width > 0) & (far > 0.05) & (far * count >= 3),
            "all but constant": measured & (spread < 0.02),
            "on another scale": measured & rescaled & (count >= 30),
        }
        found = np.select(list(reasons.values()), list(reasons), "")
        return {name: str(reason) for name, reason in zip(schema.columns, found, strict=True) if reason}

    def _difference(self, column: int, values: np.ndarray, people: np.ndarray, training_rows: int) -> float:
        """Undefined if it would tell the values of a handful of people, here or in training."""
        known = np.isfinite(values)
        unusual = len(np.unique(people[known & (values != commonest(values))]))
        if not enough(people[known]) or is_few(unusual) or is_few(round((1 - self.missing[column]) * training_rows)):
            return np.nan
        return float(ratio(values[known].mean() - self.mean[column], self.sd[column]))

    def _level_difference(self, name: str, codes: np.ndarray, people: np.ndarray, training_rows: int) -> float:
        """That of the level whose share has changed the most, among those that enough people have."""
        shares, levels = self.shares[name], range(len(self.shares[name]))
        here = np.array([np.mean(codes == level) for level in levels])
        by_level = ratio(here - shares, np.sqrt(shares * (1 - shares)), 0.0)
        # The last count is of the levels that training did not have.
        hidden = withheld([len(np.unique(people[codes == level])) for level in (*levels, -1)])
        hidden |= withheld(np.round(shares * training_rows).astype(int).tolist())
        shown = [by_level[level] for level in levels if level not in hidden and (here[level] or shares[level])]
        return max(shown, key=abs, default=np.nan)

    def shift(
        self, frame: pd.DataFrame, schema: Schema, people: np.ndarray, training_rows: int
    ) -> list[dict[str, Any]]:
        """Each predictor's standardised difference from training, the largest first."""
        differences = np.array(
            [
                self._level_difference(name, values, people, training_rows)
                if name in self.shares
                else self._difference(column, values, people, training_rows)
                for column, (name, values) in enumerate(zip(schema.columns, schema.encode(frame).T, strict=True))
            ]
        )
        missing = frame[list(schema.columns)].isna().mean().to_numpy()
        order = np.argsort(-np.fmax(np.abs(differences), np.abs(missing - self.missing)), kind="stable")
        return [
            {"Predictor": schema.columns[column]}
            | {"Standardised difference": float(differences[column]) if np.isfinite(differences[column]) else None}
            | {"Missing in training": float(self.missing[column]), "Missing here": float(missing[column])}
            for column in order
        ]
