"""Whose a row is, and when it was recorded."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dates import as_dates
from hwad.data.ids import id_keys, joined_keys, row_ids
from hwad.data.kinds import is_date
from hwad.data.names import names_a_person, names_an_id, words
from hwad.errors import HwadError

DAYS_A_YEAR = 365.25
# Times that differ by less are equal.
TINY = 1e-9


class Times(NamedTuple):
    """Dates count in years."""

    values: np.ndarray
    are_dates: bool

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
    return Times(values, False)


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
