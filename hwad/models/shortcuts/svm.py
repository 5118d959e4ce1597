"""The answers of binary and one-vs-rest RBF machines as matrix products. libsvm loops over the rows."""

from typing import Any

import numpy as np
import sklearn
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC

from hwad.models.shortcuts.proof import is_exact

BLOCK_CELLS = 2**17
# Far above the relative error of a sum of products, in a table of any allowed width.
ROUNDING = 1e-10


class RbfMargins:
    """`decision_function`, up to rounding, with a column for each machine."""

    def __init__(self, machines: list[SVC]) -> None:
        # The machines were fitted on the same rows, so they share gamma and many support vectors.
        support, first = np.unique(np.concatenate([each.support_ for each in machines]), return_index=True)
        vectors, self.gamma = np.vstack([each.support_vectors_ for each in machines])[first], machines[0]._gamma
        self.coefficients = np.zeros((len(support), len(machines)))
        for column, machine in enumerate(machines):
            self.coefficients[np.searchsorted(support, machine.support_), column] = machine.dual_coef_[0]
        self.intercepts = np.concatenate([each.intercept_ for each in machines])
        self.scaled, self.offsets = 2 * self.gamma * vectors.T, self._squares(vectors)

    @classmethod
    def of(cls, fitted: Any) -> RbfMargins | None:
        machines = fitted.estimators_ if type(fitted) is OneVsRestClassifier else [fitted]
        if not all(map(_is_covered, machines)) or hasattr(fitted, "predict_proba"):
            return None
        return cls(machines) if is_exact("SVMs", "scikit-learn", sklearn.__version__, _check) else None

    def _squares(self, X: np.ndarray) -> np.ndarray:
        return self.gamma * np.einsum("ij,ij->i", X, X)

    def __call__(self, X: np.ndarray) -> np.ndarray:
        blocks, size = [], max(1, BLOCK_CELLS // len(self.offsets))
        for start in range(0, len(X), size):
            block = X[start : start + size]
            exponent = block @ self.scaled
            exponent -= self.offsets
            exponent -= self._squares(block)[:, None]
            blocks.append(np.exp(exponent, out=exponent) @ self.coefficients)
        return np.vstack(blocks) + self.intercepts

    def rounding(self, X: np.ndarray) -> np.ndarray:
        """For each row, more than its margins can differ from libsvm's."""
        in_exponent = ROUNDING * (1 + self._squares(X) + self.offsets.max())
        return np.expm1(in_exponent) * (np.abs(self.coefficients).sum() + np.abs(self.intercepts).sum())


def _is_covered(machine: Any) -> bool:
    return type(machine) is SVC and machine.kernel == "rbf" and len(machine.classes_) == 2 and len(machine.support_) > 0


def _check() -> bool:
    X = np.random.default_rng(0).normal(size=(60, 4))
    stock = OneVsRestClassifier(SVC()).fit(X[:40], np.digitize(X[:40, 0], [-0.5, 0.5]))
    return np.allclose(RbfMargins(stock.estimators_)(X[40:]), stock.decision_function(X[40:]), rtol=0, atol=ROUNDING)


def decisions(fitted: Any, X: np.ndarray) -> np.ndarray:
    """Exactly `fitted.predict(X)`, since libsvm still decides each row where rounding could matter."""
    if (margins := RbfMargins.of(fitted)) is None:
        return fitted.predict(X)
    numbers = X.astype(float, copy=False)
    with np.errstate(all="ignore"):
        scores = margins(numbers)
        scores = np.hstack([-scores, scores]) if scores.shape[1] == 1 else scores
        second, best = np.sort(scores, axis=1)[:, -2:].T
        is_clear = best - second > 2 * margins.rounding(numbers)
    found = fitted.classes_[scores.argmax(axis=1)]
    if not is_clear.all():
        found[~is_clear] = fitted.predict(X[~is_clear])
    return found
