"""Prose for the terminal."""

import shutil
import textwrap


def say(text: str, hanging: bool = False) -> None:
    width = min(shutil.get_terminal_size((110, 24)).columns, 120)
    for line in text.split("\n"):
        print(
            textwrap.fill(
                line, width, subsequent_indent="    " * hanging, break_long_words=False, break_on_hyphens=False
            )
        )
