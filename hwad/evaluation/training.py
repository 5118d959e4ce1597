"""The whole training procedure. It is handed training rows only, so nothing it fits can see another row."""

import json
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import sklearn
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import ParameterGrid

from hwad.data.dataset import Rows, Schema
from hwad.data.splits import stratified_folds
from hwad.evaluation.calibration import Calibrator, cross_calibrated, operating_point
from hwad.evaluation.search import FoldModel, InnerFold, search
from hwad.evaluation.trained import Member, Trained
from hwad.models.base import Model, response
from hwad.models.shortcuts.fitting import fit
from hwad.results.files import write_json
from hwad.selection.anova import Prepared, Size, ordered_sizes
from hwad.selection.scoring import score_outputs
from hwad.selection.tasks import choose_groups, columns_of
from hwad.settings import Protocol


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
    schema: Schema
    seed: int
    # Called after each trial of the network's tuner.
    tick: Callable[[], None] = lambda: None

    def choose_groups(self, rows: Rows) -> list[str] | None:
        inner = stratified_folds(rows, self.protocol.cv.inner_folds, self.seed)
        return choose_groups(self.protocol, self.schema, rows, inner, self.seed)

    def train(
        self,
        rows: Rows,
        refit: bool = False,
        groups: list[str] | None = None,
        frozen: dict[str, Any] | None = None,
        trials_file: Path | None = None,
    ) -> Trained:
        """`groups` and `frozen` replace the search for feature groups and for hyperparameters."""
        protocol, method = self.protocol, self.protocol.calibration.method
        inner = stratified_folds(rows, protocol.cv.inner_folds, self.seed)
        groups = groups or choose_groups(protocol, self.schema, rows, inner, self.seed)
        columns = columns_of(groups, self.schema)
        prepare = partial(Prepared, schema=self.schema, options=protocol.preprocessing, columns=columns)
        sizes = ordered_sizes(protocol.selector.k, len(columns))
        candidates = list(ParameterGrid(dict(self.model.grid)))
        if frozen is not None:
            sizes, candidates = [frozen["k"]], [{key: value for key, value in frozen.items() if key != "k"}]
        specificity = protocol.threshold.min if rows.y.max() == 1 else None
        tuning = self.model.tuner is not None and frozen is None

        k, index = sizes[0], 0
        fold_models: list[FoldModel] = []
        if tuning or len(sizes) * len(candidates) > 1 or method != "none" or specificity is not None:
            folds = [InnerFold(prepare(rows.take(train)), rows.take(test)) for train, test in inner]
            if tuning:
                winner = self._tune_network(folds[0], sizes[-1], trials_file)
                candidates = [winner | params for params in candidates]
            estimators = [self.model.candidate(params, self.seed) for params in candidates]
            k, index, fold_models = search(estimators, sizes, folds, protocol.scoring)

        transform, narrowed = prepare(rows).select(k)
        tuned = None
        if refit or method == "none" or not protocol.calibration.ensemble:
            tuned = Member(transform, fit(self.model.candidate(candidates[index], self.seed), narrowed))
        members, threshold = self._calibrate(fold_models, tuned, specificity)
        prevalence = np.bincount(rows.y) / len(rows.y)
        return Trained(
            members,
            tuned,
            {"k": k, **candidates[index]},
            [self.schema.columns[column] for column in np.unique(transform.sources)],
            groups,
            threshold,
            prevalence if protocol.decision == "prevalence" else np.ones_like(prevalence),
        )

    def _calibrate(
        self, fold_models: list[FoldModel], tuned: Member | None, specificity: float | None
    ) -> tuple[list[Member], float | None]:
        """The calibration folds are the inner folds, so the search has already fitted their models."""
        method, labels = self.protocol.calibration.method, [each.y for each in fold_models]
        scores = [
            response(each.fitted, each.X, "predict_proba" if method == "none" else "decision_function")
            for each in fold_models
        ]
        probabilities = not any(hasattr(each.fitted, "decision_function") for each in fold_models)
        calibrate = partial(Calibrator.fit, method, probabilities=probabilities)
        if tuned and method == "none":
            members = [tuned]
        elif tuned and not self.protocol.calibration.ensemble:
            members = [Member(tuned.transform, tuned.fitted, calibrate(np.vstack(scores), np.concatenate(labels)))]
        else:
            members = [
                Member(each.transform, each.fitted, calibrate(own, each.y))
                for each, own in zip(fold_models, scores, strict=True)
            ]
        if specificity is None:
            return members, None
        risk = np.vstack(scores)[:, 0] if method == "none" else cross_calibrated(method, scores, labels, probabilities)
        return members, operating_point(np.concatenate(labels), risk, self.protocol.threshold)

    def _tune_network(self, fold: InnerFold, k: Size, trials_file: Path | None) -> dict[str, Any]:
        from hwad.models.tuning import tune

        def on_trial(trials: dict[str, float]) -> None:
            if trials_file:
                write_json(trials_file, trials)
            self.tick()

        assert self.model.tuner is not None
        finished = json.loads(trials_file.read_bytes()) if trials_file and trials_file.exists() else {}
        transform, rows = fold.prepared.select(k)
        watch = Rows(transform.narrow(fold.encoded), fold.y)
        score = partial(score_outputs, self.protocol.scoring, fold.y)
        return tune(self.model.candidate({}, self.seed), self.model.tuner, rows, watch, score, finished, on_trial)
