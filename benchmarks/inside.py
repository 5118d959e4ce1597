"""Comparisons within one Python process. Each prints hwad's seconds, the baseline's, and a remark, as JSON.

python -m benchmarks.inside FUNCTION [ARGUMENT ...]
"""

import json
import os
import sys
import tempfile
import time
from functools import partial

import numpy as np

import hwad
from benchmarks.plain import nested_cv
from hwad.data.splits import stratified_folds
from hwad.steps.preprocessing import Scaling
from hwad.steps.step import Stage
from tests import cohorts, plain


def timed(function):
    started = time.perf_counter()
    result = function()
    return time.perf_counter() - started, result


def evaluate(model, rows, columns, seeds, alone=False):
    table, seeds = cohorts.frame(int(rows), int(columns), signal=0.8), list(range(int(seeds)))
    X, y, sizes = table.drop(columns="y").to_numpy(), table["y"].to_numpy(), (5, 10, 20)
    options = {"grid": plain.GRIDS.get(model), "seeds": seeds, "selector": hwad.Anova(sizes)}
    options["calibration"], function = hwad.Calibration("isotonic"), hwad.evaluate
    ours, found = timed(lambda: function(plain.classifier(model, None), X, y, **options))
    if alone:
        return ours, None, ""
    theirs, expected = timed(lambda: nested_cv(X, y, [model], seeds, [sizes]))
    difference = np.abs(found.predictions["p_1"].to_numpy() - expected["p"].to_numpy()).max()
    return ours, theirs, f"{difference:.0e}" if difference else "identical"


def holdout(model):
    """On every core, and as its baseline on one."""
    data, options = hwad.load_adni_synthetic(), {"grid": plain.ADNI_GRIDS[model], "cv": hwad.Holdout(nested=False)}
    estimator, function = plain.adni_classifier(model, None), hwad.evaluate
    (ours, found), (theirs, expected) = (
        timed(partial(function, estimator, data, workers=each, **options)) for each in (None, 1)
    )
    return ours, theirs, "identical" if found.predictions.equals(expected.predictions) else "DIFFERENT"


def _one_core_matrices(name):
    """A training and a validation matrix. Both sides of these comparisons get one core."""
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    data = hwad.load_adni_synthetic() if name == "adni" else hwad.load_darwin()
    part = data.rows.take(stratified_folds(data.rows, 5, 42)[0][0])
    train, watch = map(part.take, stratified_folds(part, 3, 42)[0])
    stage = Stage(train, watch).after([hwad.Preprocessing(), hwad.Anova(60), Scaling()])
    return stage.rows, stage.validation


def tuner(trials):
    from hwad.models.keras_training import build_model, keras
    from hwad.models.tuning import architectures, keras_tuner, mean_score, network_params, sampling_seed, search_space

    train, watch = _one_core_matrices("adni")
    options, network, scores = hwad.Tuner(trials=int(trials)), hwad.Network(random_state=42), {}

    def build(values):
        candidate = hwad.Network(**network_params(values))
        model = build_model(candidate, train.X.shape[1], 5)
        model.compile(
            keras.optimizers.Adam(candidate.learning_rate), "sparse_categorical_crossentropy", metrics=["accuracy"]
        )
        return model

    def stock():
        with tempfile.TemporaryDirectory() as folder:
            search = keras_tuner.RandomSearch(
                build,
                "val_accuracy",
                options.trials,
                sampling_seed(42),
                search_space(options),
                executions_per_trial=5,
                directory=folder,
            )
            search._configure_tensorboard_dir = lambda *_: None  # It would import tensorboard, which is not installed.
            stop = keras.callbacks.EarlyStopping(patience=5)
            search.search(train.X, train.y, epochs=500, validation_data=(watch.X, watch.y), callbacks=[stop], verbose=0)
            return {
                json.dumps(network_params(each.hyperparameters)): each.score for each in search.oracle.trials.values()
            }

    def accuracy(outputs):
        return float((outputs(watch.X).argmax(axis=1) == watch.y).mean())

    def own():
        for number, key in enumerate(architectures(options, 42)):
            scores[key] = mean_score(network, json.loads(key), number, options.executions, train, watch, accuracy)

    ours, _ = timed(own)
    theirs, expected = timed(stock)
    assert scores.keys() == expected.keys(), "the two searches ran other trials"
    return (
        ours,
        theirs,
        f"mean accuracy {np.mean(list(scores.values())):.3f} against {np.mean(list(expected.values())):.3f}",
    )


def kernel_shap(model, table, rows):
    import shap

    from hwad.explain.kernel import kernel_values

    train, watch = _one_core_matrices(table)
    if model == "fnn":
        fitted = hwad.Network((128, 128, 128), random_state=0).fit(train.X, train.y)
        outputs = slice(-1, None) if train.y.max() == 1 else slice(None)

        def function(X):
            return fitted.model_.predict(X, verbose=0)[:, outputs]
    else:
        fitted = plain.adni_classifier("svm", 0).fit(train.X, train.y)
        function = fitted.decision_function
    background, inputs = shap.kmeans(train.X, 10), watch.X[: int(rows)]
    kernel_values(fitted, (background.data, background.weights), inputs[:1], 200, 0)  # shap compiles on first use.
    ours, (found, _) = timed(lambda: kernel_values(fitted, (background.data, background.weights), inputs, "auto", 0))
    np.random.seed(0)
    theirs, expected = timed(
        lambda: shap.KernelExplainer(function, background).shap_values(inputs, l1_reg=0, silent=True)
    )
    return ours, theirs, f"{np.abs(found - expected.reshape(found.shape)).max():.0e}"


def audit(rows, columns):
    table = cohorts.frame(int(rows), int(columns))
    table.columns = [*(f"f{chr(97 + index % 20)}_{index // 20}" for index in range(int(columns))), "y"]
    data, function = (
        hwad.load_table(table.mask(np.eye(*table.shape, dtype=bool) & (table.columns != "y")), "y"),
        hwad.audit_dataset,
    )
    return timed(lambda: function(data))[0], None, ""


def audit_darwin():
    data, function = hwad.load_darwin(), hwad.audit_dataset
    return timed(lambda: function(data))[0], None, ""


if __name__ == "__main__":
    print(json.dumps(globals()[sys.argv[1]](*sys.argv[2:])))
