"""Keeps a large table in a temporary file, from which it comes back a column or a block at a time."""

import io
import os
import pickle
import tempfile
import threading
import weakref
from array import array
from collections import UserDict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pyarrow as pa

from hwad.errors import HwadError

MOST_BYTES_IN_MEMORY = 2**26


class Shelf:
    """Holds objects of about `size` bytes in all. Its file is private, and goes with the shelf or the process."""

    def __init__(self, size: int) -> None:
        self.on_disk = size > MOST_BYTES_IN_MEMORY
        self._held: list[Any] = []
        self._offsets = array("q", [0])
        self._lock = threading.Lock()
        self._file: Any = None
        if self.on_disk:
            self._file = tempfile.TemporaryFile()  # noqa: SIM115
            # Only writing is buffered: reads are small and scattered.
            weakref.finalize(self, self._file.raw.close)

    def put(self, items: Sequence[Any]) -> range:
        """Returns their places."""
        if not self.on_disk:
            with self._lock:
                self._held += items
                return range(len(self._held) - len(items), len(self._held))
        # In memory first: after each call to the system, a thread must wait for the interpreter's lock again.
        content, ends = io.BytesIO(), []
        for item in items:
            pickle.dump(item, content, pickle.HIGHEST_PROTOCOL)
            ends.append(content.tell())
        with self._lock:
            first, start = len(self._offsets) - 1, self._offsets[-1]
            self._offsets.extend(start + end for end in ends)
            try:
                self._file.seek(0, os.SEEK_END)
                self._file.write(content.getbuffer())
                self._file.flush()
            except OSError as error:
                raise HwadError(
                    f"A large table needs temporary space in {tempfile.gettempdir()} ({error.strerror}). "
                    "Free some, or set TMPDIR to another folder."
                ) from None
        return range(first, first + len(items))

    def get(self, place: int) -> Any:
        if not self.on_disk:
            return self._held[place]
        with self._lock:
            self._file.raw.seek(self._offsets[place])
            content = self._file.raw.read(self._offsets[place + 1] - self._offsets[place])
        return pickle.loads(content)


@dataclass(frozen=True)
class ShelvedColumn:
    """Each of the `blocks` of rows has a place on the shelf for every column."""

    shelf: Shelf
    blocks: Sequence[range]
    position: int
    kind: pa.DataType
    # What has been done to it since. Each change must also work on the first rows alone.
    changes: tuple[Callable[[Any], Any], ...] = ()

    def load(self, blocks: slice = slice(None)) -> Any:
        pieces = [self.shelf.get(places[self.position]) for places in self.blocks[blocks]]
        column = pa.chunked_array(pieces, self.kind)
        for change in self.changes:
            column = change(column)
        return column


def loaded(column: Any) -> Any:
    return column.load() if isinstance(column, ShelvedColumn) else column


def changed(column: Any, change: Callable[[Any], Any]) -> Any:
    return replace(column, changes=(*column.changes, change)) if isinstance(column, ShelvedColumn) else change(column)


def first_rows(column: Any, count: int) -> Any:
    if isinstance(column, ShelvedColumn) and len(first := column.load(slice(1))) >= count:
        return first[:count]
    return loaded(column)[:count]


class ColumnsByName(UserDict[str, Any]):
    """Gives whole Arrow arrays. In its `data`, a shelved column is still on the shelf."""

    def __getitem__(self, name: str) -> Any:
        return loaded(self.data[name])
