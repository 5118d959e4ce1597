"""A table of cells, and how a column of them becomes numbers or labels."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from hwad.data.dataset import find_name, folded
from hwad.data.shelf import ColumnsByName, changed, first_rows, loaded
from hwad.errors import HwadError

MISSING_WORDS = ("", "na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "?", ".", "-", "--", "–", "—")
# These can be real categories, so they mean "missing" only among numbers.
NOT_A_NUMBER = ("none", "missing")
# What a questionnaire's labels call a missing answer.
NO_ANSWER = re.compile(
    r"(do ?n.?t|does ?n.?t) know|dk|refus\w+|missing|unknown|no (answer|response)"
    r"|not (applicable|asked|assessed|available|done|known)",
    re.IGNORECASE,
)
WITH_UNIT = r"^[<>]?-?\d+([.,]\d+ ?| )[a-zµμ°/]+[23²³]?$"
MOST_NUMBERS_AMONG_WORDS = 10
# What the workbook reader puts in a cell that only looks empty.
MERGED, UNSAVED = "#MERGED!", "#UNSAVED!"
SPREADSHEET_ERROR = r"^#([A-Z/0_]+!|NAME\?|GETTING_DATA|#+)$"


def _number_pattern(point: str, thousands: str) -> str:
    whole = rf"(\d+|[1-9]\d{{0,2}}([{thousands}' ]\d{{3}})+)"
    return rf"^[+-]?({whole}([{point}]\d*)?|[{point}]\d+|inf|infinity)(e[+-]?\d+)? ?%?$"


NUMBER = {".": _number_pattern(".", ","), ",": _number_pattern(",", ".")}


def label_text(value: object) -> str:
    """A label or code as text, with 1, 1.0 and 1,0 the same."""
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", " ".join(str(value).split()))


def _code(value: object) -> str | float:
    """Codes that are numbers are equal however they are written: -9.9, -9.90 or -9,9."""
    text = folded(str(value))
    return float(text.replace(",", ".")) if re.fullmatch(r"[+-]?\d+([.,]\d+)?", text) and text[-4:-3] != "," else text


def _spellings(codes: set[str | float], column: Any) -> list[str]:
    """How the column writes the codes. Most cells are plain numbers, which are ruled out together."""
    written = as_text(column)
    is_plain = pc.match_substring_regex(written, r"^-?\d+(\.\d+)?$")
    numbers = np.asarray(pc.cast(pc.if_else(is_plain, written, None), pa.float64()))
    possible = np.isnan(numbers) | np.isin(numbers, [code for code in codes if isinstance(code, float)])
    return [cell for cell in pc.unique(written.filter(possible)).to_pylist() if cell and _code(cell) in codes]


def _blanked(spellings: list[str], column: Any) -> Any:
    return pc.if_else(pc.is_in(as_text(column), pa.array(spellings)), None, column)


def _among(column: Any, words: Iterable[str]) -> Any:
    return pc.is_in(pc.utf8_lower(column), pa.array(list(words), pa.string()))


def as_text(column: Any) -> Any:
    return pc.cast(column, pa.string())


def _is_written(column: Any) -> bool:
    return pa.types.is_string(column.type)


def _trimmed(column: Any) -> Any:
    column = pc.utf8_trim_whitespace(as_text(column))
    # Beside "+", as in amyloid status, "-" is a value.
    signs = pc.any(pc.equal(column, "+")).as_py()
    return pc.if_else(_among(column, set(MISSING_WORDS) - {"-"} if signs else MISSING_WORDS), None, column)


def _mask(condition: Any) -> np.ndarray:
    return np.asarray(pc.fill_null(condition, False))


def _fits(column: Any) -> dict[str, np.ndarray]:
    return {mark: _mask(pc.match_substring_regex(column, pattern)) for mark, pattern in NUMBER.items()}


@dataclass(frozen=True)
class Cells:
    source: str
    # Arrow arrays: text as it was written, or numbers where the source stores them as such.
    columns: ColumnsByName
    # Each row's number in the file, for messages.
    lines: np.ndarray
    decimal: str | None = None
    header_line: int = 0
    # The columns that the source stores as categories.
    categorical: frozenset[str] = frozenset()
    # What reading skipped.
    notes: tuple[str, ...] = ()
    # Columns as they were before missing-value codes were blanked.
    uncoded: dict[str, Any] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str) -> str:
        return name if name in self.columns else find_name(name, self.columns, f"column in {self.source} named")

    def take(self, keep: np.ndarray) -> Cells:
        if keep.all():
            return self
        mask = pa.array(keep)

        def kept(column: Any) -> Any:
            return column.filter(mask[: len(column)])

        columns = ColumnsByName({name: changed(column, kept) for name, column in self.columns.data.items()})
        uncoded = {name: changed(column, kept) for name, column in self.uncoded.items()}
        return replace(self, columns=columns, uncoded=uncoded, lines=self.lines[keep])

    def with_columns(self, columns: Mapping[str, Any], categorical: Iterable[str] = ()) -> Cells:
        """Adds or replaces columns, which can be NumPy arrays. They have no say in the file's decimal mark."""
        arrays = {
            name: pa.array(each, pa.string() if each.dtype == object else None, from_pandas=True)
            if isinstance(each, np.ndarray)
            else each
            for name, each in columns.items()
        }
        return replace(
            self,
            columns=self.columns | arrays,
            decimal=self._file_decimal,
            categorical=self.categorical.difference(arrays).union(categorical),
            uncoded={name: each for name, each in self.uncoded.items() if name not in arrays},
        )

    def without(self, names: Collection[str]) -> Cells:
        kept = {name: column for name, column in self.columns.data.items() if name not in names}
        return replace(self, columns=ColumnsByName(kept))

    def without_empty_rows(self) -> Cells:
        empty = np.arange(len(self))
        for name in self.columns:
            if len(empty):
                empty = empty[_mask(pc.is_null(_trimmed(self.columns[name].take(empty))))]
        return self.take(~np.isin(np.arange(len(self)), empty))

    def with_missing(self, codes: Mapping[str, Sequence[object]]) -> Cells:
        """Blank the given codes, column by column. The key '*' stands for every column."""
        columns, uncoded = dict(self.columns.data), dict(self.uncoded)
        for key, values in codes.items():
            wanted = set(map(_code, values))
            for name in self.columns if key == "*" else [self.find(key)]:
                if spellings := _spellings(wanted, loaded(columns[name])):
                    uncoded.setdefault(name, columns[name])
                    columns[name] = changed(columns[name], partial(_blanked, spellings))
        return replace(self, columns=ColumnsByName(columns), uncoded=uncoded)

    def with_known_missing(self, codes: Mapping[str, Sequence[object]]) -> Cells:
        """For a table that need not have every column."""
        present = {"*", *map(folded, self.columns)}
        return self.with_missing({name: each for name, each in codes.items() if folded(name) in present})

    def without_codes(self) -> Cells:
        """The cells before `with_missing`. IDs are read from these, since participant 99 is nobody's code."""
        return replace(self, columns=self.columns | self.uncoded, uncoded={})

    def text(self, name: str) -> np.ndarray:
        """The cells as written, less outer spaces; None where missing."""
        column = self.columns[name]
        return np.array((column if name in self.categorical else _trimmed(column)).to_pylist(), dtype=object)

    def error_cells(self, name: str) -> np.ndarray:
        return _mask(pc.match_substring_regex(as_text(self.columns[name]), SPREADSHEET_ERROR))

    def refuse_errors(self, name: str) -> None:
        """A cell without a real value must not become a category, an ID or an imputed number."""
        if not (faulty := self.error_cells(name)).any():
            return
        cell = self.columns[name][int(faulty.argmax())].as_py()
        problem = {
            MERGED: "the cell is merged with another. Unmerge the cells and fill each in",
            UNSAVED: "the formula has no stored result. Open the workbook in a spreadsheet program and save it",
        }.get(cell, f"{cell!r} is a spreadsheet error. Correct it, or empty the cell")
        raise HwadError(f"{self.source}, row {self.lines[faulty.argmax()]}, column '{name}': {problem}.")

    def labels(self, name: str) -> np.ndarray:
        """Categories, each in its commonest spelling; None where missing."""
        self.refuse_errors(name)
        codes, cells = pd.factorize(self.text(name))
        spelling: dict[str, str] = {}
        # The extra entry answers the code -1 of a missing cell.
        chosen = np.full(len(cells) + 1, None)
        for code in np.argsort(-np.bincount(codes[codes >= 0], minlength=len(cells)), kind="stable"):
            text = label_text(cells[code])
            chosen[code] = spelling.setdefault(folded(text), text)
        return chosen[codes]

    @cached_property
    def _file_decimal(self) -> str | None:
        """The decimal mark, if the file's unambiguous numbers agree on one."""
        if self.decimal:
            return self.decimal
        tops = (first_rows(column, 40) for column in self.columns.data.values())
        sample = [cell for top in tops if _is_written(top) for cell in top.to_pylist()]
        fits = _fits(pc.utf8_lower(pc.utf8_trim_whitespace(pa.array(sample, pa.string()))))
        marks = [mark for mark, other in (".,", ",.") if (fits[mark] & ~fits[other]).any()]
        return marks[0] if len(marks) == 1 else None

    def numbers(self, name: str, required: bool = False) -> np.ndarray | None:
        """The column as floats, or None if it is text. A few words among numbers are an error."""
        column = self.columns[name]
        try:
            if self._file_decimal == "," and _is_written(column):
                raise pa.ArrowInvalid
            values = pc.cast(column, pa.float64(), safe=False).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            values = self._written_numbers(name, required)
        if values is not None and np.isinf(values).any():
            raise self._error(name, np.isinf(values), "is infinite", "Correct it, or empty the cell")
        return values

    def values(self, name: str) -> np.ndarray:
        numbers = None if name in self.categorical else self.numbers(name)
        return self.labels(name) if numbers is None else numbers

    def _written_numbers(self, name: str, required: bool) -> np.ndarray | None:
        self.refuse_errors(name)
        column = pc.utf8_lower(_trimmed(self.columns[name]))
        column = pc.replace_substring(pc.replace_substring_regex(column, "[\u00a0\u202f’]", " "), "−", "-")
        column = pc.if_else(_among(column, NOT_A_NUMBER), None, column)
        present = _mask(pc.is_valid(column))
        fits = _fits(column)
        words = present & ~fits["."] & ~fits[","]
        if words.any():
            measured = _mask(pc.match_substring_regex(column, WITH_UNIT)) | (present & ~words)
            few_numbers = pc.count_distinct(column.filter(pa.array(measured))).as_py() <= MOST_NUMBERS_AMONG_WORDS
            if not required and words.sum() > present.sum() / 2 and few_numbers:
                return None
            raise self._error(
                name,
                words,
                "is not a number, in a column of numbers",
                "Correct it, list it in dataset.missing_values, or list the column in dataset.categorical or"
                " dataset.drop",
            )
        percent = _mask(pc.ends_with(column, "%"))
        if percent.any() and (present & ~percent).any():
            raise self._error(name, percent, "is a percentage, unlike other cells", "Use one unit in the column")
        readings = {mark: self._read(column, mark) for mark in NUMBER if fits[mark][present].all()}
        if not readings:
            raise self._error(name, ~fits["."] & present, "has a decimal comma, unlike other cells", "Use one mark")
        if len(readings) == 2 and self._file_decimal is None:
            commas = _mask(pc.match_substring(column, ","))
            if commas.any():
                raise self._error(
                    name,
                    commas,
                    "can be a decimal or thousands",
                    "Set dataset.decimal to point or comma (or --decimal)",
                )
        values = readings.get(self._file_decimal or ".", next(iter(readings.values())))
        return values / 100 if percent.any() else values

    @staticmethod
    def _read(column: Any, mark: str) -> np.ndarray:
        bare = pc.replace_substring_regex(column, "[' %,]" if mark == "." else "[' %.]", "")
        return pc.cast(pc.replace_substring(bare, ",", "."), pa.float64()).to_numpy(zero_copy_only=False)

    def _error(self, name: str, where: np.ndarray, problem: str, remedy: str) -> HwadError:
        row = int(np.argmax(where))
        cell = str(self.columns[name][row].as_py())[:40]
        return HwadError(f"{self.source}, row {self.lines[row]}, column '{name}': {cell!r} {problem}. {remedy}.")
