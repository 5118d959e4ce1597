"""`dataset.where`: conditions such as `age >= 65 and site in [a, b]`. Nothing in them is executed."""

import operator
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from hwad.data.cells import Cells, label_text
from hwad.data.dataset import folded
from hwad.data.dates import as_date, as_dates
from hwad.data.kinds import DATE, is_date
from hwad.data.names import names_an_id
from hwad.errors import HwadError, suggestion
from hwad.settings import one_or_many

COMPARISON = re.compile(r"([^\[]+?)\s*(==|!=|>=|<=|=|>|<)\s*(.+)")
MEMBERSHIP = re.compile(r"(.+?)\s+(not in|in)\s*([\[(].+)", re.IGNORECASE)
# An "and" with an even number of quotation marks after it stands outside them.
AND = re.compile(r"""(?:\s+and\s+|\s*&\s*)(?=(?:[^"']*["'][^"']*["'])*[^"']*$)""", re.IGNORECASE)
ORDERINGS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
PERIODS = {"datetime64[Y]": r"(19|20)\d\d", "datetime64[M]": r"\d{4}-\d\d?"}
QUOTES = " '\"`"


def matching_rows(cells: Cells, where: str | Mapping[str, Any]) -> np.ndarray:
    """A row with a missing value meets no condition on that column."""
    if isinstance(where, str):
        conditions = [_parse(clause) for clause in AND.split(where)]
    else:
        conditions = [(name, "in", list(map(str, one_or_many(values)))) for name, values in where.items()]
    keep = np.logical_and.reduce([_meets(cells, *condition) for condition in conditions])
    if not keep.any():
        raise HwadError(f"No row of {cells.source} meets the filter '{where}'. Loosen it.")
    return keep


def is_id_column(name: str, id_columns: Collection[str]) -> bool:
    return names_an_id(name) or folded(name) in map(folded, id_columns)


def without_conditions_on_ids(
    where: str | dict[str, Any] | None, id_columns: Collection[str]
) -> str | dict[str, Any] | None:
    """What a saved model may keep of a filter. The rest names people, and means nothing in another cohort."""
    if isinstance(where, str):
        return (
            " and ".join(clause for clause in AND.split(where) if not is_id_column(_parse(clause)[0], id_columns))
            or None
        )
    return {name: values for name, values in (where or {}).items() if not is_id_column(name, id_columns)} or None


def _parse(clause: str) -> tuple[str, str, list[str]]:
    match = MEMBERSHIP.fullmatch(clause.strip()) or COMPARISON.fullmatch(clause.strip())
    if not match or re.search(r"[<>=|]", match[3]):
        raise HwadError(f"Cannot read the filter '{clause}'. Write it like: age >= 65 and site in [a, b]")
    relation = match[2].strip().lower()
    values = match[3].strip("[]() ").split(",") if relation.endswith("in") else [match[3]]
    return match[1].strip(QUOTES), relation, [value.strip(QUOTES) for value in values]


def _meets_dates(dates: np.ndarray, relation: str, values: list[str]) -> np.ndarray:
    """A year or a month alone is compared with the dates' years or months."""
    met = []
    for value in values:
        unit = next((unit for unit, form in PERIODS.items() if re.fullmatch(form, value)), "datetime64[D]")
        met.append(ORDERINGS.get(relation, operator.eq)(dates.astype(unit), as_date(value, value).astype(unit)))
    return (np.any(met, axis=0) != (relation in {"!=", "not in"})) & ~np.isnat(dates)


def _compares_dates(cells: Cells, name: str, relation: str, values: list[str]) -> bool:
    if relation in ORDERINGS and DATE.fullmatch(values[0]):
        return True
    periods = all(DATE.fullmatch(value) or re.fullmatch("|".join(PERIODS.values()), value) for value in values)
    with suppress(HwadError):  # A column of IDs can mix numbers and words.
        column = cells.values(name)
        return (periods or (relation in ORDERINGS and column.dtype == object)) and is_date(name, column)
    return False


def _meets(cells: Cells, name: str, relation: str, values: list[str]) -> np.ndarray:
    name = cells.find(name)
    if _compares_dates(cells, name, relation, values):
        return _meets_dates(as_dates(cells.values(name), name), relation, values)
    if relation in ORDERINGS:
        try:
            limit = float(values[0])
        except ValueError:
            raise HwadError(
                f"The filter compares '{name}' with '{values[0]}'. Give a number, or a date such as 2015-01-31."
            ) from None
        return ORDERINGS[relation](np.asarray(cells.numbers(name, required=True)), limit)
    labels = np.array([folded(label or "") for label in cells.labels(name)])
    wanted = [folded(label_text(value)) for value in values]
    for value in wanted:
        # A word that no row has is probably misspelt, and would keep or drop rows in silence.
        if value not in labels and not re.fullmatch(r"-?[\d.]+", value):
            raise HwadError(f"No row has {name} = '{value}'. {suggestion(value, sorted(set(labels) - {''}))}")
    return np.isin(labels, wanted, invert=relation in {"!=", "not in"}) & (labels != "")
