"""A linear model's equation in the table's own units, read off by moving one column at a time.

That works through any scaling, selection or projection, and a check on real rows shows whether the whole is linear.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from hwad.data.dataset import Rows
from hwad.evaluation.trained import Member
from hwad.models.base import response
from hwad.outcomes.classification.calibration import calibrated
from hwad.stats.privacy import enough
from hwad.steps.adapters import Adapter

MOST_TERMS, CHECKED_ROWS = 2000, 20


@dataclass
class Equation:
    """The log-odds of each later class against the first."""

    # By term. A category's level counts against its commonest one, and a rare level has no term of its own.
    coefficients: dict[str, np.ndarray]
    intercept: np.ndarray


def is_linear(estimator: Any) -> bool:
    return isinstance(estimator, LogisticRegression)


def log_odds_of(member: Member, table: Rows, with_calibration: bool = False) -> Equation | None:
    """None unless they are linear in the table's columns. `table` only sets the points at which the model is read."""
    if not is_linear(member.fitted) or any(
        isinstance(step, Adapter) and step.needs() for step in member.transform.steps
    ):
        return None

    def log_odds(X: np.ndarray) -> np.ndarray:
        # At a site that training did not have, harmonisation changes nothing.
        scores = response(member.fitted, member.transform(Rows(X, sites=np.full(len(X), "", dtype=object))))
        if with_calibration and member.calibrator is not None:
            return logit(calibrated(member.calibrator, scores)[:, 1:])
        return scores if scores.shape[1] == 1 else scores[:, 1:] - scores[:, :1]

    confounders = [table.schema.columns.index(name) for name in table.schema.confounders]
    return _read_off(log_odds, np.union1d(member.used_columns(), confounders).astype(int).tolist(), table)


def _read_off(log_odds: Callable[[np.ndarray], np.ndarray], columns: list[int], table: Rows) -> Equation | None:
    schema, X, people = table.schema, table.X, table.metadata["people"]
    assert people is not None
    known = np.isfinite(X)
    base = np.where(known, X, 0).sum(axis=0) / known.sum(axis=0).clip(1)
    for name in schema.categories:
        base[schema.columns.index(name)] = np.bincount(X[:, schema.columns.index(name)].astype(int)).argmax()
    # Each term's name, its column, the value that it is moved to, and whether it is a level.
    terms: list[tuple[str, int, float, bool]] = []
    for column in columns:
        name, levels = schema.columns[column], schema.categories.get(schema.columns[column])
        for code in np.setdiff1d(X[:, column], base[column]).astype(int) if levels else ():
            label = f"{name}: {levels[code]} (against {levels[int(base[column])]})" if levels else ""
            terms.append((label if enough(people[X[:, column] == code]) else "", column, code, True))
        if not levels:
            terms.append((name, column, base[column] + (np.nanstd(X[:, column]) or 1) / 4, False))
    if not 0 < len(terms) <= MOST_TERMS or len(terms) * X.shape[1] > 5 * MOST_TERMS**2:
        return None
    moved, real = np.tile(base, (len(terms) + 1, 1)), np.where(known, X, base)[:CHECKED_ROWS]
    moved[np.arange(len(terms)) + 1, [term[1] for term in terms]] = [term[2] for term in terms]
    points = np.vstack([moved, real])
    parts = [points[:, column] == value if is_level else points[:, column] for _, column, value, is_level in terms]
    design = np.column_stack(parts).astype(float)
    with np.errstate(all="ignore"):
        found = log_odds(points)
        slopes = (found[1 : len(moved)] - found[0]) / (np.diagonal(design[1:]) - design[0])[:, None]
        intercept = found[0] - design[0] @ slopes
        # Far out, a probability has too few digits left for its logit.
        telling = ~(np.abs(found) > 15)
        if not np.isfinite(slopes).all() or not np.allclose(
            (design @ slopes + intercept)[telling], found[telling], atol=1e-5
        ):
            return None
    return Equation({term[0]: slope for term, slope in zip(terms, slopes, strict=True) if term[0]}, intercept)
