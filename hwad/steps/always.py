"""Keeps named columns in every model, beside whatever a selector makes of the others."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from hwad.data.dataset import Rows, Schema
from hwad.errors import HwadError
from hwad.steps.step import Keep, Stage, Step, picks


@dataclass
class Beside(Step):
    always: tuple[str, ...]
    selector: list[Step]

    def learn(self, rows: Rows) -> Rows:
        if any(step.training_only for step in self.selector):
            raise HwadError("selector.always needs a selector of columns. Choose the sampler as `resampling`.")
        named = np.isin(rows.schema.origins, self.always)
        if not named.any() and not all(rows.schema.origins):
            raise HwadError("The preprocessing mixes the columns of selector.always with others. Pass them through it.")
        self.kept_, others = np.flatnonzero(named), Keep(tuple(np.flatnonzero(~named).tolist()))
        # One stage for all candidates, so that they share the selector's ranking.
        stage = rows.memo.setdefault(self.always, Stage(rows.with_columns(rows.X, rows.schema)))
        selected = stage.after([others, *self.selector] if others.positions else [others])
        self.selection_, kept, chosen = (
            selected.transform,
            rows.schema.narrowed(self.kept_.tolist()),
            selected.rows.schema,
        )
        schema = Schema(kept.columns + chosen.columns, {}, sources=kept.origins + chosen.origins)
        return rows.with_columns(np.hstack([rows.X[:, self.kept_], selected.rows.X]), schema)

    def apply(self, rows: Rows) -> np.ndarray:
        return np.hstack([rows.X[:, self.kept_], self.selection_(rows)])

    def lineage(self, inputs: int) -> sparse.csr_array:
        return sparse.vstack([picks(self.kept_, inputs), self.selection_.lineage()], format="csr")

    def needs(self) -> set[str]:
        return self.selection_.needs()
