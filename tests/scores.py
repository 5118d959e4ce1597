"""The built-in metrics on plain arrays."""

import numpy as np

import hwad
from hwad.stats.held_out import Predictions


def weighted_metrics(y, proba, predicted, weights):
    outcome = hwad.Classification(tuple(map(str, range(proba.shape[1]))))
    return outcome.weighted_scores(Predictions(np.arange(len(y)), y, proba, predicted), weights, {})


def metrics(y, proba, predicted):
    return {name: each[0] for name, each in weighted_metrics(y, proba, predicted, np.ones((1, len(y)))).items()}
