"""How IDs are read and compared, in tables, in saved models and between the two."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pyarrow as pa

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.errors import HwadError

WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")
SCIENTIFIC = re.compile(r"\d(\.\d+)?e\+\d\d?")
# Not after a decimal point, where 1.01 and 1.1 are different numbers.
LEADING_ZEROS = re.compile(r"(?<!\d)(?<!\d\.)0+(?=\d)")


def row_ids(cells: Cells, column: str | None) -> np.ndarray:
    """The IDs as they were written, with "" for a blank; without a column, the rows' numbers."""
    if column is None:
        return np.arange(1, len(cells) + 1).astype(str).astype(object)
    written = cells.without_codes()
    written.refuse_errors(column)
    return np.array([text or "" for text in written.text(column)], dtype=object)


def joined_keys(cells: Cells, columns: Sequence[str]) -> np.ndarray:
    """The keys of several columns as one. It is None where any of them is blank."""
    parts = zip(*(id_keys(row_ids(cells, cells.find(column))) for column in columns), strict=True)
    return np.array(["|".join(each) if all(each) else None for each in parts], dtype=object)


def with_joined_ids(cells: Cells, name: str, columns: Sequence[str]) -> Cells:
    return replace(cells, columns=cells.columns | {name: pa.array(joined_keys(cells, columns), pa.string())})


def id_key(text: str) -> str:
    """The form in which IDs are compared: 007, 7 and 7.0 are one ID, and so are S07 and s7."""
    text = folded(text)
    if SCIENTIFIC.fullmatch(text):
        text = f"{Decimal(text):f}"
    whole = WHOLE_NUMBER.fullmatch(text)
    return LEADING_ZEROS.sub("", whole[1] if whole else text)


def id_parts(ids: np.ndarray, pattern: str | None) -> list[str]:
    """The pattern's first group in each ID, or the whole ID where it does not match."""
    if not pattern:
        return list(ids)
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise HwadError(f"dataset.group_pattern is not a regular expression: {error}. Correct it.") from None
    matches = map(expression.search, ids)
    return [(match and match[min(1, expression.groups)]) or text for text, match in zip(ids, matches, strict=True)]


def id_keys(ids: np.ndarray, pattern: str | None = None) -> np.ndarray:
    """Equal keys mean one person. A blank is None, and is nobody's."""
    parts = id_parts(ids, pattern)
    keys = {part: id_key(part) or None for part in set(parts)}
    return np.array([keys[part] for part in parts], dtype=object)
