"""Splitters that take their folds from a column of the table, which they get as `table`."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from pydantic import Field
from pydantic.dataclasses import dataclass

from hwad.data.dataset import Dataset, find_name, folded
from hwad.data.dates import as_date, as_dates
from hwad.data.splits import Fold
from hwad.data.table import as_screened
from hwad.errors import HwadError, listed
from hwad.settings import CHECKED, Folds

# In a column of folds, these mark the rows that are never held out.
ALWAYS_TRAINING = {"-1", "train", "training"}
MOST_FOLDS = 100


@dataclass(config=CHECKED, eq=False)
class Temporal:
    """Trains on the past and scores the people who came later. The table needs a `date`.

    Later rows of someone who was seen before the cut-off are in neither part.

    Parameters
    ----------
    cutoff : str, optional
        The first day that is held out, such as "2018-01-01".
    test_size : float
        Without a cut-off, about this share of the people is held out.
    inner_folds : int

    Examples
    --------
    >>> data = hwad.load_table(cohort.assign(year=2010 + np.arange(200) % 5), "diagnosis", date="year")
    >>> hwad.evaluate(GaussianNB(), data, cv=hwad.Temporal("2013")).folds["n_test"].tolist()
    [80]
    """

    cutoff: str | None = None
    test_size: Annotated[float, Field(gt=0, lt=1)] = 0.3
    inner_folds: Folds = 3
    evaluation: ClassVar = "temporal"

    def _parts(self, table: Dataset) -> tuple[np.ndarray, np.ndarray, np.datetime64]:
        if not (name := table.reading.get("date")):
            raise HwadError("cv=temporal needs each row's date. Name its column with dataset.date.")
        dates = as_dates(table.column(name).to_numpy(), name)
        if missing := np.isnat(dates).sum():
            raise HwadError(f"'{name}' is empty in {missing} rows. Fill them in, or leave them out with dataset.where.")
        first = pd.Series(dates).groupby(table.people).transform("min").to_numpy("datetime64[D]")
        arrivals = np.sort(first[table.first_rows])
        # Nobody is parted from others of the same day.
        days = np.unique(arrivals)
        later = 1 - np.searchsorted(arrivals, days) / len(arrivals)
        nearest = days[np.abs(np.where(later < 1, later, np.inf) - self.test_size).argmin()]
        cutoff = nearest if self.cutoff is None else as_date(self.cutoff, "cv.cutoff")
        if not arrivals[0] < cutoff <= arrivals[-1]:
            raise HwadError(
                f"People were first seen from {arrivals[0]} to {arrivals[-1]}. Give a cv.cutoff between those days."
            )
        return np.flatnonzero(dates < cutoff), np.flatnonzero(first >= cutoff), cutoff

    def prepare(self, table: Dataset) -> Dataset:
        train, test, cutoff = self._parts(table)
        note = f"The people first seen from {cutoff} on were held out."
        if unused := len(table.y) - len(train) - len(test):
            note += f" {unused} rows are later visits of earlier people, and were not used."
        return replace(table, notes=(*table.notes, note), reading=table.reading | {"design": note})

    def split(self, X: Any, y: Any, groups: Any, table: Dataset) -> Iterator[Fold]:
        yield self._parts(table)[:2]

    def describe(self) -> str:
        return "training on the past and scoring the people who were first seen " + (
            f"from {self.cutoff} on" if self.cutoff else "last"
        )


@dataclass(config=CHECKED, eq=False)
class Predefined:
    """Holds out each value of a column in turn. Rows marked -1 or `train` are never held out.

    Parameters
    ----------
    column : str
        It is no predictor.
    inner_folds : int

    Examples
    --------
    >>> data = hwad.load_table(cohort.assign(part=["train"] * 150 + ["test"] * 50), "diagnosis")
    >>> hwad.evaluate(GaussianNB(), data, cv=hwad.Predefined("part")).folds["n_test"].tolist()
    [50]
    """

    column: str
    inner_folds: Folds = 3
    evaluation: ClassVar = "predefined"

    def prepare(self, table: Dataset) -> Dataset:
        name = find_name(self.column, table.column_names, "column")
        if name not in table.X:
            return table
        if table.X.shape[1] == 1:
            raise HwadError(f"'{name}' is the only predictor, so it cannot give the folds. Choose another cv.column.")
        feature_groups = {
            key: kept
            for key, names in table.feature_groups.items()
            if (kept := [each for each in names if each != name])
        }
        covariates, note = (
            table.covariates | {name: table.X[name].to_numpy()},
            f"'{name}' gives the folds, and is no predictor.",
        )
        changes: dict[str, Any] = {
            "covariates": covariates,
            "feature_groups": feature_groups,
            "notes": (*table.notes, note),
        }
        return as_screened(replace(table, X=table.X.drop(columns=name), **changes))

    def split(self, X: Any, y: Any, groups: Any, table: Dataset) -> Iterator[Fold]:
        column = table.column(self.column)
        if column.isna().any():
            raise HwadError(
                f"'{column.name}' has empty cells. Give each row its fold, or -1 if it is only for training."
            )
        marks = column.map(lambda value: folded(value) if isinstance(value, str) else f"{value:g}")
        folds = [
            mark for mark in marks[column.sort_values(kind="stable").index].unique() if mark not in ALWAYS_TRAINING
        ]
        if not 0 < len(folds) <= MOST_FOLDS or marks.nunique() < 2:
            raise HwadError(
                f"'{column.name}' must name from 2 to {MOST_FOLDS} parts, such as train and test. Check cv.column."
            )
        if len(folds) > 1 and any(mark.startswith("test") for mark in folds):
            raise HwadError(
                f"'{column.name}' has the parts {listed(folds)}, and each would be trained on to score the others. "
                "hwad tunes within the training rows, so mark all but the test rows as train."
            )
        for mark in folds:
            yield np.flatnonzero(marks != mark), np.flatnonzero(marks == mark)

    def describe(self) -> str:
        return f"the folds that the column '{self.column}' defines, each held out in turn"
