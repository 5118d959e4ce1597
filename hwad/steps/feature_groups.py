"""Choosing whole feature groups: by name, or by greedy forward selection with swap refinement (GFS-SR)."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import cache, partial
from typing import Annotated, ClassVar

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.metrics import r2_score

from hwad.data.dataset import Dataset, Rows, Schema, find_name
from hwad.data.splits import stratified_folds
from hwad.errors import HwadError
from hwad.models.race import Race
from hwad.models.shortcuts.fitting import fit
from hwad.settings import CHECKED, Count, Names
from hwad.sharing import remembered
from hwad.stats.metrics import trapezoid_auc
from hwad.steps.preprocessing import Preprocessing
from hwad.steps.selectors import Anova
from hwad.steps.sized import Sizes
from hwad.steps.step import Keep, Layout, Setting, Stage, Step
from hwad.wording import series

Subset = tuple[int, ...]


def _keep(feature_groups: Iterable[str], setting: Setting) -> Keep:
    """Their columns, with the confounders and those that always stay, in the table's order."""
    schema = setting.training.schema
    names = {name for each in feature_groups for name in schema.feature_groups[each]} | {
        *schema.confounders,
        *setting.always,
    }
    return Keep(tuple(position for position, name in enumerate(schema.columns) if name in names))


class FeatureGroupSelector(Step):
    """Chooses once, on all training rows, so that even the imputer sees the chosen groups alone. ANOVA follows."""

    k: Sizes

    def choose(self, setting: Setting) -> list[str]:
        raise NotImplementedError

    def check(self, dataset: Dataset) -> None:
        if not dataset.feature_groups:
            raise HwadError("This selector chooses feature groups, and the table has none. Set dataset.feature_groups.")

    @property
    def tuned(self) -> list[str]:
        return Anova(self.k).tuned

    def layouts(self, setting: Setting) -> list[Layout]:
        chosen = self.choose(setting)
        keep = _keep(chosen, setting)
        narrowed = replace(setting, training=keep.learn(setting.training))
        return [Layout({"columns": [keep]}, {}, chosen) | each for each in Anova(self.k).layouts(narrowed)]

    def learn(self, rows: Rows) -> Rows:
        encoding = Layout({"preprocessing": [Preprocessing()]})
        layout = self.layouts(Setting("selector", rows, stratified_folds(rows, 3, 0), 0, encoding))[-1]
        stage = Stage(rows).after(layout.steps)
        self.transform_ = stage.transform
        return stage.rows

    def apply(self, rows: Rows) -> np.ndarray:
        return self.transform_(rows)


@dataclass(config=CHECKED)
class Tasks(FeatureGroupSelector):
    """Keeps the named feature groups, then applies ANOVA.

    Parameters
    ----------
    tasks : list
        The names of feature groups, such as DARWIN's task numbers.
    k : as in `Anova`

    Examples
    --------
    >>> hwad.Tasks([2, 5])
    Tasks(tasks=('2', '5'), k=('all',))
    """

    tasks: Annotated[Names, Field(min_length=1)]
    k: Sizes = ("all",)
    facts: ClassVar = {"feature_groups": "fixed"}

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        self._named(dataset.schema)

    def _named(self, schema: Schema) -> list[str]:
        named = {find_name(task, schema.feature_groups, "feature group") for task in self.tasks}
        return [name for name in schema.feature_groups if name in named]

    def choose(self, setting: Setting) -> list[str]:
        return self._named(setting.training.schema)

    def describe(self, continuous: bool = False) -> str:
        names = series([f"task {each}" if str(each).isdigit() else str(each) for each in self.tasks])
        return f"Only the predictors of {names} were used. {Anova(self.k).describe(continuous)}".strip()


@dataclass(config=CHECKED)
class GfsSr(FeatureGroupSelector):
    """Searches for feature groups by greedy forward selection with swap refinement, then applies ANOVA.

    Parameters
    ----------
    budget : int
        The number of feature groups to keep.
    trees, depth : int
        The size of the forest that scores each subset on the inner folds.
    k : as in `Anova`

    Examples
    --------
    >>> hwad.GfsSr(budget=5)
    GfsSr(budget=5, trees=100, depth=5, k=('all',))
    """

    budget: Count = 7
    trees: Count = 100
    depth: Count = 5
    k: Sizes = ("all",)
    facts: ClassVar = {"feature_groups": "searched"}

    def check(self, dataset: Dataset) -> None:
        super().check(dataset)
        if self.budget > (count := len(dataset.feature_groups)):
            raise HwadError(f"selector.budget is {self.budget}, but there are {count} feature groups. Lower it.")

    def choose(self, setting: Setting) -> list[str]:
        rows = setting.training
        settings = self.budget, self.trees, self.depth, setting.seed, len(setting.inner), setting.always, rows.schema
        return remembered(rows, (settings, setting.earlier.steps), lambda: self._search(setting))

    def _search(self, setting: Setting) -> list[str]:
        rows, schema = setting.training, setting.training.schema
        names, folds = list(schema.feature_groups), []
        members = [list(_keep([name], setting).positions) for name in names]
        kind = RandomForestRegressor if rows.continuous else RandomForestClassifier
        forest = kind(self.trees, max_depth=self.depth, random_state=setting.seed)
        for train, test in setting.inner:
            stage = Stage(rows.take(train), rows.take(test)).after([_keep(names, setting), *setting.earlier.steps])
            lineage = stage.transform.lineage()
            folds.append(
                (stage.rows, stage.validation, np.array([lineage[:, each].sum(axis=1) > 0 for each in members]))
            )

        def score(subset: Subset, fold: int) -> float:
            training, validation, in_group = folds[fold]
            columns = in_group[list(subset)].any(axis=0)
            if not columns.any():
                return -np.inf if rows.continuous else 0.0  # Groups without a single value in this fold cannot win.
            fitted = fit(forest, Rows(training.X[:, columns], training.labels))
            if rows.continuous:
                return r2_score(validation.y, fitted.predict(validation.X[:, columns]))
            return trapezoid_auc(validation.labels, fitted.predict_proba(validation.X[:, columns]))

        return [names[index] for index in greedy_with_swaps(len(names), self.budget, len(folds), score)]

    def describe(self, continuous: bool = False) -> str:
        return (
            f"Greedy forward selection with swap refinement chose {self.budget} groups of predictors by the inner "
            f"{'R²' if continuous else 'ROC-AUC'} of a forest of {self.trees} trees of depth {self.depth}. "
            f"{Anova(self.k).describe(continuous)}"
        ).strip()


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
