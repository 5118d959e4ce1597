"""Joins the tables, finds each person's index visit, and lets the outcome read what followed."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.feature_groups import matching_columns
from hwad.data.filters import matching_rows, without_conditions_on_ids
from hwad.data.kinds import is_date
from hwad.data.names import names_an_id
from hwad.data.options import TableOptions
from hwad.data.visits.future import future_columns
from hwad.data.visits.joins import Rows, joined, name_of
from hwad.data.visits.keys import Times, columns_of_person, person_keys, times_in
from hwad.data.visits.timeline import Timeline
from hwad.errors import HwadError, listed

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

# A reason for leaving rows out, and a function that marks the rows to keep.
RowRule = tuple[str, Callable[[Cells], np.ndarray]]
# The options with which a saved model builds another cohort's table.
RECIPE = ("target", "time", "id", "group", "group_pattern", "visit_time", "index_visit", "window")


@dataclass
class Assembly:
    """The first table's rows with every column, before any row is left out."""

    cells: Cells
    options: TableOptions
    rules: list[RowRule] = field(default_factory=list)
    # For each joined table: its columns, and which rows have a record in it.
    tables: dict[str, list[str]] = field(default_factory=dict)
    having: dict[str, Callable[[Cells], np.ndarray]] = field(default_factory=dict)
    # When each cell of a joined column was recorded.
    recorded: dict[str, np.ndarray] = field(default_factory=dict)
    reading: dict[str, Any] = field(default_factory=dict)

    def marks(self, rows: np.ndarray) -> Callable[[Cells], np.ndarray]:
        """It finds those rows again among any that are left."""
        lines = self.cells.lines[rows]
        return lambda left: np.isin(left.lines, lines)

    def keep(self, reason: str, rows: np.ndarray) -> None:
        self.rules.append((reason, self.marks(rows)))

    def note(self, *notes: str) -> None:
        self.cells = replace(self.cells, notes=(*self.cells.notes, *notes))


def assembled(cells: Cells, options: TableOptions, outcome: Outcome | None, trains: bool = True) -> Assembly:
    """An `outcome` that looks ahead is derived too. Only a table that `trains` a model is searched for leaks."""
    if options.visit_time is None:
        for key in (key for key in ("index_visit", "window", "slopes") if getattr(options, key) not in (None, ())):
            raise HwadError(f"dataset.{key} needs each visit's date or time. Name that column with dataset.visit_time.")
        if not options.join:
            return Assembly(cells.with_missing(options.missing_codes), options)
    cells = cells.with_known_missing(options.missing_codes)
    people = columns_of_person(cells, options)
    if not options.id and not options.group:
        options = replace(options, id=people[0])
    if options.index_visit is None and options.visit_time and outcome and outcome.looks_ahead:
        options = replace(options, index_visit="first")
    times = times_in(cells, cells.find(options.visit_time)) if options.visit_time else None
    rows, assembly = Rows(people, person_keys(cells, people, options.group_pattern), times), Assembly(cells, options)
    required = _join(assembly, rows, follows=bool(outcome and outcome.looks_ahead))
    if trains:
        assembly.cells = assembly.cells.with_missing(options.missing_codes)
    recipe: dict[str, Any] = {key: getattr(options, key) for key in RECIPE} | {"slopes": []}
    recipe["join"] = [
        asdict(replace(each, path=None, name=name, where=without_conditions_on_ids(each.where, [*people, *each.id])))
        for each, name in zip(options.join, assembly.tables, strict=True)
    ]
    assembly.reading["recipe"] = recipe
    if times is not None:
        _follow(assembly, rows, times, outcome, trains)
    assembly.rules += [(f"no record in {name}", assembly.having.pop(name)) for name in required]
    return assembly


def _join(assembly: Assembly, rows: Rows, follows: bool) -> list[str]:
    """Returns the tables in which every row must have a record."""
    required = []
    for position, join in enumerate(assembly.options.join):
        if (name := name_of(join, position)) in assembly.tables:
            raise HwadError(f"Two joined tables are called '{name}'. Give each a `name` in dataset.join.")
        found = joined(join, name, rows, list(assembly.cells.columns), assembly.options, follows)
        assembly.cells = assembly.cells.with_columns(found.columns, found.categorical)
        assembly.recorded |= found.recorded
        assembly.tables[name], assembly.having[name] = list(found.columns), assembly.marks(found.matched)
        assembly.note(*found.notes)
        required += [name] if join.required else []
    return required


def _follow(assembly: Assembly, rows: Rows, times: Times, outcome: Outcome | None, trains: bool) -> None:
    cells, options = assembly.cells, assembly.options
    condition = None if folded(str(options.index_visit)) in {"first", "none"} else options.index_visit
    reach = max(each or 0 for each in (options.window, *(join.window for join in options.join)))
    eligible = np.ones(len(cells), bool) if condition is None else matching_rows(cells, condition)
    timeline = Timeline(pd.factorize(rows.keys)[0], times, eligible, times.span(reach))
    keys = {*rows.person_columns, cells.find(options.visit_time or "")}
    if trains:
        candidates = [name for name in cells.columns if name not in keys and folded(name) != folded(options.time or "")]
        assembly.reading["future"] = future_columns(cells, timeline, candidates)
    if options.index_visit is None:
        if options.slopes:
            raise HwadError("dataset.slopes are taken up to the index visit. Add dataset.index_visit.")
        return
    _refuse_two_visits_at_once(cells, timeline, keys)
    assembly.reading["at_index_visit"] = True
    assembly.keep(f"no ID or no {options.visit_time}", timeline.person >= 0)
    # Someone without an index visit counts once, by their first row.
    standing = np.where(timeline.index >= 0, timeline.index, timeline.first(timeline.person >= 0))
    assembly.keep("another visit of the same person", standing == np.arange(len(cells)))
    assembly.keep(f"no visit with {condition}", timeline.is_index)
    _add_slopes(assembly, timeline, keys, outcome, trains)
    if outcome is not None and outcome.looks_ahead:
        derived = outcome.visits.derived(outcome, cells, timeline, options)
        cells = assembly.cells.without(derived.used_up)
        if clashes := set(map(folded, derived.columns)) & set(map(folded, cells.columns)):
            raise HwadError(f"hwad derives the column '{min(clashes)}', which the table has already. Rename it there.")
        assembly.cells, assembly.options = cells.with_columns(derived.columns), replace(options, **derived.options)
        assembly.reading |= derived.reading
        assembly.note(*derived.notes)
        for reason, kept in derived.kept.items():
            assembly.keep(reason, kept)


def _refuse_two_visits_at_once(cells: Cells, timeline: Timeline, keys: set[str]) -> None:
    """Which of them counts would depend on the order of the rows. A mere copy of a row is harmless."""
    visits = pd.DataFrame({"person": timeline.person, "time": timeline.times.values})
    twice = visits.duplicated(keep=False).to_numpy() & (timeline.person >= 0)
    if twice.any():
        repeated = cells.take(twice)
        values = pd.DataFrame({name: repeated.text(name) for name in cells.columns if name not in keys})
        distinct = visits[twice][
            ~pd.concat([visits[twice].reset_index(drop=True), values], axis=1).duplicated().to_numpy()
        ]
        if len(clash := distinct[distinct.duplicated(keep=False)].sort_values(["person", "time"])):
            first, second = cells.lines[clash.index[:2]]
            raise HwadError(
                f"{cells.source} has two different visits of one person at the same time, in rows {first} and "
                f"{second}. "
                "Merge them or remove one, or choose a finer dataset.visit_time."
            )


def _add_slopes(assembly: Assembly, timeline: Timeline, keys: set[str], outcome: Outcome | None, trains: bool) -> None:
    cells, options = assembly.cells, assembly.options
    if not options.slopes:
        return
    # The slope of a label that is known at the index visit would contain that label.
    barred = {options.time or "", *([] if outcome is None or outcome.looks_ahead else [options.target])}
    names = [name for name in cells.columns if name not in keys and folded(name) not in map(folded, barred)]
    every, so_far, measures = options.slopes == ("*",), cells.take(timeline.so_far), {}
    dropped = matching_columns(options.drop, list(cells.columns), "dataset.drop") if every else []
    for name in matching_columns(options.slopes, names, "dataset.slopes"):
        if not every:
            measures[name] = so_far.numbers(name, required=True)
        elif name not in dropped and name not in so_far.categorical and not names_an_id(name):
            with suppress(HwadError):  # Reported later, if the column is used.
                if (numbers := so_far.numbers(name)) is not None and not is_date(name, numbers):
                    measures[name] = numbers
    values = pd.DataFrame(measures, index=np.flatnonzero(timeline.so_far)).reindex(range(len(cells)))
    slopes = timeline.slopes(values, timeline.so_far, assembly.recorded)
    if every:
        # Those of a column that never changes, or that changes as time does, are the same for everyone.
        slopes = slopes.loc[:, slopes.std() > 1e-6]
    if trains and not slopes.notna().any(axis=None):
        raise HwadError(
            "No measure changed before the index visit, so there are no slopes. Choose a later dataset.index_visit."
        )
    added = {f"{name}_slope": slopes[name].reindex(timeline.person).to_numpy() for name in slopes}
    if clashes := set(added) & set(cells.columns):
        raise HwadError(
            f"The table has {listed(sorted(clashes))} already. Rename it, or leave it out of dataset.slopes."
        )
    assembly.cells, assembly.reading["recipe"]["slopes"] = cells.with_columns(added), list(slopes)
    for columns in assembly.tables.values():
        columns += [f"{name}_slope" for name in slopes if name in columns]
