"""Synthetic cohorts with a known truth, for tests and simulations."""

from dataclasses import replace

import numpy as np
import pandas as pd

import hwad
from hwad.studies.darwin.realign import task_blocks


def frame(rows=90, columns=6, classes=2, signal=1.2, seed=0):
    """Numeric columns x0, x1, ..., of which the first two carry the label `y`."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.arange(rows) % classes)
    X = random.normal(size=(rows, columns))
    X[:, :2] += signal * y[:, None]
    return pd.DataFrame(X.round(5), columns=[f"x{index}" for index in range(columns)]).assign(y=y)


def dataset(**options):
    return hwad.load_table(frame(**options), "y")


def task_cohort(shape, seed):
    """DARWIN's layout. `skewed` is hwad's generator; the others have a personal style plus noise of that shape."""
    cohort = hwad.load_darwin_synthetic(seed=seed)
    if shape == "skewed":
        return cohort
    random, size = np.random.default_rng(seed), (len(cohort.y), 25, 18)
    draw = (lambda size: random.standard_t(3, size)) if shape == "heavy-tailed" else random.standard_normal
    severity = 1.7 * cohort.y + random.normal(size=len(cohort.y))
    values = 0.35 * severity[:, None, None] * random.normal(size=18) + 0.75 * draw((size[0], 1, 18)) + draw(size)
    if shape == "rounded":
        values = np.round(np.exp(values / 2) * 3)
    return replace(cohort, X=pd.DataFrame(values.reshape(size[0], -1), columns=cohort.X.columns))


def damaged(cohort, seed):
    """Drops recordings, moves later rows up and pads each class with its last block, as DARWIN seems to be.

    Returns the damaged cohort, the undamaged one (with absent recordings missing), and rows x tasks holding the
    damaged table's row of each person's block, or -1.
    """
    random, blocks = np.random.default_rng(seed), task_blocks(cohort)[0]
    absent = random.random(blocks.shape[:2]) < 0.025
    absent[:, 0] = False
    absent[:, 18] |= random.random(len(absent)) < 0.15
    for person in random.choice(len(absent), 10, replace=False):
        absent[person, random.integers(15, 24) :] = True
    broken, source = blocks.copy(), np.full(absent.shape, -1)
    for code in (0, 1):
        rows = np.flatnonzero(cohort.y == code)
        for task in range(blocks.shape[1]):
            present = rows[~absent[rows, task]]
            broken[rows, task] = blocks[np.pad(present, (0, len(rows) - len(present)), "edge"), task]
            source[present, task] = rows[: len(present)]
    return (with_blocks(cohort, broken), with_blocks(cohort, np.where(absent[:, :, None], np.nan, blocks)), source)


def with_blocks(cohort, blocks):
    return replace(cohort, X=pd.DataFrame(blocks.reshape(len(blocks), -1), columns=cohort.X.columns))


def share_returned(repaired, source):
    found = np.column_stack([repaired.covariates[f"source_row_{task}"] for task in repaired.feature_groups]) - 1
    return float((found == source)[source >= 0].mean())


def pressure_correlation(cohort, code):
    """The median Spearman correlation of mean pressure between tasks, within one class."""
    matrix = cohort.X[cohort.feature_types["pressure_mean"]][cohort.y == code].corr("spearman").to_numpy()
    return float(np.median(matrix[np.triu_indices(len(matrix), 1)]))
