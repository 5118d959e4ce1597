"""A seeded, synthetic cohort of older people, with later dementia, death and memory. It describes no real person."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.data.table import load_table
from hwad.errors import HwadError
from hwad.studies.sizes import check_synthetic

STATUS, TIME, LATER = "status", "years", "memory_after_3_years"
DEFAULT_HORIZON, LONGEST_FOLLOW_UP = 5.0, 12.0


def synthetic_ageing_table(participants: int = 800, seed: int = 0) -> pd.DataFrame:
    """Hidden pathology raises the hazard of dementia and lowers memory. The markers show it with noise."""
    random = np.random.default_rng(seed)

    def noise() -> np.ndarray:
        return random.normal(size=participants)

    age, alleles, male = noise(), random.binomial(2, 0.18, participants), random.random(participants) < 0.45
    pathology, education = 0.4 * age + 0.5 * alleles + noise(), noise()
    memory = -0.5 * pathology + 0.3 * education + 0.8 * noise()
    ends = {
        "censored": np.minimum(random.uniform(1, 1.5 * LONGEST_FOLLOW_UP, participants), LONGEST_FOLLOW_UP),
        "dementia": 30 * random.weibull(1.3, participants) * np.exp(-0.6 * pathology + 0.3 * memory - 0.2 * age),
        "death": 25 * random.weibull(1.3, participants) * np.exp(-0.5 * age - 0.3 * male),
    }
    columns = {
        "id": [f"synthetic{seed}_{number + 1}" for number in range(participants)],
        "age": (74 + 6 * age).round(1),
        "sex": np.where(male, "male", "female"),
        "education": (13 + 3 * education).round(),
        "apoe4": alleles,
        "memory": (50 + 10 * memory).round(1),
        "hippocampus": (7 - 0.35 * pathology - 0.2 * age + 0.6 * noise()).round(2),
        "ptau": np.exp(0.35 * pathology + 0.3 * noise()).round(3),
        "cholesterol": np.where(random.random(participants) < 0.1, np.nan, (5.2 + noise()).round(1)),
        STATUS: np.array(list(ends))[np.argmin(list(ends.values()), axis=0)],
        TIME: np.min(list(ends.values()), axis=0).round(2),
        LATER: (47 + 6 * memory - 4 * pathology + 7 * noise()).round(1),
    }
    return pd.DataFrame(columns)


def load_ageing_synthetic(participants: int = 800, seed: int = 0, outcome: Any = None) -> Dataset:
    """A synthetic cohort for progression to dementia, with death competing, or for memory three years later.

    Parameters
    ----------
    participants, seed : int
    outcome : "regression" or Progression
        The cohort names its own events, and the horizon is five years unless it is given.

    Examples
    --------
    >>> hwad.load_ageing_synthetic(300, outcome="regression").X.shape
    (300, 8)
    """
    check_synthetic(participants, seed, 20, 200_000)
    table, kind = synthetic_ageing_table(participants, seed), getattr(outcome, "kind", outcome)
    if kind == "regression":
        dataset = load_table(table.drop(columns=[STATUS, TIME]), LATER, outcome=outcome)
    elif hasattr(outcome, "horizon"):
        roles = {} if outcome.event else {"event": "dementia", "competing": "death"}
        outcome = replace(outcome, **roles, horizon=outcome.horizon or DEFAULT_HORIZON)
        dataset = load_table(table.drop(columns=LATER), STATUS, time=TIME, outcome=outcome)
    else:
        raise HwadError("The synthetic ageing cohort has no classes. Add outcome=progression or outcome=regression.")
    return replace(dataset, name="ageing_synthetic", synthetic=True)
