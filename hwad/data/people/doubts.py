"""Signs that rows belong to one person in a way that the table does not declare. Each stops the run."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from hwad.data.advice import option
from hwad.data.columns import Columns
from hwad.data.kinds import words
from hwad.data.people.likeness import CLOSER, Likeness, spread_out
from hwad.data.people.order import NearestRows, alike_neighbours, could_count_visits
from hwad.data.people.values import IDENTIFIER, MEASUREMENT, VALUES_ONLY, Tie, ordered_codes, repeated_parts, tie

# How often each kind of check may stop a clean table, and the laxer level where a name hints at the answer.
FALSE_STOPS, WITH_A_HINT = 3e-4, 0.01
COUNTER_NAME = re.compile(r"visit|viscode|session|wave|time ?point|follow ?up|month|repeat|recording|trial")
SUGGESTED_RUNS, FEWEST_ROWS = 20, 12
NAME_THE_COLUMN = "Add a column of the people's IDs and name it in dataset.group"
ALIKE = {"values": "are far more alike than other rows", "class": "have the same class far more often than other rows"}


@dataclass(frozen=True)
class Doubt:
    evidence: str
    remedy: str

    def __str__(self) -> str:
        return (
            f"{self.evidence}, so they may be one person's rows, which would inflate every score. {self.remedy}; "
            f"if they are different people, add {option('independent', True)}."
        )


def _is_fine_measurement(values: np.ndarray) -> bool:
    """Fractions that seldom repeat do so by chance. Skipping them saves most of the time on a wide table."""
    return values.dtype != object and bool((values % 1 > 0).any()) and len(np.unique(values)) > 0.8 * len(values)


def repeated_values(likeness: Likeness, columns: Columns, rows: np.ndarray) -> Iterator[Doubt]:
    """Any column can name the person or stay the same for them, as a date of birth does."""
    everything = columns.predictors | columns.covariates
    candidates = {name: values for name, values in everything.items() if name not in columns.identifiers}
    for name, values in candidates.items():
        if name == columns.site or _is_fine_measurement(values[rows]):
            continue
        codes = ordered_codes(values[rows])
        counts = np.bincount(codes[codes >= 0])
        # A model can learn the class from a predictor's value alone, but only if many values repeat.
        by_class = name in columns.predictors and (counts > 1).sum() >= len(counts) / 4
        found = tie(likeness, codes, np.arange(len(rows)), name, MEASUREMENT if by_class else VALUES_ONLY)
        if found and found.p < FALSE_STOPS / len(candidates):
            as_site = f", or {option('site', name)} if it is the site" if len(counts) <= len(rows) / 10 else ""
            yield Doubt(
                f"Rows with the same '{name}' {ALIKE[found.alike_in]}",
                f"To keep them in one fold, add {option('group', name)}{as_site}",
            )


def repeated_id_parts(likeness: Likeness, column: str, ids: np.ndarray, is_source: bool) -> Iterator[Doubt]:
    """`is_source` says that dataset.group_pattern would read this column as things stand."""
    # Of a large table's repeats, a sample of this size still holds a hundred pairs.
    sample = spread_out(len(ids), max(2000, 15 * math.isqrt(len(ids))))
    ids, likeness = ids[sample], likeness.take(sample)
    parts = list(repeated_parts(ids))
    ties: list[Tie | None] = [
        # Numbers that differ in their last digit are often of one class merely because they were given out in turn.
        tie(likeness, part.codes, np.arange(len(ids)), column, VALUES_ONLY if part.cuts_a_number else IDENTIFIER)
        for part in parts
    ]
    evident = [
        (part, each) for part, each in zip(parts, ties, strict=True) if each and each.p < FALSE_STOPS / len(parts)
    ]
    if not evident:
        return
    # The widest whole part is the person; a narrower one is their session.
    whole = [pair for pair in evident if not pair[0].cuts_a_number]
    part, found = (
        min(whole, key=lambda pair: pair[0].codes.max()) if whole else min(evident, key=lambda pair: pair[1].p)
    )
    first, second = ids[part.codes == np.bincount(part.codes[part.codes >= 0]).argmax()][:2]
    remedy = option("group_pattern", part.pattern)
    yield Doubt(
        f"Rows whose IDs in '{column}' share a part, such as {first} and {second}, {ALIKE[found.alike_in]}",
        f"To keep them in one fold, add {remedy if is_source else option('group', column) + ' ' + remedy}",
    )


def row_orders(columns: Columns, rows: np.ndarray) -> dict[str, np.ndarray]:
    """The orders in which a person's rows could follow each other: the table's, and each unique identifier's."""
    orders = {"": np.arange(len(rows))}
    for name, values in columns.identifiers.items():
        order = np.argsort(ordered_codes(values[rows]), kind="stable")
        if pd.Series(values[rows]).is_unique and not any(np.array_equal(order, each) for each in orders.values()):
            orders[name] = order
    return orders


def neighbouring_rows(likeness: Likeness, orders: dict[str, np.ndarray]) -> Iterator[Doubt]:
    for column, order in orders.items():
        if any(each.excess >= CLOSER and each.p < FALSE_STOPS / 10 for each in alike_neighbours(likeness, order)):
            where = f" in the order of '{column}'" if column else ""
            runs = option("runs", max(2, min(SUGGESTED_RUNS, len(order) // 4)))
            yield Doubt(
                f"Neighbouring rows{where} are far more alike than rows a little further apart",
                f"{NAME_THE_COLUMN}, or keep runs of neighbouring rows in one fold with {runs}",
            )


def separate_visits(likeness: Likeness, columns: Columns, rows: np.ndarray) -> Iterator[Doubt]:
    """A person's rows that lie apart in the table, in blocks of visits or with a counter."""
    nearest = NearestRows(likeness)
    everything = columns.predictors | columns.covariates
    coded = ((name, pd.factorize(values[rows])[0]) for name, values in everything.items())
    candidates = {name: codes for name, codes in coded if could_count_visits(codes)}
    for name, codes in candidates.items():
        # Fewer people come to each later visit.
        counts = pd.Series(everything[name][rows]).value_counts().sort_index()
        tapering = len(counts) > 2 and counts.is_monotonic_decreasing
        level = (WITH_A_HINT if tapering else FALSE_STOPS) / len(candidates)
        if nearest.counter_p(codes) < (WITH_A_HINT if COUNTER_NAME.search(words(name)) else level):
            commonest = pd.Series(everything[name]).mode()[0]
            one_visit = f"{name} == {commonest if isinstance(commonest, str) else format(commonest, 'g')}"
            yield Doubt(
                f"The rows that are most alike have different values of '{name}', as a person's visits do",
                f"{NAME_THE_COLUMN}, or keep one visit with {option('where', one_visit)}",
            )
    stacked = nearest.stacked_visits()
    if stacked.excess >= 0.75 * CLOSER and stacked.p < FALSE_STOPS / 10:
        yield Doubt(
            "Rows far apart resemble each other in the same order, as when each visit is a block of the table",
            f"{NAME_THE_COLUMN}, or keep the block of one visit only",
        )
