"""Numbers as a reader sees them, in sentences and in the cells of tables."""

from dataclasses import dataclass, field

import numpy as np


def number(value: float, digits: int = 3) -> str:
    return f"{round(value, digits) + 0.0:.{digits}f}" if np.isfinite(value) else ""


def interval(low: float, high: float, digits: int = 3) -> str:
    return f"{number(low, digits)} to {number(high, digits)}" if np.isfinite(low) else ""


def with_interval(value: float, low: float, high: float, digits: int = 3) -> str:
    text = number(value, digits)
    return f"{text} (95% CI {interval(low, high, digits)})" if np.isfinite(low) else text


def p_clause(p: float) -> str:
    text = p_value(p).text
    return f"p {text[0]} {text[1:]}" if text.startswith(("<", ">")) else f"p = {text}"


@dataclass(frozen=True)
class Cell:
    """It is text on the page, and a column for each of its numbers in a CSV file."""

    text: str
    # By what is added to the column's name.
    numbers: dict[str, float] = field(default_factory=dict)
    # Shown in brackets, or in smaller type.
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.text} ({self.detail})" if self.detail else self.text


def estimate(value: float, low: float, high: float, digits: int = 3, **more: float) -> Cell:
    numbers = {"": value, "low": low, "high": high} | more
    return Cell(number(value, digits), numbers, interval(low, high, digits) if np.isfinite(value) else "")


def quartiles(values: np.ndarray) -> Cell:
    middle, low, high = np.percentile(values, [50, 25, 75])
    return Cell(number(middle), {"": middle, "Q1": low, "Q3": high}, interval(low, high) if len(values) > 1 else "")


def p_value(p: float) -> Cell:
    return Cell("<0.001" if p < 0.001 else ">0.99" if p > 0.99 else number(p), {"": p})


def count(text: str) -> Cell:
    """One that is hidden or rounded for privacy, such as <5, has no number."""
    return Cell(text, {"": int(text) if text.isdigit() else np.nan})
