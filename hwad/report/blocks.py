"""What a report is made of. A plain string is a paragraph."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from hwad.report.words import number

LATEX = {char: f"\\{char}" for char in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",
    "]": "{]}",
    "²": r"$^2$",
    "±": r"$\pm$",
}
NUMERIC = re.compile(r"[-\d.,±<%\[\]() ]*")


@dataclass
class Heading:
    text: str


@dataclass
class Code:
    text: str


@dataclass
class Figure:
    name: str
    caption: str
    # Returns a matplotlib figure. Called late, so that figures can be drawn side by side in processes.
    draw: Callable[[], Any]
    source: str = ""
    width: int = 0


class Table:
    def __init__(
        self,
        name: str,
        caption: str,
        rows: Iterable[Mapping[str, Any]] | pd.DataFrame,
        shown: int = 16,
        folded: bool = False,
    ) -> None:
        """The page shows `shown` rows and folds the rest away; a `folded` table opens on a click."""
        self.name, self.caption, self.shown, self.folded = name, caption, shown, folded
        self.digits = 3
        self.data = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(list(rows), dtype=object)

    def cells(self, most: int | None = None) -> list[list[str]]:
        rows = self.data.iloc[:most].to_numpy(object).tolist()
        return [
            [
                number(cell, self.digits) if isinstance(cell, float) else "" if cell is None else str(cell)
                for cell in row
            ]
            for row in rows
        ]

    def numeric_columns(self) -> list[bool]:
        return [all(NUMERIC.fullmatch(cell) for cell in column) for column in zip(*self.cells(50), strict=True)]

    def latex(self, warning: str = "") -> str:
        escape = str.maketrans(LATEX)

        def line(cells: Iterable[str]) -> str:
            return " & ".join(cell.translate(escape) for cell in cells) + r" \\"

        layout = "".join("r" if numeric else "l" for numeric in self.numeric_columns())
        head = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{f'{self.caption} {warning}'.strip().translate(escape)}}}",
            rf"\begin{{tabular}}{{{layout}}}",
        ]
        body = [r"\toprule", line(self.data.columns), r"\midrule", *map(line, self.cells()), r"\bottomrule"]
        return "\n".join([*head, *body, r"\end{tabular}", r"\end{table}", ""])


Block = str | Heading | Code | Figure | Table
