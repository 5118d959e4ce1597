"""A column of dates as days, however a spreadsheet wrote them."""

import numpy as np
import pandas as pd

from hwad.data.kinds import SERIAL_DAYS
from hwad.errors import HwadError

_DAY_FIRST = [f"%d/{month}/{year}" for month in ("%m", "%b", "%B") for year in ("%Y", "%y")]
LAYOUTS = ("%Y/%m/%d", "%Y/%m", "%Y", "%Y%m%d", *_DAY_FIRST, "%m/%d/%Y", "%m/%d/%y", "%b/%d/%Y", "%B/%d/%Y")


def as_dates(values: np.ndarray, name: str) -> np.ndarray:
    """Missing where a cell is empty. One layout must fit every cell, and no other may give other days."""
    column = pd.Series(values)
    if column.dtype.kind == "f":
        if column.dropna().between(*SERIAL_DAYS).all():
            return pd.to_datetime(column // 1, unit="D", origin="1899-12-30").to_numpy("datetime64[D]")
        column = column.map("{:.10g}".format, na_action="ignore")
    # Without the time of day, and with one separator.
    text = (
        column.astype("str")
        .str.replace(r"[ T,]+\d\d?:\d\d.*", "", regex=True)
        .str.replace(r"[-/., ]+", "/", regex=True)
    )
    distinct = pd.Series(text.dropna().unique())
    readings = [pd.to_datetime(distinct, format=layout, errors="coerce") for layout in LAYOUTS]
    readings = [each for each in readings if each.dt.year.between(1900, 2100).all()]
    if not readings or not all(readings[0].equals(other) for other in readings):
        fault = "could have the day or the month first" if readings else "are not all dates of one form"
        raise HwadError(f"The values of '{name}' {fault}. Write them as in 2015-01-31.")
    return pd.to_datetime(text.map(dict(zip(distinct, readings[0], strict=True)))).to_numpy("datetime64[D]")


def as_date(text: str, name: str) -> np.datetime64:
    return as_dates(np.array([text], dtype=object), name)[0]
