"""Brings the objects in a model of an earlier format up to the current one."""

from typing import Any

import numpy as np

from hwad.deploy import stored
from hwad.steps.preprocessing import Preprocessing
from hwad.steps.step import Keep, Transform


class Calibrator:
    """Formats 1 and 2 held every kind of calibrator under this name."""

    method: str
    probabilities: bool
    parts: list[Any]


def upgrade_model(about: dict[str, Any], fitted: dict[str, Any]) -> None:
    reading = about["reading"]
    if about["format_version"] < 2:
        # It knew people by their ID column alone, and no rounded rows.
        reference = fitted["reference"]
        people = {reading["group"]: np.array([], "<u8"), reading["id"]: reference.pop("people")}
        people.pop(None, None)
        fitted["fingerprints"] = {"rows": reference.pop("fingerprints"), "people": people, "grid": None}
        reading |= {"id_patterns": dict.fromkeys(people, reading["group_pattern"]), "joined_ids": {}}
    if about["format_version"] < 3:
        reading["study"] = "adni" if "adni_csf" in reading else None
        reading["chose_classes"] = about["entry"]["config"]["dataset"].get("classes") is not None
        threshold = vars(fitted["trained"]).pop("threshold")
        fitted["trained"].learned = {} if threshold is None else {"threshold": threshold}
        for member in (*fitted["trained"].members, fitted["trained"].tuned):
            _upgrade_member(member, len(about["schema"]["columns"]))


def _upgrade_member(member: Any, columns: int) -> None:
    """Its steps had a fixed order. Members can share their parts, so some have been upgraded already."""
    if hasattr(old := member.transform, "encoder"):
        preprocessing = Preprocessing()
        preprocessing.encoder_ = old.encoder
        steps = preprocessing, Keep(tuple(old.columns.tolist())), *([old.scaling] if old.scaling else [])
        member.transform = Transform(steps, columns)
    if isinstance(old := member.calibrator, Calibrator):
        is_temperature = old.method == "temperature"
        member.calibrator = (
            stored.Temperature(old.parts[0], old.probabilities) if is_temperature else stored.ByClass(old.parts)
        )
