"""Rows that are tied by a repeated value, or by a repeated part of their IDs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from hwad.data.ids import id_keys
from hwad.data.kinds import FEWEST_IDS
from hwad.data.people.likeness import CLOSER, NOBODY, Likeness, Pairs, rows_beside, spread_out

# The evidence must come from many values. One that many rows share is a ceiling, a default or a copy.
PAIRS_PER_VALUE, MOST_PAIRS = 3, 100
SEPARATOR, FIELD = r"[-_./\\ :]", r"[^-_./\\ :]"
MOST_FIELDS, MOST_CHARACTERS = 6, 8


def tied_pairs(codes: np.ndarray, people: np.ndarray) -> Pairs | None:
    """Pairs that share a code but not yet a group. Codes follow the values' order, and NOBODY is a blank."""
    shuffled = np.random.default_rng(0).permutation(np.flatnonzero(codes != NOBODY))
    order = shuffled[np.argsort(codes[shuffled], kind="stable")]
    ordered = codes[order]
    first = np.flatnonzero((ordered[1:] == ordered[:-1]) & (people[order[1:]] != people[order[:-1]]))
    rank = np.arange(len(first)) - np.searchsorted(ordered[first], ordered[first])
    first = first[rank < (PAIRS_PER_VALUE if codes.max() < len(order) / 3 else 1)]
    if not len(first):
        return None
    first = first[spread_out(len(first), MOST_PAIRS)]
    start, end = (np.searchsorted(ordered, ordered[first], side) for side in ("left", "right"))
    return Pairs(order[first], order[first + 1], rows_beside(order, start, end))


def ordered_codes(values: np.ndarray) -> np.ndarray:
    """Equal values get one code, and a blank gets NOBODY. In text, numbers are in their own order: S9 before S10."""
    codes, distinct = pd.factorize(values, sort=True)
    if values.dtype != object or not len(distinct):
        return codes
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), text) for text in distinct]
    return np.where(codes == NOBODY, NOBODY, np.argsort(np.argsort(padded))[codes])


class Bar(NamedTuple):
    """The share of pairs, beyond chance, that must be closer than all their strangers, or must agree in class."""

    closer: float
    same_class: float


# A measurement's ties can come from one assay plate, so it must show more than an identifier.
IDENTIFIER, MEASUREMENT, VALUES_ONLY = Bar(CLOSER, 0.5), Bar(0.33, 0.7), Bar(0.33, np.inf)


@dataclass(frozen=True)
class Tie:
    """The evidence that rows with one value are one person's."""

    p: float
    # "values" or "class".
    alike_in: str
    # The excess in closeness, plus half that in class.
    strength: float


def tie(likeness: Likeness, codes: np.ndarray, people: np.ndarray, columns: list[str], bar: Bar) -> Tie | None:
    """None if the rows that share a code resemble each other too little, however surely."""
    if not FEWEST_IDS <= codes.max() + 1 < (codes != NOBODY).sum() or (pairs := tied_pairs(codes, people)) is None:
        return None
    closeness, agreement = likeness.closeness(pairs, np.isin(likeness.names, columns)), likeness.agreement(pairs)
    found, strength = [], closeness.excess + agreement.excess / 2
    if closeness.excess >= bar.closer:
        found.append(Tie(closeness.p, "values", strength))
    if agreement.excess >= bar.same_class:
        found.append(Tie(agreement.p, "class", strength))
    return min(found, key=lambda each: each.p, default=None)


def _patterns() -> Iterator[tuple[str, bool]]:
    """The places where an ID can hold its person, the plainest first, and whether each cuts through a number."""
    for pattern in ("(.+)_", "(.+)-", "^([^_]+)", "_(.+)", "-(.+)", r"(\d+)"):
        yield pattern, False
    for count in range(MOST_FIELDS):
        numbers_before = rf"(?:\D*\d+\D){{{count}}}" if count else ""
        fields_before = f"(?:{FIELD}*{SEPARATOR}){{{count}}}" if count else ""
        yield rf"^({numbers_before}\D*\d+)", False
        yield rf"^{numbers_before}\D*(\d+)", False
        yield f"^({fields_before}{FIELD}+)", False
        yield f"^{fields_before}({FIELD}+)", False
        yield f"^(.+)(?:{SEPARATOR}{FIELD}*){{{count + 1}}}$", False
        yield f"^(?:{FIELD}*{SEPARATOR}){{{count + 1}}}(.+)", False
    yield r"^(\D+)", False
    for count in range(1, MOST_CHARACTERS + 1):
        yield f"^(.{{{count}}})", True
        yield rf"^(\D*\d+)\d{{{count}}}", True
        yield rf"^\D*\d{{{count}}}(\d+)", True
        yield f"^(.+).{{{count}}}$", True
        yield f"^.{{{count}}}(.+)", True


@dataclass(frozen=True)
class Part:
    pattern: str
    codes: np.ndarray
    cuts_a_number: bool


def _is_running_number(ids: np.ndarray) -> bool:
    """The digits of such a number mean nothing but its order."""
    numbers = pd.Series(ids, dtype="str").str.extract(r"^\D*(\d{1,15})\D*$")[0].astype(float)
    return bool(numbers.nunique() > 0.9 * len(ids) and numbers.max() - numbers.min() < 1.2 * len(ids))


def repeated_parts(ids: np.ndarray) -> Iterator[Part]:
    """Each different way in which a part of these IDs ties rows that the whole IDs do not."""
    seen = {pd.factorize(id_keys(ids))[0].tobytes()}
    counted = _is_running_number(ids)
    for pattern, cuts_a_number in _patterns():
        if cuts_a_number and counted:
            continue
        keys = id_keys(ids, pattern)
        if (partition := pd.factorize(keys)[0].tobytes()) not in seen:
            seen.add(partition)
            yield Part(pattern, ordered_codes(keys), cuts_a_number)
