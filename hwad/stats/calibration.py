"""How well predicted risks agree with what is observed."""

import numpy as np
from scipy.special import expit, logit, stdtrit

from hwad.stats.resampled import Estimate


def quantile_bins(risk: np.ndarray, bins: int = 10) -> np.ndarray:
    return np.searchsorted(np.quantile(risk, np.linspace(0, 1, bins + 1)[1:-1]), risk)


def _logits(risk: np.ndarray, people: int) -> np.ndarray:
    """A risk of exactly 0 or 1 has no logit, and stands for half a person. No other risk is changed."""
    half_a_person = 0.5 / people
    return logit(np.select([risk <= 0, risk >= 1], [half_a_person, 1 - half_a_person], risk))


def _logistic(
    design: np.ndarray, outcome: np.ndarray, offset: np.ndarray | float, weights: np.ndarray
) -> np.ndarray | None:
    """Maximum likelihood by damped Newton steps; None where no maximum exists, as under perfect separation."""
    coefficients = np.zeros(design.shape[1])
    for _ in range(60):
        fitted = expit(design @ coefficients + offset)
        curvature = design.T @ (design * (weights * fitted * (1 - fitted))[:, None])
        if not curvature.any() or np.linalg.cond(curvature) > 1e10:
            break
        step = np.linalg.solve(curvature, design.T @ (weights * (outcome - fitted)))
        coefficients += step / max(1.0, float(np.abs(step).max()))
        if np.abs(step).max() < 1e-9:
            return coefficients
    return None


def _last_coefficient(
    design: np.ndarray, outcome: np.ndarray, offset: np.ndarray | float, people: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """With its variance: the sandwich estimate by person, or if larger the model's with each person counted once."""
    coefficients = _logistic(design, outcome, offset, weights)
    if coefficients is None:
        return np.nan, np.nan
    fitted = expit(design @ coefficients + offset)
    inverse = np.linalg.inv(design.T @ (design * (weights * fitted * (1 - fitted))[:, None]))
    influence = np.bincount(people, (design @ inverse[-1]) * weights * (outcome - fitted))
    return float(coefficients[-1]), float(max(influence @ influence, inverse[-1, -1] * len(people) / len(influence)))


def calibration_line(
    outcome: np.ndarray, risk: np.ndarray, people: np.ndarray, weights: np.ndarray | None = None
) -> Estimate:
    """The calibration slope (ideally 1), and the intercept with the slope held at 1 (ideally 0), with intervals."""
    names, codes = np.unique(people, return_inverse=True)
    logits, ones = _logits(risk, len(names)), np.ones((len(risk), 1))
    weights = ones[:, 0] if weights is None else weights
    slope = _last_coefficient(np.column_stack([ones, logits]), outcome, 0.0, codes, weights)
    values, variances = np.transpose([slope, _last_coefficient(ones, outcome, logits, codes, weights)])
    margin = stdtrit(len(names) - 2, 0.975) * np.sqrt(variances)
    return Estimate(values, values - margin, values + margin, np.full(2, np.nan))


def observed_risk(values: np.ndarray, people: np.ndarray) -> tuple[float, float, float]:
    """The mean of weighted cases, with its 95% interval on the logit scale, in which each person counts once."""
    mean, codes = values.mean(), np.unique(people, return_inverse=True)[1]
    error = np.linalg.norm(np.bincount(codes, values - mean)) / len(values)
    margin = stdtrit(codes.max(), 0.975) * error / max(mean * (1 - mean), 1e-12)
    return float(mean), float(expit(logit(mean) - margin)), float(expit(logit(mean) + margin))
