"""The files of SPSS, Stata, SAS and R, as DataFrames with their value labels, dates and declared missing values."""

import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd

from hwad.data.cells import NO_ANSWER, label_text
from hwad.data.dataset import find_name
from hwad.data.reading.limits import MAX_CELLS, check_size
from hwad.data.reading.r_size import check_r_file
from hwad.errors import HwadError, listed

READSTAT = {
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
}
R_FILES = {".rds", ".rda", ".rdata"}


def with_labels(values: pd.Series, labels: Mapping[Any, str]) -> pd.Series:
    """Codes become their labels. On a scale that is labelled only in part, such as at its ends, they stay numbers.

    A labelled code outside that scale, or one for "don't know", becomes its word, which is no valid number.
    """
    unlabelled = values[~values.isin(list(labels))].dropna()
    if unlabelled.empty:
        return values.map(labels).astype("category")
    if values.dtype.kind in "fiu":
        low, high = unlabelled.min() - 1, unlabelled.max() + 1
        labels = {
            code: word
            for code, word in labels.items()
            if not isinstance(code, str) and (NO_ANSWER.fullmatch(word.strip()) or not low <= code <= high)
        }
    if not values.isin(list(labels)).any():
        return values
    return values.map(lambda code: labels.get(code, label_text(code)), na_action="ignore")


def read_with_readstat(path: Path, most_rows: int) -> pd.DataFrame:
    """SAS keeps its value labels in a catalogue, which is looked for beside the file."""
    import pyreadstat

    read = getattr(pyreadstat, READSTAT[path.suffix.lower()])
    try:
        _, about = read(str(path), metadataonly=True)
        check_size(path.name, about.number_rows or 0, about.number_columns, most_rows)
        frame, about = read(str(path))
        formats = about.value_labels
        if path.suffix.lower() == ".sas7bdat":
            catalogues = [path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")]
            formats = next(
                (pyreadstat.read_sas7bcat(str(each))[1].value_labels for each in catalogues if each.exists()), {}
            )
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError) as error:
        raise HwadError(f"Cannot read {path.name}: {error}. Save it again, or export it as CSV.") from error
    for name, key in about.variable_to_label.items():
        if name in frame and key in formats:
            frame[name] = with_labels(frame[name], formats[key])
    return frame


def _numbers(values: Any) -> pd.Series:
    return pd.Series(np.ma.filled(np.ma.asarray(values, dtype=float), np.nan))


def _from_haven(values: Any, attributes: Mapping[str, Any]) -> Any:
    """A column that R's haven package took over from SPSS or Stata."""
    column = _numbers(values) if values.dtype.kind in "fiu" else pd.Series(values)
    column = column.mask(column.isin(attributes.get("na_values", [])))
    if "na_range" in attributes:
        column = column.mask(column.between(*attributes["na_range"]))
    if (labels := attributes.get("labels")) is None:
        return column.array
    return with_labels(column, dict(zip(labels.to_numpy(), labels.coords["dim_0"].to_numpy(), strict=True))).array


def _moments(unit: str) -> Any:
    def convert(values: Any, attributes: Mapping[str, Any]) -> Any:
        zone = next(iter(attributes.get("tzone", [])), "") or "UTC"
        return pd.to_datetime(_numbers(values), unit=unit, utc=True).dt.tz_convert(zone).dt.tz_localize(None).array

    return convert


def read_r(file: IO[bytes], name: str, chosen: str | None = None, most_rows: int = MAX_CELLS) -> pd.DataFrame:
    """Parsing runs no R code. `chosen` names the data frame, if the file holds several."""
    import rdata

    classes = {"Date": _moments("D"), "POSIXct": _moments("s"), "haven_labelled": _from_haven}
    try:
        check_r_file(file, name, most_rows)
        with warnings.catch_warnings(action="ignore"):
            parsed = rdata.parser.parse_data(file.read(), extension=Path(name).suffix.lower())
            found = rdata.conversion.convert(parsed, constructor_dict=rdata.conversion.DEFAULT_CLASS_MAP | classes)
    except HwadError:
        raise
    except Exception as error:  # The library raises whatever its parsing happens to meet.
        raise HwadError(f"Cannot read {name} as a file of R ({str(error)[:100]}). Export it with write.csv.") from error
    objects = found if isinstance(found, dict) else {name: found}
    frames = {str(key): each for key, each in objects.items() if isinstance(each, pd.DataFrame)}
    if not frames:
        raise HwadError(f"{name} holds no data frame. Save the table itself, as with saveRDS(table, file).")
    if len(frames) > 1 and not chosen:
        raise HwadError(f"{name} holds several data frames: {listed(frames)}. Name one with dataset.sheet=NAME.")
    return frames[find_name(chosen, frames, "data frame")] if chosen else next(iter(frames.values()))
