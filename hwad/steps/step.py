"""A step of the pipeline, and the fitted steps that lead from a table to one model's input."""

import copy
import dataclasses
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin

from hwad.data.dataset import Dataset, Rows, Schema
from hwad.data.splits import Fold
from hwad.errors import HwadError

# The order in which steps run. A config group's component can put steps in several places.
PLACES = ("columns", "preprocessing", "harmonisation", "selector", "scaling", "resampling")
NO_ROWS = Rows(np.empty((0, 0)))


class NoColumns(HwadError):
    """A step kept nothing. As in GridSearchCV, that rules out its candidate and no other."""


@dataclass(frozen=True)
class Layout:
    """One choice of unfitted steps, with the tuned values that led to it."""

    places: dict[str, list[Step]] = field(default_factory=dict)
    params: dict[str, Any] = field(default_factory=dict)
    feature_groups: list[str] = field(default_factory=list)

    def __or__(self, other: Layout) -> Layout:
        return Layout(
            self.places | other.places, self.params | other.params, self.feature_groups + other.feature_groups
        )

    @property
    def steps(self) -> list[Step]:
        return [step for place in PLACES for step in self.places.get(place, ())]


@dataclass(frozen=True)
class Setting:
    """What a component may look at when it lays out its steps."""

    place: str
    training: Rows
    inner: list[Fold]
    seed: int
    earlier: Layout = field(default_factory=Layout)
    # The columns that stay in the model whatever is selected.
    always: tuple[str, ...] = ()


def as_rows(X: Any, y: Any = None, feature_groups: dict[str, list[str]] | None = None, **known: Any) -> Rows:
    frame = typed(pd.DataFrame(X).rename(columns=str))
    schema = Schema.of(frame, feature_groups=feature_groups or {})
    return Rows(schema.encode(frame), np.asarray([] if y is None else y), schema=schema, **known)


def typed(frame: pd.DataFrame) -> pd.DataFrame:
    """With each column as float64 or text."""
    frame = frame.infer_objects()
    numeric = frame.dtypes.map(pd.api.types.is_numeric_dtype)
    return frame.astype({name: float if is_number else "str" for name, is_number in numeric.items()})


def picks(sources: Sequence[int] | np.ndarray, inputs: int) -> sparse.csr_array:
    """The lineage of outputs that each come from one input."""
    outputs = len(sources)
    return sparse.csr_array((np.ones(outputs, dtype=bool), sources, np.arange(outputs + 1)), shape=(outputs, inputs))


class Step(TransformerMixin, BaseEstimator):
    """A scikit-learn transformer that hwad can also drive on `Rows`, without a DataFrame for each fold.

    Subclasses are dataclasses, so that equal steps share their fits.
    """

    # A sampler acts in training only, and is no part of the fitted model.
    training_only = False

    def learn(self, rows: Rows) -> Rows:
        """Fits the step to training rows, and returns them as the next step sees them."""
        raise NotImplementedError

    def apply(self, rows: Rows) -> np.ndarray:
        raise NotImplementedError

    def lineage(self, inputs: int) -> sparse.csr_array:
        """Outputs x inputs: which input columns each output is made from."""
        return picks(np.arange(inputs), inputs)

    def layouts(self, setting: Setting) -> list[Layout]:
        """The alternatives among which the search chooses, the simplest first."""
        return [Layout({setting.place: [self]})]

    def check(self, dataset: Dataset) -> None:
        """Raises HwadError before anything is fitted, if it does not suit the table."""

    def needs(self) -> set[str]:
        """Which of `Rows.metadata` it needs in order to transform a new row."""
        return set()

    def fit(self, X: Any, y: Any = None, groups: Any = None, sites: Any = None, feature_groups: Any = None) -> Self:
        people = None if groups is None else pd.factorize(np.asarray(groups))[0]
        rows = as_rows(X, y, feature_groups, people=people, sites=None if sites is None else np.asarray(sites))
        self.input_, self.output_ = rows.schema, self.learn(rows).schema
        return self

    def transform(self, X: Any, sites: Any = None) -> np.ndarray:
        encoded = self.input_.encode(typed(pd.DataFrame(X).rename(columns=str)))
        return self.apply(Rows(encoded, sites=None if sites is None else np.asarray(sites)))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        return np.array(self.output_.columns, dtype=object)

    @classmethod
    def _get_param_names(cls) -> list[str]:
        return [each.name for each in dataclasses.fields(cls)]

    def __sklearn_clone__(self) -> Self:
        return dataclasses.replace(self)


@dataclass
class Keep(Step):
    positions: tuple[int, ...]

    def learn(self, rows: Rows) -> Rows:
        return rows.with_columns(self.apply(rows), rows.schema.narrowed(self.positions))

    def apply(self, rows: Rows) -> np.ndarray:
        return rows.X[:, list(self.positions)]

    def lineage(self, inputs: int) -> sparse.csr_array:
        return picks(self.positions, inputs)


@dataclass
class Transform:
    """Fitted steps, and the number of columns that the first one takes."""

    steps: tuple[Step, ...]
    inputs: int

    def __call__(self, rows: Rows) -> np.ndarray:
        for step in self.steps:
            rows = rows.with_columns(step.apply(rows))
        return rows.X

    def lineage(self) -> sparse.csr_array:
        lineage = picks(np.arange(self.inputs), self.inputs)
        for step in self.steps:
            lineage = step.lineage(lineage.shape[0]) @ lineage
        return lineage

    def needs(self) -> set[str]:
        return {name for step in self.steps for name in step.needs()}

    def parted_at_mixing(self) -> tuple[Transform, Transform]:
        """The steps after which each column still comes from one of the table's, and the rest."""
        width, count = self.inputs, 0
        for step in self.steps:
            lineage = step.lineage(width)
            if (np.diff(lineage.indptr) != 1).any():
                break
            width, count = lineage.shape[0], count + 1
        return Transform(self.steps[:count], self.inputs), Transform(self.steps[count:], width)


class Stage:
    """Training rows after some fitted steps, with the validation rows that those steps never saw."""

    def __init__(self, rows: Rows, validation: Rows = NO_ROWS, transform: Transform | None = None) -> None:
        self.rows, self.validation = rows, validation
        self.transform = transform or Transform((), rows.X.shape[1])
        # Candidates come in order, so the last step is the one that the next may share.
        self._last: tuple[Step, Stage] | None = None

    def after(self, steps: Iterable[Step]) -> Stage:
        stage = self
        for step in steps:
            if stage._last is None or stage._last[0] != step:
                stage._last = step, stage._fitted(copy.copy(step))
            stage = stage._last[1]
        return stage

    def _fitted(self, step: Step) -> Stage:
        rows, validation = step.learn(self.rows), self.validation
        if step.training_only:
            return Stage(rows, validation, self.transform)
        if len(validation.X):
            validation = validation.with_columns(step.apply(validation))
        return Stage(rows, validation, Transform((*self.transform.steps, step), self.transform.inputs))
