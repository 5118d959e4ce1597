"""Files that appear whole or not at all, and CSV whose text stays text in a spreadsheet."""

import json
import os
import re
from collections.abc import Collection
from pathlib import Path
from typing import Any

import pandas as pd

FORMAT_VERSION = 3
# A spreadsheet would run such a cell as a formula. Leading apostrophes count, so that the guard can be undone.
FORMULA = re.compile(r"(?='*[=+\-@\t\r])(?![+-]?\d+(?:\.\d+)?$)")


def _partial(path: Path) -> Path:
    """Where a file is written before it takes its name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{path.name}.{os.getpid()}.partial")


def check_writable(path: Path) -> None:
    (partial := _partial(path)).write_bytes(b"0")
    partial.unlink()


def write_bytes(path: Path, content: bytes) -> None:
    partial = _partial(path)
    try:
        partial.write_bytes(content)
        partial.replace(path)
    except OSError as error:
        error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode())


def write_json(path: Path, content: Any) -> None:
    write_text(path, json.dumps(content, indent=1, ensure_ascii=False, default=lambda value: value.tolist()) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _guard(text: Any) -> Any:
    return f"'{text}" if isinstance(text, str) and FORMULA.match(text) else text


def _unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and FORMULA.match(text) else text


def csv_bytes(table: pd.DataFrame) -> bytes:
    guarded = table.rename(columns=_guard)
    for name in guarded.select_dtypes(exclude=["number", "bool"]):
        changed = {text: safe for text in guarded[name].unique() if (safe := _guard(text)) is not text and safe != text}
        if changed:
            guarded[name] = guarded[name].replace(changed)
    return guarded.to_csv(index=False, lineterminator="\n").encode()


def write_csv(path: Path, table: pd.DataFrame) -> None:
    write_bytes(path, csv_bytes(table))


def read_csv(path: str | Path, text: Collection[str] = ()) -> pd.DataFrame:
    """Reads one of hwad's CSV files, without the apostrophes that keep a spreadsheet from running formulas.

    Parameters
    ----------
    path : path
    text : list of str
        The columns that come back exactly as they were written: 007, None and =1+1 included.

    Examples
    --------
    >>> cohort.assign(id="007").to_csv("ids.csv", index=False)
    >>> hwad.read_csv("ids.csv", ["id"])["id"][0]
    '007'
    """
    table = pd.read_csv(path, dtype=dict.fromkeys(text, object), keep_default_na=False, na_values=[""])
    for name in table.columns.intersection(list(text)):
        table[name] = [_unguard(cell) if isinstance(cell, str) else "" for cell in table[name].tolist()]
    return table.rename(columns=_unguard)
