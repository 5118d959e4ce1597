"""Gives a Dataset from any loader the checks and options that a table gets."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, folded
from hwad.data.feature_groups import matching_columns
from hwad.data.options import TableOptions
from hwad.data.reading.frames import cells_of_frame
from hwad.data.table import build_dataset
from hwad.errors import HwadError
from hwad.settings import LOADER_OPTIONS, explained

LABEL, IDS, PEOPLE, SITES = "(label)", "(id)", "(person)", "(site)"


def screened(dataset: Any, **options: Any) -> Dataset:
    """A dataset that came from a table unchanged is returned as it is. Any other is read as a table, with `options`."""
    if not isinstance(dataset, Dataset):
        raise HwadError(
            f"A loader must return a hwad.Dataset, not a {type(dataset).__name__}. Use hwad.load_table(frame, target)."
        )
    with explained("dataset", LOADER_OPTIONS):
        asked = TableOptions("", **options)
    accepted = (*dataset.accepted, *asked.accept)
    if options.keys() <= {"accept"} and _is_screened(dataset):
        return replace(dataset, accepted=accepted) if options else dataset
    frame, own = _as_table(dataset)
    if "classes" in options:
        own.pop("positive", None)
    dropped = matching_columns(asked.drop, list(frame), "dataset.drop")
    kept = [name for name in own["keep"] if name not in dropped]
    lists: dict[str, Any] = {"accept": accepted, "drop": (*own["drop"], *asked.drop), "keep": (*kept, *asked.keep)}
    cells = cells_of_frame(frame, f"the dataset '{dataset.name}'")
    return _with_origin(build_dataset(dataset.name, cells, TableOptions(**own | options | lists)), dataset)


def _is_screened(dataset: Dataset) -> bool:
    # Only hwad's own column types have a digest.
    typed = dataset.screened is not None and all(kind == "float64" or kind.kind == "O" for kind in dataset.X.dtypes)
    return typed and dataset.screened == dataset.digest


def _as_table(dataset: Dataset) -> tuple[pd.DataFrame, dict[str, Any]]:
    """Every column of the dataset, and the options that give each its role again."""
    size, reading = len(dataset.X), dataset.reading
    for name in ("y", "ids", "groups", "sites"):
        if (values := getattr(dataset, name)) is not None and len(values) != size:
            raise HwadError(f"The dataset has {size} rows in X but {len(values)} in {name}. Give each row one entry.")
    labels, of_labels = dataset.outcome.labels().as_columns(dataset, reading.get("target", LABEL))
    predictors = pd.DataFrame(dataset.X).rename(columns=str).reset_index(drop=True)
    if dataset.screened:
        # Text that was once made a category must not be read as numbers.
        predictors = predictors.astype({name: "category" for name in predictors if predictors[name].dtype.kind == "O"})
    options: dict[str, Any] = {
        **of_labels,
        "date": reading.get("date"),
        "independent": reading.get("independent", False),
        "keep": [name for name in reading.get("keep", ()) if name in predictors],
    }
    others = {name: each for name, each in dataset.covariates.items() if name not in predictors and len(each) == size}
    ids = np.asarray(dataset.ids).astype(str)
    row_numbers = any(np.array_equal(ids, np.arange(start, start + size).astype(str)) for start in (0, 1))
    roles = {
        "id": (reading.get("id") or IDS, ids if reading.get("id") or not row_numbers else None),
        "group": (PEOPLE, dataset.groups),
        "site": (SITES, dataset.sites),
    }
    for role, (name, values) in roles.items():
        if values is not None:
            options[role], others[name] = name, np.asarray(values)
    options["drop"] = list(others)
    for name in predictors.columns.intersection(list(labels)):
        raise HwadError(f"The label '{name}' is also a column of X. Drop it there.")
    others |= labels
    return pd.concat([predictors.drop(columns=list(others), errors="ignore"), pd.DataFrame(others)], axis=1), options


def _with_origin(found: Dataset, given: Dataset) -> Dataset:
    """What was read again, with what only its loader knew."""

    def remaining(groups: dict[str, list[str]]) -> dict[str, list[str]]:
        kept = {group: [name for name in names if name in found.X] for group, names in groups.items()}
        return {group: names for group, names in kept.items() if names}

    reading = given.reading | found.reading
    reading["site"] = given.reading.get("site") if reading["site"] == SITES else reading["site"]
    if found.classes == tuple(given.classes):
        reading["chose_classes"] = given.reading.get("chose_classes", False)
    if "classes" in given.reading:
        merged = found.reading["classes"]
        labels = given.reading["classes"].items()
        reading["classes"] = {label: merged[folded(name)] for label, name in labels if folded(name) in merged}
    if "missing_values" in given.reading:
        for key in ("missing_values", "id_patterns", "joined_ids"):
            reading[key] = given.reading[key] | found.reading[key]
    keys = {name: each for name, each in found.person_keys.items() if name != PEOPLE}
    restored = [name for name in found.X if name not in given.X]
    earlier = [note for note in given.notes if "dataset.keep" not in note or not any(name in note for name in restored)]
    return replace(
        found,
        feature_groups=remaining(given.feature_groups) or found.feature_groups,
        feature_types=remaining(given.feature_types) if given.feature_groups else found.feature_types,
        synthetic=given.synthetic,
        study=given.study if found.digest == given.screened else None,
        notes=tuple(dict.fromkeys([*earlier, *(note for note in found.notes if PEOPLE not in note)])),
        flow=(*given.flow[:-1], *found.flow[1:]) if given.flow else found.flow,
        reading=reading,
        person_keys=keys | {name: each | keys.get(name, set()) for name, each in given.person_keys.items()},
    )
