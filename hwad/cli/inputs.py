"""The files that a command reads, which its output must never replace."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

_opened: set[str] = set()


def _note_opening(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "open" and isinstance(arguments[0], str | os.PathLike) and not arguments[2] & os.O_CREAT:
        _opened.add(os.fspath(arguments[0]))


@cache
def _install() -> None:
    sys.addaudithook(_note_opening)


def watch_inputs() -> None:
    """From now on. Only Python itself sees what a user's own loader or Hydra reads."""
    _install()
    _opened.clear()


def _named(value: Any) -> Iterator[str | Path]:
    if isinstance(value, str | Path):
        yield value
    elif isinstance(value, dict | list | tuple):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _named(each)


def is_input(path: Path, *named: Any) -> bool:
    """`named` holds paths or configs, since compiled readers open files unseen."""
    for other in (*_opened, *_named(named)):
        with suppress(OSError, ValueError):
            if path.samefile(os.path.expanduser(other)):
                return True
    return False
