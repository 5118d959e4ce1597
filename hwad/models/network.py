"""The feed-forward Keras network as a scikit-learn estimator. TensorFlow is imported only when it is used."""

import tempfile
from importlib.util import find_spec
from numbers import Integral, Real
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils._param_validation import Interval, StrOptions

from hwad.data.dataset import Rows
from hwad.data.splits import holdout
from hwad.errors import HwadError

COUNT = [Interval(Integral, 1, None, closed="left")]


def require_keras() -> None:
    if not all(find_spec(module) for module in ("keras", "keras_tuner", "tensorflow")):
        raise HwadError('The network needs Python 3.14 and the fnn extra. In hwad\'s folder, run: pip install ".[fnn]"')


class DenseNetwork(BaseEstimator):
    """What the classifier and the regressor share."""

    libraries: ClassVar = ("keras", "keras-tuner", "tensorflow")
    _parameter_constraints: ClassVar[dict[str, list[Any]]] = {
        "max_epochs": COUNT,
        "patience": COUNT,
        "batch_size": COUNT,
        "dropout": [Interval(Real, 0, 1, closed="left")],
        "learning_rate": [Interval(Real, 0, None, closed="neither")],
        "validation_share": [Interval(Real, 0, 0.5, closed="right")],
        "class_weight": [StrOptions({"balanced"}), None],
    }

    def __init__(
        self,
        units: tuple[int, ...] = (64, 64),
        activation: str = "relu",
        dropout: float = 0.0,
        learning_rate: float = 1e-3,
        max_epochs: int = 500,
        patience: int = 5,
        batch_size: int = 32,
        validation_share: float = 0.2,
        class_weight: str | None = None,
        random_state: int | None = None,
    ) -> None:
        self.units = units
        self.activation = activation
        self.dropout = dropout
        self.learning_rate = learning_rate
        self.max_epochs = max_epochs
        self.patience = patience
        self.batch_size = batch_size
        self.validation_share = validation_share
        self.class_weight = class_weight
        self.random_state = random_state

    def _train(self, rows: Rows, outputs: int) -> Self:
        from hwad.models.keras_training import Trainer

        train, watch = holdout(rows, self.validation_share, self.random_state)
        trainer = Trainer(self, rows.take(train), rows.take(watch), outputs)
        self.model_ = trainer.train(np.random.default_rng(self.random_state))
        return self

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        from hwad.models.keras_training import outputs_of

        return outputs_of(self.model_, X)

    def keras_file(self) -> bytes:
        with tempfile.TemporaryDirectory() as folder:
            self.model_.save(path := Path(folder, "network.keras"))
            return path.read_bytes()

    def __getstate__(self) -> dict[str, Any]:
        state = dict(vars(self))
        if "model_" in state:
            state["model_"] = np.frombuffer(self.keras_file(), dtype=np.uint8)
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if "model_" in state:
            require_keras()
            from hwad.models.keras_training import load_dense_network

            self.model_ = load_dense_network(state["model_"].tobytes())


class Network(ClassifierMixin, DenseNetwork):
    """Dense Keras layers trained with Adam, as a scikit-learn classifier.

    Parameters
    ----------
    units : tuple of int
        The width of each hidden layer.
    activation, dropout, learning_rate, max_epochs, batch_size
        As in Keras.
    patience, validation_share
        Training stops after `patience` epochs without gain on this share of the rows given to `fit`.
    class_weight : "balanced" or None
    random_state : int, optional

    Examples
    --------
    >>> hwad.Network(units=(32,)).patience
    5
    """

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._train(Rows(np.asarray(X), codes, groups), len(self.classes_))

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self._outputs(X)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class NetworkRegressor(RegressorMixin, DenseNetwork):
    """The network with one linear output. It learns the standardised score, and predicts in the score's own unit.

    Parameters
    ----------
    As in `Network`, where `class_weight` has no effect.

    Examples
    --------
    >>> hwad.NetworkRegressor(units=(32,)).patience
    5
    """

    def fit(self, X: np.ndarray, y: np.ndarray, groups: np.ndarray | None = None) -> Self:
        return self._train(Rows(np.asarray(X), np.asarray(y, dtype=float), groups), 1)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._outputs(X)[:, 0]
