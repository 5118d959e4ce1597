"""Brings what earlier releases stored up to the current format. The files themselves are left as they are."""

import json
from functools import cache
from typing import Any

import hwad
from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION


def check_format(content: Any, what: object) -> None:
    if content["format_version"] > FORMAT_VERSION:
        raise HwadError(f"{what} has format {content['format_version']}, from a newer hwad. Upgrade hwad to read it.")


def upgrade_entry(entry: dict[str, Any], format_version: int) -> None:
    """For a job's entry in sweep.json, its manifest, or a saved model's."""
    config = entry["config"]
    if format_version < 2:
        config["threshold"] |= {"ties": "highest", "ceiling": None}
        if "independent" in config["dataset"]:
            config["dataset"] |= {"runs": None, "accept": []}
    if format_version < 3:
        for part in (*config.values(), config["model"].get("tuner")):
            target = part.get("_target_", "") if isinstance(part, dict) else ""
            if target.startswith(("hwad.settings.", "hwad.data.", "hwad.models.network.")):
                part["_target_"] = f"hwad.{target.rpartition('.')[2]}"
        config |= json.loads(json.dumps(config).replace("<seed>", "${seed}"))
        splitter = hwad.CrossValidation(**_arguments(config["cv"]))
        kept = {key: value for key, value in _arguments(config["cv"]).items() if hasattr(splitter, key)}
        config |= {
            "cv": {"_target_": f"hwad.{type(splitter).__name__}"} | kept,
            "resampling": {},
            "harmonisation": {},
            "search": {},
            "outcome": {},
            "report": {"title": None, "question": None, "names": {}},
        }
        entry["choices"] |= {
            "resampling": "none",
            "harmonisation": "none",
            "search": "grid",
            "outcome": "classification",
        }
        config["evidence"] |= {"baseline": [], "margin": 0.02}
        if "independent" in config["dataset"]:
            config["dataset"] |= dict.fromkeys(["date", "time", "visit_time", "index_visit", "window"])
            config["dataset"] |= {"join": [], "slopes": []}
        if "cognition" in config["dataset"]:
            config["dataset"] |= {"target": None, "start": None, "window": 90, "plasma": False}
        entry["description"] = _description(json.dumps(config))


def upgrade_table(data: dict[str, Any], config: dict[str, Any], format_version: int) -> None:
    """For a table's description in datasets.json."""
    if format_version < 3:
        data |= {
            "rows": sum(data["class_counts"]),
            "study": "adni" if "cognition" in config["dataset"] else data["study"],
        }


def _arguments(part: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in part.items() if key != "_target_"}


@cache
def _description(text: str) -> dict[str, Any]:
    """Those formats stored no methods, but knew only hwad's own components, which can still describe themselves."""
    config = json.loads(text)

    def built(part: dict[str, Any]) -> Any:
        return getattr(hwad, part["_target_"].removeprefix("hwad."))(**_arguments(part))

    groups = ("preprocessing", "selector", "calibration", "threshold", "cv", "explainer", "confounders")
    protocol = hwad.Protocol(**{group: built(config[group]) for group in groups}, decision=config["decision"])
    model = config["model"]
    grid, tuner = model.pop("grid", None) or {}, model.pop("tuner", None)
    if isinstance(model.get("estimators"), dict):
        model["estimators"] = [list(pair) for pair in model["estimators"].items()]
    return protocol.describe(model, grid, tuner and built(tuner)) | {"scoring": config["scoring"]}
