"""Remedies in messages, written so that they work when they are pasted."""

import re
import shlex
from collections.abc import Mapping
from typing import Any

import yaml

from hwad.errors import HwadError

BARE = re.compile(r"[A-Za-z_][\w.-]*|-?(0|[1-9]\d*)(\.\d+)?", re.ASCII)
# What `option` writes: in double quotes, with its value in single quotes, or bare.
OPTION = re.compile(r""""dataset\.\w+=(?:[^"\\]|\\.)*"|dataset\.\w+=(?:'[^']*'|[\w+-]+)""")


def _written(value: Any) -> str:
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{_written(key)}:{_written(each)}" for key, each in value.items()) + "}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_written, value))}]"
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return text if BARE.fullmatch(text) else "'{}'".format(text.replace("'", "''"))


def option(key: str, value: Any) -> str:
    """A dataset option as it is typed in a shell, such as "dataset.drop=[age,'tau [pg/mL]']"."""
    # A single name or pattern is taken as it is typed.
    written = value if isinstance(value, str) else _written(value)
    if re.fullmatch(r"[\w+-]+", written):
        return f"dataset.{key}={written}"
    if isinstance(value, str) and "'" not in value:
        return f"dataset.{key}='{value}'"
    return '"dataset.{}={}"'.format(key, re.sub(r'(["`]|\$(?=[\w({])|\\(?=[\\"$`]))', r"\\\1", written))


def in_python(error: HwadError) -> HwadError:
    """The error with its options as keyword arguments."""

    def keyword(match: re.Match[str]) -> str:
        key, text = shlex.split(match[0])[0].removeprefix("dataset.").split("=", 1)
        if text.startswith(("[", "{")):
            return f"{key}={yaml.load(text.replace(':[', ': ['), yaml.BaseLoader)!r}"
        literal = text.title() if text in {"true", "false"} else text if text.isdigit() else repr(text)
        return f"{key}={literal}"

    return HwadError(re.sub(r"\bdataset\.(\w+)", r"`\1`", OPTION.sub(keyword, str(error))))
