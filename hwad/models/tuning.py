"""keras-tuner's random search over the network's architecture."""

import json
import tempfile
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sklearn.base import clone

from hwad.data.dataset import Rows
from hwad.models.keras_training import Trainer, keras, outputs_of
from hwad.settings import Tuner

# After keras_training, which configures TensorFlow before its first import.
import keras_tuner  # isort: skip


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


@lru_cache(maxsize=4)
def architectures(tuner: Tuner, seed: int) -> list[str]:
    """The different ones that the search tries, in its order, as JSON. A random search draws them without scores."""
    drawn: dict[str, None] = {}

    class Search(keras_tuner.RandomSearch):
        def run_trial(self, trial: Any, *_: Any, **__: Any) -> dict[str, float]:
            drawn[json.dumps(network_params(trial.hyperparameters))] = None
            return {"score": 0.0}

    with tempfile.TemporaryDirectory() as folder:
        Search(
            hyperparameters=search_space(tuner),
            objective=keras_tuner.Objective("score", "max"),
            max_trials=tuner.trials,
            seed=sampling_seed(seed),
            directory=folder,
        ).search(verbose=0)
    return list(drawn)


def mean_score(
    network: Any,
    params: dict[str, Any],
    number: int,
    executions: int,
    train: Rows,
    watch: Rows,
    score: Callable[[Callable[[np.ndarray], np.ndarray]], float],
) -> float:
    """Of the architecture with that `number`. `score` gets a trained network as a function from rows to outputs."""
    outputs = 1 if train.continuous else int(train.y.max()) + 1
    trainer = Trainer(clone(network).set_params(**params), train, watch, outputs)
    random = np.random.default_rng([network.random_state, number])
    scores = [score(partial(outputs_of, trainer.train(random))) for _ in range(executions)]
    keras.backend.clear_session()
    return float(np.mean(scores))
