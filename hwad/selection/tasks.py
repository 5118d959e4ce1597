"""Choosing whole feature groups: by name, or by greedy forward selection with swap refinement (GFS-SR)."""

from collections.abc import Callable, Iterable
from functools import cache, partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from hwad.data.dataset import Rows, Schema, find_name
from hwad.data.splits import Fold
from hwad.errors import HwadError
from hwad.models.shortcuts.forest import ForestFitter
from hwad.selection.anova import Prepared
from hwad.selection.scoring import Race, score_model
from hwad.settings import Anova, GfsSr, Protocol, Selector, Tasks

Subset = tuple[int, ...]


def check_selector(selector: Selector, schema: Schema) -> None:
    if isinstance(selector, Anova):
        return
    if not schema.feature_groups:
        raise HwadError("This selector chooses feature groups, and the table has none. Set dataset.feature_groups.")
    if isinstance(selector, Tasks):
        _named_groups(selector, schema)
    elif selector.budget > len(schema.feature_groups):
        raise HwadError(
            f"selector.budget is {selector.budget}, but there are {len(schema.feature_groups)} feature groups."
            " Lower it."
        )


def _named_groups(selector: Tasks, schema: Schema) -> list[str]:
    named = {find_name(task, schema.feature_groups, "feature group") for task in selector.tasks}
    return [group for group in schema.feature_groups if group in named]


def columns_of(groups: Iterable[str] | None, schema: Schema) -> np.ndarray:
    """The groups' columns and the confounders, in the table's order; every column without groups."""
    if groups is None:
        return np.arange(len(schema.columns))
    names = {name for group in groups for name in schema.feature_groups[group]} | set(schema.confounders)
    return np.flatnonzero([name in names for name in schema.columns])


def choose_groups(protocol: Protocol, schema: Schema, rows: Rows, inner: list[Fold], seed: int) -> list[str] | None:
    selector = protocol.selector
    if not isinstance(selector, GfsSr):
        return _named_groups(selector, schema) if isinstance(selector, Tasks) else None
    names = list(schema.feature_groups)
    members = [columns_of([name], schema) for name in names]
    forest = RandomForestClassifier(selector.trees, max_depth=selector.depth, random_state=seed)
    folds = []
    for train, test in inner:
        prepared = Prepared(rows.take(train), schema, protocol.preprocessing, columns_of(names, schema))
        transform, encoded = prepared.select("all")
        in_group = np.array([np.isin(transform.sources, columns) for columns in members])
        folds.append((encoded, transform(rows.X[test]), rows.y[test], in_group))

    def score(subset: Subset, fold: int) -> float:
        encoded, X, y, in_group = folds[fold]
        columns = in_group[list(subset)].any(axis=0)
        if not columns.any():
            return 0.0  # Groups without a single value in this fold cannot win.
        fitted = ForestFitter(Rows(encoded.X[:, columns], encoded.y)).fit(forest)
        return score_model("roc_auc", fitted, X[:, columns], y)

    return [names[index] for index in greedy_with_swaps(len(names), selector.budget, len(folds), score)]


def greedy_with_swaps(groups: int, budget: int, folds: int, score: Callable[[Subset, int], float]) -> Subset:
    """Add the best group until the budget is met, then make the best swap while one strictly improves."""

    @cache
    def run_fold(subset: Subset, fold: int) -> tuple[float, Subset]:
        return score(subset, fold), subset

    def winner(race: Race[Subset], subsets: Iterable[set[int]]) -> Subset:
        # The current subset holds rank -1, so it keeps its place against an equal score.
        race.rank = -1
        for rank, subset in enumerate(subsets):
            race.enter(rank, partial(run_fold, tuple(sorted(subset))))
        return race.kept[0]

    chosen: Subset = ()
    for _ in range(budget):
        race: Race[Subset] = Race(folds)
        chosen = winner(race, ({*chosen, new} for new in range(groups) if new not in chosen))
    while True:
        swaps = [{*chosen, new} - {old} for old in chosen for new in range(groups) if new not in chosen]
        if (best := winner(race, swaps)) == chosen:
            return chosen
        chosen = best
