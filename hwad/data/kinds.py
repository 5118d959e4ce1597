"""Tells identifiers, dates and the site from predictors, by a column's values with its name as a hint."""

import re

import numpy as np
import pandas as pd

# With fewer distinct values a column named "patient" is a flag.
FEWEST_PEOPLE = 6
NUMBERED = "(id|no|nr|num|number|code|name|label)"
PERSON_NAME = re.compile(
    rf"(.* )?(subject|subj|participant|patient|person|individual) ?{NUMBERED}|(sub|pat|pt) ?{NUMBERED}?"
    r"|subject|subj|participant|patient|person|individual|rid|eid|pid|mrn|usubjid|name"
)
ID_NAME = re.compile(rf"(.* )?u?u?id( {NUMBERED})?|(record|case|study|hospital|nhs|chart) ?{NUMBERED}")
# NACCID is an ID, and AMYLOID is not.
ID_IN_CAPITALS = re.compile(r"[A-Z]*(?<![OU])(?<!AC)(?<!LIP)(?<!COV)(?<!VAL)ID")
SITE_KIND = r"(study|trial|recruit\w*|enrol\w*|clinical|testing|data|memory)"
SITE_NAME = re.compile(rf"({SITE_KIND} ?)?(site|centre|center|clinic|hospital|institution) ?{NUMBERED}?")
DATE_NAME = re.compile(r"(.* )?(\w*date|dob|dt|datum|fecha|born|seen|timestamp)( .*)?")
MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"([ T:,]+\d\d?[:.h]\d\d.*| \d\d? ?[ap]m)?"
DATE = re.compile(
    rf"(\d{{1,4}}[-/.]\d\d?[-/.]|\d\d?[-/. ]*{MONTH}[-/., ]*|{MONTH}[- ](\d\d?,? )?)\d{{1,4}}{TIME}", re.IGNORECASE
)
DIGIT_DATES = {"%Y%m%d": 8, "%d%m%Y": 8, "%m%d%Y": 8, "%Y%m": 6, "%Y%m%d%H%M": 12, "%Y%m%d%H%M%S": 14}
# A spreadsheet's day numbers from 1990 to 2040.
SERIAL_DAYS = (32_874, 51_136)


def words(name: str) -> str:
    """A name as lower-case words: clinicPatientID and CLINIC_PATIENT_ID give "clinic patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def names_a_person(name: str) -> bool:
    return bool(PERSON_NAME.fullmatch(words(name)))


def names_an_id(name: str) -> bool:
    return names_a_person(name) or bool(ID_NAME.fullmatch(words(name)) or ID_IN_CAPITALS.fullmatch(name))


def _present(values: np.ndarray) -> np.ndarray:
    return values[pd.notna(values)]


def _whole(numbers: np.ndarray) -> bool:
    return bool((numbers == np.round(numbers)).all())


def is_named_identifier(name: str, values: np.ndarray) -> bool:
    if not names_an_id(name):
        return False
    present = _present(values)
    code_like = values.dtype == object or _whole(present) or names_a_person(name) or words(name) == "id"
    return code_like and len(set(present)) >= FEWEST_PEOPLE


def is_identifier(name: str, values: np.ndarray) -> bool:
    """Named like an ID, text that is mostly unique, a running number, or a long number such as a telephone's."""
    if is_named_identifier(name, values):
        return True
    present = _present(values)
    if values.dtype == object:
        distinct = len(set(present))
        return distinct == len(present) >= FEWEST_PEOPLE or distinct > max(2 * FEWEST_PEOPLE, len(present) / 2)
    if len(present) < FEWEST_PEOPLE or not _whole(present):
        return False
    steps = np.diff(np.sort(present))
    ones, short = (steps == 1).sum(), ((steps > 1) & (steps < 10)).sum()
    # Measurements that often lie one apart would have ties too, and would as often lie two or three apart.
    running = (steps > 0).all() and (ones > 0.8 * len(steps) or ones >= 20 or ones >= 5 + 2 * short)
    long = present.min() >= 1e8 and present.max() < 10 * present.min() and len(set(present % 100)) >= FEWEST_PEOPLE
    return bool(running or long)


def is_site(name: str, values: np.ndarray) -> bool:
    if not SITE_NAME.fullmatch(words(name)):
        return False
    present = _present(values)
    return (values.dtype == object or _whole(present)) and 0 < len(set(present)) <= len(values) / 3


def is_date(name: str, values: np.ndarray) -> bool:
    present = _present(values)
    if not len(present):
        return False
    if values.dtype == object:
        return all(DATE.fullmatch(level) for level in set(present))
    if DATE_NAME.fullmatch(words(name)) and present.min() > 0 and np.median(present) > 3000:
        return True  # Days or seconds since some program's own first day.
    if present.min() < SERIAL_DAYS[0] or not _whole(present) or len(distinct := np.unique(present)) < 2 * FEWEST_PEOPLE:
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
