"""`dataset=FILE.yaml`: a user's saved options for `dataset=table`."""

from pathlib import Path
from typing import Any

import yaml
from hydra.core.config_store import ConfigStore

from hwad.errors import HwadError


class _TextLoader(yaml.BaseLoader):
    """Keeps values as text, where YAML would read the label `no` as false, and refuses a repeated key."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict[str, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise HwadError(f"The options file has '{repeated[0]}' twice. Join the two into one list.")
        return super().construct_mapping(node, deep)


def register_table_options(file: Path) -> str:
    """Makes the file a dataset option, and returns its name. The table's path is relative to the file."""
    if not file.is_file():
        raise HwadError(f"There is no file {file}. Check the path after dataset=.")
    options = yaml.load(file.read_bytes(), _TextLoader)
    if not isinstance(options, dict):
        raise HwadError(
            f"{file.name} must hold `key: value` lines, such as `path: cohort.csv` and `target: diagnosis`."
        )
    options = {key: value for key, value in options.items() if value not in ("", "null", "~")}
    if "path" in options:
        options["path"] = str(file.parent / Path(str(options["path"])).expanduser())
    name = "table_" + "".join(char if char.isascii() and char.isalnum() else "_" for char in file.stem)
    ConfigStore.instance().store(name, {"defaults": ["table", "_self_"], **options}, group="dataset")
    return name
