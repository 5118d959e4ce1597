"""A seeded stand-in for DARWIN, with its columns and without its defects. It describes no real person."""

from dataclasses import replace

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.data.reading.frames import cells_of_frame
from hwad.studies.darwin.table import COLUMNS, FEATURES, TASKS, darwin_dataset
from hwad.studies.sizes import check_synthetic

# Typical size, spread on the log scale, and response to impairment. Times rise and speeds fall.
SHAPES = {
    "air_time": (3500, 1.0, 0.6),
    "disp_index": (9e-6, 0.3, 0.3),
    "gmrt_in_air": (190, 0.55, -0.3),
    "gmrt_on_paper": (170, 0.5, -0.35),
    "max_x_extension": (1750, 0.4, 0.05),
    "max_y_extension": (4900, 0.35, 0.05),
    "mean_acc_in_air": (0.26, 0.6, 0.0),
    "mean_acc_on_paper": (0.15, 0.25, -0.1),
    "mean_jerk_in_air": (0.036, 0.7, 0.0),
    "mean_jerk_on_paper": (0.018, 0.2, -0.1),
    "mean_speed_in_air": (2.9, 0.55, -0.25),
    "mean_speed_on_paper": (2.7, 0.55, -0.4),
    "num_of_pendown": (6, 0.6, 0.25),
    "paper_time": (5800, 0.5, 0.45),
    "pressure_mean": (1800, 0.2, -0.35),
    "pressure_var": (140_000, 0.65, 0.05),
}
PATIENT_SHARE = 89 / 174
# The classes' distance in impairment, in standard deviations; it caps the AUC near 0.92.
SEPARATION = 2.0
# The correlation of a person's own style between any two tasks.
PERSONAL = 0.4


def synthetic_darwin_table(participants: int = 174, seed: int = 0) -> pd.DataFrame:
    random = np.random.default_rng(seed)
    patient = np.arange(participants) < round(participants * PATIENT_SHARE)
    impairment = SEPARATION * (patient - 0.5) + random.normal(size=participants)
    size, spread, response = np.array(list(SHAPES.values())).T
    style = random.normal(size=(participants, 1, len(SHAPES)))
    noise = random.normal(size=(participants, TASKS, len(SHAPES)))
    demand = random.uniform(0.3, 1.0, size=(TASKS, 1))
    level = impairment[:, None, None] * demand * response + np.sqrt(PERSONAL) * style + np.sqrt(1 - PERSONAL) * noise
    values = size * np.exp(spread * (level + 0.5 * random.normal(size=(TASKS, len(SHAPES)))))
    features = dict(zip(SHAPES, values.transpose(2, 0, 1), strict=True))
    for count in ("air_time", "paper_time", "num_of_pendown", "max_x_extension", "max_y_extension"):
        features[count] = np.ceil(features[count])
    features["total_time"] = features["air_time"] + features["paper_time"]
    features["mean_gmrt"] = (features["gmrt_in_air"] + features["gmrt_on_paper"]) / 2
    table = pd.DataFrame(
        np.stack([features[name] for name in FEATURES], axis=2).reshape(participants, -1), columns=COLUMNS
    )
    ids = pd.Series([f"synthetic{seed}_{number + 1}" for number in range(participants)], name="ID")
    return pd.concat([ids, table, pd.Series(np.where(patient, "P", "H"), name="class")], axis=1)


def load_darwin_synthetic(participants: int = 174, seed: int = 0) -> Dataset:
    """A synthetic table with DARWIN's columns.

    Parameters
    ----------
    participants, seed : int

    Examples
    --------
    >>> hwad.load_darwin_synthetic(50).X.shape
    (50, 450)
    """
    check_synthetic(participants, seed, 20, 100_000)
    cells = cells_of_frame(synthetic_darwin_table(participants, seed), "the synthetic table")
    return replace(darwin_dataset("darwin_synthetic", cells), synthetic=True)
