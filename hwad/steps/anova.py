"""Selection by the ANOVA F statistic, with the columns ranked once for every k."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass
from scipy import sparse
from sklearn.feature_selection import f_oneway

from hwad.data.dataset import Rows
from hwad.errors import listed
from hwad.settings import CHECKED, Count, one_or_many
from hwad.steps.step import Layout, Setting, Step, picks

Sizes = Annotated[tuple[Count | Literal["all", "auto"], ...], BeforeValidator(one_or_many), Field(min_length=1)]
WIDE_TABLE_SIZES = (30, 60, 90)


def ordered_sizes(sizes: Sequence[int | str], columns: int) -> list[int | str]:
    """The values of k from small to large, with 'auto' adapted to the number of columns."""
    wanted = set(sizes) - {"auto"}
    if "auto" in sizes:
        wide = columns >= 2 * WIDE_TABLE_SIZES[-1]
        thirds = {k for part in (1, 2) if 5 <= (k := math.ceil(columns * part / 3)) < columns}
        wanted |= set(WIDE_TABLE_SIZES) if wide else {*thirds, "all"}
    return sorted(wanted, key=lambda k: math.inf if isinstance(k, str) else k)


def _ranking(rows: Rows) -> np.ndarray:
    """Columns from weakest to strongest, with ties and constant columns placed as SelectKBest does."""
    if "anova" not in rows.memo:
        with np.errstate(all="ignore"):
            scores = f_oneway(*(rows.X[rows.y == code] for code in np.unique(rows.y)))[0]
        rows.memo["anova"] = np.argsort(np.where(np.isnan(scores), np.finfo(float).min, scores), kind="mergesort")
    return rows.memo["anova"]


@dataclass(config=CHECKED)
class Anova(Step):
    """Keeps the k columns with the highest F statistic.

    Parameters
    ----------
    k : int, "all" or "auto", or a list of them
        Several values are tuned with the model. Fitted alone, the step takes the largest.

    Examples
    --------
    >>> hwad.Anova([10, 30])
    Anova(k=(10, 30))
    """

    k: Sizes = ("auto",)

    @property
    def tuned(self) -> list[str]:
        return ["k"] if len(self.k) > 1 or self.k == ("auto",) else []

    def layouts(self, setting: Setting) -> list[Layout]:
        sizes = ordered_sizes(self.k, setting.training.X.shape[1])
        return [Layout({setting.place: [Anova(k)]}, {"k": k}) for k in sizes]

    def learn(self, rows: Rows) -> Rows:
        width = rows.X.shape[1]
        k = ordered_sizes(self.k, width)[-1]
        self.kept_ = np.arange(width) if isinstance(k, str) or k >= width else np.sort(_ranking(rows)[-k:])
        return rows.with_columns(self.apply(rows), rows.schema.narrowed(self.kept_.tolist()))

    def apply(self, rows: Rows) -> np.ndarray:
        return rows.X[:, self.kept_]

    def lineage(self, inputs: int) -> sparse.csr_array:
        return picks(self.kept_, inputs)

    def describe(self) -> str:
        if self.k == ("all",):
            return ""
        values = f"among {listed(self.k)}" if len(self.k) > 1 else f"fixed at {self.k[0]}"
        values = "adapted to the number of predictors" if self.k == ("auto",) else values
        return f"The k columns with the highest ANOVA F were kept, with k {values}."
