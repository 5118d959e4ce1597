"""What the search maximises: one of the outcome's metrics, or any scikit-learn scorer."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.metrics import get_scorer, get_scorer_names

from hwad.components import parameters_of
from hwad.errors import HwadError, listed, suggestion
from hwad.stats.bootstrap import resample_weights
from hwad.stats.held_out import Predictions

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

# A scorer knows nothing of weights, so a job stores its scores on this many resamples of the people.
RESAMPLES = 100
# These name other columns of folds.csv.
TAKEN = {"evaluation", "seed", "fold", "site", "threshold", "params", "share", "permutation", "rule_out", "rule_in"}


@dataclass(frozen=True)
class Scorer:
    name: str
    # Of a fitted model, predictors and labels. Higher is better.
    of_model: Callable[[Any, np.ndarray, np.ndarray], float]
    perfect: float
    # A scikit-learn scorer, if the score is none of the outcome's metrics.
    external: Any = None

    def held_out(self, outcome: Outcome, X: np.ndarray, predictions: Predictions) -> dict[str, float]:
        """`X` holds the whole table. A score that the rows' labels leave undefined is NaN."""
        if self.external is None:
            return {}
        try:
            return {self.name: self.of_model(outcome.training.Replay(predictions), X[predictions.row], predictions.y)}
        except ValueError:
            if len(np.unique(outcome.strata(predictions.y))) == len(outcome.strata_names):
                raise
            return {self.name: np.nan}

    def resampled(self, outcome: Outcome, X: np.ndarray, pooled: Predictions, people: np.ndarray) -> list[float]:
        weights = (each[pooled.row].astype(int) for block in resample_weights(people, RESAMPLES) for each in block)
        drawn = (pooled.take(np.repeat(np.arange(len(each)), each)) for each in weights)
        return [self.held_out(outcome, X, each)[self.name] for each in drawn]


def scorer_of(scoring: Any, outcome: Outcome) -> Scorer:
    own = {name: metric for name, metric in outcome.metrics.items() if metric.needs}
    if isinstance(scoring, str) and scoring in own:
        metric = own[scoring]
        return Scorer(scoring, partial(outcome.training.score_model, outcome, metric), 1.0 if metric.sign > 0 else 0.0)
    if isinstance(scoring, str):
        if scoring not in get_scorer_names():
            raise HwadError(f"There is no scoring '{scoring}'. {suggestion(scoring, [*own, *get_scorer_names()])}")
        name, scoring = scoring, get_scorer(scoring)
    elif (callable(scoring) and "y_true" not in parameters_of(scoring)) or hasattr(scoring, "_score_func"):
        function = getattr(scoring, "_score_func", scoring)
        function = getattr(function, "func", function)
        name = re.sub(r"\W", "", getattr(function, "__name__", type(function).__name__))
        # So that scorers of one function, such as F2 and F5, get columns of their own.
        for key, value in sorted(getattr(scoring, "_kwargs", {}).items()):
            name += re.sub(r"[^\w.]", "", f"_{key}_{value}")[:40]
        name = f"neg_{name}" if getattr(scoring, "_sign", 1) < 0 else name
        name = f"own_{name}" if name in outcome.metrics or name in TAKEN else name
    else:
        raise HwadError("scoring must be a metric's name or a scikit-learn scorer, such as one from make_scorer.")
    scorer = Scorer(name, partial(outcome.training.by_scorer, outcome, scoring), np.inf, scoring)
    example = outcome.training.example(outcome)
    try:
        scorer.held_out(outcome, np.zeros((len(example.y), 1)), example)
    except (ValueError, TypeError) as error:
        raise HwadError(
            f"scoring={name} cannot score outcome={outcome.kind}, where any classes are coded from 0: {error}"
        ) from None
    except AttributeError:
        raise HwadError(
            f"scoring={name} needs what the models of outcome={outcome.kind} do not give. Choose one of: {listed(own)}."
        ) from None
    except IndexError:
        pass  # It reads the predictors, which this trial does not have.
    return scorer
