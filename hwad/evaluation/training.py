"""The whole training procedure. It is handed training rows only, so nothing it fits can see another row."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.model_selection import ParameterGrid, ParameterSampler

from hwad.components import global_seed, seeded
from hwad.data.dataset import Rows
from hwad.data.splits import Fold, stratified_folds
from hwad.errors import HwadError
from hwad.evaluation.inner_folds import FoldModel, prepared_ahead
from hwad.evaluation.network_search import best_architecture
from hwad.evaluation.protocol import STEP_GROUPS, Protocol
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.search import Candidate, search
from hwad.evaluation.trained import Choice, Member
from hwad.models.base import Model
from hwad.models.grids import configured, distribution_of
from hwad.sharing import shared
from hwad.steps.adapters import layouts_of, unpacked
from hwad.steps.always import Beside
from hwad.steps.step import Layout, NoColumns, Setting, Stage

if TYPE_CHECKING:
    from hwad.outcomes import Outcome, Trained


class Winner(NamedTuple):
    score: float
    layout: Layout
    params: dict[str, Any]
    candidate: Candidate
    fold_models: list[FoldModel]


@dataclass(frozen=True)
class Procedure:
    model: Model
    protocol: Protocol
    outcome: Outcome
    scorer: Scorer
    seed: int
    always: tuple[str, ...] = ()
    # Equal for procedures that differ only in what follows the search, which they then share.
    search_key: str | None = None
    # Called after each trial of the network's tuner.
    tick: Callable[[], None] = lambda: None

    def _inner_folds(self, rows: Rows) -> list[Fold]:
        return stratified_folds(rows, self.protocol.inner_folds, self.seed)

    def _once[Value](self, part: str, rows: Rows, compute: Callable[[], Value]) -> Value:
        if self.search_key is None:
            return compute()
        return shared((self.search_key, self.seed, part), [rows.X, rows.y, rows.people, rows.sites], compute)

    def layouts(self, rows: Rows, point: dict[str, Any] | None = None) -> list[Layout]:
        """Every combination of the steps' alternatives, or those at one `point` of their grids.

        The earliest step varies most slowly.
        """
        layouts, inner = [Layout()], self._inner_folds(rows)
        if point is None and self.protocol.search is not None:
            point = next(
                iter(
                    ParameterSampler(
                        {key: distribution_of(each) for key, each in self.protocol.step_grid.items()}, 1, random_state=0
                    )
                )
            )
        for group, component in self.protocol.components.items():
            if group in STEP_GROUPS:
                grid = dict(self.protocol.grid_of(group))
                grid = grid if point is None else {key: [point[f"{group}__{key}"]] for key in grid}
                layouts = [
                    earlier | Layout(params={f"{group}__{key}": value for key, value in params.items()}) | own
                    for earlier in layouts
                    for params in ParameterGrid(grid)
                    for own in layouts_of(
                        configured(component, params), Setting(group, rows, inner, self.seed, earlier, self.always)
                    )
                ]
        for layout in layouts if self.always else ():
            layout.places["selector"] = [Beside(self.always, layout.places.get("selector", []))]
        return layouts

    def _candidate(self, params: dict[str, Any]) -> Candidate:
        return unpacked(self.model.candidate(params, self.seed), self.seed)

    def _best(self, layouts: list[Layout], points: list[dict[str, Any]], folds: list[Stage]) -> Winner:
        candidates = list(map(self._candidate, points))
        fitter_for = partial(self.outcome.training.fitter_for, self.outcome)
        score, position, index, fold_models = search(layouts, candidates, folds, self.scorer, fitter_for, self.seed)
        return Winner(score, layouts[position], points[index], candidates[index], fold_models)

    def _sampled(self, rows: Rows, folds: list[Stage], layouts: list[Layout] | None, fixed: dict[str, Any]) -> Winner:
        """The best of the points that the protocol's search asks for. Ties go to the earlier."""
        leaders: list[Winner] = []
        errors: list[NoColumns] = []

        def attempt(point: dict[str, Any]) -> float:
            params = fixed | {key: point[key] for key in self.model.grid}
            try:
                found = self._best(layouts or self.layouts(rows, point), [params], folds)
            except NoColumns as error:
                errors.append(error)
                return -np.inf
            if not leaders or found.score > leaders[0].score:
                leaders[:] = [found]
            return found.score

        seeded(self.protocol.search, self.seed).run({**self.protocol.step_grid, **self.model.grid}, attempt)
        if not leaders:
            raise (
                errors[0]
                if errors
                else HwadError("The search tried no point. Its run(space, attempt) must call attempt.")
            )
        return leaders[0]

    def _samples(self, points: list[dict[str, Any]] | None) -> bool:
        """Whether the protocol's search chooses the points, which then decide the layouts too."""
        return points is None and self.protocol.search is not None and bool(self.model.grid or self.protocol.step_grid)

    def _winner(
        self,
        rows: Rows,
        folds: list[Stage],
        layouts: list[Layout] | None,
        points: list[dict[str, Any]] | None,
        trials_file: Path | None,
    ) -> Winner:
        fixed: dict[str, Any] = {}
        if self.model.tuner is not None and points is None:
            first = folds[0].after((layouts or self.layouts(rows))[-1].steps)
            fixed = self._once("tuner", rows, partial(self._tune_network, first, trials_file))
        if self._samples(points):
            return self._once("search", rows, partial(self._sampled, rows, folds, layouts, fixed))
        assert layouts is not None
        points = points or [fixed | params for params in ParameterGrid(dict(self.model.grid))]
        if len(layouts) * len(points) == 1 and not self.outcome.training.needs_fold_models(self.outcome, self.protocol):
            return Winner(np.nan, layouts[0], points[0], self._candidate(points[0]), [])
        return self._once("search", rows, partial(self._best, layouts, points, folds))

    def train(
        self,
        rows: Rows,
        refit: bool = False,
        layouts: list[Layout] | None = None,
        points: list[dict[str, Any]] | None = None,
        trials_file: Path | None = None,
    ) -> tuple[Trained, Choice]:
        """`refit` also fits the winner to all the rows.

        `layouts` and `points` replace the steps' and the model's grid.
        """
        training = self.outcome.training
        stages = [Stage(rows), *(Stage(rows.take(train), rows.take(test)) for train, test in self._inner_folds(rows))]
        if not self._samples(points):
            layouts = layouts or self.layouts(rows)
            stages = prepared_ahead(stages, layouts[-1].steps)
        whole, *folds = stages
        winner = self._winner(rows, folds, layouts, points, trials_file)
        _, layout, params, (own_steps, estimator), fold_models = winner
        stage = whole.after([*layout.steps, *own_steps])
        tuned = Member(stage.transform, None)
        if refit or training.needs_refit(self.protocol, estimator) or hasattr(estimator, "get_support"):
            # Another explainer than hwad's expects the stock class.
            shortcuts = self.protocol.explainer is None or getattr(self.protocol.explainer, "knows_shortcuts", False)
            with global_seed(self.seed):
                tuned.fitted = training.fitter_for(self.outcome, estimator, stage.rows, shortcuts).fit(estimator)
        features = [rows.schema.columns[column] for column in tuned.used_columns()]
        choice = Choice(layout.params | params, features, layout.feature_groups, ([layout], [params]))
        return training.finish(self.outcome, self.protocol, fold_models, tuned, rows.y, self.seed), choice

    def _tune_network(self, stage: Stage, trials_file: Path | None) -> dict[str, Any]:
        assert self.model.tuner is not None
        network = self.model.candidate({}, self.seed)
        return best_architecture(network, self.model.tuner, self.outcome, self.scorer, stage, trials_file, self.tick)
