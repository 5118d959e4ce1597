"""shap's kernel explainer, fed by the quickest equivalent form of each model."""

from functools import partial
from typing import Any

import numpy as np

from hwad.components import global_seed
from hwad.models.base import response
from hwad.models.shortcuts.svm import RbfMargins


def kernel_values(
    fitted: Any, background: tuple[np.ndarray, np.ndarray], inputs: np.ndarray, samples: int | str, seed: int
) -> tuple[np.ndarray, np.ndarray]:
    import shap
    from shap.utils._legacy import DenseData

    centres, weights = background
    function = RbfMargins.of(fitted) or partial(response, fitted, prefer="predict_proba")
    names = [str(column) for column in range(inputs.shape[1])]
    explainer = shap.KernelExplainer(function, DenseData(centres, names, None, weights.copy()))
    with global_seed(seed):
        # By default shap would set all but ten features of each row to zero.
        values = explainer.shap_values(inputs, nsamples=samples, l1_reg=0, silent=True)
    return values.reshape(*inputs.shape, -1), np.ravel(explainer.expected_value)
