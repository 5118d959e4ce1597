"""Whose a row is, and when it was recorded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from hwad.data.advice import option
from hwad.data.cells import Cells
from hwad.data.dates import as_dates, unit_in
from hwad.data.ids import id_keys, joined_keys, row_ids
from hwad.data.kinds import FEWEST_IDS, is_date, is_site
from hwad.data.names import hint, names_a_person, names_an_id, words
from hwad.data.options import TableOptions
from hwad.errors import HwadError

DAYS_A_YEAR, OLDEST = 365.25, 125
# Times that differ by less are equal.
TINY = 1e-9


class Times(NamedTuple):
    """Dates count in years."""

    values: np.ndarray
    are_dates: bool
    # None if neither the values nor the column's name give it.
    unit: str | None = "years"

    def span(self, window: float | None) -> float:
        """A window is given in days for dates, and otherwise in the times' own unit."""
        return (window or 0) / (DAYS_A_YEAR if self.are_dates else 1)


def times_in(cells: Cells, name: str) -> Times:
    values = cells.values(name)
    if is_date(name, values):
        return Times((as_dates(values, name) - np.datetime64(0, "D")) / np.timedelta64(1, "D") / DAYS_A_YEAR, True)
    if values.dtype == object:
        raise HwadError(
            f"'{name}' in {cells.source} must hold dates or numbers to serve as a time. Choose the visit's date, the "
            "age at it, or the time since the first visit."
        )
    is_age = words(name) == "age" and pd.Series(values).median() <= OLDEST
    return Times(values, False, "years" if is_age else unit_in(name))


def person_column(cells: Cells, remedy: str) -> str:
    """The one column whose name says that it is the person's."""
    for fits in (names_a_person, lambda name: words(name) in {"id", "rid"}, names_an_id):
        if len(found := [name for name in cells.columns if fits(name)]) == 1:
            return found[0]
        if found:
            break
    raise HwadError(f"Which column of {cells.source} names the person? {remedy}")


def person_keys(cells: Cells, columns: Sequence[str], pattern: str | None = None) -> np.ndarray:
    """Equal for one person in any table, and None for a blank."""
    return id_keys(row_ids(cells, columns[0]), pattern) if len(columns) == 1 else joined_keys(cells, columns)


def columns_of_person(cells: Cells, options: TableOptions) -> list[str]:
    """Those of the first table. A group can be wider than the person, as a family is, so the ID comes first."""
    group = [cells.find(name) for name in options.group_columns]
    if group and (not options.id or options.group_pattern or cells.find(options.id) in group):
        return group
    name = cells.find(options.id) if options.id else person_column(cells, "Name it with dataset.id.")
    _refuse_ids_by_site(cells, name, options)
    return [name]


def _refuse_ids_by_site(cells: Cells, name: str, options: TableOptions) -> None:
    """If each site numbers its own people, one ID would weave several people's visits into one timeline."""
    named = [cells.find(options.site)] if options.site else [each for each in cells.columns if hint(each) == "site"]
    for site in (each for each in named if options.site or is_site(each, cells.text(each))):
        pairs = pd.DataFrame({"key": person_keys(cells, [name], options.group_pattern), "site": cells.labels(site)})
        pairs = pairs.dropna().drop_duplicates()
        elsewhere = pairs["key"].duplicated(keep=False).groupby(pairs["site"])
        if ((elsewhere.mean() > 0.5) & (elsewhere.sum() >= FEWEST_IDS)).any():
            raise HwadError(
                f"The same '{name}' occurs at several values of '{site}'. If each numbers its own people, add "
                f"{option('group', [site, name])}. If people moved between them, add {option('group', name)}."
            )
