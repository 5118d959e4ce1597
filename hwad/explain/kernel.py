"""shap's kernel explainer, fed by the quickest equivalent form of each model."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from hwad.components import global_seed
from hwad.models.base import response

BLOCK_CELLS = 2**17


def kernel_values(
    fitted: Any, background: tuple[np.ndarray, np.ndarray], inputs: np.ndarray, samples: int | str, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    import shap
    from shap.utils._legacy import DenseData

    centres, weights = background
    function = rbf_margins(fitted) or partial(response, fitted, prefer="predict_proba")
    names = [str(column) for column in range(inputs.shape[1])]
    explainer = shap.KernelExplainer(function, DenseData(centres, names, None, weights.copy()))
    with global_seed(seed):
        # By default shap would set all but ten features of each row to zero.
        values = explainer.shap_values(inputs, nsamples=samples, l1_reg=0, silent=True)
    return values.reshape(*inputs.shape, -1), np.ravel(explainer.expected_value)


def rbf_margins(fitted: Any) -> Callable[[np.ndarray], np.ndarray] | None:
    """`decision_function` of binary or one-vs-rest RBF machines as matrix products; libsvm loops over rows."""
    machines = fitted.estimators_ if type(fitted) is OneVsRestClassifier else [fitted]
    if hasattr(fitted, "predict_proba") or not all(
        type(each) is SVC and each.kernel == "rbf" and len(each.classes_) == 2 for each in machines
    ):
        return None
    # The machines were fitted on the same rows, so they share gamma and many support vectors.
    support, first = np.unique(np.concatenate([each.support_ for each in machines]), return_index=True)
    vectors, gamma = np.vstack([each.support_vectors_ for each in machines])[first], machines[0]._gamma
    coefficients = np.zeros((len(support), len(machines)))
    for column, machine in enumerate(machines):
        coefficients[np.searchsorted(support, machine.support_), column] = machine.dual_coef_[0]
    intercepts = np.concatenate([each.intercept_ for each in machines])
    scaled, offsets = 2 * gamma * vectors.T, gamma * np.einsum("ij,ij->i", vectors, vectors)

    def margins(X: np.ndarray) -> np.ndarray:
        blocks, size = [], max(1, BLOCK_CELLS // len(vectors))
        for start in range(0, len(X), size):
            block = X[start : start + size]
            exponent = block @ scaled
            exponent -= offsets
            exponent -= gamma * np.einsum("ij,ij->i", block, block)[:, None]
            blocks.append(np.exp(exponent, out=exponent) @ coefficients)
        return np.vstack(blocks) + intercepts

    return margins
