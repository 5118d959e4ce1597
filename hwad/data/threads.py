"""Parsing and trees release the interpreter's lock, so the blocks of a large table can use every core."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import pyarrow as pa

# Each thread holds a block in memory, and more than these gain little in reading.
MOST_READING_THREADS = 4


def in_threads(function: Callable[[Any], Any], items: Iterable[Any], most: int | None = None) -> Iterator[Any]:
    """The results in order. Unlike `Executor.map`, it takes an item only when a thread is about to need it."""
    count = min(pa.cpu_count(), most or pa.cpu_count())
    started: deque[Future] = deque()
    with ThreadPoolExecutor(count) as threads:
        for item in items:
            started.append(threads.submit(function, item))
            if len(started) > count:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()
