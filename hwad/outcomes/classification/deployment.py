"""What a saved classifier adds: limits on its risks, conformal sets, and the labels of another table."""

from typing import TYPE_CHECKING, Any

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset, folded
from hwad.deploy.model import SavedModel
from hwad.deploy.reader import Reader
from hwad.errors import HwadError, listed
from hwad.outcomes.classification.equations import log_odds_of
from hwad.outcomes.classification.trained import Trained
from hwad.stats.curves import conformal_cutoffs
from hwad.stats.held_out import Predictions

if TYPE_CHECKING:
    from hwad.report.result import Result

# Far from the training rows a sigmoid rounds to 0 or 1.
SMALLEST_RISK = 1e-9
INDETERMINATE = "indeterminate"


def for_saving(trained: Trained, held_out: "Result", coverage: float) -> tuple[Trained, np.ndarray]:
    """With the probability from which each class enters a conformal set."""
    stepwise = held_out.description["facts"].get("stepwise_calibration")
    # No cohort can justify a risk of exactly 0 or 1.
    trained = trained.with_risk_limit(
        0.5 / (held_out.configuration.data["participants"] + 1) if stepwise else SMALLEST_RISK
    )
    row, y, proba, _ = held_out.pooled
    return trained, conformal_cutoffs(y, trained.bounded(proba), held_out.people[row], coverage)


def card_sentences(trained: Trained, coverage: float) -> str:
    cuts = "".join(f"The stored {name.replace('_', '-')} cut is {cut:.4f}. " for name, cut in trained.learned.items())
    return (
        f"{cuts}No risk comes closer to 0 or 1 than {trained.risk_limit:.2g}. Conformal sets aim at {coverage:.0%}"
        " coverage in each class, for people like those in training."
    )


def equation(trained: Trained, dataset: Dataset) -> tuple[str, dict[str, list[float]]]:
    """For a linear model's card: how to use the terms, and each term's coefficient in each column."""
    outcome, table = dataset.outcome, dataset.rows
    exact = [log_odds_of(member, table, with_calibration=True) for member in trained.members] if outcome.binary else []
    if equations := [each for each in exact if each] if all(exact) else []:
        text = f"The risk of {outcome.classes[1]} is 1 / (1 + exp(-sum))" + (
            ", averaged over the columns." if len(exact) > 1 else "."
        )
    elif equations := [each for each in [log_odds_of(trained.tuned, table)] if each]:
        text = (
            f"The sum is the log-odds of {listed(outcome.classes[1:], 20)} against {outcome.classes[0]} in the "
            "model before "
            "calibration. `predict` gives the calibrated probabilities, which differ."
        )
    else:
        return "", {}
    terms = dict.fromkeys(term for each in equations for term in each.coefficients)
    rows = {
        term: [slope for each in equations for slope in each.coefficients.get(term, 0 * each.intercept)]
        for term in terms
    }
    text = (
        f"Add each term's value times its coefficient to the intercept; a level is 1 or 0. {text} This holds for a row "
        "without missing numbers or rare categories, after any harmonisation."
    )
    return text, {"(intercept)": [value for each in equations for value in each.intercept]} | rows


def is_whole(model: SavedModel) -> bool:
    return len(model.cutoffs) == len(model.trained.divisors) == len(model.outcome.classes)


def prediction_columns(model: SavedModel, proba: np.ndarray) -> dict[str, np.ndarray]:
    classes, learned = np.array(model.outcome.classes, dtype=object), model.trained.learned
    decided = classes[(proba[:, 1] >= max(learned.values())).astype(int) if learned else model.trained.decide(proba)]
    if "rule_out" in learned:
        decided[(proba[:, 1] >= learned["rule_out"]) & (proba[:, 1] < learned["rule_in"])] = INDETERMINATE
    members, which = np.unique(proba >= model.cutoffs, axis=0, return_inverse=True)
    sets = np.array(["{" + "|".join(classes[each]) + "}" for each in members], dtype=object)
    return {f"p_{name}": proba[:, code] for code, name in enumerate(classes)} | {
        "decision": decided,
        "conformal_set": sets[which],
    }


def explained_output(model: SavedModel, proba: np.ndarray) -> np.ndarray | int:
    """Explanations point towards the positive class, or with more classes towards the decided one."""
    return 0 if model.outcome.binary else model.trained.decide(proba)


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
    return np.array([codes.get(folded(label), -1) for label in labels])


def check_prevalence(model: SavedModel, prevalence: float | None) -> None:
    if prevalence and not model.outcome.binary:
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
