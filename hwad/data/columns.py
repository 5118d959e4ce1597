"""Parses a table's columns and decides which are predictors."""

import re

import numpy as np
import pandas as pd

from hwad.data import identity
from hwad.data.cells import Cells
from hwad.data.feature_groups import matching_columns
from hwad.data.options import TableOptions
from hwad.data.reading.layout import ROW_NAMES
from hwad.errors import HwadError, listed

MAX_LEVELS = 50
# Tree models work in single precision.
LARGEST_VALUE = 1e38
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d\d?[-/. ]*{MONTH}[-/., ]*|{MONTH}[- ](\d\d?,? )?)\d{{1,4}}([ T:].*)?", re.IGNORECASE
)


def sort_columns(
    cells: Cells,
    target: str,
    roles: dict[str, str],
    options: TableOptions,
    predictors: list[str] | None,
    notes: list[str],
) -> tuple[dict[str, np.ndarray], dict[str, np.ndarray], dict[str, np.ndarray]]:
    """Parse every column and sort it into predictors, covariates and identifiers."""
    names = [name for name in cells.columns if name != target]
    drop, keep, categorical = (
        set(matching_columns(getattr(options, option), names, f"dataset.{option}"))
        for option in ("drop", "keep", "categorical")
    )
    unused = (drop | set(roles.values()) | set(names) - set(predictors or names)) - keep
    columns, covariates, identifiers, dates = {}, {}, {}, []
    for name in dict.fromkeys([*(predictors or []), *names]):
        try:
            values = cells.labels(name) if name in categorical or name == roles.get("site") else cells.values(name)
        except HwadError:
            if name not in unused and not identity.names_participants(name, cells.text(name)):
                raise
            values = cells.labels(name)
        levels = set(values) - {None} if values.dtype == object else set()
        asked = name in keep or predictors is not None
        if name in unused:
            covariates[name] = values
            # Dropping the participant column must not hide that people are repeated.
            if predictors is None and identity.names_participants(name, values):
                identifiers[name] = values
        elif asked or (name in categorical and not identity.names_participants(name, values)):
            columns[name] = values
        elif levels and all(DATE.fullmatch(level) for level in levels):
            dates.append(name)
        elif name == ROW_NAMES or identity.is_identifier(name, values):
            identifiers[name] = values
        elif len(levels) > MAX_LEVELS:
            raise HwadError(
                f"Column '{name}' is text with {len(levels)} different values, such as {min(levels)[:30]!r}. Name it "
                "in dataset.group (participants), dataset.drop (not needed) or dataset.categorical (a predictor)."
            )
        else:
            columns[name] = values
        if name in columns and values.dtype != object and (np.abs(values) > LARGEST_VALUE).any():
            raise HwadError(f"Column '{name}' has values beyond 1e38. Rescale it, or name dataset.missing_values.")
    for what, left_out in (("identifiers", [name for name in identifiers if name not in unused]), ("dates", dates)):
        if left_out:
            notes.append(f"No predictors, because they are {what}: {listed(left_out)} (dataset.keep overrides).")
    if not any(pd.notna(values).any() for values in columns.values()):
        raise HwadError(f"{cells.source} has no predictor with values. Check the file, dataset.drop and dataset.keep.")
    return columns, covariates, identifiers
