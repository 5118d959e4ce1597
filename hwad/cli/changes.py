"""Applies value overrides to a composed config."""

from collections.abc import Iterator
from typing import Any

from hwad.errors import HwadError, nearest, suggestion
from hwad.settings import LOADER_OPTIONS, Protocol, one_or_many

Config = dict[str, Any]
# Mappings whose keys are the user's own.
OPEN = {
    "model.grid",
    *(f"dataset.{name}" for name in ("classes", "missing_values", "feature_groups", "where", "modalities")),
}


ROOT_KEYS = (*Protocol.__dataclass_fields__, "dataset", "model", "seed", "workers", "exploratory", "study")


def apply_change(config: Config, prefix: str, key: str, value: Any) -> bool:
    """False if the config has no such key."""
    *parents, name = key.split(".")
    is_open = ".".join(parents) in OPEN
    node = config
    for depth, parent in enumerate(parents, start=1):
        if node.get(parent) is None and ("+" in prefix or (is_open and depth == len(parents))):
            node[parent] = {}
        if not isinstance(node.get(parent), dict):
            return False
        node = node[parent]
    # Fixing a parameter takes it out of the grid, which would otherwise overrule it in silence.
    tuned = parents == ["model"] and name in (node.get("grid") or {})
    any_loader = parents == ["dataset"] and name in LOADER_OPTIONS
    if name not in node and not tuned and not is_open and not any_loader and "+" not in prefix:
        return False
    if tuned:
        del node["grid"][name]
    if prefix == "~":
        node.pop(name, None)
        return True
    # scikit-learn's parameters take words and numbers alike, and it checks them itself.
    by_sklearn = str(node.get("_target_")).startswith("sklearn.")
    if isinstance(node.get(name), int | float) and isinstance(value, str) and "${" not in value and not by_sklearn:
        kind = "true or false" if isinstance(node[name], bool) else "a number"
        if not key.startswith("explainer."):
            raise HwadError(f"{key} must be {kind}, not '{value}'.")
    node[name] = (one_or_many(value) or [value]) if parents == ["model", "grid"] and value != [] else value
    return True


def check_changes(config: Config, keys: list[str]) -> None:
    """Refuses changes that would be accepted and then have no effect."""
    model = config["model"]
    searched = dict.fromkeys(model.get("grid") or {}, "grid")
    searched |= dict.fromkeys(
        ["units", "activation", "dropout", "learning_rate"] if model.get("tuner") else [], "tuner"
    )
    for key in keys:
        root, _, name = key.partition(".")
        if root == "model" and name in searched:
            raise HwadError(
                f"{key} is fixed, but model.{searched[name]} searches it. Set model.{searched[name]}.{name} alone."
            )
        if root not in ROOT_KEYS and "${" + root not in str(config):
            raise HwadError(f"Nothing uses the key '{root}'. {suggestion(root, ROOT_KEYS)}")


def all_keys(config: Config, prefix: str = "") -> Iterator[str]:
    for name, value in config.items():
        if name != "_target_":
            yield f"{prefix}{name}"
            if isinstance(value, dict):
                yield from all_keys(value, f"{prefix}{name}.")


def unknown_key(key: str, configs: list[Config]) -> HwadError:
    known = {each for config in configs for each in all_keys(config)}
    known |= {each.replace("model.grid.", "model.") for each in known}
    if key == "dataset.target":
        return HwadError("dataset.target belongs to your own table. Add dataset=table.")
    parent, _, name = key.rpartition(".")
    siblings = [each.rpartition(".")[2] for each in known if each.rpartition(".")[0] == parent]
    sibling = nearest(name, siblings, 0.75 if parent == "model" else 0.6)
    elsewhere = sorted(each for each in known if each.endswith(f".{name}"))
    match = f"{parent}.{sibling}".lstrip(".") if sibling else next(iter(elsewhere), None) or nearest(key, known, 0.8)
    if match:
        return HwadError(f"Unknown key '{key}'. Did you mean '{match}'?")
    if parent == "model":
        return HwadError(f"Unknown key '{key}'. To pass another parameter to the model, write +{key}=VALUE.")
    return HwadError(f"Unknown key '{key}'. Add `--cfg job` to see the keys of the options that you chose.")
