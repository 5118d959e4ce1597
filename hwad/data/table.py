"""From cells to a Dataset that is safe to evaluate. DARWIN, ADNI and users' tables all pass through here."""

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pydantic.dataclasses import dataclass

from hwad.data import identity
from hwad.data.cells import Cells
from hwad.data.dataset import Dataset, folded
from hwad.data.feature_groups import declared_groups, matching_columns, numbered_groups
from hwad.data.filters import matching_rows
from hwad.data.labels import class_map, ordered_classes
from hwad.data.reader import MAX_COLUMNS, ROW_NAMES, cells_of_frame, read_cells
from hwad.errors import HwadError, listed
from hwad.settings import CHECKED, Names, one_or_many

MAX_ROWS = 200_000
MAX_CELLS = 100_000_000
MAX_LEVELS = 50
# Tree models work in single precision.
LARGEST_VALUE = 1e38
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d\d?[-/. ]*{MONTH}[-/., ]*|{MONTH}[- ](\d\d?,? )?)\d{{1,4}}([ T:].*)?", re.IGNORECASE
)
DECIMAL_MARKS = {"point": ".", "comma": ",", None: None}

# A reason for leaving rows out, and a function that marks the rows to keep.
Step = tuple[str, Callable[[Cells], np.ndarray]]


@dataclass(frozen=True, config=CHECKED)
class TableOptions:
    """What each column is for. docs/data.md describes every option."""

    target: str
    id: str | None = None
    group: str | None = None
    group_pattern: str | None = None
    independent: bool = False
    site: str | None = None
    positive: Any = None
    drop: Names = ()
    keep: Names = ()
    categorical: Names = ()
    feature_groups: dict[str, Names] | None = None
    classes: list[Any] | dict[Any, Any] | None = None
    where: str | dict[str, Any] | None = None
    missing_values: dict[str, Any] | list[Any] | None = None

    @property
    def missing_codes(self) -> dict[str, list[Any]]:
        codes = self.missing_values or {}
        return {name: one_or_many(each) for name, each in codes.items()} if isinstance(codes, dict) else {"*": codes}


def load_table(
    path: str | Path | pd.DataFrame,
    target: str,
    *,
    sheet: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    **options: Any,
) -> Dataset:
    """Read a file or a DataFrame. `options` are the fields of TableOptions."""
    checked = TableOptions(target=target, **options)
    if decimal not in DECIMAL_MARKS:
        raise HwadError(f"dataset.decimal is '{decimal}'. Choose point or comma.")
    if isinstance(path, pd.DataFrame):
        return build_dataset("table", cells_of_frame(path, "the table"), checked)
    cells = read_cells(path, [checked.target], sheet and str(sheet), DECIMAL_MARKS[decimal])
    return build_dataset(Path(path).stem, cells, checked)


def build_dataset(
    name: str,
    cells: Cells,
    options: TableOptions,
    predictors: list[str] | None = None,
    before: tuple[Step, ...] = (),
    after: tuple[Step, ...] = (),
) -> Dataset:
    """`predictors` fixes the columns of a known format; `before` and `after` are its own rules for rows."""
    if len(cells) > MAX_ROWS or len(cells.columns) > MAX_COLUMNS or len(cells) * len(cells.columns) > MAX_CELLS:
        raise HwadError(
            f"{cells.source} has {len(cells):,} rows and {len(cells.columns):,} columns. The limits are {MAX_ROWS:,} "
            f"rows, {MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Evaluate a part of it."
        )
    target = cells.find(options.target)
    cells, mapping, flow, notes = _select_rows(
        cells.with_missing(options.missing_codes), target, options, before, after
    )
    classes = ordered_classes(mapping, target, options.positive)
    y = np.array([classes.index(mapping[folded(label)]) for label in cells.labels(target)])
    roles = {role: cells.find(given) for role in ("id", "group", "site") if (given := getattr(options, role))}
    columns, covariates, identifiers = _sort_columns(cells, target, roles, options, predictors, notes)
    ids, participants, id_column = _participants(cells, roles, identifiers, options)
    feature_groups, feature_types = numbered_groups(list(columns))
    if options.feature_groups:
        feature_groups, feature_types = declared_groups(options.feature_groups, list(columns)), {}
    sites = cells.labels(roles["site"]) if "site" in roles else None
    dataset = Dataset(
        name,
        pd.DataFrame(columns),
        y,
        classes,
        ids,
        sites=None if sites is None else np.where(pd.isna(sites), "(unknown)", sites),
        feature_groups=feature_groups,
        feature_types=feature_types,
        covariates=covariates,
        flow=flow,
        reading={"id": id_column, "target": target, "classes": mapping, "missing_values": options.missing_codes}
        | {"group": roles.get("group"), "group_pattern": options.group_pattern},
    )
    groups, grouping_notes = identity.fold_groups(dataset.rows.X, participants)
    return replace(dataset, groups=groups, notes=(*notes, *grouping_notes))


def _select_rows(
    cells: Cells, target: str, options: TableOptions, before: tuple[Step, ...], after: tuple[Step, ...]
) -> tuple[Cells, dict[str, str], tuple[dict[str, Any], ...], list[str]]:
    def labels(rows: Cells) -> list[str]:
        return [folded(label or "") for label in rows.labels(target)]

    mapping = class_map(cells.labels(target), options.classes)
    steps: list[Step] = [*before]
    if where := options.where:
        steps.append(("outside dataset.where", lambda rows: matching_rows(rows, where)))
    steps.append(("no label", lambda rows: np.array(labels(rows)) != ""))
    steps.append(("label not in dataset.classes", lambda rows: np.isin(labels(rows), list(mapping))))

    def counted(step: str, rows: Cells) -> dict[str, Any]:
        counts = pd.Series([mapping.get(label, "(other or none)") for label in labels(rows)]).value_counts()
        return {"step": step, "rows": len(rows), "by_class": counts.to_dict()}

    flow, notes = [counted("In the file", cells)], []
    for reason, rule in [*steps, *after]:
        keep = rule(cells)
        if not keep.any():
            raise HwadError(f"No row of {cells.source} is left after removing those with: {reason}. Check the table.")
        if not keep.all():
            flow.append(counted(f"Left out: {reason}", cells.take(~keep)))
            notes.append(f"{(~keep).sum():,} of {len(keep):,} rows left out: {reason}.")
            cells = cells.take(keep)
    remaining = set(labels(cells))
    mapping = {label: name for label, name in mapping.items() if label in remaining}
    return cells, mapping, (*flow, counted("Evaluated", cells)), notes


def _sort_columns(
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


def _participants(
    cells: Cells, roles: dict[str, str], identifiers: dict[str, np.ndarray], options: TableOptions
) -> tuple[np.ndarray, np.ndarray | None, str | None]:
    """Each row's ID, the participant it belongs to, and the column that holds the IDs."""
    ranked = sorted(
        identifiers,
        key=lambda name: (not identity.names_participants(name, identifiers[name]), identifiers[name].dtype != object),
    )
    # Row numbers that R or pandas added identify nobody.
    ranked = [name for name in ranked if name != ROW_NAMES or identifiers[name].dtype == object]
    id_column = roles.get("id") or next(iter(ranked), roles.get("group"))
    ids = row_ids(cells, id_column)
    if "group" in roles or options.group_pattern:
        source = roles.get("group", id_column)
        if source is None:
            raise HwadError("dataset.group_pattern needs a column to read. Add dataset.id=COLUMN.")
        return ids, participants_in(cells, source, options.group_pattern), id_column
    if options.independent or id_column is None:
        return ids, None, id_column
    candidates = {name: participants_in(cells, name) for name in [id_column, *ranked]}
    source = min(candidates, key=lambda name: len(set(candidates[name])) + pd.isna(candidates[name]).sum())
    if len(set(candidates[source])) == len(cells):
        identity.refuse_shared_stems(id_column, ids)
    return ids, candidates[source], id_column


def row_ids(cells: Cells, column: str | None) -> np.ndarray:
    if column is None:
        return np.arange(1, len(cells) + 1).astype(str).astype(object)
    return np.array([text or "" for text in cells.text(column)], dtype=object)


def participants_in(cells: Cells, column: str, pattern: str | None = None) -> np.ndarray:
    if pattern:
        return identity.extract_participants(cells.text(column), pattern)
    return np.array([text and folded(text) for text in cells.text(column)], dtype=object)
