"""Takes local paths, participants' IDs and small counts out of the text that a report or a saved model shows."""

import re
import shlex
from collections.abc import Collection
from typing import Any

from hwad.data.filters import AND, is_id_column
from hwad.data.names import names_an_id
from hwad.stats.privacy import FEW

# The folders of an absolute path, which may hold spaces, up to its last separator.
FOLDERS = re.compile(r"""(?:^|(?<=[\s'"=(\[,])|(?<=path:))(?:~|[A-Za-z]:|file://)?[/\\](?:[^/\\'",\n]+[/\\])+""")
ABSOLUTE = re.compile(r"(~|[A-Za-z]:|file://)?[/\\][^/\\]+[/\\]")
CONDITION_START = re.compile(r"(.+?)(\s*[=!<>:]=?\s*|\s+(not )?in\s*)")
JOIN_FILTER = re.compile(r"(?<=where:)(?:\[[^]]*]|[^,}])+")
PATH_KEY = re.compile(r"dataset|--?[\w-]+|.*(path|dir|folder|file)")
# What notes and findings count. They are stored as sentences, which the terminal prints as they are.
COUNTED = (
    "row|participant|surplus|places|sets of|groups of|of the|censored|cells|mostly_missing|far_from|unknown_category"
)
SMALL_COUNT = re.compile(rf"(?<![\w.,-])[1-4](?= (?:{COUNTED})|\) stay)")


def without_small_counts(text: str) -> str:
    """Also without the total from which rows were left out, since subtraction would show a small count."""
    text = SMALL_COUNT.sub(FEW, re.sub(r" of [\d,]+ (?=rows left out)", " ", text))
    return re.sub(rf"(?<={FEW} )(row|participant)\b", r"\1s", text)


def without_folders(text: str) -> str:
    return FOLDERS.sub("", text)


def _last_name(path: str) -> str:
    return re.split(r"[/\\]", path.rstrip("/\\"))[-1].strip("'\"")


def without_ids(where: str, id_columns: Collection[str]) -> str:
    """A filter, less the values with which it compares an ID."""

    def masked(clause: str) -> str:
        start = CONDITION_START.match(clause)
        column = start[1].strip("{'\"` ") if start else ""
        return f"{start[0]}..." if start and is_id_column(column, id_columns) else clause

    clauses = AND.split(where)
    return where if clauses == list(map(masked, clauses)) else " and ".join(map(masked, clauses))


def shareable_config(config: Any, id_columns: Collection[str], key: str = "") -> Any:
    if key == "where" and isinstance(config, dict):
        return {name: "..." if names_an_id(name) or name in id_columns else each for name, each in config.items()}
    if isinstance(config, dict):
        return {name: shareable_config(each, id_columns, name) for name, each in config.items()}
    if isinstance(config, list):
        return [shareable_config(each, id_columns, key) for each in config]
    if not isinstance(config, str):
        return config
    return (
        without_ids(config, id_columns)
        if key == "where"
        else _last_name(config)
        if ABSOLUTE.match(config)
        else without_folders(config)
    )


def shareable_command(command: str, id_columns: Collection[str] = ()) -> str:
    """The command with each path cut to its last name, and without the IDs in a filter."""

    def cut(before: str, word: str) -> str:
        key, equals, value = word.partition("=")
        if before == "--where":
            return without_ids(word, id_columns)
        if key.lstrip("+") in {"dataset.where", "cv.where", "--where"} and equals:
            return f"{key}={without_ids(value, id_columns)}"
        if key.endswith(".join") and "{" in value:
            return JOIN_FILTER.sub(lambda found: without_ids(found[0], id_columns), without_folders(word))
        if equals and (key.endswith("searchpath") or not PATH_KEY.fullmatch(key)) and not re.match(r"[/~.\\]", key):
            return without_folders(word)
        start, paths = (f"{key}=", value) if equals and PATH_KEY.fullmatch(key) else ("", word)
        # A comma can separate the paths of a sweep, or be part of a folder's name.
        parts = re.split(r"(?<=\.[a-z]{3}),|(?<=\.[a-z]{4}),|,(?=[/~])", paths)
        return start + ",".join(map(_last_name, parts))

    words = shlex.split(command)
    return shlex.join(map(cut, ["", *words], words, strict=False))
