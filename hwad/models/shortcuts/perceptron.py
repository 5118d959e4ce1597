"""scikit-learn's MLP with the same arithmetic in fewer array operations.

On a hundred rows the stock loop spends most of its time on checks and temporary arrays. Here all weights
share one buffer, so that Adam updates them at once. The tests compare the weights bit for bit.
"""

import warnings
from typing import Any

import numpy as np
import sklearn
from scipy.special import expit, xlogy
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.neural_network._base import inplace_softmax

from hwad.models.base import Fitter
from hwad.models.shortcuts.proof import Shortcut

EPSILON = np.finfo(float).eps


def _views(buffer: np.ndarray, like: list[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([array.size for array in like])[:-1]
    return [part.reshape(array.shape) for part, array in zip(np.split(buffer, ends), like, strict=True)]


class _FlatMLP(MLPClassifier):
    def _fit_stochastic(self, X: np.ndarray, y: np.ndarray, *_: Any) -> None:
        arrays, layers, size = self.coefs_ + self.intercepts_, len(self.coefs_), len(X)
        weights = np.concatenate([array.ravel() for array in arrays])
        gradient, first, second, scratch = np.zeros((4, len(weights)))
        parts, gradients = _views(weights, arrays), _views(gradient, arrays)
        self.coefs_: list[np.ndarray] = parts[:layers]
        self.intercepts_: list[np.ndarray] = parts[layers:]
        penalised = slice(sum(array.size for array in self.coefs_))
        batch_size = min(200 if self.batch_size == "auto" else self.batch_size, size)
        y, order, step = y.astype(float), np.arange(size), 0
        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            order = order[self._random_state.permutation(size)]
            total = 0.0
            for start in range(0, size, batch_size):
                batch = order[start : start + batch_size]
                total += self._loss_and_gradients(X[batch], y[batch], gradients) * len(batch)
                gradient[penalised] += np.multiply(weights[penalised], self.alpha, out=scratch[penalised])
                gradient /= len(batch)
                step += 1
                first *= self.beta_1
                first += np.multiply(gradient, 1 - self.beta_1, out=scratch)
                second *= self.beta_2
                second += np.multiply(np.square(gradient, out=scratch), 1 - self.beta_2, out=scratch)
                rate = self.learning_rate_init * np.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
                np.add(np.sqrt(second, out=scratch), self.epsilon, out=scratch)
                weights += np.divide(np.multiply(first, -rate, out=gradient), scratch, out=scratch)
            self.loss_ = total / size
            self.loss_curve_.append(self.loss_)
            self._update_no_improvement_count(False, None, None, None)
            if self._no_improvement_count > self.n_iter_no_change:
                return
        warnings.warn("The MLP reached max_iter.", ConvergenceWarning, stacklevel=1)

    def _loss_and_gradients(self, X: np.ndarray, y: np.ndarray, gradients: list[np.ndarray]) -> float:
        """The batch's loss. The summed gradients, without the penalty, are written to `gradients`."""
        layers, inputs, squares = len(self.coefs_), [X], 0.0
        for layer, (matrix, bias) in enumerate(zip(self.coefs_, self.intercepts_, strict=True)):
            output = inputs[-1] @ matrix
            output += bias
            squares += np.dot(matrix.ravel(), matrix.ravel())
            if layer < layers - 1:
                inputs.append(np.maximum(output, 0, out=output))
        if y.shape[1] == 1:
            clipped = expit(output, out=output).clip(EPSILON, 1 - EPSILON)
            terms = xlogy(y, clipped) + xlogy(1 - y, 1 - clipped)
        else:
            inplace_softmax(output)
            terms = xlogy(y, output.clip(EPSILON, 1 - EPSILON))
        delta = output - y
        for layer in reversed(range(layers)):
            np.matmul(inputs[layer].T, delta, out=gradients[layer])
            np.add.reduce(delta, axis=0, out=gradients[layers + layer])
            if layer:
                delta = delta @ self.coefs_[layer].T
                delta *= inputs[layer] != 0
        return -(np.add.reduce(terms, axis=0) / len(X)).sum() + 0.5 * self.alpha * squares / len(X)


class PerceptronFitter(Fitter):
    def fit(self, estimator: Any) -> Any:
        options = estimator.activation, estimator.solver, estimator.shuffle, estimator.early_stopping
        if options != ("relu", "adam", True, False) or not isinstance(estimator.random_state, int):
            return super().fit(estimator)
        # Only the training loop differs, so the result is saved and used as the stock class.
        fitted = MLPClassifier()
        vars(fitted).update(vars(_FlatMLP(**estimator.get_params()).fit(self.rows.X, self.rows.y)))
        return fitted


def _examples() -> list[list[Any]]:
    stopping_early = {"batch_size": 16, "alpha": 0.1, "tol": 0.1, "n_iter_no_change": 2}
    return [[MLPClassifier((5, 3), max_iter=8, random_state=0, **options) for options in ({}, stopping_early)]]


PERCEPTRONS = Shortcut("the MLP", "scikit-learn", sklearn.__version__, PerceptronFitter, _examples)
