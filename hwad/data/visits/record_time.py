"""Which column of a joined table says when its records were made. Without one, they hold at every visit."""

import re
from contextlib import suppress

import numpy as np
import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.kinds import is_date
from hwad.data.names import hint, words
from hwad.data.options import Join, TableOptions
from hwad.data.visits.keys import Times
from hwad.errors import HwadError, listed

OF_THE_PERSON = re.compile(r"birth|born|dob|death|died", re.IGNORECASE)
# Such a date can be that of the record or that of its upload.
STAMP = re.compile("stamp", re.IGNORECASE)
UNIT = r"(year|month|week|day|time)s?"
SAYS_WHEN = re.compile(
    rf"(.* )?(age|visit\w*|viscode\d?|session|wave|time ?point|follow ?up|event name)( .*)?"
    rf"|((scan|exam|test|study|draw) )?{UNIT}( (since|from|after|at|bl|of (scan|exam|test))\b.*)?"
)
# A column is tried as a date on this many rows.
SAMPLED = 200


def _holds_dates(sample: Cells, name: str) -> bool:
    if hint(name) == "date" and not pa.types.is_string(sample.columns[name].type):
        return True
    with suppress(HwadError):  # Reported later, if the column is used.
        return is_date(name, sample.values(name))
    return False


def time_column(table: Cells, join: Join, visit_times: Times | None, options: TableOptions) -> str | None:
    """The one that is named, or else the one with the first table's name, or else its only column of dates."""
    if join.visit_time is not None:
        named = folded(str(join.visit_time)) not in {"none", "false"}
        if named and visit_times is None:
            raise HwadError(f"To match the records of {table.source} by time, add dataset.visit_time.")
        return table.find(str(join.visit_time)) if named else None
    if visit_times is None:
        return None
    if same := [name for name in table.columns if folded(name) == folded(options.visit_time or "")]:
        return same[0]
    sample = table.take(np.arange(len(table)) % (len(table) // SAMPLED + 1) == 0)
    names = [
        name for name in table.columns if not OF_THE_PERSON.search(name) and folded(name) != folded(options.time or "")
    ]
    dates = [name for name in names if _holds_dates(sample, name)]
    certain = [name for name in dates if not STAMP.search(name)]
    if len(certain) == 1 and visit_times.are_dates:
        return certain[0]
    hinted = [name for name in names if SAYS_WHEN.fullmatch(words(name)) or hint(name) == "date"]
    if possible := certain or dates or [name for name in hinted if len(set(table.text(name)) - {None}) > 1]:
        raise HwadError(
            f"{table.source} has {'dates' if dates else 'times'} ({listed(possible)}), so some records may be later "
            f"than the visit. Name their time, on the scale of '{options.visit_time}', with "
            f"{join.typed(visit_time='COLUMN')}. Write visit_time:none there if every value was known at the first "
            "visit."
        )
    return None
