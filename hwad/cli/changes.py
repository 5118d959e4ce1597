"""Turns a typed change of a value into plain Hydra overrides."""

import re
from collections.abc import Iterator
from typing import Any

from hwad.cli.arguments import GROUPS
from hwad.cli.overrides import override_text, value_text
from hwad.cli.routes import key_route
from hwad.errors import HwadError, intended, suggestion
from hwad.settings import LOADER_OPTIONS, one_or_many

Config = dict[str, Any]
# Mappings whose keys are the user's own, and keys that need no + even where the option's file lacks them.
OPEN = re.compile(r"\w+\.grid|dataset\.(classes|missing_values|feature_groups|where|modalities)|report\.names")
ALWAYS_KNOWN = {"cv.inner_folds", "selector.always", *(f"dataset.{name}" for name in LOADER_OPTIONS)}
ROOT_KEYS = (
    *GROUPS,
    *("evidence", "report", "scoring", "decision", "seed", "workers", "jobs_per_task", "exploratory", "study", "sweep"),
)


def plain_overrides(config: Config, prefix: str, key: str, value: Any) -> list[str] | None:
    """None if the config has no such key. A mapping replaces the old one, and a fixed parameter leaves the grid."""
    parent, _, name = key.rpartition(".")
    node: Any = config
    for part in parent.split(".") if parent else ():
        if not isinstance(node, dict) or (part not in node and "+" not in prefix and not OPEN.fullmatch(parent)):
            return None
        node = node.get(part) or {}
    if not isinstance(node, dict):
        return None
    tuned = name in (node.get("grid") or {})
    if not (
        name in node
        or tuned
        or "+" in prefix
        or key in ALWAYS_KNOWN
        or OPEN.fullmatch(parent)
        or (OPEN.fullmatch(key) and name == "grid")
    ):
        return None
    # Or the grid would overrule the value in silence.
    overrides = [f"~{parent}.grid.{name}"] if tuned else []
    if prefix == "~":
        return [*overrides, f"~{key}"] if name in node else overrides
    _check_kind(node, name, key, value)
    is_range = isinstance(value, dict) and not value.keys().isdisjoint({"low", "high", "_target_"})
    if parent.endswith(".grid") and value != [] and not is_range:
        value = one_or_many(value) or [value]
    if not re.fullmatch(r"[\w-]+", name, re.ASCII):
        # Hydra's keys cannot hold a column's name.
        return [f"++{parent}=null", override_text("++", parent, node | {name: value})]
    is_mapping = isinstance(node.get(name), dict)
    if (isinstance(value, dict) and (is_mapping or node.get(name))) or (isinstance(value, list) and is_mapping):
        overrides.append(f"{key}=null")
    return [*overrides, override_text("" if name in node else "++", key, value)]


def _check_kind(node: Config, name: str, key: str, value: Any) -> None:
    """scikit-learn's classes check their own parameters, many of which take words and numbers alike."""
    checks_itself = str(node.get("_target_")).startswith(("sklearn.", "hwad.Explainer"))
    if isinstance(node.get(name), int | float) and isinstance(value, str) and "${" not in value and not checks_itself:
        raise HwadError(
            f"{key} must be {'true or false' if isinstance(node[name], bool) else 'a number'}, not '{value}'."
        )


def _are_names(names: Any) -> bool:
    return isinstance(names, dict) and all(isinstance(each, str | int | float) for each in names.values())


def check_changes(config: Config, keys: list[str]) -> None:
    """Refuses changes that would be accepted and then have no effect."""
    for key in keys:
        root, _, name = key.partition(".")
        node = config[root] if isinstance(config.get(root), dict) else {}
        searched = dict.fromkeys(node.get("grid") or {}, "grid")
        if node.get("tuner"):
            searched |= dict.fromkeys(["units", "activation", "dropout", "learning_rate"], "tuner")
        if name in searched:
            raise HwadError(
                f"{key} is fixed, but {root}.{searched[name]} searches it. Set {root}.{searched[name]}.{name} alone."
            )
        if key == "report" and not isinstance(config.get(key), dict):
            raise HwadError("Every run writes report.html, which a browser can print as PDF. Remove report=.")
        if root == "report" and not _are_names(node.get("names") or {}):
            raise HwadError("report.names gives each key one name, as in report.names={rf:Forest,P:Patient}.")
        if root not in ROOT_KEYS and "${" + root not in str(config):
            advice = key_route(key, "" if name else str(config.get(root))) or suggestion(root, ROOT_KEYS)
            raise HwadError(f"Nothing uses the key '{root}'. {advice}")


def all_keys(config: Config, prefix: str = "") -> Iterator[str]:
    for name, value in config.items():
        if name != "_target_":
            yield f"{prefix}{name}"
            if isinstance(value, dict):
                yield from all_keys(value, f"{prefix}{name}.")


def unknown_key(key: str, configs: list[Config], value: Any) -> HwadError:
    if route := key_route(key, value if isinstance(value, str) else value_text(value)):
        return HwadError(f"Unknown key '{key}'. {route}")
    known = {each for config in configs for each in all_keys(config)}
    known |= {each.replace(".grid.", ".") for each in known} | ALWAYS_KNOWN
    if key.startswith("outcome.") and not any(config.get("outcome") for config in configs):
        return HwadError(
            f"{key} needs another outcome. Add outcome={'regression' if 'after' in key else 'progression'}."
        )
    if key == "dataset.target":
        return HwadError("dataset.target belongs to your own table. Add dataset=table.")
    parent, _, name = key.rpartition(".")
    siblings = [each.rpartition(".")[2] for each in known if each.rpartition(".")[0] == parent]
    sibling = intended(name, siblings)
    elsewhere = sorted(each for each in known if each.endswith(f".{name}"))
    match = f"{parent}.{sibling}".lstrip(".") if sibling else next(iter(elsewhere), None)
    if not match and parent not in known:
        match = intended(key, known)
    if match:
        return HwadError(f"Unknown key '{key}'. Did you mean '{match}'?")
    if parent in {"model", "selector", "preprocessing", "resampling"}:
        return HwadError(f"Unknown key '{key}'. To pass another parameter to the {parent}, write +{key}=VALUE.")
    return HwadError(f"Unknown key '{key}'. Add `--cfg job` to see the keys of the options that you chose.")
