"""What a saved model of progression adds: its columns in `predict`, and the follow-up of another table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset
from hwad.deploy.model import SavedModel
from hwad.deploy.reader import Reader
from hwad.errors import HwadError
from hwad.outcomes.classification import deployment as of_classes
from hwad.outcomes.classification.trained import Trained
from hwad.outcomes.progression import training
from hwad.outcomes.progression.labels import check_horizon, follow_up_in, has_status
from hwad.outcomes.progression.outcome import Progression
from hwad.stats.held_out import Predictions
from hwad.stats.privacy import FEWEST_PEOPLE

if TYPE_CHECKING:
    from hwad.report.result import Result


def for_saving(trained: Trained, held_out: Result, coverage: float) -> tuple[Trained, np.ndarray]:
    return of_classes.with_limited_risks(trained, held_out), np.empty(0)


def card_sentences(trained: Trained, cutoffs: np.ndarray, coverage: float) -> str:
    return of_classes.cut_sentences(trained)


def equation(trained: Trained, dataset: Dataset) -> tuple[str, dict[str, list[float]]]:
    text = (
        "The sum is the log of the event's hazard ratio against the training mean. `predict` gives the absolute risk, "
        "which also rests on the baseline hazards, any competing event and the calibration."
    )
    return (text, found.terms()) if (found := training.equation(trained.tuned, dataset.rows)) else ("", {})


def is_whole(model: SavedModel) -> bool:
    return model.trained.naive is not None


def prediction_columns(model: SavedModel, proba: np.ndarray) -> dict[str, np.ndarray]:
    if not (learned := model.trained.learned):
        return {"risk": proba[:, 1]}
    return {
        "risk": proba[:, 1],
        "decision": of_classes.decided_by_cuts(proba[:, 1], learned, ("low risk", "high risk")),
    }


def explained_output(model: SavedModel, proba: np.ndarray) -> int:
    return 0


def row_rules(model: Reader, cells: Cells, target: str) -> list[tuple[str, Any]]:
    return [("no label", lambda rows: has_status(rows, target))]


def labels_in(model: Reader, cells: Cells, target: str) -> np.ndarray:
    assert isinstance(model.outcome, Progression)
    return follow_up_in(cells, target, cells.find(model.about["reading"]["time"]), model.outcome)


def check_cohort(model: Reader, source: str, y: np.ndarray, people: np.ndarray) -> None:
    assert isinstance(model.outcome, Progression)
    # One row for each person: their case, or else their longest follow-up.
    order = np.lexsort((-y["time"], -y["case"]))
    once = y[order[np.unique(people[order], return_index=True)[1]]]
    remedy = f"{source} cannot validate this model; check that its times have training's unit."
    check_horizon(once, model.outcome.until, FEWEST_PEOPLE, FEWEST_PEOPLE, remedy)


def check_prevalence(model: SavedModel, prevalence: float | None) -> None:
    if prevalence:
        raise HwadError("--prevalence needs a model of two classes. Leave it out.")


def validation_details(model: SavedModel, predictions: Predictions, prevalence: float | None) -> dict[str, Any]:
    return {}
