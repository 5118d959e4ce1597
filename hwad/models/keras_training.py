"""Trains a Keras model with one traced function per architecture.

Stock `fit` returns to Python after every batch and traces again for every execution. Here a whole epoch is one
graph, and further executions reset its variables.
"""

import io
import json
import os
import tempfile
import warnings
import zipfile
from contextlib import suppress
from pathlib import Path
from typing import Any

# TensorFlow reads these on import. oneDNN is slower on layers this small and caches a kernel per shape.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
os.environ.setdefault("KERAS_BACKEND", "tensorflow")

import keras
import numpy as np
import tensorflow as tf
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_sample_weight

from hwad.data.dataset import Rows

tf.get_logger().setLevel("ERROR")
# One thread keeps sums in one order, so that a seed gives the same result on any number of cores.
with suppress(RuntimeError):
    tf.config.threading.set_intra_op_parallelism_threads(1)
    tf.config.threading.set_inter_op_parallelism_threads(1)

BETA_1, BETA_2, EPSILON = 0.9, 0.999, 1e-7
BLOCK_ROWS = 8192


def build_model(network: Any, columns: int, outputs: int) -> Any:
    """One output is a score, and more are classes."""
    layers = [keras.Input((columns,))]
    for units in network.units:
        layers.append(keras.layers.Dense(units, network.activation))
        if network.dropout:
            layers.append(keras.layers.Dropout(network.dropout))
    return keras.Sequential([*layers, keras.layers.Dense(outputs, "softmax" if outputs > 1 else None)])


def outputs_of(model: Any, X: np.ndarray) -> np.ndarray:
    """Calls the model directly: `predict` would trace it and feed it 32 rows at a time."""
    X = np.asarray(X, dtype=np.float32)
    blocks = [model(X[start : start + BLOCK_ROWS], training=False).numpy() for start in range(0, len(X), BLOCK_ROWS)]
    found = np.vstack(blocks).astype(float)
    return found / found.sum(axis=1, keepdims=True) if found.shape[1] > 1 else found


def load_dense_network(content: bytes) -> Any:
    config = json.loads(zipfile.ZipFile(io.BytesIO(content)).read("config.json"))
    kinds = {config["class_name"], *(layer["class_name"] for layer in config["config"]["layers"])}
    if not kinds <= {"Sequential", "InputLayer", "Dense", "Dropout"}:
        raise ValueError("the network has layers that hwad does not use")
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "network.keras")).write_bytes(content)
        return keras.saving.load_model(path, compile=False, safe_mode=True)


class Trainer:
    def __init__(self, network: Any, train: Rows, watch: Rows, outputs: int) -> None:
        self.network, self.size = network, len(train.y)
        self.model = build_model(network, train.X.shape[1], outputs)
        # A score's mean and SD.
        self.scale = (train.y.mean(), train.y.std() or 1.0) if outputs == 1 else None
        self.weights = [variable.value for variable in self.model.trainable_variables]
        self.moments = [[tf.Variable(tf.zeros_like(weight)) for weight in self.weights] for _ in range(2)]
        self.train_data, self.watch_data = self._tensors(train), self._tensors(watch)
        self.epoch = tf.function(self._epoch, autograph=False).get_concrete_function(
            tf.TensorSpec([self.size], tf.int32), tf.TensorSpec([], tf.float32), self.train_data, self.watch_data
        )

    def _tensors(self, rows: Rows) -> tuple[Any, Any, Any]:
        if self.scale:
            standardised = (rows.y - self.scale[0]) / self.scale[1]
            return tf.constant(rows.X, tf.float32), tf.constant(standardised, tf.float32), tf.ones(len(rows.y))
        weights = compute_sample_weight(self.network.class_weight, rows.y)
        return (tf.constant(rows.X, tf.float32), tf.constant(rows.y, tf.int32), tf.constant(weights, tf.float32))

    def _loss(self, X: Any, y: Any, weights: Any, training: bool) -> Any:
        for layer in self.model.layers[:-1]:
            X = layer.call(X, training=training)
        last = self.model.layers[-1]
        logits = tf.nn.bias_add(tf.matmul(X, last.kernel), last.bias)
        if self.scale:
            return tf.reduce_mean(tf.square(logits[:, 0] - y))
        return tf.reduce_mean(weights * tf.nn.sparse_softmax_cross_entropy_with_logits(y, logits))

    def _epoch(self, order: Any, steps_done: Any, train: tuple[Any, ...], watch: tuple[Any, Any, Any]) -> Any:
        """One pass over the training rows; returns the loss on the watched rows."""
        batch_size = self.network.batch_size

        def step(start: Any, count: Any) -> tuple[Any, Any]:
            X, y, weights = (tf.gather(tensor, order[start : start + batch_size]) for tensor in train)
            gradients = tf.gradients(self._loss(X, y, weights, training=True), self.weights)
            count += 1
            shared = {"beta1_power": BETA_1**count, "beta2_power": BETA_2**count, "lr": self.network.learning_rate}
            shared |= {"beta1": BETA_1, "beta2": BETA_2, "epsilon": EPSILON}
            shared = {name: tf.convert_to_tensor(value, tf.float32) for name, value in shared.items()}
            # The fused kernel is Keras's Adam in one operation. It writes in place, so all gradients come first.
            with tf.control_dependencies(gradients):
                for weight, first, second, gradient in zip(self.weights, *self.moments, gradients, strict=True):
                    tf.raw_ops.ResourceApplyAdam(
                        var=weight.handle, m=first.handle, v=second.handle, grad=gradient, **shared
                    )
            return start + batch_size, count

        tf.while_loop(lambda start, _: start < self.size, step, (0, steps_done), parallel_iterations=1)
        return self._loss(*watch, training=False)

    def _reset(self, random: np.random.Generator) -> None:
        for layer in self.model.layers:
            if isinstance(layer, keras.layers.Dense):
                limit = np.sqrt(6 / sum(layer.kernel.shape))  # Glorot, as Dense initialises itself
                layer.kernel.assign(random.uniform(-limit, limit, layer.kernel.shape).astype(np.float32))
                layer.bias.assign(np.zeros(layer.bias.shape, np.float32))
            else:
                layer.seed_generator.state.assign([random.integers(2**31), 0])
        for moment in (*self.moments[0], *self.moments[1]):
            moment.assign(np.zeros(moment.shape, np.float32), read_value=False)

    def train(self, random: np.random.Generator) -> Any:
        """Train from new weights, and return the model with those of its best epoch."""
        self._reset(random)
        steps = -(-self.size // self.network.batch_size)
        best_loss, best_epoch, best_weights = np.inf, 0, None
        for epoch in range(self.network.max_epochs):
            order = tf.constant(random.permutation(self.size), tf.int32)
            loss = float(self.epoch(order, tf.constant(epoch * steps, tf.float32), self.train_data, self.watch_data))
            if loss < best_loss:
                best_loss, best_epoch, best_weights = loss, epoch, [weight.numpy() for weight in self.weights]
            elif epoch - best_epoch >= self.network.patience:
                break
        else:
            warnings.warn("The network was still improving at max_epochs.", ConvergenceWarning, stacklevel=1)
        if best_weights is None:
            raise FloatingPointError("The network's loss is not finite. Lower its learning rate.")
        if self.scale:
            mean, spread = np.float32(self.scale[0]), np.float32(self.scale[1])
            best_weights[-2:] = best_weights[-2] * spread, best_weights[-1] * spread + mean
        for weight, best in zip(self.weights, best_weights, strict=True):
            weight.assign(best, read_value=False)
        return self.model
