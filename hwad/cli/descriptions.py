"""What each option and setting is for, as the comments in the YAML files say it."""

import re
from itertools import takewhile
from pathlib import Path

from hwad.settings import CONFIG_FOLDER


def options_of(group: str, own_folder: Path | None = None) -> dict[str, str]:
    """The built-in options and then the user's own, each with its description."""
    folders = [CONFIG_FOLDER, own_folder] if own_folder else [CONFIG_FOLDER]
    return {file.stem: _description(file) for folder in folders for file in sorted((folder / group).glob("*.yaml"))}


def _description(file: Path) -> str:
    """The first line of the opening comment, or else the class that the file names."""
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for line in takewhile(lambda line: line.startswith(("#", "---")), lines):
        comment = line.lstrip("#- ")
        if comment and not comment.startswith("@"):
            return comment
    target = re.search(r"_target_:\s*['\"]?([\w.]+)", text)
    return target[1] if target else ""


def described_keys() -> dict[str, str]:
    """The keys of config.yaml that have a comment above them. A group's key is as in `defaults.model`."""
    described: dict[str, str] = {}
    parents: list[str] = []
    comment = ""
    for line in (CONFIG_FOLDER / "config.yaml").read_text(encoding="utf-8").splitlines():
        if key := re.match(r"( *)(?:- )?(\w+):", line):
            depth = len(key[1]) // 2
            parents = [*parents[:depth], key[2]]
            if comment:
                described[".".join(parents)] = comment
        comment = line.lstrip("# ") if line.lstrip().startswith("#") else ""
    del described["defaults"]  # Its comment is for those who edit the file.
    return described


def settings() -> dict[str, str]:
    return {key: text for key, text in described_keys().items() if not key.startswith("defaults.")}


def groups() -> dict[str, str]:
    described = described_keys()
    return {key.removeprefix("defaults."): text for key, text in described.items() if key.startswith("defaults.")}
