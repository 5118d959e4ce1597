"""`dataset=FILE.yaml`: a user's saved options for `dataset=table`."""

from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore

from hwad.cli.overrides import parse_override
from hwad.errors import HwadError

# Beside the table's own options, the file can say what is asked of it.
QUESTIONS = ("outcome", "evidence", "report")


class _TextLoader(yaml.BaseLoader):
    """Keeps values as text, where YAML would read the label `no` as false, and refuses a repeated key."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise HwadError(f"The options file has '{repeated[0]}' twice. Join the two into one list.")
        return super().construct_mapping(node, deep)


def is_table_file(group: str, value: Any) -> bool:
    return group == "dataset" and str(value).endswith((".yaml", ".yml"))


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise HwadError(f"There is no file {file}. Check the path after dataset=.")
    options = yaml.load(file.read_bytes(), _TextLoader)
    if not isinstance(options, dict):
        raise HwadError(
            f"{file.name} must hold `key: value` lines, such as `path: cohort.csv` and `target: diagnosis`."
        )
    return {key: value for key, value in options.items() if value not in ("", "null", "~")}


def with_paths_from(folder: Path | str, join: Any) -> Any:
    """`join` as it was written, with each table's path starting in that folder."""
    if isinstance(join, list):
        return [with_paths_from(folder, each) for each in join]
    if isinstance(join, dict):
        return {
            key: with_paths_from(folder, each) if key == "path" or "path" not in join else each
            for key, each in join.items()
        }
    return str(Path(folder, Path(join).expanduser())) if isinstance(join, str) else join


def register_table_options(file: Path) -> str:
    """Makes the file a dataset option, and returns its name. The tables' paths are relative to the file."""
    options = {key: value for key, value in _read(file).items() if key.partition(".")[0] not in QUESTIONS}
    options |= {key: with_paths_from(file.parent, options[key]) for key in ("path", "join") if key in options}
    name = "table_" + "".join(char if char.isascii() and char.isalnum() else "_" for char in file.stem)
    if isinstance(options.get("join"), dict):
        # Hydra cannot merge a mapping into the default's list.
        options["join"] = (
            [options["join"]]
            if "path" in options["join"]
            else [
                {"name": table} | (each if isinstance(each, dict) else {"path": each})
                for table, each in options["join"].items()
            ]
        )
    ConfigStore.instance().store(name, {"defaults": ["table", "_self_"], **options}, group="dataset")
    return name


def questions_in(file: Path) -> dict[str, Any]:
    """The file's outcome, evidence and words for the report, by the keys that the command line has for them."""
    found: dict[str, Any] = {}
    for key, value in _read(file).items():
        if key.partition(".")[0] in QUESTIONS:
            found |= (
                {f"{key}.{name}": each for name, each in value.items()} if isinstance(value, dict) else {key: value}
            )
    if "outcome.kind" in found:
        found["outcome"] = found.pop("outcome.kind")
    return {
        key: parse_override(f"{key}={value}", False).values[0] if isinstance(value, str) else value
        for key, value in found.items()
    }
