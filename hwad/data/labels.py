"""From a target column to ordered classes."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from hwad.data.cells import label_text
from hwad.data.dataset import find_name, folded
from hwad.errors import HwadError, listed
from hwad.settings import one_or_many

MAX_CLASSES = 20
POSITIVE = re.compile(
    r"1|true|yes|y|p|pos|positive|case|patient|disease|diseased|impaired|ad|alzheimer.*|dementia|demented|pd"
)
NEGATIVE = re.compile(r"0|false|no|h|neg|negative|control|ctrl|healthy|normal|none|cn|hc|nc|non-?demented")


def class_map(labels: np.ndarray, classes: Sequence[Any] | Mapping[Any, Any] | None) -> dict[str, str]:
    """Each kept label (folded) with its class, in the order of the classes."""
    present = sorted({label for label in labels if label is not None}, key=natural_order)
    if classes is None:
        return {folded(label): label for label in present}
    mapping: dict[str, str] = {}
    for name in classes:
        for member in one_or_many(classes[name]) if isinstance(classes, Mapping) else [name]:
            label = find_name(label_text(member), present, "label")
            if folded(label) in mapping:
                raise HwadError(f"dataset.classes lists the label '{label}' twice. Give it one class.")
            mapping[folded(label)] = str(name) if isinstance(classes, Mapping) else label
    return mapping


def natural_order(label: str) -> tuple[float, str]:
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, folded(label)


def ordered_classes(mapping: dict[str, str], target: str, positive: object | None) -> tuple[str, ...]:
    """The classes; of two, the positive one comes second."""
    names = list(dict.fromkeys(mapping.values()))
    if len(names) < 2:
        raise HwadError(f"'{target}' has only one class ({listed(names) or 'none'}). A classifier needs at least two.")
    if len(names) > MAX_CLASSES:
        raise HwadError(
            f"'{target}' has {len(names)} different values, so it is continuous or an identifier; the limit is "
            f"{MAX_CLASSES} classes. Choose another dataset.target, or merge values with dataset.classes."
        )
    if len(names) > 2:
        if positive is not None:
            raise HwadError(
                f"dataset.positive needs two classes, but '{target}' has {len(names)}: {listed(names)}. "
                "Keep or merge them with dataset.classes."
            )
        return tuple(names)
    if positive is not None:
        chosen = find_name(label_text(positive), names, "class")
    else:
        votes = [bool(POSITIVE.fullmatch(folded(name))) - bool(NEGATIVE.fullmatch(folded(name))) for name in names]
        # 1 against 2 says nothing: 1 is positive only beside 0 or -1.
        if votes[0] == votes[1] or ("1" in names and not {"0", "-1"} & set(names)):
            raise HwadError(
                f"Which class of '{target}' is positive? Add dataset.positive={names[0]} or"
                f" dataset.positive={names[1]}."
            )
        chosen = names[int(np.argmax(votes))]
    return (*(name for name in names if name != chosen), chosen)
