"""Runs any explainer, and adds its values up by the table's columns."""

from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from hwad.components import call
from hwad.data.dataset import Rows
from hwad.errors import HwadError
from hwad.steps.step import Transform

if TYPE_CHECKING:
    from hwad.evaluation.trained import Member


class StepsAndModel:
    """Steps that mix columns, such as PCA, are explained as a part of the model."""

    def __init__(self, steps: Transform, fitted: Any) -> None:
        self.steps = steps
        # The one row whose site and person the steps are told, if they ask.
        self.subject = Rows(np.empty((1, 0)))
        for name in ("predict", "predict_proba", "decision_function"):
            if hasattr(fitted, name):
                setattr(self, name, partial(self._through, getattr(fitted, name)))

    def _through(self, method: Any, X: np.ndarray) -> np.ndarray:
        return method(self.steps(self.subject.take(np.zeros(len(X), dtype=int)).with_columns(np.asarray(X))))


class Explanations:
    def __init__(self, explainer: Any, member: Member) -> None:
        self.explainer = explainer
        self.unmixed, self.mixing = member.transform.parted_at_mixing()
        self.model = StepsAndModel(self.mixing, member.fitted) if self.mixing.steps else member.fitted
        self.sources = self.unmixed.lineage().indices

    def fit(self, training: Rows) -> Self:
        names = [training.schema.columns[source] for source in self.sources]
        call(self.explainer.fit, self.model, self.unmixed(training), y=training.labels, feature_names=names)
        return self

    def of(self, rows: Rows) -> dict[str, Any]:
        """`values` is rows x table columns x outputs. A column that the model does not use gets zero."""
        if self.mixing.needs() and len(rows.X) > 1:
            each = [self.of(rows.take(slice(row, row + 1))) for row in range(len(rows.X))]
            return each[0] | {key: np.concatenate([one[key] for one in each]) for key in ("values", "base", "output")}
        if self.mixing.needs():
            self.model.subject = rows
        inputs = self.unmixed(rows)
        found = self.explainer.explain(inputs)
        values = np.atleast_3d(np.asarray(getattr(found, "values", found), dtype=float))
        if values.shape[:2] != inputs.shape or not np.isfinite(values).all():
            raise HwadError(f"{type(self.explainer).__name__} must give a finite value for each row and column of X.")
        base = np.reshape(getattr(found, "base_values", np.zeros(values.shape[2])), (-1, values.shape[2]))
        if values.shape[2] == 2:
            values, base = values[:, :, 1:], base[:, 1:]
        by_source = np.zeros((*rows.X.shape, values.shape[2]))
        np.add.at(by_source.swapaxes(0, 1), self.sources, values.swapaxes(0, 1))
        output = getattr(found, "output", base + values.sum(axis=1))
        unit = getattr(found, "unit", getattr(self.explainer, "unit", "score"))
        return {"values": by_source, "base": np.broadcast_to(base, output.shape), "output": output, "unit": unit}
