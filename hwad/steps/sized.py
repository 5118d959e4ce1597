"""What the steps that keep k columns have in common: the values of k, and their place in the search."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, ClassVar, Literal

import numpy as np
from pydantic import BeforeValidator, Field
from scipy import sparse

from hwad.data.dataset import Rows
from hwad.settings import Count, one_or_many
from hwad.steps.step import Layout, Setting, Step, picks
from hwad.wording import series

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


class Sized(Step):
    """A step with a number of outputs `k`, of which several values are tuned with the model."""

    k: Sizes
    # Its sentence for the methods, up to what it says about k.
    does: ClassVar[str]

    @property
    def tuned(self) -> list[str]:
        return ["k"] if len(self.k) > 1 or self.k == ("auto",) else []

    def layouts(self, setting: Setting) -> list[Layout]:
        sizes = ordered_sizes(self.k, setting.training.X.shape[1])
        return [Layout({setting.place: [replace(self, k=k)]}, {"k": k}) for k in sizes]

    def size(self, columns: int) -> int:
        """Fitted alone, it takes its largest k."""
        k = ordered_sizes(self.k, columns)[-1]
        return columns if isinstance(k, str) else min(k, columns)

    def describe(self, continuous: bool = False) -> str:
        words = (
            {"statistic": "F statistic", "model": "linear"}
            if continuous
            else {"statistic": "ANOVA F", "model": "logistic"}
        )
        values = f"chosen from {series(list(map(str, self.k)))}" if len(self.k) > 1 else f"fixed at {self.k[0]}"
        values = "adapted to the number of predictors" if self.k == ("auto",) else values
        return f"{self.does.format(**vars(self), **words)}, with k {values}."


class Ranked(Sized):
    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        """The positions of the columns to keep."""
        raise NotImplementedError

    def learn(self, rows: Rows) -> Rows:
        self.kept_ = np.sort(self.strongest(rows, self.size(rows.X.shape[1])))
        return rows.with_columns(self.apply(rows), rows.schema.narrowed(self.kept_.tolist()))

    def apply(self, rows: Rows) -> np.ndarray:
        return rows.X[:, self.kept_]

    def lineage(self, inputs: int) -> sparse.csr_array:
        return picks(self.kept_, inputs)
