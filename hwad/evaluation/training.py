"""The whole training procedure. It is handed training rows only, so nothing it fits can see another row."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid

from hwad.data.dataset import Rows
from hwad.data.splits import Fold, stratified_folds
from hwad.evaluation.protocol import STEP_GROUPS, Protocol
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.search import Candidate, FoldModel, search
from hwad.evaluation.trained import Choice, Member
from hwad.models.base import Fitter, Model, configured
from hwad.models.shortcuts.fitting import fit
from hwad.results.files import write_json
from hwad.steps.adapters import layouts_of, unpacked
from hwad.steps.always import Beside
from hwad.steps.step import Layout, Setting, Stage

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
        return stratified_folds(
            Rows(rows.X, self.outcome.strata(rows.y), rows.people), self.protocol.inner_folds, self.seed
        )

    def layouts(self, rows: Rows) -> list[Layout]:
        """Every combination of the steps' alternatives. The earliest step varies most slowly."""
        layouts, inner = [Layout()], self._inner_folds(rows)
        for group, component in self.protocol.components.items():
            if group in STEP_GROUPS:
                layouts = [
                    earlier | Layout(params={f"{group}__{key}": value for key, value in params.items()}) | own
                    for earlier in layouts
                    for params in ParameterGrid(dict(self.protocol.grid_of(group)))
                    for own in layouts_of(
                        configured(component, params), Setting(group, rows, inner, self.seed, earlier, self.always)
                    )
                ]
        for layout in layouts if self.always else ():
            layout.places["selector"] = [Beside(self.always, layout.places.get("selector", []))]
        return layouts

    def _candidates(self, points: list[dict[str, Any]]) -> list[Candidate]:
        return [unpacked(self.model.candidate(params, self.seed), self.seed) for params in points]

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
        tuning, training = self.model.tuner is not None and points is None, self.outcome.training
        layouts, points = layouts or self.layouts(rows), points or list(ParameterGrid(dict(self.model.grid)))
        position, index, fold_models = 0, 0, list[FoldModel]()
        candidates = self._candidates(points)
        if tuning or len(layouts) * len(points) > 1 or training.needs_fold_models(self.outcome, self.protocol):
            folds = [Stage(rows.take(train), rows.take(test)) for train, test in self._inner_folds(rows)]
            if tuning:
                winner = self._tune_network(folds[0].after(layouts[-1].steps), trials_file)
                points = [winner | params for params in points]
                candidates = self._candidates(points)
            position, index, fold_models = search(layouts, candidates, folds, self.scorer)

        layout, params = layouts[position], points[index]
        own_steps, estimator = candidates[index]
        stage = Stage(rows).after([*layout.steps, *own_steps])
        tuned = Member(stage.transform, None)
        if refit or training.needs_refit(self.protocol) or hasattr(estimator, "get_support"):
            # Another explainer than hwad's expects the stock class.
            shortcuts = self.protocol.explainer is None or getattr(self.protocol.explainer, "knows_shortcuts", False)
            tuned.fitted = fit(estimator, stage.rows) if shortcuts else Fitter(stage.rows).fit(estimator)
        features = [rows.schema.columns[column] for column in tuned.used_columns()]
        choice = Choice(layout.params | params, features, layout.feature_groups, ([layout], [params]))
        return training.finish(self.outcome, self.protocol, fold_models, tuned, rows.y, self.seed), choice

    def _tune_network(self, stage: Stage, trials_file: Path | None) -> dict[str, Any]:
        from hwad.models.tuning import tune

        def on_trial(trials: dict[str, float]) -> None:
            if trials_file:
                write_json(trials_file, trials)
            self.tick()

        def score(output: np.ndarray) -> float:
            model = self.outcome.training.Replay.of(output)
            return self.scorer.of_model(model, stage.validation.X, stage.validation.y)

        assert self.model.tuner is not None
        finished = json.loads(trials_file.read_bytes()) if trials_file and trials_file.exists() else {}
        network = self.model.candidate({}, self.seed)
        return tune(network, self.model.tuner, stage.rows, stage.validation, score, finished, on_trial)
