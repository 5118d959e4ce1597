"""`cv=external`: a second file as the held-out part of a sweep, read and checked as `validate` does."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, ClassVar, Literal

import numpy as np
import pandas as pd
from pydantic.dataclasses import dataclass

from hwad.data.dataset import Dataset
from hwad.data.splits import Fold
from hwad.data.table import as_screened
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.reader import Reader, table_about
from hwad.deploy.reference import Reference
from hwad.deploy.validation import external_cohort
from hwad.errors import HwadError
from hwad.settings import CHECKED, Folds


@dataclass(config=CHECKED, eq=False, repr=False)
class External:
    """Trains on the whole table and scores another, less the people whom the two share.

    Parameters
    ----------
    path : path or DataFrame
    target : str, optional
        Its label's column, if that has another name.
    where : str, optional
        The rows to score.
    shared_ids : "drop" or "keep", optional
        What to do with rows that have a training participant's ID but other values.
    inner_folds : int
    join : list of paths
        Its further tables, which are joined as the first cohort's were.

    Examples
    --------
    >>> data = hwad.load_table(cohort[:150], "diagnosis")
    >>> hwad.evaluate(GaussianNB(), data, cv=hwad.External(cohort[140:])).folds["n_test"].tolist()
    [50]
    """

    path: Any
    target: str | None = None
    where: str | None = None
    shared_ids: Literal["drop", "keep"] | None = None
    inner_folds: Folds = 3
    join: Any = ()
    evaluation: ClassVar = "external"

    def __deepcopy__(self, _: Any) -> External:
        return self  # Nothing in it changes, and it can hold a large table.

    def prepare(self, table: Dataset) -> Dataset:
        reader = Reader(table_about(table), table.schema, Reference.of(table), Fingerprints.of(table))
        try:
            other = external_cohort(
                reader,
                reader.cells_in(self.path),
                self.target,
                self.where,
                self.shared_ids,
                self.join,
                table.covariates,
            )
        except HwadError as error:
            raise HwadError(
                str(error)
                .replace("--shared-ids ", "cv.shared_ids=")
                .replace("--where", "cv.where")
                .replace("--join", "cv.join")
            ) from None
        people, size = np.concatenate([table.people, other.people + table.people.max() + 1]), len(other.y)
        # Without a site of its own, the file is one new site.
        sites = np.full(size, f"({other.name})", dtype=object) if other.sites is None else other.sites
        empty = {name: np.full(size, np.nan, dtype=values.dtype) for name, values in table.covariates.items()}
        notes = [
            f"The last {size} rows come from {other.name}, and were only scored.",
            *(f"In {other.name}: {note}" for note in (*other.notes, *reader.new_sites(other.sites))),
        ]
        both = replace(
            table,
            X=pd.concat([table.X, other.X.astype(table.X.dtypes)], ignore_index=True),
            y=np.concatenate([table.y, other.y]),
            ids=np.concatenate([table.ids, other.ids]),
            groups=None if table.groups is None and other.groups is None else people,
            sites=None if table.sites is None else np.concatenate([table.sites, sites]),
            covariates={
                name: np.concatenate([values, other.covariates.get(name, empty[name])])
                for name, values in table.covariates.items()
            },
            name=f"{table.name} and {other.name}",
            study=None,
            flow=(),
            cohorts=(table, other),
            notes=(*table.notes, *notes),
            reading=table.reading
            | {
                "external_rows": size,
                "incomparable": reader.incomparable(other.X, table.schema.encode(other.X)),
                "only_in_first_file": [name for name in table.covariates if name not in other.covariates],
            },
        )
        return as_screened(both)

    def split(self, X: Any, y: Any, groups: Any, table: Dataset) -> Iterator[Fold]:
        first = len(y) - table.reading["external_rows"]
        yield np.arange(first), np.arange(first, len(y))

    def describe(self) -> str:
        return "training on the first table and scoring the second, less the people whom they share"
