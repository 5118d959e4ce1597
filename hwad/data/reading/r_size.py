"""Measures an R file as it unpacks. The format has no table of contents, so its objects are stepped over in turn."""

import bz2
import gzip
import io
import lzma
import struct
from contextlib import suppress
from typing import IO, Any

from hwad.data.reading.limits import BLOCK_BYTES, check_bytes, check_cells, check_size

UNPACKERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZ": bz2.open, b"\xfd7": lzma.open}
# The types and flags of "Serialization Formats" in the manual R Internals.
SYMBOL, PAIR, CHARACTERS, DOUBLES, TEXTS, LIST, POINTER, ALTERNATIVE = 1, 2, 9, 14, 16, 19, 22, 238
BYTES_PER_VALUE = {10: 4, 13: 4, DOUBLES: 8, 15: 16, 24: 1}
WITHOUT_CONTENT = {241, 242, 253, 254, 255}
HAS_CLASS, HAS_ATTRIBUTES, HAS_TAG = 1 << 8, 1 << 9, 1 << 10


class _NoTable(Exception):
    """Such as a function, whose end only the full parser can find."""


class _Skimmer:
    def __init__(self, stream: IO[bytes], source: str, most_rows: int) -> None:
        self.stream, self.source, self.most_rows = stream, source, most_rows
        self.values = 0

    def integer(self) -> int:
        if len(content := self.stream.read(4)) < 4:
            raise _NoTable
        return int.from_bytes(content, signed=True)

    def skip(self, size: int) -> None:
        while size > 0 and (block := self.stream.read(min(size, BLOCK_BYTES))):
            size -= len(block)
            if len(block) == BLOCK_BYTES:
                check_bytes(f"Unpacked, {self.source}", self.stream.tell())

    def header(self) -> None:
        if (kind := self.stream.read(2)) == b"RD":
            kind = self.stream.read(5)[3:]
        if kind != b"X\n":
            raise _NoTable
        version, _, _ = self.integer(), self.integer(), self.integer()
        if version == 3:
            self.skip(self.integer())  # The name of the encoding.

    def count(self, length: int, columns: int) -> None:
        if columns:
            check_size(self.source, length, columns, self.most_rows)
        self.values += length
        check_cells(self.source, self.values)

    def item(self, columns: int = 0, flags: int | None = None) -> None:
        """`columns` is the width of the data frame whose first column this is."""
        flags = self.integer() if flags is None else flags
        while flags & 255 == PAIR:
            self.items(bool(flags & HAS_ATTRIBUTES) + bool(flags & HAS_TAG))
            self.item(columns)
            flags, columns = self.integer(), 0
        if (kind := flags & 255) in WITHOUT_CONTENT:
            return
        if kind == CHARACTERS:
            self.skip(self.integer())
        elif kind in BYTES_PER_VALUE:
            self.count(length := self.integer(), columns)
            self.skip(length * BYTES_PER_VALUE[kind])
        elif kind == TEXTS:
            self.count(length := self.integer(), columns)
            self.items(length)
        elif kind == LIST:
            length = self.integer()
            for position in range(length):
                self.item(length if flags & HAS_CLASS and not position else 0)
        elif kind == ALTERNATIVE:
            self.alternative(columns)
        elif kind in {SYMBOL, POINTER}:
            self.items(1 if kind == SYMBOL else 2)
        else:
            raise _NoTable
        self.items(kind == ALTERNATIVE or bool(flags & HAS_ATTRIBUTES))

    def items(self, count: int) -> None:
        for _ in range(count):
            self.item()

    def alternative(self, columns: int) -> None:
        """After its class comes a wrapped vector, or the length, start and step of a sequence such as 1:n."""
        self.item()
        if (flags := self.integer()) & 255 == DOUBLES:
            _, length, _, _ = struct.unpack(">i3d", self.stream.read(28))
            self.count(int(length), columns)
        else:
            self.item(columns, flags)


def check_r_file(file: IO[bytes], source: str, most_rows: int) -> None:
    """Past an object that cannot be stepped over, only the unpacked size is checked."""
    unpack = UNPACKERS.get(file.read(2))
    file.seek(0)
    stream: Any = io.BufferedReader(unpack(file)) if unpack else file
    skimmer = _Skimmer(stream, source, most_rows)
    with suppress(_NoTable):
        skimmer.header()
        skimmer.item()
    while stream.read(BLOCK_BYTES):
        check_bytes(f"Unpacked, {source}", stream.tell())
    check_bytes(f"Unpacked, {source}", stream.tell())
    file.seek(0)
