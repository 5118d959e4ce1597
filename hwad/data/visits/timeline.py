"""Each person's visits in order, around their index visit."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.visits.keys import TINY, Times


@dataclass
class Timeline:
    # A code for each row's person, or -1 if it has none.
    owner: np.ndarray
    times: Times
    # Whether a row can be its person's index visit.
    eligible: np.ndarray
    # How far after the index visit a predictor can have been measured.
    reach: float

    @cached_property
    def person(self) -> np.ndarray:
        """The owner, or -1 if the row has no time and so no place on the timeline."""
        return np.where(np.isnan(self.times.values), -1, self.owner)

    def first(self, rows: np.ndarray, by: np.ndarray | None = None) -> np.ndarray:
        """For each row, the position of its person's earliest among `rows`, or of their lowest `by`; else -1."""
        among = np.flatnonzero(rows & (self.person >= 0))
        order = among[np.lexsort((self.times.values[among], (self.times.values if by is None else by)[among]))]
        people, first = np.unique(self.person[order], return_index=True)
        # The extra entry answers the code -1.
        positions = np.full(self.person.max() + 2, -1)
        positions[people] = order[first]
        return positions[self.person]

    def last(self, rows: np.ndarray) -> np.ndarray:
        return self.first(rows, by=-self.times.values)

    @staticmethod
    def at(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
        """Empty where the position is -1."""
        return np.append(values, np.array([None if values.dtype == object else np.nan]))[positions]

    def on_index(self, labels: np.ndarray) -> np.ndarray:
        """Empty on every other row."""
        return self.at(labels, np.where(self.is_index, self.index, -1))

    @cached_property
    def index(self) -> np.ndarray:
        return self.first(self.eligible)

    @property
    def is_index(self) -> np.ndarray:
        return self.index == np.arange(len(self.index))

    @cached_property
    def elapsed(self) -> np.ndarray:
        """Since the person's index visit."""
        return self.times.values - self.at(self.times.values, self.index)

    @property
    def so_far(self) -> np.ndarray:
        """The visits up to the index visit."""
        return self.elapsed <= 0

    @property
    def later(self) -> np.ndarray:
        """The visits that no predictor can come from."""
        return self.elapsed > self.reach + TINY

    @property
    def is_last(self) -> np.ndarray:
        return self.last(self.person >= 0) == np.arange(len(self.person))

    def slopes(
        self, values: pd.DataFrame, rows: np.ndarray, recorded: Mapping[str, np.ndarray] | None = None
    ) -> pd.DataFrame:
        """For each person's code, the least-squares change of each column in one unit of time, over those rows.

        A joined column was `recorded` at times of its own, and one record can stand beside several visits.
        """
        values, people = values[rows], self.person[rows]
        times = values.notna().mul(self.elapsed[rows], axis=0)
        for name, own in (recorded or {}).items():
            if name in values:
                times[name] = own[rows]
                values[name] = values[name].mask(pd.MultiIndex.from_arrays([people, own[rows]]).duplicated())
        times = times.where(values.notna())
        times, values = (each - each.groupby(people).transform("mean") for each in (times, values))
        squares = (times**2).groupby(people).sum()
        return (times * values).groupby(people).sum() / squares.where(squares > TINY**2)


@dataclass
class Derived:
    """An outcome that was worked out from the later visits."""

    # With a value on each index visit's row.
    columns: dict[str, np.ndarray] = field(default_factory=dict)
    # The table's options that it changes, such as the target.
    options: dict[str, Any] = field(default_factory=dict)
    # The columns that it was read from, and that must reach nothing else.
    used_up: list[str] = field(default_factory=list)
    # Each reason for leaving people out, with the rows to keep.
    kept: dict[str, np.ndarray] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # For the dataset's `reading`.
    reading: dict[str, Any] = field(default_factory=dict)
