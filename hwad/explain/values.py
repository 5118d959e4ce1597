"""The built-in explainer: SHAP values by the quickest exact method that suits the model."""

from dataclasses import replace
from typing import Any, ClassVar, Literal, NamedTuple, Self

import numpy as np
from pydantic.dataclasses import dataclass
from sklearn.ensemble._forest import ForestClassifier, ForestRegressor

from hwad.explain.kernel import kernel_values
from hwad.models.base import is_linear, response
from hwad.models.cox import CoxRisk
from hwad.models.hazards import Hazards
from hwad.models.shortcuts.forest import Trees
from hwad.settings import CHECKED, Count


class Explanation(NamedTuple):
    """`values` is rows x columns x outputs, and `base_values` plus their sum is `output`."""

    values: np.ndarray
    base_values: np.ndarray
    output: np.ndarray
    unit: str


def explainer_kind(fitted: Any) -> str:
    if isinstance(fitted, Hazards):
        return "kernel" if explainer_kind(fitted.classifier) == "kernel" else "hazards"
    if isinstance(fitted, Trees | ForestClassifier | ForestRegressor):
        # The trees are handed to shap as thresholds, which a split on categories lacks.
        return "forest" if getattr(fitted, "is_categorical_", None) is None else "kernel"
    if hasattr(fitted, "get_booster"):
        return "booster"
    return "linear" if is_linear(fitted) or isinstance(fitted, CoxRisk) else "kernel"


def _is_regressor(fitted: Any) -> bool:
    return not hasattr(fitted, "predict_proba") and not hasattr(fitted, "decision_function")


@dataclass(config=CHECKED)
class Explainer:
    """SHAP values of the tuned model before calibration. Two classes have one output, the positive class.

    Parameters
    ----------
    method : "shap" or "none"
    max_rows : int
        The most held-out rows that a job explains.
    background : int
        The number of k-means centres for the kernel explainer.
    samples : int or "auto"
        The kernel explainer's samples for each row.
    random_state : int, optional
        The default is the job's seed.

    Examples
    --------
    >>> hwad.Explainer(max_rows=100).background
    10
    """

    method: Literal["shap", "none"] = "shap"
    max_rows: Count = 500
    background: Count = 10
    samples: Count | Literal["auto"] = "auto"
    random_state: int | None = None
    knows_shortcuts: ClassVar = True
    libraries: ClassVar = ("shap",)
    facts: ClassVar = {"explanation": "SHAP"}

    @property
    def switched_off(self) -> bool:
        return self.method == "none"

    def describe(self) -> str:
        return (
            "Held-out rows were explained by SHAP values (Lundberg and Lee 2017) of the tuned model before any "
            "calibration."
        )

    def fit(self, model: Any, X: np.ndarray) -> Self:
        """The background is the training mean, or k-means centres with their shares. Trees carry their own counts."""
        self.model_, self.background_ = model, (X.mean(axis=0, keepdims=True), np.ones(1))
        if explainer_kind(model) == "kernel":
            import shap

            centres = shap.kmeans(X, min(self.background, len(np.unique(np.nan_to_num(X), axis=0))))
            self.background_ = centres.data, centres.weights
        return self

    def explain(self, X: np.ndarray) -> Explanation:
        model = self.model_
        if isinstance(model, CoxRisk):
            centre = self.background_[0]
            values = (X - centre)[:, :, None] * model.coef_[:1].T
            return Explanation(values, model.log_hazard_ratio(centre), model.log_hazard_ratio(X), "log hazard ratio")
        if explainer_kind(model) == "hazards":
            return self._of_hazards(X)
        found = self._of_outputs(X)
        return found._replace(unit="the score's own") if _is_regressor(model) else found

    def _of_hazards(self, X: np.ndarray) -> Explanation:
        """Of the event's hazard, averaged over the intervals. What the interval itself adds goes to the base."""
        model = self.model_
        inner = replace(self).fit(model.classifier, model.inputs(self.background_[0]))
        values, _, output, unit = inner.explain(model.inputs(X))
        # The outputs are nothing, the event and a competing one, or else the event alone.
        towards = [1.0] if output.shape[1] == 1 else [0, 1.0, 0] if unit == "probability" else [-1.0, 1, 0]
        values = (values @ towards).reshape(model.intervals, len(X), -1).mean(axis=0)[:, :-1, None]
        output = (output @ towards).reshape(model.intervals, -1).mean(axis=0)[:, None]
        unit = "mean hazard" if unit == "probability" else "mean log-odds of the hazard"
        return Explanation(values, output - values.sum(axis=1), output, unit)

    def _of_outputs(self, X: np.ndarray) -> Explanation:
        model, kind, centres = self.model_, explainer_kind(self.model_), self.background_[0]
        if kind == "booster":
            values, base, output = _booster_values(model, X)
            return Explanation(values, base, output, "log-odds" if output.shape[1] == 1 else "margin")
        probability = kind != "linear" and hasattr(model, "predict_proba")
        output = response(model, X, "predict_proba" if probability else "decision_function")
        unit = "probability" if probability else "log-odds" if kind == "linear" and output.shape[1] == 1 else "margin"
        if kind == "forest":
            values, base = _forest_values(model, X)
        elif kind == "linear":
            # shap's linear explainer, without its import and its cut of the background to 100 rows.
            values, base = (X - centres)[:, :, None] * np.atleast_2d(model.coef_).T, response(model, centres)
        else:
            # shap gives exactly zero to a column that never varies, so those that the model discards must not.
            used = model.get_support() if hasattr(model, "get_support") else True
            background = np.where(used, centres, 0), self.background_[1]
            values, base = kernel_values(model, background, np.where(used, X, 0), self.samples, self.random_state or 0)
        return Explanation(values, base, output, unit)


def _forest_values(fitted: Any, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    import shap

    trees = fitted.trees if isinstance(fitted, Trees) else [each.tree_ for each in fitted.estimators_]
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
