"""SHAP values of a tuned model before calibration, added up by source column."""

from typing import Any

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from hwad.explain.kernel import kernel_values
from hwad.models.base import response
from hwad.models.encoding import Transform
from hwad.models.shortcuts.forest import Forest

# Centres of training rows, and the share of the rows behind each.
Background = tuple[np.ndarray, np.ndarray]


def explainer_kind(fitted: Any) -> str:
    if isinstance(fitted, Forest | RandomForestClassifier | ExtraTreesClassifier):
        return "forest"
    if hasattr(fitted, "get_booster"):
        return "booster"
    return "linear" if isinstance(fitted, LogisticRegression) else "kernel"


def summarise_background(fitted: Any, training: np.ndarray, size: int) -> Background:
    """The training mean, or k-means centres for the kernel explainer. Trees carry their own training counts."""
    if explainer_kind(fitted) != "kernel":
        return training.mean(axis=0, keepdims=True), np.ones(1)
    import shap

    centres = shap.kmeans(training, min(size, len(np.unique(training, axis=0))))
    return centres.data, centres.weights


def explain(
    fitted: Any, transform: Transform, background: Background, X: np.ndarray, samples: int | str, seed: int
) -> dict[str, Any]:
    """`values` is rows x table columns x outputs, and `base` plus their sum is `output`.

    Two classes have one output, the positive class. A column that the model does not use gets zero.
    """
    inputs, kind = transform(X), explainer_kind(fitted)
    if kind == "booster":
        values, base, output = _booster_values(fitted, inputs)
        unit = "log-odds" if output.shape[1] == 1 else "margin"
    else:
        probability = kind != "linear" and hasattr(fitted, "predict_proba")
        output = response(fitted, inputs, "predict_proba" if probability else "decision_function")
        unit = "probability" if probability else "log-odds" if kind == "linear" and output.shape[1] == 1 else "margin"
        if kind == "forest":
            values, base = _forest_values(fitted, inputs)
        elif kind == "linear":
            # shap's linear explainer, without its import and its cut of the background to 100 rows.
            values, base = ((inputs - background[0])[:, :, None] * fitted.coef_.T, response(fitted, background[0]))
        else:
            values, base = kernel_values(fitted, background, inputs, samples, seed)
    by_source = np.zeros((len(X), X.shape[1], output.shape[1]))
    np.add.at(by_source.swapaxes(0, 1), transform.sources, values.swapaxes(0, 1))
    return {"values": by_source, "base": np.broadcast_to(base, output.shape), "output": output, "unit": unit}


def _forest_values(fitted: Any, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import shap

    trees = fitted.trees if isinstance(fitted, Forest) else [each.tree_ for each in fitted.estimators_]
    outputs = slice(1, None) if trees[0].max_n_classes == 2 else slice(None)
    described = [
        {
            "children_left": tree.children_left,
            "children_right": tree.children_right,
            "children_default": tree.children_left,
            "features": tree.feature,
            "thresholds": tree.threshold,
            "values": tree.value[:, 0, outputs] / len(trees),
            "node_sample_weight": tree.weighted_n_node_samples,
        }
        for tree in trees
    ]
    explainer = shap.TreeExplainer({"trees": described})
    # The trees compare in single precision.
    values = explainer.shap_values(inputs.astype(np.float32).astype(float), check_additivity=False)
    return values.reshape(*inputs.shape, -1), np.ravel(explainer.expected_value)


def _booster_values(fitted: Any, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """XGBoost's own TreeSHAP, which has each class's intercept right."""
    import xgboost

    booster, matrix = fitted.get_booster(), xgboost.DMatrix(inputs, nthread=1)
    parts = booster.predict(matrix, pred_contribs=True).reshape(len(inputs), -1, inputs.shape[1] + 1)
    output = booster.predict(matrix, output_margin=True).reshape(len(inputs), -1)
    return parts[:, :, :-1].transpose(0, 2, 1), parts[:, :, -1], output
