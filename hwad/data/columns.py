"""Parses a table's columns and decides which are predictors."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from hwad.data import kinds
from hwad.data.advice import option
from hwad.data.cells import Cells
from hwad.data.feature_groups import matching_columns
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


def sort_columns(cells: Cells, target: str, options: TableOptions, known: list[str] | None) -> Columns:
    """`known` holds the predictors of a known format, whose other columns are not examined."""
    names = [name for name in cells.columns if name != target]
    drop, keep, categorical = (
        set(matching_columns(getattr(options, key), names, f"dataset.{key}")) for key in ("drop", "keep", "categorical")
    )
    site = options.site and cells.find(options.site)
    roles = {cells.find(name) for name in (options.id, options.group_column, *options.group_columns, site) if name}
    unused = (drop | roles | set(names) - set(known or names)) - keep
    columns = Columns(site=site, site_is_declared=bool(site), asked=keep | categorical | set(known or []))
    left_out: dict[str, list[str]] = {"identifiers": [], "dates": []}
    for name in dict.fromkeys([*(known or []), *names]):
        values = _parsed(cells, name, as_labels=name in categorical or name == columns.site, unused=name in unused)
        kind = None if known is not None or name == columns.site else _kind(name, values, columns.site is None)
        if kind == "identifiers" and name in categorical and not kinds.names_a_person(name):
            kind = None
        if name in unused and not kinds.names_an_id(name) and values.dtype == object and cells.error_cells(name).any():
            kind = None  # Numbers with a few faulty cells read as unique text.
        if kind == "identifiers":
            # Also if it is dropped or kept, which must not hide that people are repeated.
            columns.identifiers[name] = values
        if kind == "dates":
            columns.dates.append(name)
        if name in unused and not (kind == "site" and name not in drop | {options.group_column, options.id}):
            columns.covariates[name] = values
        elif kind is None or name in keep:
            if values.dtype == object:
                _refuse_lost_case(name, values, cells)
            _check_predictor(name, values, asked=name in columns.asked or name in cells.categorical)
            columns.predictors[name] = values
        elif kind == "site":
            columns.site, columns.covariates[name] = name, cells.labels(name)
            columns.notes.append(f"'{name}' is taken as the site, and is no predictor (dataset.keep overrides).")
        else:
            columns.covariates[name] = values
            left_out[kind] += [name] if name != ROW_NAMES or values.dtype == object else []
    for kind, found in left_out.items():
        if found:
            columns.notes.append(f"No predictors, because they are {kind}: {listed(found)} (dataset.keep overrides).")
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


def _kind(name: str, values: np.ndarray, needs_site: bool) -> str | None:
    if needs_site and kinds.is_site(name, values):
        return "site"
    if name == ROW_NAMES or kinds.is_named_identifier(name, values):
        return "identifiers"
    if kinds.is_date(name, values):
        return "dates"
    return "identifiers" if kinds.is_identifier(name, values) else None


def _check_predictor(name: str, values: np.ndarray, asked: bool) -> None:
    if values.dtype != object:
        if (np.abs(values) > LARGEST_VALUE).any():
            raise HwadError(f"Column '{name}' has values beyond 1e38. Rescale it, or name dataset.missing_values.")
    elif not asked and len(levels := set(values) - {None}) > MAX_LEVELS:
        raise HwadError(
            f"Column '{name}' is text with {len(levels)} different values, such as {min(levels)[:30]!r}. Add "
            f"{option('group', name)} if it names people, {option('drop', [name])} if it is not needed, or "
            f"{option('categorical', [name])} if it is a predictor."
        )


def _refuse_lost_case(name: str, values: np.ndarray, cells: Cells) -> None:
    """Genotypes such as AA, Aa and aa would become one category."""
    if len(set(values) - {None}) == 1:
        spellings = [text for text, count in Counter(cells.text(name)).items() if text and count >= len(values) / 10]
        if len(spellings) > 1 and all(text.isalpha() for text in spellings):
            raise HwadError(
                f"The values of '{name}' ({listed(spellings)}) differ only in letter case, which hwad ignores. "
                f"Write them in another way, or add {option('drop', [name])}."
            )


def personal_text(columns: Columns, people: np.ndarray) -> list[str]:
    """Text predictors that are all but unique to a person, as a name is on each of their visits."""
    count, found = len(set(people)), []
    for name, values in columns.predictors.items():
        if values.dtype == object and name not in columns.asked:
            first = np.unique(people, return_index=True)[1]
            if count < len(people) and kinds.is_identifier(name, values[first]):
                found.append(name)
    return found
