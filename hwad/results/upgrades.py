"""Brings what earlier releases stored up to the current format. The files themselves are left as they are."""

from typing import Any

from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION


def check_format(content: Any, what: object) -> None:
    if content["format_version"] > FORMAT_VERSION:
        raise HwadError(f"{what} has format {content['format_version']}, from a newer hwad. Upgrade hwad to read it.")


def upgrade_config(config: dict[str, Any], format_version: int) -> None:
    """Spells out the keys that the config's format did not have, with the values that held then."""
    if format_version == 1:
        config["threshold"] |= {"ties": "highest", "ceiling": None}
        if "independent" in config["dataset"]:
            config["dataset"] |= {"runs": None, "accept": []}
    if format_version < 3 and config["dataset"].get("_target_", "").startswith("hwad."):
        config["dataset"]["_target_"] = "hwad." + config["dataset"]["_target_"].rpartition(".")[2]
