"""The whole training procedure. It is handed training rows only, so nothing it fits can see another row."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid, ParameterSampler

from hwad.components import seeded
from hwad.data.dataset import Rows
from hwad.data.splits import Fold, stratified_folds
from hwad.errors import HwadError
from hwad.evaluation.protocol import STEP_GROUPS, Protocol
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.search import Candidate, FoldModel, search
from hwad.evaluation.trained import Choice, Member
from hwad.models.base import Fitter, Model
from hwad.models.grids import configured, distribution_of
from hwad.results.files import write_json
from hwad.steps.adapters import layouts_of, unpacked
from hwad.steps.always import Beside
from hwad.steps.step import Layout, NoColumns, Setting, Stage

if TYPE_CHECKING:
    from hwad.outcomes import Outcome, Trained


@contextmanager
def fitting_context() -> Iterator[list[Any]]:
    """Gives a list that gains an entry for each fit that does not converge. Other warnings would repeat in every fold.

    Parameters and values were checked before fitting.
    """
    with (
        warnings.catch_warnings(record=True, action="ignore") as unconverged,
        sklearn.config_context(skip_parameter_validation=True, assume_finite=True, working_memory=64),
    ):
        warnings.simplefilter("always", ConvergenceWarning)
        yield unconverged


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
    outcome: "Outcome"
    scorer: Scorer
    seed: int
    always: tuple[str, ...] = ()
    # Called after each trial of the network's tuner.
    tick: Callable[[], None] = lambda: None

    def _inner_folds(self, rows: Rows) -> list[Fold]:
        return stratified_folds(rows, self.protocol.inner_folds, self.seed)

    def _fitter_for(self, estimator: Any, rows: Rows) -> Fitter:
        return self.outcome.training.fitter_for(self.outcome, estimator, rows)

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

    def _best(
        self, layouts: list[Layout], points: list[dict[str, Any]], folds: list[Stage], scored: bool = False
    ) -> Winner:
        candidates = [unpacked(self.model.candidate(params, self.seed), self.seed) for params in points]
        alone = len(layouts) * len(points) == 1 and not scored
        if alone and not self.outcome.training.needs_fold_models(self.outcome, self.protocol):
            return Winner(np.nan, layouts[0], points[0], candidates[0], [])
        score, position, index, fold_models = search(layouts, candidates, folds, self.scorer, self._fitter_for)
        return Winner(score, layouts[position], points[index], candidates[index], fold_models)

    def _sampled(self, rows: Rows, folds: list[Stage], layouts: list[Layout] | None, fixed: dict[str, Any]) -> Winner:
        """The best of the points that the protocol's search asks for. Ties go to the earlier."""
        leaders: list[Winner] = []
        errors: list[NoColumns] = []

        def attempt(point: dict[str, Any]) -> float:
            params = fixed | {key: point[key] for key in self.model.grid}
            try:
                found = self._best(layouts or self.layouts(rows, point), [params], folds, scored=True)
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

    def train(
        self,
        rows: Rows,
        refit: bool = False,
        layouts: list[Layout] | None = None,
        points: list[dict[str, Any]] | None = None,
        trials_file: Path | None = None,
    ) -> tuple["Trained", Choice]:
        """`refit` also fits the winner to all the rows.

        `layouts` and `points` replace the steps' and the model's grid.
        """
        training = self.outcome.training
        folds = [Stage(rows.take(train), rows.take(test)) for train, test in self._inner_folds(rows)]
        fixed: dict[str, Any] = {}
        if self.model.tuner is not None and points is None:
            fixed = self._tune_network(folds[0].after((layouts or self.layouts(rows))[-1].steps), trials_file)
        if points is None and self.protocol.search is not None and (self.model.grid or self.protocol.step_grid):
            winner = self._sampled(rows, folds, layouts, fixed)
        else:
            points = points or [fixed | params for params in ParameterGrid(dict(self.model.grid))]
            winner = self._best(layouts or self.layouts(rows), points, folds)
        _, layout, params, (own_steps, estimator), fold_models = winner
        stage = Stage(rows).after([*layout.steps, *own_steps])
        tuned = Member(stage.transform, None)
        if refit or training.needs_refit(self.protocol, estimator) or hasattr(estimator, "get_support"):
            # Another explainer than hwad's expects the stock class.
            shortcuts = self.protocol.explainer is None or getattr(self.protocol.explainer, "knows_shortcuts", False)
            tuned.fitted = training.fitter_for(self.outcome, estimator, stage.rows, shortcuts).fit(estimator)
        features = [rows.schema.columns[column] for column in tuned.used_columns()]
        choice = Choice(layout.params | params, features, layout.feature_groups, ([layout], [params]))
        return training.finish(self.outcome, self.protocol, fold_models, tuned, rows.y, self.seed), choice

    def _tune_network(self, stage: Stage, trials_file: Path | None) -> dict[str, Any]:
        from hwad.models.tuning import tune

        def on_trial(trials: dict[str, float]) -> None:
            if trials_file:
                write_json(trials_file, trials)
            self.tick()

        train, watch, as_model = self.outcome.training.for_network(self.outcome, stage.rows, stage.validation)

        def score(outputs: Callable[[np.ndarray], np.ndarray]) -> float:
            return self.scorer.of_model(as_model(outputs), stage.validation.X, stage.validation.y)

        assert self.model.tuner is not None
        finished = json.loads(trials_file.read_bytes()) if trials_file and trials_file.exists() else {}
        network = self.model.candidate({}, self.seed)
        return tune(network, self.model.tuner, train, watch, score, finished, on_trial)
