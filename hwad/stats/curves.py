"""ROC and decision curves, predictive values, conformal cut-offs and set overlap."""

import math
from collections.abc import Sequence
from itertools import combinations

import numpy as np

from hwad.stats.metrics import roc_counts

ROC_GRID = np.linspace(0, 1, 101)


def roc_points(positive: np.ndarray, risk: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    false, true, _ = roc_counts(positive, risk)
    return np.append(0, false / false[-1]), np.append(0, true / true[-1])


def net_benefit(
    outcome: np.ndarray, risk: np.ndarray, thresholds: np.ndarray, weights: np.ndarray | float = 1.0
) -> np.ndarray:
    true, false = ((risk >= thresholds[:, None]) @ (each * weights) for each in (outcome, ~outcome))
    return (true - false * thresholds / (1 - thresholds)) / len(risk)


def predictive_values(
    sensitivity: np.ndarray, specificity: np.ndarray, prevalence: float
) -> tuple[np.ndarray, np.ndarray]:
    true_positive, true_negative = sensitivity * prevalence, specificity * (1 - prevalence)
    with np.errstate(invalid="ignore"):
        return (
            true_positive / (true_positive + 1 - prevalence - true_negative),
            true_negative / (true_negative + prevalence - true_positive),
        )


def conformal_cutoffs(y: np.ndarray, proba: np.ndarray, participants: np.ndarray, coverage: float) -> np.ndarray:
    """For each class, the probability from which it enters the prediction set; from held-out predictions.

    Repeated predictions of one participant count as one in the small-sample correction.
    """
    cutoffs = np.zeros(proba.shape[1])
    for code in range(len(cutoffs)):
        own, people = np.sort(proba[y == code, code]), len(np.unique(participants[y == code]))
        if allowed_misses := math.floor(round((people + 1) * (1 - coverage), 9)):
            cutoffs[code] = own[math.ceil(allowed_misses * len(own) / people) - 1]
    return cutoffs


def conformal_margin(errors: np.ndarray, participants: np.ndarray, coverage: float) -> float:
    """The quantile of held-out absolute errors that a new one stays within. Each participant counts as one."""
    _, codes, sizes = np.unique(participants, return_inverse=True, return_counts=True)
    level = math.ceil(round((len(sizes) + 1) * coverage, 9)) / len(sizes)
    if level > 1:
        return np.inf
    return float(np.quantile(errors, level - 1e-12, weights=1 / sizes[codes], method="inverted_cdf"))


def mean_jaccard(sets: Sequence[set[str]]) -> float:
    overlaps = [len(one & other) / len(one | other) for one, other in combinations(sets, 2)]
    return float(np.mean(overlaps)) if overlaps else np.nan


def permutation_p(observed: float, permuted: np.ndarray) -> float:
    return float((1 + (permuted >= observed - 1e-12).sum()) / (1 + len(permuted)))
