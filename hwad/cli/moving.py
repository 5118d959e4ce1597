"""Lets a sweep go on after its files have moved. Where a table lies is no setting: its digest must agree instead."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from hwad.cli.changes import Config
from hwad.cli.composing import Request
from hwad.cli.job_config import escaped
from hwad.cli.overrides import NAMES, parse_override, value_text
from hwad.cli.table_file import is_table_file, with_paths_from
from hwad.errors import HwadError

# hwad's own keys, and the likely ones of a user's loader.
LOCATION = re.compile(r"(dataset|cv)\.(join|(\w+_)?(path|file|folder|dir))")


def key_of(override: str) -> str:
    return override.partition("=")[0].lstrip("+~")


def names_a_location(override: str) -> bool:
    key, value = key_of(override), override.partition("=")[2]
    return bool(LOCATION.fullmatch(key)) or is_table_file(key, value.strip("'\""))


def locations(config: Config) -> list[tuple[str, str]]:
    """Each with its group."""
    groups = [group for group in ("dataset", "cv") if isinstance(config.get(group), dict)]
    return [(group, key) for group in groups for key in config[group] if LOCATION.fullmatch(f"{group}.{key}")]


def with_locations_of(other: Config, config: Config) -> Config:
    moved = dict(config)
    for group, key in set(locations(config)) & set(locations(other)):
        moved[group] = moved[group] | {key: other[group][key]}
    return moved


def with_overrides(request: Request, overrides: list[str]) -> Request:
    """A key keeps its place, on which the order of the jobs depends."""
    new = {key_of(each): each for each in overrides}
    kept = []
    for each in request.overrides:
        if key_of(each) in new:
            # A key that needed a plus at the start still does.
            plus, replacement = each.removesuffix(each.lstrip("+")), new.pop(key_of(each))
            kept.append(replacement if replacement.startswith(("+", "~")) else plus + replacement)
        elif not ("hydra/launcher" in map(key_of, overrides) and key_of(each).startswith("hydra.launcher.")):
            kept.append(each)
    return replace(request, overrides=[*kept, *new.values()])


def _quoted(path: str) -> str:
    """For the keys whose text is read as it stands between its quotes, without escapes."""
    return f'"{path}"' if "'" in path else f"'{path}'"


def _from_here(override: str, multirun: bool) -> str:
    """The sweep's own paths start where it began, but the user types them from the working directory."""
    axis = parse_override(override, multirun)
    values = [with_paths_from(escaped(Path.cwd()), each) for each in axis.values]
    texts = [_quoted(each) if axis.key in NAMES and each else value_text(each) for each in values]
    return f"{axis.prefix}{axis.key}={','.join(texts)}"


def moved(request: Request, typed: Request) -> Request:
    """The saved request with the typed locations. If its working directory is gone, the present one takes its place."""

    def carried_along(folder: str | None) -> str | None:
        if folder and Path(folder).is_relative_to(request.cwd):
            return str(Path(cwd, Path(folder).relative_to(request.cwd)))
        return folder

    cwd = request.cwd if Path(request.cwd).is_dir() else typed.cwd
    return replace(
        with_overrides(
            request, [_from_here(each, request.sweeps) for each in typed.overrides if names_a_location(each)]
        ),
        cwd=cwd,
        config_dir=typed.config_dir or carried_along(request.config_dir),
        config_path=typed.config_path or carried_along(request.config_path),
    )


def _paths(value: Any) -> Iterator[str]:
    """In any of the forms that a join can have."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _paths(value["path"] if "path" in value else list(value.values()))
    elif isinstance(value, list):
        for each in value:
            yield from _paths(each)


def _missing(path: object, remedy: str) -> HwadError:
    return HwadError(f"There is no {path}. If it has moved, give `resume` its new path, as in {remedy}.")


def check_options_found(request: Request) -> None:
    for override in (each for each in request.overrides if key_of(each) == "dataset"):
        for value in parse_override(override, request.sweeps).values:
            if is_table_file("dataset", value) and not (file := Path(request.cwd, Path(value).expanduser())).exists():
                raise _missing(file, "dataset=NEW.yaml")


def check_tables_found(config: Config) -> None:
    for group, key in locations(config):
        for path in (path for path in _paths(config[group][key]) if not Path(path).exists()):
            remedy = f"{group}.{key}=NEW"
            if key == "join":
                remedy = f"{group}.join=[NEW,...], with every table and its options"
            raise _missing(path, remedy)
