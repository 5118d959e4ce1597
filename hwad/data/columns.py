"""Parses a table's columns and decides which are predictors."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hwad.data import kinds
from hwad.data.advice import option
from hwad.data.cells import Cells
from hwad.data.feature_groups import matching_columns
from hwad.data.names import names_a_person
from hwad.data.options import TableOptions
from hwad.data.reading.layout import ROW_NAMES
from hwad.errors import HwadError, listed

MAX_LEVELS = 50
# Tree models work in single precision.
LARGEST_VALUE = 1e38


@dataclass
class Columns:
    predictors: dict[str, np.ndarray] = field(default_factory=dict)
    # Every other column but the target. The identifiers and the site are among them.
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    identifiers: dict[str, np.ndarray] = field(default_factory=dict)
    dates: list[str] = field(default_factory=list)
    site: str | None = None
    site_is_declared: bool = False
    # The columns that the user asked for, as predictors or as categories.
    asked: set[str] = field(default_factory=set)
    notes: list[str] = field(default_factory=list)

    def values(self, name: str) -> np.ndarray:
        return self.predictors[name] if name in self.predictors else self.covariates[name]


def sort_columns(cells: Cells, target: str, options: TableOptions, known: list[str] | None) -> Columns:
    """`known` holds the predictors of a known format, whose other columns are not examined."""
    names = [name for name in cells.columns if name != target]
    drop, keep, categorical = (
        set(matching_columns(getattr(options, key), names, f"dataset.{key}")) for key in ("drop", "keep", "categorical")
    )
    site = options.site and cells.find(options.site)
    roles = {
        cells.find(name)
        for name in (options.id, options.group_column, *options.group_columns, site, options.date)
        if name
    }
    unused = (drop | roles | set(names) - set(known or names)) - keep
    columns = Columns(site=site, site_is_declared=bool(site), asked=keep | categorical | set(known or []))
    not_the_site = drop | keep | {options.group_column, options.id}
    for name in dict.fromkeys([*(known or []), *names]):
        values = _parsed(cells, name, as_labels=name in categorical or name == site, unused=name in unused)
        may_be_site = columns.site is None and name not in not_the_site
        kind = None if known is not None or name == site else _kind(name, values, cells, may_be_site)
        if kind == "identifier" and name in categorical and not names_a_person(name):
            kind = None
        # These count also if the column is dropped or kept, which must not hide that people are repeated.
        if kind == "identifier":
            columns.identifiers[name] = values
        elif kind == "date":
            columns.dates.append(name)
        elif kind == "site":
            columns.site, values = name, cells.labels(name)
            columns.notes.append(
                f"'{name}' is taken as the site, and not used to predict unless it is in dataset.keep."
            )
        if name in keep or (kind is None and name not in unused):
            _check_predictor(name, values, cells, asked=name in columns.asked or name in cells.categorical)
            columns.predictors[name] = values
        else:
            columns.covariates[name] = values
    for what, found in (("identifiers", columns.identifiers), ("dates", columns.dates)):
        # The numbers that R and pandas put before the rows need no mention.
        if left_out := [name for name in found if name not in unused | keep | {ROW_NAMES}]:
            columns.notes.append(f"Set aside as {what}, unless named in dataset.keep: {listed(left_out)}.")
    if not any(pd.notna(values).any() for values in columns.predictors.values()):
        raise HwadError(f"{cells.source} has no predictor with values. Check the file, dataset.drop and dataset.keep.")
    return columns


def _parsed(cells: Cells, name: str, as_labels: bool, unused: bool) -> np.ndarray:
    try:
        return cells.labels(name) if as_labels else cells.values(name)
    except HwadError:
        # IDs may mix numbers and words, and nothing is lost by a fault in a column that is not used.
        if unused or kinds.is_named_identifier(name, cells.text(name)):
            return cells.text(name)
        raise


def _kind(name: str, values: np.ndarray, cells: Cells, may_be_site: bool) -> str | None:
    if may_be_site and kinds.is_site(name, values):
        return "site"
    if name == ROW_NAMES or kinds.is_named_identifier(name, values):
        return "identifier"
    if kinds.is_date(name, values):
        return "date"
    # Numbers with a few faulty cells read as unique text.
    return "identifier" if kinds.is_identifier(name, values) and not cells.error_cells(name).any() else None


def _check_predictor(name: str, values: np.ndarray, cells: Cells, asked: bool) -> None:
    if values.dtype != object:
        if (np.abs(values) > LARGEST_VALUE).any():
            raise HwadError(f"Column '{name}' has values beyond 1e38. Rescale it, or name dataset.missing_values.")
        return
    levels = set(values) - {None}
    if len(levels) > MAX_LEVELS and not asked:
        raise HwadError(
            f"Column '{name}' is text with {len(levels)} different values, such as {min(levels)[:30]!r}. Add "
            f"{option('group', name)} if it names people, {option('drop', [name])} if it is not needed, or "
            f"{option('categorical', [name])} if it is a predictor."
        )
    if len(levels) == 1:
        # Genotypes such as AA, Aa and aa would become one category.
        spellings = [text for text, count in Counter(cells.text(name)).items() if text and count >= len(values) / 10]
        if len(spellings) > 1 and all(text.isalpha() for text in spellings):
            raise HwadError(
                f"The values of '{name}' ({listed(spellings)}) differ only in letter case, which hwad ignores. "
                f"Write them in another way, or add {option('drop', [name])}."
            )


def personal_text(columns: Columns, people: np.ndarray) -> list[str]:
    """Text predictors that are all but unique to a person, as a name is on each of their visits."""
    first, found = np.unique(people, return_index=True)[1], []
    for name, values in columns.predictors.items():
        if values.dtype == object and name not in columns.asked and len(first) < len(people):
            same_on_each_visit = np.mean(values == values[first][people]) > 0.9
            if same_on_each_visit and kinds.is_identifier(name, values[first]):
                found.append(name)
    return found
