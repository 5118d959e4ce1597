"""A seeded, synthetic table of four memory clinics, on which the manual's examples run. It describes no real person."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.data.table import load_table
from hwad.studies.sizes import check_synthetic

SHARE_OF_PATIENTS = {"north": 0.35, "east": 0.4, "south": 0.45, "west": 0.4}
# Left in the table on purpose, so that the tutorial's audit has something to find.
NOT_MEASURED = 999


def synthetic_clinic_table(participants: int = 400, seed: int = 0) -> pd.DataFrame:
    """The disease lowers memory and the hippocampus and raises p-tau. Sex and cholesterol say nothing about it."""
    random = np.random.default_rng(seed)

    def noise() -> np.ndarray:
        return random.normal(size=participants)

    site = random.choice(list(SHARE_OF_PATIENTS), participants)
    ill = random.random(participants) < pd.Series(site).map(SHARE_OF_PATIENTS).to_numpy()
    pathology, age, education = 1.5 * ill + 0.6 * noise(), 0.5 * ill + noise(), noise()
    columns = {
        "id": [f"synthetic{seed}_{number + 1}" for number in range(participants)],
        "site": site,
        "age": (72 + 6 * age).round(1),
        "sex": random.choice(["female", "male"], participants),
        "education": (13 + 3 * education).round().astype(int),
        "apoe4": random.binomial(2, np.where(ill, 0.3, 0.15)),
        "memory": (54 - 6 * pathology + 2 * education + 8 * noise()).round(1),
        "hippocampus": (7.2 - 0.35 * pathology - 0.2 * age + 0.6 * noise()).round(2),
        "ptau": np.exp(0.3 * pathology + 0.35 * noise()).round(3),
        "cholesterol": np.where(random.random(participants) < 0.08, NOT_MEASURED, (5.2 + 0.9 * noise()).round(1)),
        "diagnosis": np.where(ill, "AD", "control"),
    }
    return pd.DataFrame(columns)


def load_clinic_synthetic(participants: int = 400, seed: int = 0) -> Dataset:
    """A synthetic table of four memory clinics, for telling Alzheimer's disease from controls.

    Parameters
    ----------
    participants, seed : int

    Examples
    --------
    >>> hwad.load_clinic_synthetic(100).classes
    ('control', 'AD')
    """
    check_synthetic(participants, seed, 20, 200_000)
    dataset = load_table(synthetic_clinic_table(participants, seed), "diagnosis", id="id", site="site")
    return replace(dataset, name="clinic_synthetic", synthetic=True)
