"""From a target column to ordered classes."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.advice import option
from hwad.data.cells import Cells, label_text
from hwad.data.dataset import Dataset, find_name, folded
from hwad.data.options import TableOptions
from hwad.errors import HwadError, counted, listed
from hwad.outcomes.classification.outcome import Classification
from hwad.settings import one_or_many

# More numbers than this are a score, unless dataset.classes lists them.
MAX_CLASSES, MOST_NUMBERED_CLASSES = 20, 10
# Of two classes, the one that is not named like this is positive. Two diagnoses, such as PD and PDD, leave it open.
NEGATIVE = re.compile(
    r"0|false|no|h|neg|negative|controls?|ctrl?|ctl|con|healthy|normal|none|absent|benign|cn|cu|hc|nc|nl"
    r"|(healthy|normal) controls?|cognitively (normal|unimpaired)|unimpaired|(no|not|non)[ _-].+|non-?demented"
)
# These are negative only beside their opposite.
OPPOSITES = {"-1": "1", "n": "y", "-": "+"}
# Labels that usually stand for a missing one.
MISSING_LABEL = re.compile(r"-\d+|[89]|77|88+|9+[789]|unknown|missing|not (known|assessed|available)")


class Labels:
    """Reads one table's target, as its rows are narrowed down."""

    def __init__(self, cells: Cells, target: str, options: TableOptions) -> None:
        if options.time:
            raise HwadError("dataset.time is the follow-up time of an event. Add outcome=progression, or remove it.")
        self.target, self.options = target, options
        self.mapping = class_map(cells.labels(target), options.classes)
        # Each reason for leaving rows out, with a function that marks the rows to keep.
        self.rules = [
            ("no label", lambda rows: self._of(rows) != ""),
            ("label not in dataset.classes", lambda rows: np.isin(self._of(rows), list(self.mapping))),
        ]

    def _of(self, cells: Cells) -> np.ndarray:
        return np.array([folded(label or "") for label in cells.labels(self.target)])

    def counts(self, cells: Cells) -> dict[str, int]:
        """For the participant flow."""
        return (
            pd.Series([self.mapping.get(label, "(other or none)") for label in self._of(cells)])
            .value_counts()
            .to_dict()
        )

    def encoded(self, cells: Cells) -> tuple[np.ndarray, Classification, dict[str, Any]]:
        """The remaining rows' codes, the outcome, and what it takes to read another table's labels alike."""
        labels = self._of(cells).tolist()
        mapping = {label: self.mapping[label] for label in sorted(set(labels), key=list(self.mapping).index)}
        if self.options.classes is None:
            refuse_scores(list(mapping), self.target)
        classes = ordered_classes(mapping, self.target, self.options.positive)
        if self.options.classes is None:
            refuse_missing_codes(classes, self.target)
        y = np.array([classes.index(mapping[label]) for label in labels])
        return y, Classification(classes), {"classes": mapping, "chose_classes": self.options.classes is not None}


def as_columns(dataset: Dataset, target: str) -> tuple[dict[str, Any], dict[str, Any]]:
    """The labels as a table's columns, and the options that read them again."""
    y, classes = np.asarray(dataset.y), list(dataset.classes)
    if y.dtype.kind not in "iub" or y.min() < 0 or y.max() >= len(classes):
        raise HwadError("The dataset's y must hold each row's position in `classes`. Or use hwad.load_table.")
    options = {"target": target, "classes": classes, "positive": classes[1] if len(classes) == 2 else None}
    return {target: pd.Categorical.from_codes(y.astype(int), list(map(str, classes)))}, options


def measures(dataset: Dataset) -> dict[str, np.ndarray]:
    return {}


def described(dataset: Dataset) -> dict[str, Any]:
    return {}


def too_few(dataset: Dataset, small: dict[str, int]) -> tuple[str, list[str]]:
    """What is too small for the folds, and the remedies that are the outcome's own."""
    named = ", ".join(f"class '{name}' has {counted(size, 'participant')}" for name, size in small.items())
    return f"C{named[1:]}: too few, since every training and inner fold needs every class", without_classes(
        dataset, small
    )


def refuse_scores(labels: Sequence[str], target: str) -> None:
    numbers = [label for label in labels if re.fullmatch(r"[-+]?[\d.,]+(e[-+]?\d+)?%?", label)]
    if len(numbers) > MOST_NUMBERED_CLASSES:
        raise HwadError(
            f"'{target}' has {len(numbers)} different numbers, so it is a score rather than a class. Predict it with "
            "outcome=regression, or name its classes with dataset.classes."
        )


def without_classes(dataset: Dataset, unwanted: Collection[str]) -> list[str]:
    """The remedy that keeps the other classes, if at least two are left."""
    labels = dataset.reading["classes"]
    kept = {
        name: [label for label in labels if labels[label] == name] for name in dataset.classes if name not in unwanted
    }
    merged = any(each != [folded(name)] for name, each in kept.items())
    return (
        [f"keep the other classes with {option('classes', kept if merged else list(kept))}"] if len(kept) >= 2 else []
    )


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


def refuse_missing_codes(labels: Sequence[str], target: str) -> None:
    """A usual code for 'missing' that stands apart from the other labels is no class."""
    if len(labels) < 3:
        return
    for label in labels:
        others = [natural_order(other)[0] for other in labels if other != label]
        value = natural_order(label)[0]
        numbers = [other for other in others if np.isfinite(other)]
        apart = not np.isfinite(value) or not numbers or not min(numbers) - 1 <= value <= max(numbers) + 1
        if MISSING_LABEL.fullmatch(folded(label)) and apart:
            raise HwadError(
                f"The label '{label}' in '{target}' looks like a code for a missing one. If it is, add "
                f"{option('missing_values', {target: [label]})}; if it is a class, add {option('classes', labels)}."
            )


def natural_order(label: str) -> tuple[float, str]:
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, folded(label)


def ordered_classes(mapping: dict[str, str], target: str, positive: object | None) -> tuple[str, ...]:
    """The classes; of two, the positive one comes second."""
    names = list(dict.fromkeys(mapping.values()))
    if len(names) < 2:
        raise HwadError(f"'{target}' has only one class ({listed(names) or 'none'}). A classifier needs at least two.")
    if len(names) > MAX_CLASSES:
        raise HwadError(
            f"'{target}' has {len(names)} different values, so it is no class; the limit is "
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
        keys = [folded(name) for name in names]
        negative = [bool(NEGATIVE.fullmatch(key)) or OPPOSITES.get(key) in keys for key in keys]
        if negative[0] == negative[1]:
            raise HwadError(
                f"Which class of '{target}' is positive? Add {option('positive', names[0])} or"
                f" {option('positive', names[1])}."
            )
        chosen = names[negative.index(False)]
    return (*(name for name in names if name != chosen), chosen)
