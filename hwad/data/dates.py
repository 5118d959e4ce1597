"""A column of dates as days, however a spreadsheet wrote them."""

import re

import numpy as np
import pandas as pd

from hwad.data.kinds import SERIAL_DAYS
from hwad.errors import HwadError

_DAY_FIRST = [f"%d/{month}/{year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y")]
LAYOUTS = ("%Y/%m/%d", "%Y/%m", "%Y", "%Y%m%d", *_DAY_FIRST, "%m/%d/%Y", "%m/%d/%y", "%b/%d/%Y", "%B/%d/%Y")


def _fits(dates: pd.Series) -> bool:
    return bool(dates.dt.year.between(1900, 2100).all())


def as_dates(values: np.ndarray, name: str) -> np.ndarray:
    """Missing where a cell is empty. One layout must fit every cell, and no other may give other days."""
    column = pd.Series(values)
    if column.dtype.kind == "f":
        if column.dropna().between(*SERIAL_DAYS).all():
            return pd.to_datetime(column // 1, unit="D", origin="1899-12-30").to_numpy("datetime64[D]")
        column = column.map("{:.10g}".format, na_action="ignore")
    codes, written = pd.factorize(column)
    # Without the time of day, and with one separator.
    text = (
        pd.Series(written)
        .astype("str")
        .str.replace(r"[ T,]+\d\d?:\d\d.*", "", regex=True)
        .str.replace(r"[-/., ]+", "/", regex=True)
    )
    layouts = [layout for layout in LAYOUTS if _fits(pd.to_datetime(text[:20], format=layout, errors="coerce"))]
    readings = list(filter(_fits, (pd.to_datetime(text, format=layout, errors="coerce") for layout in layouts)))
    if not readings or not all(readings[0].equals(other) for other in readings):
        fault = "could have the day or the month first" if readings else "are not all dates of one form"
        raise HwadError(f"The values of '{name}' {fault}. Write them as in 2015-01-31.")
    return np.append(readings[0].to_numpy("datetime64[D]"), np.datetime64("NaT", "D"))[codes]


def as_date(text: str, name: str) -> np.datetime64:
    return as_dates(np.array([text], dtype=object), name)[0]


def unit_in(name: str) -> str | None:
    """The unit of time that a column's name gives, such as years."""
    found = set(re.findall("year|month|week|day", name.lower()))
    return f"{found.pop()}s" if len(found) == 1 else None
