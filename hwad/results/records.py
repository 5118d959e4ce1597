"""What evaluation records about held-out rows, and its form as tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset


@dataclass
class HeldOut:
    evaluation: str
    seed: int
    fold: int
    rows: np.ndarray
    proba: np.ndarray
    predicted: np.ndarray


@dataclass
class Records:
    folds: list[dict[str, Any]] = field(default_factory=list)
    held_out: list[HeldOut] = field(default_factory=list)
    explanations: list[dict[str, Any]] = field(default_factory=list)
    permutations: list[dict[str, Any]] = field(default_factory=list)
    learning_curve: list[dict[str, Any]] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable["Records"]) -> "Records":
        whole = cls()
        for part in parts:
            whole.files |= part.files
            for name in ("folds", "held_out", "explanations", "permutations", "learning_curve"):
                getattr(whole, name).extend(getattr(part, name))
        return whole

    def predictions(self, dataset: Dataset) -> pd.DataFrame:
        rows, predicted, proba = (
            np.concatenate([getattr(each, name) for each in self.held_out]) for name in ("rows", "predicted", "proba")
        )
        sizes, classes = [len(each.rows) for each in self.held_out], np.array(dataset.classes, dtype=object)
        columns = {"id": dataset.ids[rows], "row": rows}
        for name in ("evaluation", "seed", "fold"):
            columns[name] = np.repeat([getattr(each, name) for each in self.held_out], sizes)
        columns |= {"label": classes[dataset.y[rows]], "predicted": classes[predicted]}
        return pd.DataFrame(columns | {f"p_{name}": proba[:, code] for code, name in enumerate(classes)})

    def shap_arrays(self, dataset: Dataset) -> dict[str, np.ndarray]:
        arrays = {
            name: np.concatenate([each[name] for each in self.explanations])
            for name in ("row", "fold", "values", "base", "output", "data")
        }
        return arrays | {
            "values": arrays["values"].astype(np.float32),
            "id": dataset.ids[arrays["row"]].astype(str),
            "features": np.array(dataset.schema.columns),
            "classes": np.array(dataset.classes[-arrays["output"].shape[1] :]),
            "unit": np.array(self.explanations[0]["unit"]),
        }
