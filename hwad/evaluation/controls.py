"""Changed copies of the data for the evidence that reviewers ask for: confounders, permutations, fewer rows."""

from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np
import pandas as pd
from pydantic.dataclasses import dataclass

from hwad.data.dataset import Dataset, Rows
from hwad.errors import HwadError, listed
from hwad.settings import CHECKED, Names
from hwad.steps.preprocessing import FEWEST_VALUES_TO_ADJUST


@dataclass(frozen=True, config=CHECKED)
class Confounders:
    """Adjusts the predictors for some columns within each fold, or uses those columns alone.

    Parameters
    ----------
    use : "none", "adjust" or "only"
    columns : list of str

    Examples
    --------
    >>> hwad.Confounders("adjust", ["age"])
    Confounders(use='adjust', columns=('age',))
    """

    use: Literal["none", "adjust", "only"] = "none"
    columns: Names = ()

    def describe(self) -> str:
        names = listed(self.columns)
        adjusted = f"Predictors with more than ten distinct values were replaced by their residuals on {names}."
        return {"none": "", "adjust": adjusted, "only": f"The only predictors were {names}."}[self.use]


@lru_cache(maxsize=16)
def with_confounders(dataset: Dataset, confounders: Confounders) -> Dataset:
    if confounders.use == "none":
        return dataset
    if not confounders.columns:
        raise HwadError(f"confounders={confounders.use} needs their names, as in confounders.columns=[age,education].")
    columns = pd.concat([dataset.column(name) for name in confounders.columns], axis=1)
    if absent := columns.columns.intersection(dataset.reading.get("only_in_first_file", [])).tolist():
        raise HwadError(
            f"The file of cv.path lacks {listed(absent)}, which the evaluation needs. Add or rename it there."
        )
    if confounders.use == "only":
        return replace(dataset, X=columns, feature_groups={}, feature_types={})
    others = dataset.X.drop(columns=columns.columns, errors="ignore")
    if others.empty:
        raise HwadError("Every predictor is a confounder, so nothing is left to adjust. Use confounders=only.")
    coarse = others.columns[(others.dtypes != "float64") | (others.nunique() < FEWEST_VALUES_TO_ADJUST)]
    note = f"Adjusted within each fold for {listed(columns.columns)}."
    if len(coarse):
        note += f" Categories and columns of at most 10 values are not adjusted: {listed(coarse)}."
    return replace(
        dataset,
        X=pd.concat([others, columns], axis=1),
        confounders=tuple(columns.columns),
        notes=(*dataset.notes, note),
    )


def permuted_labels(rows: Rows, sites: np.ndarray | None, number: int) -> np.ndarray:
    """Labels exchanged between whole people, and only within a site if `sites` is given.

    Permutation `number` is the same under every seed, so that its scores can be averaged over seeds.
    """
    random = np.random.default_rng(number)
    units = np.arange(len(rows.y)) if rows.people is None else rows.people
    members = list(pd.Series(units).groupby(units).indices.values())
    one_label_each = all((rows.y[each] == rows.y[each[0]]).all() for each in members)
    # People whose rows differ in class can only exchange with people who have as many, which keeps the classes' sizes.
    any_size = one_label_each or rows.y.dtype.kind in "fV"
    strata = [f"{sites is not None and sites[each[0]]} {any_size or len(each)}" for each in members]
    y = rows.y.copy()
    for alike in pd.Series(strata).groupby(strata).indices.values():
        for taker, giver in zip(alike, random.permutation(alike), strict=True):
            labels = rows.y[members[giver]]
            y[members[taker]] = (
                labels[0] if one_label_each else np.resize(random.permutation(labels), len(members[taker]))
            )
    return y


def smaller_training_part(rows: Rows, train: np.ndarray, share: float, seed: int) -> np.ndarray:
    """A share of each stratum's people. A smaller share is part of a larger one."""
    units = train if rows.people is None else rows.people[train]
    names, first = np.unique(units, return_index=True)
    random = np.random.default_rng(seed)
    kept: list[int] = []
    for code in np.unique(rows.y):
        shuffled = random.permutation(names[rows.y[train[first]] == code])
        kept.extend(shuffled[: round(share * len(shuffled))])
    return train[np.isin(units, kept)]
