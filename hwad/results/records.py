"""What evaluation records about held-out rows, and its form as tables."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.stats.held_out import Predictions, joined


@dataclass
class HeldOut:
    evaluation: str
    seed: int
    fold: int
    predictions: Predictions


@dataclass
class Records:
    folds: list[dict[str, Any]] = field(default_factory=list)
    held_out: list[HeldOut] = field(default_factory=list)
    explanations: list[dict[str, Any]] = field(default_factory=list)
    permutations: list[dict[str, Any]] = field(default_factory=list)
    learning_curve: list[dict[str, Any]] = field(default_factory=list)
    resamples: list[dict[str, Any]] = field(default_factory=list)
    coefficients: list[dict[str, Any]] = field(default_factory=list)
    # On the same folds: those of the `baseline` model, and of the `naive` prediction, which uses no predictor.
    rivals: dict[str, Records] = field(default_factory=dict)
    files: dict[str, bytes] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Iterable[Records]) -> Records:
        whole = cls()
        for part in parts:
            whole.files |= part.files
            for role, rival in part.rivals.items():
                whole.rivals[role] = cls.joined([whole.rivals.get(role, cls()), rival])
            for name in ("folds", "held_out", "explanations", "permutations", "learning_curve", "coefficients"):
                getattr(whole, name).extend(getattr(part, name))
        return whole

    def predictions(self, dataset: Dataset) -> pd.DataFrame:
        pooled, sizes = (
            joined([each.predictions for each in self.held_out]),
            [len(each.predictions.y) for each in self.held_out],
        )
        columns = {"id": dataset.ids[pooled.row], "row": pooled.row}
        for name in ("evaluation", "seed", "fold"):
            columns[name] = np.repeat([getattr(each, name) for each in self.held_out], sizes)
        return pd.DataFrame(columns | dataset.outcome.columns(pooled))

    def shap_arrays(self, dataset: Dataset) -> dict[str, np.ndarray]:
        arrays = {
            name: np.concatenate([each[name] for each in self.explanations])
            for name in ("row", "fold", "values", "base", "output", "data")
        }
        return arrays | {
            "values": arrays["values"].astype(np.float32),
            "id": dataset.ids[arrays["row"]].astype(str),
            "features": np.array(dataset.schema.columns),
            "classes": np.array(dataset.outcome.explained_outputs(arrays["output"].shape[1])),
            "unit": np.array(self.explanations[0]["unit"]),
        }
