"""Signs that rows belong to one person in a way that the table does not declare. Each stops the run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from hwad.data.advice import option
from hwad.data.columns import Columns
from hwad.data.ids import id_keys
from hwad.data.names import hint
from hwad.data.people.likeness import CLOSER, NOBODY, Likeness, spread_out
from hwad.data.people.nearest import NearestRows, could_count_visits
from hwad.data.people.order import alike_neighbours, row_orders, runs_of_neighbours
from hwad.data.people.values import IDENTIFIER, MEASUREMENT, VALUES_ONLY, ordered_codes, repeated_parts, tie
from hwad.data.reading.layout import ROW_NAMES

# How often each kind of check may stop a clean table, and the laxer level where a name hints at the answer.
FALSE_STOPS, WITH_A_HINT = 3e-4, 0.01
SUGGESTED_RUNS = 20
# Up to this many values, a column named for the site is one, and a code that keeps its class is a copy of the label.
FEW_VALUES = 12
NAME_THE_COLUMN = "Add a column of the people's IDs and name it in dataset.group"
ALIKE = {"values": "are far more alike than other rows", "class": "have the same class far more often than other rows"}


@dataclass(frozen=True)
class Doubt:
    evidence: str
    remedy: str
    # For each examined row, the link that the remedy would tie it by, if it ties any.
    links: np.ndarray | None = None

    def __str__(self) -> str:
        return (
            f"{self.evidence}, so they may be one person's rows, which would inflate every score. {self.remedy}; "
            f"if they are different people, add {option('independent', True)}."
        )


def _is_fine_measurement(values: np.ndarray) -> bool:
    """Fractions that seldom repeat do so by chance. Skipping them saves most of the time on a wide table."""
    return values.dtype != object and bool((values % 1 > 0).any()) and len(np.unique(values)) > 0.8 * len(values)


@dataclass
class Search:
    """Looks for ties among some of a table's rows, beyond those that `people` has already."""

    columns: Columns
    rows: np.ndarray
    # Of those rows.
    likeness: Likeness
    people: np.ndarray

    @cached_property
    def codes(self) -> dict[str, np.ndarray]:
        """Each column in which values repeat."""
        values = {name: each[self.rows] for name, each in (self.columns.predictors | self.columns.covariates).items()}
        return {name: ordered_codes(each) for name, each in values.items() if not _is_fine_measurement(each)}

    @cached_property
    def nearest(self) -> NearestRows:
        return NearestRows(self.likeness)

    def best(self, doubts: Iterator[Doubt]) -> Doubt | None:
        """The first, unless the remedy of a later one keeps clearly more of the alike rows together."""
        best, most_kept = None, 0.0
        for doubt in doubts:
            kept = 0.0 if doubt.links is None else self.nearest.share_kept(doubt.links)
            if best is None or kept > 1.15 * most_kept:
                best, most_kept = doubt, kept
        return best

    def repeated_values(self) -> Iterator[Doubt]:
        """Any column can name the person or stay the same for them, as a date of birth does."""
        columns = self.columns
        for name, codes in self.codes.items():
            counts = np.bincount(codes[codes != NOBODY])
            is_site = name == columns.site and (columns.site_is_declared or len(counts) <= FEW_VALUES)
            if is_site or name in columns.identifiers:
                continue
            # A model can learn the class from a predictor's value alone, but only if many values repeat.
            by_class = name in columns.predictors and (counts > 1).sum() >= max(FEW_VALUES, len(counts) / 4)
            found = tie(self.likeness, codes, self.people, [name], MEASUREMENT if by_class else VALUES_ONLY)
            if found and found.p < FALSE_STOPS / len(self.codes):
                could_be_site = name == columns.site or (columns.site is None and len(counts) <= len(codes) / 10)
                as_site = f", or {option('site', name)} if it is the site" if could_be_site else ""
                evidence = f"Rows with the same '{name}' {ALIKE[found.alike_in]}"
                yield Doubt(evidence, f"To keep them in one fold, add {option('group', name)}{as_site}", codes)

    def repeated_combinations(self) -> Iterator[Doubt]:
        """Columns that name the person only together, such as a site and a number within it."""
        constant = [name for name, codes in self.codes.items() if self.nearest.keeps_its_value(codes)]
        needed: list[str] = []
        codes = np.zeros(len(self.rows), dtype=int)
        for name in sorted(constant, key=lambda name: -self.codes[name].max()):
            finer = ordered_codes(codes * (self.codes[name].max() + 2.0) + self.codes[name])
            if finer.max() > 1.2 * codes.max():
                needed, codes = [*needed, name], finer
        if len(needed) < 2 or codes.max() < len(codes) / 12:
            return
        found = tie(self.likeness, codes, self.people, needed, VALUES_ONLY)
        if found and found.strength > 2 * VALUES_ONLY.closer and found.p < FALSE_STOPS**2:
            names = " and ".join(f"'{name}'" for name in needed)
            remedy = f"To keep them in one fold, add {option('group', needed)}"
            yield Doubt(f"Rows with the same {names} {ALIKE['values']}", remedy, codes)

    def repeated_id_parts(self, column: str, all_ids: np.ndarray, is_source: bool) -> Iterator[Doubt]:
        """`is_source` says that dataset.group_pattern would read this column as things stand."""
        # Of a large table's repeats, a sample of this size still holds a hundred pairs.
        sample = spread_out(len(self.rows), max(2000, 15 * math.isqrt(len(self.rows))))
        ids, likeness, evident = all_ids[self.rows[sample]], self.likeness.take(sample), []
        parts = list(repeated_parts(ids))
        for part in parts:
            # Numbers that differ in their last digit are often of one class merely because they were given out in turn.
            bar = VALUES_ONLY if part.cuts_a_number else IDENTIFIER
            found = tie(likeness, part.codes, self.people[sample], [column], bar)
            if found and found.p < FALSE_STOPS / len(parts):
                evident.append((part, found))
        if not evident:
            return
        # A part that also ties strangers shows less. If a much wider one shows as much, the first was a session.
        part, found = max(evident, key=lambda each: round(each[1].strength, 2))
        for wider, its_tie in sorted(evident, key=lambda each: -each[0].codes.max()):
            if wider.codes.max() < 0.75 * part.codes.max() and its_tie.strength >= 0.85 * found.strength:
                part, found = wider, its_tie
        first, second = ids[part.codes == np.bincount(part.codes[part.codes != NOBODY]).argmax()][:2]
        remedy = option("group_pattern", part.pattern)
        yield Doubt(
            f"Rows whose IDs in '{column}' share a part, such as {first} and {second}, {ALIKE[found.alike_in]}",
            f"To keep them in one fold, add {remedy if is_source else option('group', column) + ' ' + remedy}",
            ordered_codes(id_keys(all_ids[self.rows], part.pattern)),
        )

    def neighbouring_rows(self) -> Iterator[Doubt]:
        for column, order in row_orders(self.columns, self.rows).items():
            evidence = alike_neighbours(self.likeness, order)
            if any(each.excess >= CLOSER and each.p < FALSE_STOPS / 10 for each in evidence):
                where = {"": "", ROW_NAMES: " in the order of the index"}.get(column, f" in the order of '{column}'")
                runs = max(2, min(SUGGESTED_RUNS, len(order) // 4))
                yield Doubt(
                    f"Neighbouring rows{where} are far more alike than rows a little further apart",
                    f"{NAME_THE_COLUMN}, or keep runs of neighbouring rows in one fold with {option('runs', runs)}",
                    runs_of_neighbours(self.likeness, order, runs),
                )

    def visit_counters(self) -> Iterator[Doubt]:
        candidates = {name: codes for name, codes in self.codes.items() if could_count_visits(codes)}
        for name, codes in candidates.items():
            counts = np.bincount(codes[codes != NOBODY])
            # Fewer people come to each later visit.
            tapering = len(counts) > 2 and (np.diff(counts) <= 0).all()
            level = (WITH_A_HINT if tapering else FALSE_STOPS) / len(candidates)
            if self.nearest.counter_p(codes) < (WITH_A_HINT if hint(name) == "visit" else level):
                commonest = pd.Series(self.columns.values(name)).mode()[0]
                one_visit = option("where", f"{name} == {str(commonest).removesuffix('.0')}")
                yield Doubt(
                    f"The rows that are most alike have different values of '{name}', as a person's visits do",
                    f"{NAME_THE_COLUMN}, or keep one visit with {one_visit}",
                )

    def stacked_visits(self) -> Iterator[Doubt]:
        stacked = self.nearest.stacked_visits()
        # Where many people miss visits, the order holds for fewer rows, and must be all the more certain.
        level = FALSE_STOPS / 10 if stacked.excess >= CLOSER else FALSE_STOPS**3
        if stacked.excess >= CLOSER / 2 and stacked.p < level:
            yield Doubt(
                "Rows far apart resemble each other in the same order, as when each visit is a block of the table",
                f"{NAME_THE_COLUMN}, or keep the block of one visit only",
            )
