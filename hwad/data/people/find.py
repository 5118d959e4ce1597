"""The rule for who is one person. docs/guards.md states it for users.

What the user declares is believed. An identifier ties its rows if it names the person or if those rows resemble each
other. Copies of a row are one person's. Any other evident tie stops the run.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

from hwad.data.advice import option
from hwad.data.cells import Cells
from hwad.data.columns import Columns
from hwad.data.dataset import Dataset
from hwad.data.ids import id_keys, id_parts, joined_keys, row_ids
from hwad.data.names import names_a_person, names_an_id, words
from hwad.data.options import TableOptions
from hwad.data.people import doubts
from hwad.data.people.copies import chance_matches, identical_rows, rounded_copies
from hwad.data.people.likeness import NOBODY, Likeness
from hwad.data.people.order import alike_neighbours, row_orders, runs_of_neighbours
from hwad.data.people.values import IDENTIFIER, ordered_codes, tie
from hwad.data.reading.layout import ROW_NAMES
from hwad.errors import HwadError, counted, listed

# An ID column may have this share of blank cells, and a pattern may miss this share of it.
IRREGULAR = 0.1
FEWEST_ROWS = 12


@dataclass
class People:
    # A code for each row. Rows with one code are never parted.
    codes: np.ndarray
    id_column: str | None = None
    # The column that dataset.group_pattern reads.
    source: str | None = None
    # For each column by which a person can be recognised, each row's key.
    keys: dict[str, np.ndarray] = field(default_factory=dict)
    # Whether the user has said that no rows belong together beyond those found.
    declared: bool = False
    notes: list[str] = field(default_factory=list)

    @property
    def count(self) -> int:
        return int(self.codes.max()) + 1

    @property
    def groups(self) -> np.ndarray | None:
        return self.codes if self.count < len(self.codes) else None

    def join(self, links: np.ndarray) -> bool:
        """Merges the people whose rows share a link, and says whether any did. A missing link ties nothing."""
        before, size, links = self.count, len(self.codes), pd.factorize(links)[0]
        edges = self.codes[links >= 0], links[links >= 0] + size
        graph = coo_array((np.ones(len(edges[0])), edges), shape=(2 * size, 2 * size))
        self.codes = pd.factorize(csgraph.connected_components(graph, directed=False)[1][self.codes])[0]
        return self.count < before

    def join_by(self, column: str, keys: np.ndarray, part: bool = False) -> None:
        self.keys[column] = keys
        if self.join(keys):
            self.notes.append(f"Rows with the same {'part of ' if part else ''}'{column}' are never parted.")

    def join_copies(self, X: np.ndarray) -> None:
        twins = identical_rows(X)
        if surplus := len(X) - twins.max() - 1:
            # In a table of a few coarse columns different people match by chance, and nothing was copied.
            if chance_matches(X) < surplus / 4:
                self.join(twins)
                self.notes.append(
                    f"An exact repeat of another row stays with it in every split ({counted(surplus, 'row')})."
                )
            else:
                self.notes.append(
                    f"Equal values in {counted(surplus, 'row')} are taken as chance, since few values are possible."
                )
        before = self.count
        if self.join(rounded_copies(X)):
            self.notes.append(f"Rows that repeat another with fewer digits ({before - self.count}) stay with it.")


def find_people(dataset: Dataset, cells: Cells, columns: Columns, options: TableOptions) -> People:
    """Raises HwadError where rows may belong to one person and the table does not say how."""
    people, X = People(np.arange(len(dataset.y))), dataset.rows.X
    likeness = Likeness.of(dataset)
    all_different = _join_declared(people, cells, columns, options, likeness)
    _join_identifiers(people, cells, columns, options.independent, likeness)
    people.join_copies(X)
    known = people.codes
    if options.runs:
        _join_runs(people, likeness, columns, options.runs)
    people.declared = options.independent or all_different
    if not options.independent:
        search = _search(known, people.codes if options.runs else known, columns, likeness)
        if doubt := search.best(_doubts(search, people, cells, by_order=not (all_different or options.runs))):
            raise HwadError(str(doubt))
    return people


def presume_people(people: People, dataset: Dataset, cells: Cells, columns: Columns) -> None:
    """Joins the rows that a doubt ties, for a cohort on which nothing is fitted and only the intervals are at stake."""
    likeness = Likeness.of(dataset)
    _join_identifiers(people, cells, columns, False, likeness)
    search = _search(people.codes, people.codes, columns, likeness)
    if doubt := search.best(_doubts(search, people, cells, by_order=True)):
        if doubt.links is None:
            people.notes.append(f"{doubt.evidence}. If they are one person's, the intervals are too narrow.")
        else:
            people.join(np.where(doubt.links == NOBODY, np.nan, doubt.links)[people.codes])
            people.notes.append(f"{doubt.evidence}, and are taken as one person's.")


def _person_column(columns: Columns) -> str | None:
    """The identifier whose name says most clearly that it is the person's."""

    def clarity(name: str) -> int:
        many_values = pd.Series(columns.identifiers[name]).nunique() >= max(20, len(columns.identifiers[name]) / 5)
        return 3 if names_a_person(name) else 2 if words(name) == "id" else int(names_an_id(name) and many_values)

    best = max(columns.identifiers, key=clarity, default=None)
    return best if best and clarity(best) else None


def _join_declared(people: People, cells: Cells, columns: Columns, options: TableOptions, likeness: Likeness) -> bool:
    """Joins by the group and by the ID column, and says whether the group declares each row to be another person."""
    group, declared_id = (name and cells.find(name) for name in (options.group_column, options.id))
    person = declared_id or (None if group else _person_column(columns))
    people.id_column = declared_id or _row_column(columns, person) or group
    people.source = group or person or people.id_column
    pattern = options.group_pattern
    if pattern:
        if people.source is None:
            raise HwadError("dataset.group_pattern needs a column to read. Add dataset.group=COLUMN.")
        ids = row_ids(cells, people.source)
        if np.mean(ids == np.array(id_parts(ids, pattern), dtype=object)) > 1 - IRREGULAR:
            raise HwadError(f"dataset.group_pattern takes no part out of the values of '{people.source}'. Correct it.")
    believed = [people.source] if group or pattern else []
    if person and not options.independent and person not in believed:
        believed.append(person)
    for name in filter(None, believed):
        own_pattern = pattern if name == people.source else None
        keys = id_keys(row_ids(cells, name), own_pattern)
        if (blank := pd.isna(keys)).mean() > IRREGULAR and not options.independent:
            raise HwadError(
                f"'{name}' is empty in {blank.sum()} rows, first in row {cells.lines[blank.argmax()]}, as happens with "
                f"merged cells. Fill it in, or add {option('independent', True)} if those rows are different people."
            )
        if name not in (group, declared_id) and _numbered_by_site(keys, columns, likeness):
            people.keys[name] = keys
            people.join(joined_keys(cells, [name, str(columns.site)]))
            people.notes.append(f"Each site numbers its own people in '{name}', whose rows are never parted.")
        else:
            people.join_by(name, keys, part=bool(own_pattern))
    return bool(group) and people.groups is None


def _numbered_by_site(keys: np.ndarray, columns: Columns, likeness: Likeness) -> bool:
    """Most IDs recur at another site, in rows that are nothing alike."""
    if columns.site is None:
        return False
    codes, sites = ordered_codes(keys), pd.factorize(columns.values(columns.site))[0]
    recurring = (pd.Series(sites).groupby(codes).nunique() > 1).mean() > 0.5
    across_sites = tie(likeness, codes, sites, [], IDENTIFIER)
    return bool(recurring) and not (across_sites and across_sites.p < doubts.WITH_A_HINT)


def _row_column(columns: Columns, person: str | None) -> str | None:
    """The identifier under which rows are reported: a named one before text, and text before a running number."""
    usable = [
        name
        for name, values in columns.identifiers.items()
        if (name == person or pd.Series(values).nunique() > len(values) / 2)
        and (name != ROW_NAMES or values.dtype == object)
    ]

    def rank(name: str) -> int:
        return 0 if name == person or words(name) == "id" else 1 if columns.identifiers[name].dtype == object else 2

    return min(usable, key=rank, default=None)


def _join_identifiers(people: People, cells: Cells, columns: Columns, independent: bool, likeness: Likeness) -> None:
    """Every further identifier ties its rows if they resemble each other, and is named in a note if they do not."""
    ignored = []
    for name in dict.fromkeys(filter(None, [people.id_column, *columns.identifiers])):
        if name in people.keys:
            continue
        keys = id_keys(row_ids(cells, name))
        found = None if independent else tie(likeness, ordered_codes(keys), people.codes, [name], IDENTIFIER)
        people_per_key = pd.Series(people.codes).groupby(keys).nunique()
        if found and found.p < doubts.WITH_A_HINT:
            people.join_by(name, keys)
        elif (people_per_key > 1).any():
            ignored.append(f"'{name}'")
        if name == people.id_column or (names_a_person(name) and (people_per_key == 1).all()):
            people.keys[name] = keys
    if ignored:
        reason = "as declared" if independent else "since they are hardly more alike than other rows"
        people.notes.append(f"Rows that share a value of {listed(ignored)} are taken as different people, {reason}.")


def _join_runs(people: People, likeness: Likeness, columns: Columns, count: int) -> None:
    size = len(people.codes)
    if count > size / 2:
        raise HwadError(f"dataset.runs={count} leaves under two rows in a run. Choose at most {size // 2}.")

    def resemblance(order: np.ndarray) -> float:
        return max((each.excess for each in alike_neighbours(likeness, order)), default=0)

    order = max(row_orders(columns, np.arange(size)).values(), key=resemblance)
    people.join(runs_of_neighbours(likeness, order, count))
    people.notes.append(f"The people are unknown, so each of {count} runs of neighbouring rows is taken as one.")


def _search(known: np.ndarray, people: np.ndarray, columns: Columns, likeness: Likeness) -> doubts.Search:
    """On one row for each known person, so that only further ties count."""
    rows = np.unique(known, return_index=True)[1]
    return doubts.Search(columns, rows, likeness.take(rows), people[rows])


def _doubts(search: doubts.Search, people: People, cells: Cells, by_order: bool) -> Iterator[doubts.Doubt]:
    if len(search.rows) < FEWEST_ROWS:
        return
    for name in dict.fromkeys(filter(None, [people.source, people.id_column, *search.columns.identifiers])):
        if name != ROW_NAMES or name == people.id_column:
            yield from search.repeated_id_parts(name, row_ids(cells, name), name == people.source)
    yield from search.repeated_combinations()
    yield from search.repeated_values()
    if by_order:
        yield from search.neighbouring_rows()
        yield from search.visit_counters()
        yield from search.stacked_visits()
