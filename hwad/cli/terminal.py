"""Prose for the terminal."""

import shutil
import sys
import textwrap
from typing import Any


def say(text: str, hanging: bool = False, style: str = "") -> None:
    width, indent = min(shutil.get_terminal_size((110, 24)).columns, 120), "    " if hanging else ""
    for line in text.split("\n"):
        wrapped = textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
        if style and sys.stdout.isatty():
            show(wrapped, style=style, markup=False, highlight=False, emoji=False, soft_wrap=True)
        else:
            print(wrapped)


def show(renderable: Any, **options: Any) -> None:
    from rich.console import Console

    Console().print(renderable, **options)
