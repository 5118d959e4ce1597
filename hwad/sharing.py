"""Lets the jobs of a sweep share costly fits. A result is keyed by its settings and the very values it came from."""

import hashlib
import pickle
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from hwad.data.dataset import Rows
from hwad.results.files import write_bytes

# A result is kept only if computing it took longer than handling its file would.
SHORTEST_SECONDS, BYTES_PER_SECOND = 0.01, 50e6

_folder: ContextVar[Path | None] = ContextVar("shared fits", default=None)
_borrowed: ContextVar[float] = ContextVar("seconds of work that was done elsewhere", default=0.0)


def work_clock() -> float:
    """Seconds as they would pass if this process did all of its work itself, on one core."""
    return time.perf_counter() + _borrowed.get()


def add_to_clock(seconds: float) -> None:
    _borrowed.set(_borrowed.get() + seconds)


def packed(value: Any) -> bytes | None:
    """For another process. None if it cannot be pickled, as a user's model may not be.

    Not with cloudpickle: loading a notebook's class from that would cut its methods off from the notebook's variables.
    """
    try:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    except Exception:
        return None


def restored(content: bytes | None) -> Any:
    """None if there is no content, or if it cannot be unpickled."""
    try:
        return content and pickle.loads(content)
    except Exception:
        return None


@contextmanager
def holding[Value](variable: ContextVar[Value], value: Value) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def sharing(folder: Path | None) -> AbstractContextManager[None]:
    return holding(_folder, folder)


def shared[Value](settings: Any, arrays: list[np.ndarray | None], compute: Callable[[], Value]) -> Value:
    """Whichever worker asks first computes it, and the others wait for that."""
    if (folder := _folder.get()) is None:
        return compute()
    digest = hashlib.sha256(repr(settings).encode())
    for array in (each for each in arrays if each is not None):
        digest.update(
            repr(array.tolist()).encode() if array.dtype == object else array.tobytes() + repr(array.shape).encode()
        )
    path, asked = folder / digest.hexdigest(), work_clock()
    with FileLock(path.with_suffix(".lock")):
        if path.exists() and (kept := restored(path.read_bytes())):
            value, raised, seconds = kept
        else:
            started = work_clock()
            with warnings.catch_warnings(record=True) as caught:
                value = compute()
            seconds, raised = work_clock() - started, [each.category for each in caught]
            content = packed((value, raised, seconds)) if seconds > SHORTEST_SECONDS else None
            if content and len(content) < seconds * BYTES_PER_SECOND:
                # Without room on the disk, the next job computes it again.
                with suppress(OSError):
                    write_bytes(path, content)
    add_to_clock(seconds - (work_clock() - asked))
    # Each job counts the fits that did not converge, whoever made them.
    for category in raised:
        warnings.warn("In a shared fit.", category, stacklevel=1)
    return value


def remembered[Value](rows: Rows, settings: Any, compute: Callable[[], Value]) -> Value:
    """Computed once for these rows, for every candidate and job."""
    if (key := repr(settings)) not in rows.memo:
        rows.memo[key] = shared(settings, [rows.X, rows.y, rows.people, rows.sites], compute)
    return rows.memo[key]
