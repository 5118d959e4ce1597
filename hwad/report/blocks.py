"""What a report is made of. A plain string is a paragraph."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import pandas as pd

from hwad.report.cells import Cell, number
from hwad.report.names import EVALUATIONS

MOST_INLINE_INTERVALS = 4


@dataclass
class Heading:
    text: str


@dataclass
class Code:
    text: str


@dataclass
class Items:
    texts: list[str]


@dataclass
class Figure:
    name: str
    caption: str
    # Returns a matplotlib figure. Called late, so that figures can be drawn side by side in processes.
    draw: Callable[[], Any]
    # A detail goes to the report's folded part.
    detail: bool = False
    source: str = ""
    width: int = 0
    number: int = 0


class Table:
    def __init__(
        self,
        name: str,
        caption: str,
        rows: Iterable[Mapping[str, Any]] | pd.DataFrame,
        shown: int = 16,
        detail: bool = False,
    ) -> None:
        """The page shows `shown` rows, and the rest on a click. A `detail` goes to the report's folded part."""
        self.name, self.caption, self.shown, self.detail = name, caption, shown, detail
        self.digits, self.number = 3, 0
        self.data = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), dtype=object)

    @property
    def visible(self) -> pd.DataFrame:
        """Without the configuration's key, and without the evaluation unless the table mixes several."""
        mixed = "evaluation" in self.data and self.data["evaluation"].nunique() > 1
        table = self.data.drop(columns=["Configuration", *([] if mixed else ["evaluation"])], errors="ignore")
        return (
            table.replace({"evaluation": EVALUATIONS}).rename(columns={"evaluation": "Evaluation"}) if mixed else table
        )

    def cells(self, most: int | None = None) -> list[list[Cell]]:
        return [list(map(self._as_cell, row)) for row in self.visible.iloc[:most].to_numpy(object).tolist()]

    def _as_cell(self, value: Any) -> Cell:
        if isinstance(value, Real):
            return Cell(
                str(value) if isinstance(value, Integral) else number(float(value), self.digits), {"": float(value)}
            )
        return value if isinstance(value, Cell) else Cell("" if value is None else str(value))

    def numeric_columns(self) -> list[bool]:
        return [all(cell.numbers or not cell.text for cell in column) for column in zip(*self.cells(50), strict=True)]

    def is_crowded(self) -> bool:
        """Whether the intervals must stand under their estimates for the table to fit a page."""
        return any(sum(bool(cell.detail) for cell in row) > MOST_INLINE_INTERVALS for row in self.cells(50))

    def as_numbers(self) -> pd.DataFrame:
        """With a column for each number of a cell. Further ones that no row has, such as an SD, are left out."""
        columns = {}
        for name, column in self.data.items():
            parts = dict.fromkeys(part for each in column if isinstance(each, Cell) for part in each.numbers)
            for position, part in enumerate(parts):
                values = [self._as_cell(each).numbers.get(part) for each in column]
                if position == 0 or pd.notna(values).any():
                    columns[f"{name} {part}".strip()] = pd.Series(values, column.index, dtype=object)
            if not parts:
                columns[name] = column
        return pd.DataFrame(columns)


Block = str | Heading | Code | Items | Figure | Table
