"""From cells to a Dataset that is safe to evaluate. DARWIN, ADNI and users' tables all pass through here."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

import hwad
from hwad.data.cells import Cells
from hwad.data.columns import personal_text, sort_columns
from hwad.data.dataset import UNKNOWN_SITE, Dataset
from hwad.data.feature_groups import declared_groups, groups_by_table, numbered_groups
from hwad.data.filters import matching_rows
from hwad.data.ids import row_ids, with_joined_ids
from hwad.data.options import TableOptions
from hwad.data.people.find import find_people
from hwad.data.reading.files import read_cells, table_name
from hwad.data.reading.frames import cells_of_frame
from hwad.data.reading.limits import MAX_ROWS, check_size
from hwad.data.visits.assembly import RowRule, assembled
from hwad.errors import HwadError, listed
from hwad.settings import explained


def load_table(
    path: str | Path | pd.DataFrame,
    target: str,
    *,
    sheet: str | None = None,
    decimal: Literal["point", "comma"] | None = None,
    **options: Any,
) -> Dataset:
    """Reads a table, finds its people and gives each column its role.

    Parameters
    ----------
    path : path or DataFrame
    target : str
        The label's column.
    sheet : str, optional
        The sheet of a workbook.
    decimal : "point" or "comma", optional
        The decimal mark, where the file leaves it open.
    **options
        The keys of `dataset=table`, such as `id`, `group`, `site`, `positive`, `join` and `visit_time`.
        With `outcome` as "regression" or a `Progression`, the target is a score or a status.

    Examples
    --------
    >>> hwad.load_table(cohort, "diagnosis", drop=["x5"]).classes
    ('CN', 'AD')
    """
    with explained("dataset", TableOptions):
        checked = TableOptions(target=target, **options)
    if getattr(checked.outcome, "after", None) and not checked.visit_time:
        raise HwadError("outcome.after needs a table of visits. Name their date or time with dataset.visit_time.")
    if isinstance(path, pd.DataFrame):
        return build_dataset("table", cells_of_frame(path, "the table"), checked)
    cells = read_cells(
        path, [checked.target, *filter(None, [checked.id, checked.visit_time])], sheet and str(sheet), decimal, MAX_ROWS
    )
    return build_dataset(table_name(path), cells, checked)


def build_dataset(
    name: str,
    cells: Cells,
    options: TableOptions,
    predictors: list[str] | None = None,
    before: tuple[RowRule, ...] = (),
    after: tuple[RowRule, ...] = (),
) -> Dataset:
    """`predictors` fixes the columns of a known format; `before` and `after` are its own rules for rows."""
    check_size(cells.source, len(cells), len(cells.columns))
    options = replace(options, outcome=_outcome_from(options.outcome))
    assembly = assembled(cells, options, options.outcome)
    cells, options = assembly.cells, assembly.options
    target = cells.find(options.target)
    labels = options.outcome.labels().Labels(cells, target, options)
    where = [("outside dataset.where", partial(matching_rows, where=options.where))] if options.where else []
    cells, flow, notes = _select_rows(
        cells, [*before, *assembly.rules, *where, *labels.rules, *after], labels.counts, assembly.having
    )
    y, outcome, of_labels = labels.encoded(cells)
    if follow_up := of_labels.get("time"):
        # Like the target, it can serve as no predictor, baseline, subgroup or confounder.
        cells = cells.without([follow_up])
    joined_ids = {str(options.group_column): options.group_columns} if len(options.group_columns) > 1 else {}
    for joined, parts in joined_ids.items():
        cells = with_joined_ids(cells, joined, parts)
    columns = sort_columns(cells, target, options, predictors)
    sites = None if columns.site is None else cells.labels(columns.site)
    dataset = Dataset(
        name,
        pd.DataFrame(columns.predictors),
        y,
        outcome.classes,
        row_ids(cells, None),
        predicts=outcome if outcome.stored else None,
        sites=None if sites is None else np.where(pd.isna(sites), UNKNOWN_SITE, sites),
    )
    people = find_people(dataset, cells, columns, options)
    notes += [*columns.notes, *people.notes]
    if personal := personal_text(columns, people.codes):
        notes.append(f"Set aside as names of people, unless named in dataset.keep: {listed(personal)}.")
        columns.covariates |= {column: columns.predictors.pop(column) for column in personal}
    feature_groups, feature_types = numbered_groups(list(columns.predictors))
    if options.feature_groups:
        feature_groups, feature_types = declared_groups(options.feature_groups, list(columns.predictors)), {}
    elif assembly.tables:
        feature_groups, feature_types = groups_by_table(name, assembly.tables, list(columns.predictors)), {}
    reading: dict[str, Any] = {
        "id": people.id_column,
        "target": target,
        "site": columns.site,
        "date": options.date and cells.find(options.date),
        **of_labels,
        **assembly.reading,
        "missing_values": options.missing_codes,
        "id_patterns": {people.source: options.group_pattern} if options.group_pattern else {},
        "joined_ids": joined_ids,
        "keep": sorted(columns.asked),
        "independent": options.independent,
        "people_declared": people.declared,
    }
    return as_screened(
        replace(
            dataset,
            X=dataset.X.drop(columns=personal),
            ids=row_ids(cells, people.id_column),
            groups=people.groups,
            feature_groups=feature_groups,
            feature_types=feature_types,
            covariates=columns.covariates,
            notes=tuple(notes),
            flow=flow,
            reading=reading,
            person_keys={column: set(keys) - {None} for column, keys in people.keys.items()},
            accepted=options.accept,
        )
    )


def _outcome_from(given: Any) -> Any:
    """The classes of a classification are known only once its labels are read."""
    if given in (None, "classification", "regression"):
        return hwad.Regression() if given == "regression" else hwad.Classification(())
    if not isinstance(given, hwad.Regression | hwad.Progression):
        raise HwadError('The outcome must be "classification", "regression", or hwad.Progression(event, horizon).')
    return given


def as_screened(dataset: Dataset) -> Dataset:
    """Vouches that the dataset's people are known."""
    # In place, since a copy would lose the encoded rows and the digest that were just computed.
    object.__setattr__(dataset, "screened", dataset.digest)
    return dataset


def _select_rows(
    cells: Cells,
    rules: list[RowRule],
    by_class: Callable[[Cells], dict[str, int]],
    having: dict[str, Callable[[Cells], np.ndarray]],
) -> tuple[Cells, tuple[dict[str, Any], ...], list[str]]:
    """`having` marks the rows that have a record in each joined table."""

    def counted(step: str, rows: Cells) -> dict[str, Any]:
        return {"step": step, "rows": len(rows), "by_class": by_class(rows)}

    flow, notes = [counted("In the file", cells)], [*cells.notes]
    for reason, rule in rules:
        keep = rule(cells)
        if not keep.any():
            raise HwadError(f"No row of {cells.source} is left after removing those with: {reason}. Check the table.")
        if not keep.all():
            flow.append(counted(f"Left out: {reason}", cells.take(~keep)))
            notes.append(f"{(~keep).sum():,} of {len(keep):,} rows left out: {reason}.")
            cells = cells.take(keep)
    for table, has_record in having.items():
        if (lacking := ~has_record(cells)).any():
            flow.append(counted(f"Kept without a record in {table}", cells.take(lacking)) | {"kept": True})
            notes.append(f"{lacking.sum():,} rows have no record in {table}, and were kept with empty cells.")
    return cells, (*flow, counted("Evaluated", cells)), notes
