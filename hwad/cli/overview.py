"""The part of --help that follows the flags: options, settings, commands and examples."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from hwad.cli import descriptions

WIDTH = 100
NAME_WIDTH = 27


def overview(groups: Iterable[str], commands: dict[str, str], examples: list[str], own_folder: Path | None) -> str:
    purposes = descriptions.groups()
    sections = ["Choose an option with group=option, and change one of its keys with group.key=value."]
    for group in groups:
        sections.append(_section(f"{group}: {purposes[group]}", descriptions.options_of(group, own_folder)))
    sections += [
        _section("hydra/launcher: Where the jobs run.", descriptions.options_of("hydra/launcher", own_folder)),
        _section("settings (change one with key=value):", descriptions.settings()),
        _section("commands (each has its own --help):", commands),
        "\n  ".join(["examples:", *examples]),
    ]
    return "\n\n".join(sections)


def _section(title: str, described: dict[str, str]) -> str:
    lines = [title]
    for name, description in described.items():
        line = f"  {name} ".ljust(NAME_WIDTH) + description
        lines.append(textwrap.fill(line, WIDTH, subsequent_indent=" " * NAME_WIDTH))
    return "\n".join(lines)
