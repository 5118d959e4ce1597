"""Makes a step of any scikit-learn transformer or imbalanced-learn sampler."""

import hashlib
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import cloudpickle
import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.metrics import pairwise_distances_argmin
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from hwad.components import asks_for, call, global_seed, seeded
from hwad.data.dataset import Rows, Schema
from hwad.errors import HwadError
from hwad.models.own_splits import with_whole_people
from hwad.sharing import shared
from hwad.steps.lineage import lineage_of, output_names
from hwad.steps.preprocessing import OneHot, Preprocessing, Scaling
from hwad.steps.step import Layout, NoColumns, Setting, Step, typed


@dataclass
class Adapter(Step):
    estimator: Any = field(compare=False, repr=False)
    seed: int
    # Whether it gets a DataFrame rather than an array.
    named: bool = True
    # Whether it may leave cells empty, for a later step to fill.
    may_blank: bool = False
    # Equal for estimators with equal settings, lambdas included.
    key: str = field(init=False)

    def __post_init__(self) -> None:
        self.key = hashlib.sha256(cloudpickle.dumps(self.estimator)).hexdigest()

    def _fresh(self, rows: Rows) -> Any:
        # One-hot columns can repeat the name of another column, and a DataFrame needs them apart.
        seen, names = Counter[str](), []
        for name in rows.schema.columns:
            seen[name] += 1
            names.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
        self.input_ = Schema(tuple(names), rows.schema.categories)
        return with_whole_people(clone(self.estimator, safe=False), rows)

    def _given(self, rows: Rows) -> Any:
        # A copy, since other candidates share the rows and some transformers write to theirs.
        return self.input_.decode(rows.X) if self.named else rows.X.copy(order="K")


class Transformer(Adapter):
    def learn(self, rows: Rows) -> Rows:
        fresh, known = self._fresh(rows), [rows.X, rows.labels, *rows.metadata.values()]
        settings = self.key, self.seed, self.named, self.input_
        transformer, output = shared(settings, known, lambda: self._fitted(fresh, rows))
        self.estimator = transformer
        self.output_ = Schema(output_names(transformer, self.input_.columns, output), {})
        if not self.output_.columns:
            raise NoColumns(f"{type(transformer).__name__} kept no column in a training fold. Loosen its settings.")
        if _has_text(output):
            self.output_ = Schema.of(self._frame(output))
        lineage, origins = self.lineage(rows.X.shape[1]), rows.schema.origins
        sources = (
            origins[lineage.indices[start]] if end - start == 1 else "" for start, end in pairwise(lineage.indptr)
        )
        return rows.with_columns(self._matrix(output, rows), replace(self.output_, sources=tuple(sources)))

    def _fitted(self, transformer: Any, rows: Rows) -> tuple[Any, Any]:
        with global_seed(self.seed):
            # Some transformers treat their training rows otherwise, but fit_transform passes nothing on to transform.
            if hasattr(transformer, "fit_transform") and not self.needs():
                asked = {name: each for name, each in rows.metadata.items() if name in asks_for(transformer.fit)}
                output = transformer.fit_transform(self._given(rows), rows.labels, **asked)
                # Partial least squares also transforms the label.
                return transformer, output[0] if isinstance(output, tuple) else output
            call(transformer.fit, self._given(rows), rows.labels, **rows.metadata)
            return transformer, call(transformer.transform, self._given(rows), **rows.metadata)

    def apply(self, rows: Rows) -> np.ndarray:
        return self._matrix(call(self.estimator.transform, self._given(rows), **rows.metadata), rows)

    def _frame(self, output: Any) -> pd.DataFrame:
        return typed(pd.DataFrame(output).set_axis(list(self.output_.columns), axis=1))

    def _matrix(self, output: Any, rows: Rows) -> np.ndarray:
        if self.output_.categories:
            output = self.output_.encode(self._frame(output))
        X, name = (
            np.asarray(output.toarray() if sparse.issparse(output) else output, float),
            type(self.estimator).__name__,
        )
        if X.shape != (len(rows.X), len(self.output_.columns)):
            raise HwadError(f"{name} changed the number of rows or columns. A step that drops rows needs fit_resample.")
        if np.isinf(X).any() or (not self.may_blank and np.isnan(X).any()):
            raise HwadError(f"{name} returned values that are not finite. Check its settings and its input.")
        return X

    def lineage(self, inputs: int) -> sparse.csr_array:
        return lineage_of(self.estimator, self.input_.columns, self.output_.columns)

    def needs(self) -> set[str]:
        return {"people", "groups", "sites"}.intersection(asks_for(self.estimator.transform))


def _has_text(output: Any) -> bool:
    kinds = output.dtypes if isinstance(output, pd.DataFrame) else [getattr(output, "dtype", np.dtype(float))]
    return any(kind.kind not in "fiub" for kind in kinds)


class Sampler(Adapter):
    training_only = True

    def learn(self, rows: Rows) -> Rows:
        neighbours, fewest = getattr(self.estimator, "k_neighbors", 0), np.bincount(rows.strata).min()
        if isinstance(neighbours, int) and fewest <= neighbours:
            raise HwadError(
                f"An inner training fold has only {fewest} rows of its smallest class, too few for {neighbours} "
                "neighbours. Lower resampling.k_neighbors, or use resampling=none."
            )
        with global_seed(self.seed):
            X, y = call(self._fresh(rows).fit_resample, self._given(rows), rows.labels, **rows.metadata)
        X = self.input_.encode(X) if self.input_.categories else np.asarray(X, dtype=float)
        # A new row belongs to the person and site of the nearest real row of its class, and shares any follow-up.
        labels, nearest = np.asarray(y, dtype=rows.labels.dtype), np.zeros(len(X), dtype=int)
        strata = Rows(X, labels).strata
        for code in np.unique(strata):
            new, real = strata == code, np.flatnonzero(rows.strata == code)
            nearest[new] = real[pairwise_distances_argmin(np.nan_to_num(X[new]), np.nan_to_num(rows.X[real]))]
        origins = rows.take(nearest)
        return Rows(
            X,
            origins.y if rows.y.dtype.names else labels,
            origins.people,
            origins.sites,
            origins.positions,
            rows.schema,
        )


def members_of(component: Any) -> list[Any]:
    """A pipeline's steps, at any depth; any other component alone."""
    if not isinstance(component, Pipeline):
        return [] if component is None or isinstance(component, str) else [component]
    return [member for _, each in component.steps for member in members_of(each)]


def as_step(member: Any, seed: int, **options: Any) -> Step:
    if isinstance(member, Step):
        return member
    return (Sampler if hasattr(member, "fit_resample") else Transformer)(member, seed, **options)


def _input_tags(member: Any) -> tuple[bool, bool]:
    """Whether it takes categories, and whether it takes missing numbers."""
    if not hasattr(member, "__sklearn_tags__"):
        return False, False
    tags = get_tags(member).input_tags
    return isinstance(member, ColumnTransformer) or tags.categorical or hasattr(
        member, "categorical_features"
    ), tags.allow_nan


def layouts_of(component: Any, setting: Setting) -> list[Layout]:
    if isinstance(component, Step):
        return seeded(component, setting.seed).layouts(setting)
    members, is_preprocessing = members_of(seeded(component, setting.seed)), setting.place == "preprocessing"
    steps = [as_step(member, setting.seed, may_blank=is_preprocessing) for member in members]
    if not is_preprocessing:
        return [Layout({setting.place: steps})]
    # It gets the table as raw as it can take it, and whatever it leaves undone is done afterwards.
    complete = Preprocessing(scale="none")
    takes_categories, takes_gaps = _input_tags(members[0] if members else None)
    before: list[Step] = [complete]
    if not setting.training.schema.confounders and (takes_categories or takes_gaps):
        before = [] if takes_categories else [OneHot(scale="none")]
    only_samples = bool(steps) and all(step.training_only for step in steps)
    return [Layout({setting.place: [*before, *steps, complete], "scaling": [Scaling()] if only_samples else []})]


def unpacked(estimator: Any, seed: int) -> tuple[list[Step], Any]:
    """A model that is a pipeline, as further steps and its final estimator."""
    if type(estimator).__name__ != "Pipeline" or not isinstance(estimator, Pipeline):
        return [], estimator
    *members, final = members_of(estimator)
    return [as_step(each, seed, named=_selects_by_name(each)) for each in members], final


def _selects_by_name(member: Any) -> bool:
    if not isinstance(member, ColumnTransformer):
        return False
    return any(callable(columns) or np.asarray(columns).dtype.kind == "U" for *_, columns in member.transformers)
