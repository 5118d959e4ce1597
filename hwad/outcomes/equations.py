"""A linear model's equation in the table's own units, read off by moving one column at a time.

That works through any scaling, selection or projection, and a check on real rows shows whether the whole is linear.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hwad.data.dataset import Rows
from hwad.evaluation.trained import Member
from hwad.stats.privacy import commonest, enough, singles_out
from hwad.steps.adapters import Adapter

MOST_TERMS, CHECKED_ROWS = 2000, 20
Function = Callable[[np.ndarray], np.ndarray]


@dataclass
class Equation:
    """It has an output for each class after the first, or else one."""

    # By term. A category's level counts against its commonest one. What only a few people have gets no term.
    coefficients: dict[str, np.ndarray]
    intercept: np.ndarray
    # The standard deviation of each term that is a measurement.
    spreads: dict[str, float]
    # The terms of confounders that were adjusted for. They only carry out that adjustment, and are no effects.
    adjusting: frozenset[str] = frozenset()

    def rows(self, outputs: Sequence[str]) -> list[dict[str, Any]]:
        """Those of coefficients.csv."""
        return [
            {"label": label, "term": term, "coefficient": float(slope), "sd": self.spreads.get(term, np.nan)}
            for term, slopes in self.coefficients.items()
            if term not in self.adjusting
            for label, slope in zip(outputs, slopes, strict=True)
        ]

    def terms(self, *others: Equation) -> dict[str, list[float]]:
        """Each term's coefficients, with several equations side by side."""
        equations = (self, *others)
        names = dict.fromkeys(term for each in equations for term in each.coefficients)
        return {"(intercept)": [value for each in equations for value in each.intercept]} | {
            term: [slope for each in equations for slope in each.coefficients.get(term, 0 * each.intercept)]
            for term in names
        }


def equation_of(member: Member, table: Rows, output: Function) -> Equation | None:
    """None unless the `output` of the model's inputs is linear in the table's columns.

    `table` only sets the points at which the model is read.
    """
    if any(isinstance(step, Adapter) and step.needs() for step in member.transform.steps):
        return None

    def of_table(X: np.ndarray) -> np.ndarray:
        # At a site that training did not have, harmonisation changes nothing.
        return output(member.transform(Rows(X, sites=np.full(len(X), "", dtype=object))))

    confounders = [table.schema.columns.index(name) for name in table.schema.confounders]
    return _read_off(of_table, np.union1d(member.used_columns(), confounders).astype(int).tolist(), table)


def _read_off(output: Function, columns: list[int], table: Rows) -> Equation | None:
    schema, X, people = table.schema, table.X, table.metadata["people"]
    assert people is not None
    known = np.isfinite(X)
    base = np.where(known, X, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    for name in schema.categories:
        base[schema.columns.index(name)] = np.bincount(X[:, schema.columns.index(name)].astype(int)).argmax()
    # What only a few people have is held at its usual value, or left empty, and so becomes a part of the intercept.
    numeric = (each for each in columns if schema.columns[each] not in schema.categories)
    rare = [each for each in numeric if singles_out(X[:, each], people)]
    base[rare] = [commonest(X[:, each]) if enough(people[known[:, each]]) else np.nan for each in rare]
    # Each term's name, its column, the value that it is moved to, and whether it is a level.
    terms: list[tuple[str, int, float, bool]] = []
    for column in columns:
        name, levels = schema.columns[column], schema.categories.get(schema.columns[column])
        for code in np.setdiff1d(X[:, column], base[column]).astype(int) if levels else ():
            label = f"{name}: {levels[code]} (against {levels[int(base[column])]})" if levels else ""
            terms.append((label if enough(people[X[:, column] == code]) else "", column, code, True))
        if not levels and column not in rare:
            terms.append((name, column, base[column] + (np.nanstd(X[:, column]) or 1) / 4, False))
    if not 0 < len(terms) <= MOST_TERMS or len(terms) * X.shape[1] > 5 * MOST_TERMS**2:
        return None
    moved, real = np.tile(base, (len(terms) + 1, 1)), np.where(known, X, base)[:CHECKED_ROWS]
    real[:, rare] = base[rare]
    moved[np.arange(len(terms)) + 1, [term[1] for term in terms]] = [term[2] for term in terms]
    points = np.vstack([moved, real])
    parts = [points[:, column] == value if is_level else points[:, column] for _, column, value, is_level in terms]
    design = np.column_stack(parts).astype(float)
    with np.errstate(all="ignore"):
        found = output(points)
        slopes = (found[1 : len(moved)] - found[0]) / (np.diagonal(design[1:]) - design[0])[:, None]
        intercept = found[0] - design[0] @ slopes
        telling = np.isfinite(found)
        gaps = np.abs(design @ slopes + intercept - found)[telling]
        if not np.isfinite(slopes).all() or gaps.max() > 1e-5 * np.ptp(found[telling]):
            return None
    measured = [(name, X[known[:, column], column]) for name, column, _, is_level in terms if not is_level]
    spreads = {name: float(values.std()) for name, values in measured if len(np.unique(values)) > 2}
    coefficients = {name: slope for (name, *_), slope in zip(terms, slopes, strict=True) if name}
    adjusting = frozenset(name for name, column, *_ in terms if schema.columns[column] in schema.confounders)
    return Equation(coefficients, intercept, spreads, adjusting)
