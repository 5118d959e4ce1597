"""Runs the trials of the network's tuner, side by side if there are spare cores, and keeps each as it ends."""

import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.components import global_seed
from hwad.evaluation.context import count_unconverged
from hwad.evaluation.scoring import Scorer
from hwad.evaluation.spare_cores import side_by_side
from hwad.results.files import read_json, write_json
from hwad.settings import Tuner
from hwad.steps.step import Stage

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

# Each architecture's parameters as JSON, with its score.
Trials = dict[str, float]


def best_architecture(
    network: Any,
    tuner: Tuner,
    outcome: Outcome,
    scorer: Scorer,
    stage: Stage,
    trials_file: Path | None,
    tick: Callable[[], None],
) -> dict[str, Any]:
    """Of equal scores the earlier wins. The seed fixes the candidates, so a search continues from its `trials_file`."""
    counts_file = trials_file and trials_file.with_name(f".unconverged_{trials_file.name}")
    finished, unconverged_by_trial = _kept(trials_file), _kept(counts_file)
    count_unconverged(sum(unconverged_by_trial.get(key, 0) for key in finished))
    work = [partial(_trial, network, tuner, outcome, scorer, stage, finished, each) for each in range(tuner.trials)]
    by_number: dict[int, Trials] = {}
    for number, trial, unconverged in side_by_side(work):
        count_unconverged(unconverged)
        by_number[number] = trial
        finished |= trial
        if counts_file and unconverged:
            unconverged_by_trial |= dict.fromkeys(trial, unconverged)
            write_json(counts_file, unconverged_by_trial)
        if trials_file:
            write_json(trials_file, finished)
        tick()
    # The winner's few fits stay in this process, since each other one would have to load TensorFlow for them.
    import_module("hwad.models.keras_training")
    trials = {key: score for number in sorted(by_number) for key, score in by_number[number].items()}
    return json.loads(max(trials, key=trials.__getitem__))


def _kept(path: Path | None) -> dict[str, Any]:
    return read_json(path) if path and path.exists() else {}


def _trial(
    network: Any, tuner: Tuner, outcome: Outcome, scorer: Scorer, stage: Stage, finished: Trials, number: int
) -> Trials:
    """Empty if the tuner drew fewer different architectures."""
    # Only here, since a process that has loaded TensorFlow can no longer fork.
    from hwad.models.tuning import architectures, mean_score

    drawn = architectures(tuner, network.random_state)
    if number >= len(drawn):
        return {}
    if (key := drawn[number]) in finished:
        return {key: finished[key]}
    train, watch, as_model = outcome.training.for_network(outcome, stage.rows, stage.validation)

    def score(outputs: Callable[[np.ndarray], np.ndarray]) -> float:
        with global_seed(number):
            return scorer.of_model(as_model(outputs), stage.validation.X, stage.validation.y)

    return {key: mean_score(network, json.loads(key), number, tuner.executions, train, watch, score)}
