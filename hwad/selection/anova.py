"""One set of training rows, encoded and ranked once for every k and every candidate."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from sklearn.feature_selection import f_oneway

from hwad.data.dataset import Rows, Schema
from hwad.models.encoding import Encoder, Scaling, Transform
from hwad.settings import Preprocessing

Size = int | str
WIDE_TABLE_SIZES = (30, 60, 90)


def ordered_sizes(sizes: Sequence[Size], columns: int) -> list[Size]:
    """The values of k from small to large, with 'auto' adapted to the number of columns."""
    wanted = set(sizes) - {"auto"}
    if "auto" in sizes:
        wide = columns >= 2 * WIDE_TABLE_SIZES[-1]
        thirds = {k for part in (1, 2) if 5 <= (k := math.ceil(columns * part / 3)) < columns}
        wanted |= set(WIDE_TABLE_SIZES) if wide else {*thirds, "all"}
    return sorted(wanted, key=lambda k: math.inf if isinstance(k, str) else k)


class Prepared:
    def __init__(self, rows: Rows, schema: Schema, options: Preprocessing, columns: np.ndarray) -> None:
        self.rows, self.options = rows, options
        self.encoder = Encoder(schema, columns)
        self.encoded = self.encoder.fit_transform(rows.X, schema, options)

    @property
    def width(self) -> int:
        return self.encoded.shape[1]

    def keeps_all(self, k: Size) -> bool:
        return isinstance(k, str) or k >= self.width

    @cached_property
    def _ranking(self) -> np.ndarray:
        """Columns from weakest to strongest, with ties and constant columns placed as SelectKBest does."""
        with np.errstate(all="ignore"):
            scores = f_oneway(*(self.encoded[self.rows.y == code] for code in np.unique(self.rows.y)))[0]
        return np.argsort(np.where(np.isnan(scores), np.finfo(float).min, scores), kind="mergesort")

    def select(self, k: Size) -> tuple[Transform, Rows]:
        """The transform that keeps the k best columns, and the training rows after it."""
        columns = np.arange(self.width) if self.keeps_all(k) else np.sort(self._ranking[-int(k) :])
        scaling = Scaling.of(self.encoded[:, columns]) if self.options.scale == "selected" else None
        transform = Transform(self.encoder, columns, scaling)
        return transform, Rows(transform.narrow(self.encoded), self.rows.y, self.rows.people)
