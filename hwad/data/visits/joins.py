"""Adds another table's columns, by the person and by the nearest record. No row is ever multiplied."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.feature_groups import matching_columns
from hwad.data.filters import matching_rows
from hwad.data.kinds import is_named_identifier
from hwad.data.options import Join, TableOptions
from hwad.data.reading.files import read_cells, table_name
from hwad.data.reading.frames import cells_of_frame
from hwad.data.reading.layout import ROW_NAMES
from hwad.data.visits.keys import TINY, Times, person_column, person_keys, times_in
from hwad.data.visits.record_time import time_column
from hwad.errors import HwadError, counted, listed


@dataclass
class Rows:
    """What the first table knows about its rows."""

    person_columns: list[str]
    keys: np.ndarray
    times: Times | None


@dataclass
class Joined:
    # The columns, with a cell for each row of the first table.
    columns: dict[str, Any]
    categorical: list[str]
    matched: np.ndarray
    notes: list[str]
    # When each of those cells was recorded, if the table says.
    recorded: dict[str, np.ndarray]


def name_of(join: Join, position: int) -> str:
    return join.name or (table_name(join.path) if isinstance(join.path, str | Path) else f"table {position + 2}")


def _read(join: Join, name: str, rows: Rows) -> Cells:
    if isinstance(join.path, Cells):
        return join.path
    if isinstance(join.path, pd.DataFrame):
        return cells_of_frame(join.path, name)
    if not isinstance(join.path, str | Path):
        raise HwadError("Each entry of dataset.join must be a file's path, or a mapping with a `path`.")
    return read_cells(join.path, join.id or rows.person_columns, join.sheet, join.decimal)


def _person_columns(table: Cells, join: Join, rows: Rows) -> list[str]:
    named = join.id or rows.person_columns
    if join.id or set(map(folded, named)) <= set(map(folded, table.columns)):
        return [table.find(name) for name in named]
    return [person_column(table, f"Name it with {join.typed(id='COLUMN')}.")]


def _parsed(table: Cells, name: str, shown: str, options: TableOptions) -> Any:
    """Numbers are read here, by this file's own decimal mark and with its own rows in any message."""
    named = (*options.drop, *options.categorical, *options.group_columns, options.site or "")
    is_text = any(folded(each) == folded(shown) for each in named) or name in table.categorical
    try:
        numbers = None if is_text else table.numbers(name)
    except HwadError:
        if not is_named_identifier(name, table.text(name)):
            raise
        numbers = None
    return table.columns[name] if numbers is None else pa.array(numbers, from_pandas=True)


def _distinct(
    records: pd.DataFrame, columns: dict[str, Any], table: Cells, join: Join, time: str | None
) -> pd.DataFrame:
    """One record for each person and time. Those that merely repeat another are no ambiguity."""
    repeated = records[records.duplicated(["person", "time"], keep=False)]
    if join.repeats == "stop" and len(repeated):
        values = pa.table(columns).take(repeated["row"].to_numpy()).to_pandas().set_index(repeated.index)
        different = repeated[~pd.concat([repeated[["person", "time"]], values], axis=1, ignore_index=True).duplicated()]
        if len(
            clash := different[different.duplicated(["person", "time"], keep=False)].sort_values(["person", "time"])
        ):
            first, second = table.lines[clash["row"].to_numpy()[:2]]
            remedy = f"Choose with {join.typed(repeats='first')}, or with a `where` there."
            if time is None:
                remedy = f"If they are visits, add dataset.visit_time and {join.typed(visit_time='COLUMN')}. {remedy}"
            when = f" at the same '{time}'" if time else ""
            raise HwadError(
                f"{table.source} has different records of one person{when}, in rows {first} and {second}. {remedy}"
            )
    return records.sort_values(["time", "row"], ascending=[True, join.repeats != "last"])


def _nearest(visits: pd.DataFrame, records: pd.DataFrame, size: int, reach: float) -> np.ndarray:
    """For each row of the first table its record's position, or -1. Of two equally near ones, the earlier."""
    records = records.drop_duplicates(["person", "time"])
    found = pd.merge_asof(visits, records, on="time", by="person", direction="nearest", tolerance=reach + TINY)
    positions = np.full(size, -1)
    positions[visits.index] = found["row"].fillna(-1).to_numpy(int)
    return positions


def joined(join: Join, name: str, rows: Rows, taken: list[str], options: TableOptions, follows: bool) -> Joined:
    """`taken` holds the names of the columns that are there already. If it `follows`, later visits give the outcome."""
    table = _read(join, name, rows)
    people, time = _person_columns(table, join, rows), time_column(table, join, rows.times, options)
    table = table.with_known_missing(options.missing_codes)
    table = table.take(matching_rows(table, join.where)) if join.where else table
    others = [each for each in table.columns if each not in {*people, time, ROW_NAMES}]
    dropped = matching_columns(join.drop, others, "dataset.join")
    chosen = [each for each in matching_columns(join.columns or ["*"], others, "dataset.join") if each not in dropped]
    if clashes := [each for each in chosen if folded(join.prefix + each) in set(map(folded, taken))]:
        dropping = ",".join(clashes[:20])
        raise HwadError(
            f"{table.source} has columns that another table has too: {listed(clashes)}. Leave them with "
            f"{join.typed(drop=f'[{dropping}]')}, or rename them with a `prefix` there."
        )
    columns = {join.prefix + each: _parsed(table, each, join.prefix + each, options) for each in chosen}

    codes, known = pd.factorize(rows.keys)
    own_keys = person_keys(table, people, options.group_pattern if not join.id else None)
    own_codes = pd.Index(known).get_indexer(own_keys)
    if (own_codes < 0).all():
        raise HwadError(
            f"No '{people[0]}' in {table.source} is an ID of the first table. Name the matching column with "
            f"{join.typed(id='COLUMN')}."
        )
    visits = pd.DataFrame({"person": codes, "time": 0.0})
    records = pd.DataFrame({"person": own_codes, "time": 0.0, "row": np.arange(len(table))})
    # The extra time answers the position -1 of a row without a record.
    reach, notes, record_times = 0.0, [*table.notes], np.full(len(table) + 1, np.nan)
    if time is not None and rows.times is not None:
        own = times_in(table, time)
        record_times[:-1] = own.values
        if own.are_dates != rows.times.are_dates:
            raise HwadError(
                f"Of '{time}' in {table.source} and '{options.visit_time}', only one is a date. Use one scale."
            )
        window = options.window if join.window is None else join.window
        # In days, two records are equally near without any rounding.
        scale = 1 / own.span(1)
        visits["time"], records["time"] = ((each.values * scale).round(9) for each in (rows.times, own))
        reach = window or 0.0
        notes.append(f"{name} is matched by its nearest '{time}' within {reach:g}{' days' if own.are_dates else ''}.")
        if undated := int(np.isnan(own.values).sum()):
            notes.append(f"{counted(undated, 'row')} of {name} had no '{time}', and went unused.")
    elif rows.times is not None:
        notes.append(f"The values of {name} are taken to hold at every visit.")
    if strangers := len(set(own_keys[own_codes < 0]) - {None}):
        notes.append(f"{counted(strangers, 'participant')} of {name} had no row in the first table.")
    visits, records = (each[each["person"] >= 0].dropna() for each in (visits, records))
    visits, records = visits.sort_values("time"), _distinct(records, columns, table, join, time)

    nearest = _nearest(visits, records, len(codes), reach)
    if time is not None and window is None:
        _refuse_inexact_times(records, nearest, table.source)
    # One array of times serves all the columns that take the same records.
    recorded, nearest_times = {}, record_times[nearest]
    for column, values in columns.items():
        is_outcome = follows and folded(column) == folded(options.target)
        filled = records[np.asarray(values.is_valid())[records["row"]]] if join.fill or is_outcome else records
        own_nearest = _nearest(visits, filled, len(codes), reach) if join.fill else nearest
        if time is not None:
            recorded[column] = record_times[own_nearest] if join.fill else nearest_times
            if is_outcome:
                _refuse_unused_outcomes(filled, visits, own_nearest, table.source, column)
        columns[column] = values.take(pa.array(own_nearest, mask=own_nearest < 0))
    categorical = [join.prefix + each for each in chosen if each in table.categorical]
    return Joined(columns, categorical, nearest >= 0, notes, recorded)


def _refuse_unused_outcomes(
    records: pd.DataFrame, visits: pd.DataFrame, used: np.ndarray, source: str, target: str
) -> None:
    """People who fall ill often stop being tested, so their last diagnoses lie near no visit of another table."""
    records = records.drop_duplicates(["person", "time"])
    later = records["time"] > records["person"].map(visits.groupby("person")["time"].min())
    if unused := int((later & ~records["row"].isin(used)).sum()):
        raise HwadError(
            f"The outcome would miss {counted(unused, 'record')} of '{target}' in {source}, which no visit of the "
            "first "
            f"table is matched to. Make {source} the first table with dataset.path, and join the others to it."
        )


def _refuse_inexact_times(records: pd.DataFrame, nearest: np.ndarray, source: str) -> None:
    """Without a window the times must be equal, which holds for visit numbers but seldom for dates."""
    if records.drop_duplicates(["person", "time"])["row"].isin(nearest).mean() < 0.9:
        raise HwadError(
            f"Many records of {source} were not made at exactly the time of a visit. Say how far from it they may be "
            "with dataset.window, in days for dates."
        )
