"""Tells identifiers, dates and the site from predictors, by a column's values with its name as a hint."""

import re

import numpy as np
import pandas as pd

from hwad.data.names import hint, names_an_id, words

# With fewer distinct values a column named "patient" is a flag.
FEWEST_IDS, MANY_PEOPLE = 6, 20
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"([ T:,]+\d\d?[:.h]\d\d.*| \d\d? ?[ap]m)?"
DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d\d?[-/. ]*{MONTH}[-/., ]*|{MONTH}[- ](\d\d?,? )?)\d{{1,4}}{TIME}", re.IGNORECASE
)
DIGIT_DATES = {"%Y%m%d": 8, "%d%m%Y": 8, "%m%d%Y": 8, "%Y%m": 6, "%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14}
# A spreadsheet's day numbers from 1990 to 2030.
SERIAL_DAYS = (32_874, 47_484)


def _present(values: np.ndarray) -> np.ndarray:
    return values[pd.notna(values)]


def _whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.round(numbers)).all())


def is_named_identifier(name: str, values: np.ndarray) -> bool:
    if not names_an_id(name) or len(set(present := _present(values))) < FEWEST_IDS:
        return False
    if values.dtype == object or hint(name) == "person" or words(name) == "id":
        return True
    if hint(name) != "id or measure":
        return _whole(present)
    # A measure's values are bunched, whereas people have about equally many rows.
    counts = np.unique(present, return_counts=True)[1]
    even = len(counts) >= MANY_PEOPLE and np.median(counts) > counts.max() / 3
    return _whole(present) and bool(even or len(counts) > len(values) / 3)


def is_near_unique(text: np.ndarray) -> bool:
    """Among a dozen rows a real category can have many levels too, so more are asked of so few."""
    distinct = len(set(text))
    return distinct >= FEWEST_IDS and distinct > max(len(text) / 2, min(12, 0.75 * len(text)))


def is_identifier(name: str, values: np.ndarray) -> bool:
    """Named like an ID, text that is mostly unique, a running number, or a long number such as a telephone's."""
    if is_named_identifier(name, values):
        return True
    present = _present(values)
    if values.dtype == object:
        return is_near_unique(present)
    if len(present) < FEWEST_IDS or not _whole(present):
        return False
    steps = np.diff(np.sort(present))
    ones, short = (steps == 1).sum(), ((steps > 1) & (steps < 10)).sum()
    # Measurements that often lie one apart would have ties too, and would as often lie two or three apart.
    running = (steps > 0).all() and (ones > 0.8 * len(steps) or ones >= 20 or ones >= 5 + 2 * short)
    # Counts of nine digits exist, such as a sequencer's reads, but they vary more than codes do.
    alike = present.max() < (10 if present.min() >= 1e9 else 1.5) * present.min()
    long = present.min() >= 1e8 and alike and (present % 10 > 0).mean() > 0.5
    return bool(running or long)


def is_site(name: str, values: np.ndarray) -> bool:
    if hint(name) not in {"site", "site or id"}:
        return False
    present = _present(values)
    # A "hospital number" with many values is the patient's.
    most = min(MANY_PEOPLE, len(values) / 3) if hint(name) == "site or id" else len(values) / 3
    return (values.dtype == object or _whole(present)) and 0 < len(set(present)) <= most


def is_date(name: str, values: np.ndarray) -> bool:
    present = _present(values)
    if not len(present):
        return False
    if values.dtype == object:
        # The shortest date has a year of two digits, unlike a dose schedule such as 1-0-1.
        return all(DATE.fullmatch(level) and re.search(r"\d\d", level) for level in set(present))
    if hint(name) == "date" and present.min() > 0 and np.median(present) > 3000:
        return True  # Days or seconds since some program's own first day.
    if present.min() < SERIAL_DAYS[0] or not _whole(present) or len(distinct := np.unique(present)) < 2 * FEWEST_IDS:
        return False
    if distinct[-1] <= SERIAL_DAYS[1]:
        return len(set(distinct % 10)) > 2
    digits = pd.Series([f"{number:.0f}" for number in distinct[:: len(distinct) // 200 + 1]])
    for layout, width in DIGIT_DATES.items():
        if 10 ** (width - 2) <= distinct[0] and distinct[-1] < 10**width:
            years = pd.to_datetime(digits.str.zfill(width), format=layout, errors="coerce").dt.year
            if years.between(1900, 2100).all():
                return True
    return False
