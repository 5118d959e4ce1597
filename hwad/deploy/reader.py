"""Reads another table as a training table was read, and says how the two differ."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import UNKNOWN_SITE, Dataset, Rows, Schema, folded, outcome_of
from hwad.data.ids import id_key, with_joined_ids
from hwad.data.names import names_a_person, names_an_id, words
from hwad.data.reading.files import read_cells
from hwad.data.reading.frames import cells_of_frame
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.overlap import people_in
from hwad.deploy.reference import Reference
from hwad.deploy.visits import built
from hwad.errors import HwadError, counted, listed
from hwad.stats.privacy import enough
from hwad.studies import study_named

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

type Source = str | Path | pd.DataFrame | Cells

FLAG_WORDS = {
    "mostly_missing": "with most values missing",
    "far_from_training": "unlike any in training",
    "unknown_category": "with a category that training did not have",
}
FEWEST_TO_COMPARE, MOST_COMPARED = 5, 2000


class Inspection(NamedTuple):
    """Of a table, or of a block of its rows."""

    flags: np.ndarray
    # These two mark columns.
    empty_columns: np.ndarray
    unknown_categories: np.ndarray


def compared_rows(count: int) -> np.ndarray:
    """Marks the evenly spread rows that stand for a table when it is compared with training."""
    return np.arange(count) % (count // MOST_COMPARED + 1) == 0


def table_about(dataset: Dataset) -> dict[str, Any]:
    """What a `Reader` must know of the training table."""
    sites = [] if dataset.sites is None else np.unique(dataset.sites).tolist()
    return {
        "classes": list(dataset.classes),
        "outcome": dataset.outcome.stored,
        "reading": dataset.reading,
        "sites": [site for site in sites if enough(dataset.people[dataset.sites == site])],
        "data": {"name": dataset.name, "synthetic": dataset.synthetic, "rows": len(dataset.y)},
        "serious_findings": [],
    }


@dataclass(repr=False)
class Reader:
    # Plain data, such as the classes and how tables are read.
    about: dict[str, Any]
    schema: Schema
    reference: Reference
    fingerprints: Fingerprints

    def used_columns(self) -> Collection[str]:
        return self.schema.columns

    @property
    def needed_columns(self) -> Collection[str]:
        """Those without which the predictions would change."""
        return self.about.get("needed_columns", self.schema.columns)

    def needs(self) -> set[str]:
        """Which of `Rows.metadata` the rows must come with."""
        return set()

    @property
    def outcome(self) -> Outcome:
        return outcome_of(self.about)

    def cells_in(self, table: Source, sheet: str | None = None, decimal: str | None = None) -> Cells:
        if isinstance(table, Cells):
            return table
        if isinstance(table, pd.DataFrame):
            return cells_of_frame(table, "the table")
        if not isinstance(table, str | Path):
            raise HwadError("Columns are matched by name, so the table must be a DataFrame or a file's path.")
        reading, columns = self.about["reading"], list(self.schema.columns)
        download = study_named(reading.get("study")).download(Path(table).expanduser(), columns, reading)
        return download or read_cells(table, [*columns, *filter(None, [reading["id"]])], sheet, decimal)

    def read(self, cells: Cells, join: Any = (), scored: bool = False) -> Cells:
        """The table with its columns under their training names, and training's missing-value codes blanked.

        Unless it is to be `scored`, it can lack the columns that the model does not need.
        """
        reading, columns = self.about["reading"], list(self.schema.columns)
        cells = study_named(reading.get("study")).standardised(cells, columns, reading)
        cells = built(cells, join, reading, self.needed_columns, self.outcome if scored else None)
        present = {folded(name) for name in cells.columns}
        absent = [name for name in columns if folded(name) not in present]
        needed = [name for name in absent if name in self.needed_columns]
        if lacking := needed or (absent if scored else []):
            tables = [each["name"] for each in reading.get("recipe", {}).get("join", [])]
            joins = f", or join the tables {listed(tables)} with --join" if tables else ""
            purpose = "the model needs" if needed else "are needed to recognise training rows"
            raise HwadError(
                f"{cells.source} lacks the column{'s' * (len(lacking) > 1)} {listed(lacking)}, which {purpose}. "
                f"Add or rename them{joins}; cells may be empty."
            )
        cells = replace(cells, columns=cells.columns | dict.fromkeys(absent, pa.nulls(len(cells), pa.string())))
        for joined, parts in reading["joined_ids"].items():
            if present.issuperset(map(folded, parts)):
                cells = with_joined_ids(cells, joined, parts)
        return cells.with_known_missing(reading["missing_values"])

    def id_columns(self, cells: Cells) -> list[str]:
        """The table's columns that can name its people: training's ID column first, then those named for a person."""
        trained = folded(self.about["reading"]["id"] or "")
        predictors = set(map(folded, self.schema.columns))
        others = [name for name in cells.columns if folded(name) not in predictors]
        same = [name for name in others if folded(name) == trained]
        named = [name for name in others if names_a_person(name) or words(name) == "id"]
        # Only as a last resort, since site_id or scanner_id names nobody.
        unique = (name for name in others if names_an_id(name) and len(set(cells.text(name))) > len(cells) / 2)
        return list(dict.fromkeys([*same, *named])) or list(islice(unique, 1))

    def doubts(self, inspections: Sequence[Inspection]) -> list[str]:
        """What is wrong with the table as a whole, for this model."""
        columns = pd.Index(self.schema.columns)
        empty = np.all([each.empty_columns for each in inspections], axis=0)
        unknown = np.any([each.unknown_categories for each in inspections], axis=0)
        flags = np.concatenate([each.flags for each in inspections])
        found = {
            "Empty in every row, and so imputed": columns[
                empty & (self.reference.missing < 1) & columns.isin(self.needed_columns)
            ],
            "Categories that training did not have, which are ignored, in": columns[unknown],
            "Flagged": [
                f"{counted(count, 'row')} {FLAG_WORDS[flag]}"
                for flag, count in Counter(flags[flags != ""].tolist()).items()
            ],
        }
        return [f"{problem}: {listed(names)}." for problem, names in found.items() if len(names)]

    def incomparable(self, frame: pd.DataFrame, X: np.ndarray) -> dict[str, str]:
        """Of the columns that reach the model, those that are not as in training."""
        compared = compared_rows(len(X))
        return self.incomparable_in_sample(frame[compared], X[compared])

    def incomparable_in_sample(self, frame: pd.DataFrame, X: np.ndarray) -> dict[str, str]:
        """From the `compared_rows`. A few rows cannot show it."""
        if len(X) < FEWEST_TO_COMPARE:
            return {}
        used, found = self.used_columns(), self.reference.incomparable(frame, X, self.schema)
        return {name: reason for name, reason in found.items() if name in used or name in self.schema.confounders}

    def predictors(self, cells: Cells, names: Sequence[str] | None = None) -> pd.DataFrame:
        """All of them, or those with the given `names`."""
        spelled = {folded(name): name for name in cells.columns}

        def parsed(name: str) -> np.ndarray | None:
            source = name if name in cells.columns else spelled[folded(name)]
            return cells.labels(source) if name in self.schema.categories else cells.numbers(source, required=True)

        return pd.DataFrame({name: parsed(name) for name in names or self.schema.columns})

    def _sites_in(self, cells: Cells, column: str) -> np.ndarray:
        """In training's spelling. They match as IDs do."""
        trained, labels = self.about.get("sites", []), cells.labels(column)
        known = {id_key(site): site for site in trained}
        spelled = {each: each if each in trained else known.get(id_key(each), each) for each in set(labels) - {None}}
        return np.array([spelled.get(each, UNKNOWN_SITE) for each in labels], dtype=object)

    def sites(self, cells: Cells) -> np.ndarray | None:
        """None if the table or training has no such column."""
        name = folded(self.about["reading"].get("site") or "")
        column = next((each for each in cells.columns if name and folded(each) == name), None)
        return None if column is None else self._sites_in(cells, column)

    def new_sites(self, sites: np.ndarray | None) -> list[str]:
        """A note on the rows that no harmonisation can adjust."""
        count = 0 if sites is None else int(np.isin(sites, self.about.get("sites", []), invert=True).sum())
        note = f"{counted(count, 'row')} of sites that training had few or no people of got no adjustment for the site."
        return [note] if count else []

    def needed_sites(self, cells: Cells) -> np.ndarray | None:
        """None unless a step needs them."""
        if "sites" not in self.needs():
            return None
        return self._sites_in(cells, cells.find(self.about["reading"].get("site") or "site"))

    def rows(self, cells: Cells, frame: pd.DataFrame) -> Rows:
        """With the sites and people, if a step needs them."""
        sites = self.needed_sites(cells)
        people = people_in(self, cells).codes if self.needs() - {"sites"} else None
        return Rows(self.schema.encode(frame), sites=sites, people=people, schema=self.schema)

    def inspect(self, frame: pd.DataFrame, X: np.ndarray) -> Inspection:
        needed = frame.columns.isin(self.needed_columns) & (self.reference.missing < 1)
        missing = frame.isna().to_numpy()
        unknown = frame.columns.isin(self.schema.categories) & (X.min(axis=0) == -1)
        return Inspection(self.reference.flags(X, missing[:, needed], self.schema), missing.all(axis=0), unknown)
