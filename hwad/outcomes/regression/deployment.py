"""What a saved regressor adds: conformal intervals, and the scores of another table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset
from hwad.deploy.model import SavedModel
from hwad.deploy.reader import Reader
from hwad.errors import HwadError
from hwad.outcomes.regression import training
from hwad.outcomes.regression.labels import scores_in
from hwad.outcomes.regression.trained import TrainedRegressor
from hwad.stats.curves import conformal_margin
from hwad.stats.held_out import Predictions
from hwad.stats.privacy import FEWEST_PEOPLE, enough

if TYPE_CHECKING:
    from hwad.report.result import Result


def for_saving(trained: TrainedRegressor, held_out: Result, coverage: float) -> tuple[TrainedRegressor, np.ndarray]:
    """With the distance from a prediction to either end of its interval."""
    row, y, _, predicted = held_out.pooled
    return trained, np.array([conformal_margin(np.abs(y - predicted), held_out.people[row], coverage)])


def card_sentences(trained: TrainedRegressor, cutoffs: np.ndarray, coverage: float) -> str:
    if np.isinf(cutoffs[0]):
        return f"Too few people were held out for a conformal interval of {coverage:.0%}, so it is unbounded."
    return (
        f"Conformal intervals reach {cutoffs[0]:.3g} to either side of a prediction. They aim at {coverage:.0%} "
        "coverage,"
        " on average over people like those in training."
    )


def equation(trained: TrainedRegressor, dataset: Dataset) -> tuple[str, dict[str, list[float]]]:
    found = training.equation(trained.tuned, dataset.rows)
    return ("The sum is the predicted score.", found.terms()) if found else ("", {})


def is_whole(model: SavedModel) -> bool:
    return len(model.cutoffs) == 1


def prediction_columns(model: SavedModel, output: np.ndarray) -> dict[str, np.ndarray]:
    predicted, margin = output[:, 0], model.cutoffs[0]
    return {"predicted": predicted, "lower": predicted - margin, "upper": predicted + margin}


def explained_output(model: SavedModel, output: np.ndarray) -> int:
    return 0


def row_rules(model: Reader, cells: Cells, target: str) -> list[tuple[str, Any]]:
    return [("no label", lambda rows: np.isfinite(scores_in(rows, target)))]


def labels_in(model: Reader, cells: Cells, target: str) -> np.ndarray:
    return scores_in(cells, target)


def check_cohort(model: Reader, source: str, y: np.ndarray, people: np.ndarray) -> None:
    if not enough(people) or not np.ptp(y):
        raise HwadError(
            f"Too few rows of {source} are left. Validation needs {FEWEST_PEOPLE} people or more, with different "
            "scores."
        )


def check_prevalence(model: SavedModel, prevalence: float | None) -> None:
    if prevalence:
        raise HwadError("--prevalence needs a model of two classes. Leave it out.")


def validation_details(model: SavedModel, predictions: Predictions, prevalence: float | None) -> dict[str, Any]:
    within = np.abs(predictions.y - predictions.predicted) <= model.cutoffs[0]
    return {"coverage": model.about["coverage"], "covered": float(within.mean())}
