"""Turns a file's bytes into text, a block of whole rows at a time."""

import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

import charset_normalizer

from hwad.errors import HwadError

SAMPLE_BYTES, BLOCK_CHARACTERS = 2**22, 2**23
# A cell that is still open after this many characters will not be closed.
LONGEST_CELL = 2**22
# A quoted cell, which stays as it is, or a run of spaces between cells.
QUOTED_OR_SPACES = re.compile(r'("[^"]*")| +')
# How an accented letter, a Greek one or a dash of UTF-8 looks in Windows-1252.
GARBLED_UTF_8 = re.compile("[ÂÃÎ][\xa0-\xbf]|â€")


def _telling_bytes(path: Path) -> bytes:
    """The first stretch of the file that is not plain ASCII, which tells no encoding from another."""
    with path.open("rb") as file:
        first = sample = file.read(SAMPLE_BYTES)
        while sample and sample.isascii():
            sample = file.read(SAMPLE_BYTES)
        whole = bytearray(sample or first)
        # It must not end within a character.
        while not whole[-2:].isascii() and (more := file.read(2)):
            whole += more
    return bytes(whole)


def not_a_text_table(path: Path) -> HwadError:
    return HwadError(f"{path.name} is not a text table. Save it as CSV (UTF-8), Excel (.xlsx) or Parquet.")


def open_text(path: Path) -> IO[str]:
    sample = _telling_bytes(path)
    found = charset_normalizer.from_bytes(sample, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    if not (encodings := [match.encoding for match in found]):
        raise not_a_text_table(path)
    # Text is not valid UTF-8 by chance, though in a table another reading can score higher.
    return path.open(encoding="utf_8_sig" if "utf_8" in encodings else encodings[0], newline="")


def of_one_encoding(text: str, file: IO[str]) -> str:
    """Windows-1252 decodes UTF-8 too, but wrongly, which would turn one category into two."""
    if getattr(file, "encoding", "") == "cp1252" and not text.isascii() and GARBLED_UTF_8.search(text):
        raise UnicodeError
    return text


def with_single_spaces(text: str) -> str:
    lines = io.StringIO(text, newline="")
    return "".join(QUOTED_OR_SPACES.sub(lambda match: match[1] or " ", line.strip()) + "\n" for line in lines)


def quoted_cell(delimiter: str) -> re.Pattern[str]:
    """A quotation mark opens a cell only at its start. The group is the closing mark, or empty if the text ends."""
    return re.compile(rf'"(?<![^{delimiter}\r\n]")[^"]*(?:""[^"]*)*("?)')


def blocks_of_rows(file: IO[str], delimiter: str, lined_up: bool) -> Iterator[str]:
    """The rest of the file. A quoted cell can span lines, and no block ends within one."""
    quoted = quoted_cell(delimiter)

    def lines(size: int) -> str:
        # Files that were joined end to end have byte-order marks within, which Arrow drops only at a block's start.
        text = of_one_encoding(file.read(size) + file.readline(), file).replace("\ufeff", "")
        return with_single_spaces(text) if lined_up else text

    def ends_within_a_cell(text: str) -> bool:
        return '"' in text and quoted.findall(text)[-1:] == [""]

    while block := lines(BLOCK_CHARACTERS):
        rest, is_open = io.StringIO(newline=""), ends_within_a_cell(block)
        while is_open and rest.tell() < LONGEST_CELL and (line := lines(0)):
            rest.write(line)
            is_open = ends_within_a_cell('"' + line)
        yield block + rest.getvalue()
