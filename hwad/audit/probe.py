"""A fixed, quick model with which the audit measures what a defect is worth."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from hwad.data.dataset import Dataset
from hwad.data.splits import stratified_folds
from hwad.models.fitting import fit
from hwad.selection.anova import Prepared
from hwad.settings import Preprocessing
from hwad.stats.metrics import auc

TREES, COLUMNS, FOLDS, SEEDS = 100, 90, 5, (42, 43)
MOST_ROWS = 1000


def sample_rows(size: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(size)[:most])


def probe_auc(dataset: Dataset, X: pd.DataFrame | None = None) -> float | None:
    """The cross-validated AUC of a forest on the best columns of `X`; None if the classes are too small."""
    if X is not None:
        dataset = replace(dataset, X=X, feature_groups={}, confounders=())
    rows, scores = dataset.rows.take(sample_rows(len(dataset.y), MOST_ROWS)), []
    units = np.arange(len(rows.y)) if rows.groups is None else rows.groups
    if not dataset.X.notna().any(axis=None) or any(
        len(set(units[rows.y == code])) < FOLDS for code in range(len(dataset.classes))
    ):
        return None
    # A second seed steadies the estimate where there are few rows.
    for seed in SEEDS if len(rows.y) < 400 else SEEDS[:1]:
        for train, test in stratified_folds(rows, FOLDS, seed):
            if len(set(rows.y[test])) == len(set(rows.y[train])) == len(dataset.classes):
                prepared = Prepared(rows.take(train), dataset.schema, Preprocessing(), np.arange(rows.X.shape[1]))
                transform, narrowed = prepared.select(COLUMNS)
                forest = fit(RandomForestClassifier(TREES, max_depth=10, random_state=seed), narrowed)
                proba = forest.predict_proba(transform(rows.X[test]))
                scores.append(auc(rows.y[test], proba, np.ones((1, len(test))))[0])
    return round(float(np.mean(scores)), 4) if scores else None


@lru_cache(maxsize=1)
def _as_given(dataset: Dataset) -> float | None:
    return probe_auc(dataset)


def before_and_after(dataset: Dataset, changed: pd.DataFrame, change: str) -> dict:
    """The `effect` and `auc` of a finding: the probe on the table as given and after a change."""
    before, after = _as_given(dataset), probe_auc(dataset, changed)
    if before is None or after is None:
        return {}
    effect = f"A probe forest's AUC is {before:.3f} as given and {after:.3f} {change}."
    return {"effect": effect, "auc": {"as_given": before, "changed": after}}
