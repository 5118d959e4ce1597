"""keras-tuner's random search over the network's architecture."""

import json
import tempfile
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from hwad.data.dataset import Rows
from hwad.models.keras_training import Trainer, keras, outputs_of
from hwad.settings import Tuner

# After keras_training, which configures TensorFlow before its first import.
import keras_tuner  # isort: skip

Trials = dict[str, float]


def search_space(tuner: Tuner) -> Any:
    space = keras_tuner.HyperParameters()
    space.Int("layers", *tuner.layers)
    for layer in range(tuner.layers[1]):
        space.Int(f"units_{layer}", *tuner.units)
    space.Choice("activation", list(tuner.activation))
    space.Float("dropout", *tuner.dropout)
    space.Float("learning_rate", *tuner.learning_rate, sampling="log")
    return space


def network_params(values: Any) -> dict[str, Any]:
    return {
        "units": [values[f"units_{layer}"] for layer in range(values["layers"])],
        "activation": values["activation"],
        "dropout": round(values["dropout"], 6),
        "learning_rate": values["learning_rate"],
    }


def sampling_seed(seed: int) -> int:
    """keras-tuner reads 0 as unseeded and counts up from its seed, so neighbours would share candidates."""
    return int(np.random.default_rng(seed).integers(1, 2**30))


def tune(
    network: Any,
    tuner: Tuner,
    train: Rows,
    watch: Rows,
    score: Callable[[Callable[[np.ndarray], np.ndarray]], float],
    finished: Trials,
    on_trial: Callable[[Trials], None],
) -> dict[str, Any]:
    """The parameters with the best mean `score`, which gets a trained network as a function from rows to outputs.

    The seed fixes the candidates, so a search continues by replaying its `finished` trials.
    """
    trials: Trials = {}
    outputs = 1 if train.continuous else int(train.y.max()) + 1

    def execute(params: dict[str, Any]) -> float:
        trainer = Trainer(clone(network).set_params(**params), train, watch, outputs)
        random = np.random.default_rng([network.random_state, len(trials)])
        return float(np.mean([score(partial(outputs_of, trainer.train(random))) for _ in range(tuner.executions)]))

    class Search(keras_tuner.RandomSearch):
        def run_trial(self, trial: Any, *_: Any, **__: Any) -> dict[str, float]:
            params = network_params(trial.hyperparameters)
            key = json.dumps(params)
            try:
                if key not in trials and key not in finished:
                    finished[key] = execute(params)
                    keras.backend.clear_session()
                trials[key] = finished[key]
                on_trial(finished)
            except Exception as error:
                # keras-tuner would swallow any other kind and carry on with the next trial.
                raise keras_tuner.errors.FatalError(f"{type(error).__name__}: {error}") from error
            return {"score": trials[key]}

    with tempfile.TemporaryDirectory() as folder:
        Search(
            hyperparameters=search_space(tuner),
            objective=keras_tuner.Objective("score", "max"),
            max_trials=tuner.trials,
            seed=sampling_seed(network.random_state),
            directory=folder,
        ).search(verbose=0)
    return json.loads(max(trials, key=trials.__getitem__))
