import json

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from hwad import Network, Tuner
from hwad.data.dataset import Rows
from hwad.evaluation.context import fitting_context
from hwad.evaluation.network_search import best_architecture
from hwad.evaluation.scoring import Scorer
from hwad.outcomes.classification.outcome import Classification
from hwad.steps.step import Stage

# One process imports TensorFlow for all of these.
pytestmark = pytest.mark.xdist_group("keras")


def rings(seed, size=400):
    X = np.random.default_rng(seed).normal(size=(size, 2))
    return Rows(X, (np.hypot(*X.T) > 1.18).astype(int))


def accuracy(proba, rows):
    return float((proba.argmax(axis=1) == rows.y).mean())


def test_learns_what_logistic_regression_cannot_and_repeats_itself():
    train, test = rings(0), rings(1)
    network = Network((32, 32), dropout=0.1, learning_rate=0.01, random_state=0)
    proba = network.fit(train.X, train.y).predict_proba(test.X)
    assert accuracy(proba, test) > 0.9
    assert LogisticRegression().fit(train.X, train.y).score(test.X, test.y) < 0.65
    np.testing.assert_array_equal(network.fit(train.X, train.y).predict_proba(test.X), proba)


def test_a_step_equals_keras_own_fit():
    from hwad.models.keras_training import Trainer, build_model, keras

    rows, network = rings(0, 32), Network((8, 8), learning_rate=0.01, max_epochs=6, patience=6)
    trainer = Trainer(network, rows, rows, 2)
    trainer._reset(np.random.default_rng(0))
    stock = build_model(network, 2, 2)
    stock.set_weights(trainer.model.get_weights())
    stock.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
    stock.fit(rows.X, rows.y, epochs=6, batch_size=32, verbose=0)
    for ours, theirs in zip(trainer.train(np.random.default_rng(0)).get_weights(), stock.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)


def test_scores_like_stock_fit_across_seeds():
    from hwad.models.keras_training import Trainer, build_model, keras, outputs_of

    train, watch, test = rings(0, 200), rings(1, 100), rings(2, 1000)
    network = Network((32,), dropout=0.2, learning_rate=0.01, max_epochs=15)
    trainer, ours, theirs = Trainer(network, train, watch, 2), [], []
    for seed in range(4):
        ours.append(accuracy(outputs_of(trainer.train(np.random.default_rng(seed)), test.X), test))
        keras.utils.set_random_seed(seed)
        stock = build_model(network, 2, 2)
        stock.compile(keras.optimizers.Adam(0.01), "sparse_categorical_crossentropy")
        stop = keras.callbacks.EarlyStopping(patience=5, restore_best_weights=True)
        stock.fit(train.X, train.y, epochs=15, validation_data=(watch.X, watch.y), callbacks=[stop], verbose=0)
        theirs.append(accuracy(outputs_of(stock, test.X), test))
    assert np.mean(ours) == pytest.approx(np.mean(theirs), abs=0.03)


def searched(seed, file, score=lambda model, X, y: float(model.predict_proba(np.zeros((1, 2)))[0, 0])):
    tuner, network = Tuner(trials=3, executions=1, layers=(1, 2)), Network(max_epochs=2, random_state=seed)
    stage, scorer = Stage(rings(0, 40), rings(1, 20)), Scorer("own", score, 1.0)
    winner = best_architecture(network, tuner, Classification(("a", "b")), scorer, stage, file, lambda: None)
    return winner, json.loads(file.read_text())


def test_a_resumed_search_still_counts_the_fits_that_did_not_converge(tmp_path):
    counts = []
    for _ in range(2):
        with fitting_context() as unconverged:
            searched(0, tmp_path / "trials.json")
        counts.append(len(unconverged))
    assert counts[0] == counts[1] > 0


def test_the_search_repeats_resumes_and_differs_between_neighbouring_seeds(tmp_path):
    winner, trials = searched(0, tmp_path / "whole.json")
    assert winner == json.loads(max(trials, key=trials.get))
    scored = []

    def counting(model, X, y):
        scored.append(1)
        return float(model.predict_proba(np.zeros((1, 2)))[0, 0])

    (tmp_path / "part.json").write_text(json.dumps(dict(list(trials.items())[:2])))
    assert searched(0, tmp_path / "part.json", counting) == (winner, trials)
    assert len(scored) == 1
    rates = [
        {json.loads(key)["learning_rate"] for key in each} for each in (trials, searched(1, tmp_path / "1.json")[1])
    ]
    assert not rates[0] & rates[1]


def test_a_failing_trial_stops_the_search(tmp_path):
    with pytest.raises(ZeroDivisionError):
        searched(0, tmp_path / "trials.json", lambda *_: 1 / 0)
