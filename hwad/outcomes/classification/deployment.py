"""What a saved classifier adds: limits on its risks, conformal sets, and the labels of another table."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset, folded
from hwad.deploy.model import SavedModel
from hwad.deploy.reader import Reader
from hwad.errors import HwadError, listed
from hwad.outcomes.classification.trained import Trained
from hwad.outcomes.classification.training import log_odds_of
from hwad.outcomes.equations import Equation
from hwad.stats.curves import conformal_cutoffs
from hwad.stats.held_out import Predictions
from hwad.stats.privacy import FEWEST_PEOPLE, enough

if TYPE_CHECKING:
    from hwad.report.result import Result

# Far from the training rows a sigmoid rounds to 0 or 1.
SMALLEST_RISK = 1e-9
INDETERMINATE = "indeterminate"


def with_limited_risks(trained: Trained, held_out: Result) -> Trained:
    """No cohort can justify a risk of exactly 0 or 1."""
    stepwise = held_out.description["facts"].get("stepwise_calibration")
    return trained.with_risk_limit(
        0.5 / (held_out.configuration.data["participants"] + 1) if stepwise else SMALLEST_RISK
    )


def for_saving(trained: Trained, held_out: Result, coverage: float) -> tuple[Trained, np.ndarray]:
    """With the probability from which each class enters a conformal set."""
    trained, (row, y, proba, _) = with_limited_risks(trained, held_out), held_out.pooled
    return trained, conformal_cutoffs(y, trained.bounded(proba), held_out.people[row], coverage)


def cut_sentences(trained: Trained) -> str:
    cuts = "".join(f"The stored {name.replace('_', '-')} cut is {cut:.4f}. " for name, cut in trained.learned.items())
    return f"{cuts}No risk comes closer to 0 or 1 than {trained.risk_limit:.2g}."


def card_sentences(trained: Trained, cutoffs: np.ndarray, coverage: float) -> str:
    return (
        f"{cut_sentences(trained)} Conformal sets aim at {coverage:.0%} coverage in each class, for people like those"
        " in training."
    )


def equation(trained: Trained, dataset: Dataset) -> tuple[str, dict[str, list[float]]]:
    """For a linear model's card: what the sum of the terms is, and each term's coefficient in each column."""
    classes, table = dataset.classes, dataset.rows
    exact = [log_odds_of(member, table, with_calibration=True) for member in trained.members if len(classes) == 2]
    if exact and all(exact):
        averaged = ", averaged over the columns" if len(exact) > 1 else ""
        return f"The risk of {classes[1]} is 1 / (1 + exp(-sum)){averaged}.", Equation.terms(*filter(None, exact))
    in_turn = ", column by column," if len(classes) > 2 else ""
    text = (
        f"The sum is{in_turn} the log-odds of {listed(classes[1:], 20)} against {classes[0]} in the model before "
        "calibration. "
        "`predict` gives the calibrated probabilities, which differ."
    )
    return (text, found.terms()) if (found := log_odds_of(trained.tuned, table)) else ("", {})


def decided_by_cuts(risk: np.ndarray, learned: dict[str, float], names: Sequence[str]) -> np.ndarray:
    """`names` are those of a low and a high risk."""
    zones = np.array([names[0], INDETERMINATE, names[1]], dtype=object)
    return zones[(risk >= min(learned.values())).astype(int) + (risk >= max(learned.values()))]


def is_whole(model: SavedModel) -> bool:
    return isinstance(model.trained, Trained) and len(model.cutoffs) == len(model.trained.divisors) == len(
        model.outcome.classes
    )


def prediction_columns(model: SavedModel, proba: np.ndarray) -> dict[str, np.ndarray]:
    classes, learned = np.array(model.outcome.classes, dtype=object), model.trained.learned
    decided = decided_by_cuts(proba[:, 1], learned, model.classes) if learned else classes[model.trained.decide(proba)]
    members, which = np.unique(proba >= model.cutoffs, axis=0, return_inverse=True)
    sets = np.array(["{" + "|".join(classes[each]) + "}" for each in members], dtype=object)
    return {f"p_{name}": proba[:, code] for code, name in enumerate(classes)} | {
        "decision": decided,
        "conformal_set": sets[which],
    }


def explained_output(model: SavedModel, proba: np.ndarray) -> np.ndarray | int:
    """Explanations point towards the positive class, or with more classes towards the decided one."""
    return 0 if len(model.classes) == 2 else model.trained.decide(proba)


def row_rules(model: Reader, cells: Cells, target: str) -> list[tuple[str, Any]]:
    """Each reason for leaving rows of another table out, with a function that marks the rows to keep."""
    labelled = cells.take(pd.notna(cells.labels(target)))
    left_out = sorted(set(labelled.labels(target)[labels_in(model, labelled, target) < 0]))
    return [
        ("no label", lambda rows: pd.notna(rows.labels(target))),
        (f"a label that training left out ({listed(left_out)})", lambda rows: labels_in(model, rows, target) >= 0),
    ]


def check_cohort(model: Reader, source: str, y: np.ndarray, people: np.ndarray) -> None:
    if len(set(y)) < 2:
        raise HwadError(f"The rows left in {source} have one class. Validation needs at least two.")
    if sum(enough(people[y == code]) for code in set(y)) < 2:
        raise HwadError(
            f"Too few rows of {source} are left. Validation needs two classes of {FEWEST_PEOPLE} people or more."
        )


def labels_in(model: Reader, cells: Cells, target: str) -> np.ndarray:
    """Each row's class code, or -1 for a label that training left out."""
    classes, labels = model.outcome.classes, cells.labels(target)
    # A class's own name counts as a label too, unless it is a number, which may be another label of the source.
    codes = {folded(name): code for code, name in enumerate(classes) if not name.lstrip("-").isdigit()}
    codes |= {label: classes.index(name) for label, name in model.about["reading"]["classes"].items()}
    unknown = sorted({label for label in labels if folded(label) not in codes})
    if unknown and not model.about["reading"]["chose_classes"]:
        raise HwadError(
            f"'{target}' has labels that the model does not know: {listed(unknown)}. Use: {listed(classes)}."
        )
    return np.array([codes.get(folded(label), -1) for label in labels], dtype=int)


def check_prevalence(model: SavedModel, prevalence: float | None) -> None:
    if prevalence and len(model.classes) > 2:
        raise HwadError("--prevalence needs a model of two classes. Leave it out.")


def validation_details(model: SavedModel, predictions: Predictions, prevalence: float | None) -> dict[str, Any]:
    y, sets = predictions.y, predictions.output >= model.cutoffs
    return {
        "prevalence": prevalence or float((y == 1).mean()),
        "coverage": model.about["coverage"],
        "conformal": [
            {"Class": name, "Rows": int((y == code).sum()), "Coverage": float(sets[y == code, code].mean())}
            | {"Mean set size": float(sets[y == code].sum(axis=1).mean())}
            for code, name in enumerate(model.outcome.classes)
            if code in y
        ],
    }
