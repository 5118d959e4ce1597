"""Estimators that set rows aside by themselves, and so can part a person's rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import VotingClassifier, VotingRegressor
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import FeatureUnion, Pipeline

from hwad.components import asks_for
from hwad.data.dataset import Rows
from hwad.data.splits import stratified_folds
from hwad.errors import HwadError, listed

# hwad knows from their parameters when these packages' estimators split rows.
KNOWN_PACKAGES = {"sklearn", "imblearn", "xgboost", "hwad"}
# Above this many rows, early_stopping="auto" means yes.
AUTOMATIC_FROM = 10_000
# These fit their parts on the very rows that they are given.
SAME_ROWS = {Pipeline, FeatureUnion, ColumnTransformer, VotingClassifier, OneVsRestClassifier, SelectFromModel, RFE}
SAME_ROWS |= {VotingRegressor, TransformedTargetRegressor}


def cv_parameters(estimator: Any) -> dict[str, Any]:
    """Each `cv` inside the estimator. Refuses one that cannot be given folds of whole people."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    found = {key: cv for key, cv in params.items() if key.split("__")[-1] == "cv" and cv != "prefit"}
    for key in found:
        names = key.split("__")[:-1]
        *outer, owner = [estimator, *(params["__".join(names[: depth + 1])] for depth in range(len(names)))]
        takes_folds = not hasattr(owner, "fit_resample")
        # Row numbers mean nothing to an estimator that is itself fitted on other rows.
        if not takes_folds or not all(
            type(each) in SAME_ROWS or getattr(each, "passes_rows_on", False) for each in outer
        ):
            raise HwadError(
                f"{type(owner).__name__} cross-validates by itself, and in this place it cannot keep people whole. "
                "Remove it, or tune its parameters with a grid."
            )
    return found


def with_whole_people(estimator: Any, rows: Rows) -> Any:
    """Replaces each `cv` inside the estimator by as many folds that part nobody."""
    for key, cv in cv_parameters(estimator).items() if rows.people is not None else ():
        count = cv.get_n_splits() if hasattr(cv, "n_splits") else cv if isinstance(cv, int) else 5
        estimator.set_params(**{key: stratified_folds(rows, count, None)})
    return estimator


def _purposes(part: Any, rows: int) -> Iterator[str]:
    params = part.get_params(deep=False)
    stopping = params.get("early_stopping", params.get("n_iter_no_change") is not None)
    if params.get("validation_fraction") and (rows > AUTOMATIC_FROM if stopping == "auto" else stopping):
        yield "early stopping"
    if params.get("probability") is True:
        yield "its own probabilities"
    if params.get("oob_score"):
        yield "its out-of-bag score"


def own_splits_sentence(estimators: Iterable[Any], rows: int) -> str | None:
    """For the methods of a table with repeated people."""
    splitting: dict[str, None] = {}
    unknown: dict[str, None] = {}
    replaced = False
    for estimator in (each for each in estimators if hasattr(each, "get_params")):
        replaced = replaced or bool(cv_parameters(estimator))
        for part in (estimator, *estimator.get_params().values()):
            if hasattr(part, "fit") and hasattr(part, "get_params"):
                kind = type(part)
                splitting |= dict.fromkeys(f"{kind.__name__} for {purpose}" for purpose in _purposes(part, rows))
                told = part is estimator and not {"groups", "people"}.isdisjoint(asks_for(part.fit))
                if kind.__module__.split(".")[0] not in KNOWN_PACKAGES and not told:
                    unknown[kind.__name__] = None
    sentences = []
    if splitting:
        sentences.append(f"Training rows were split without keeping people whole by {listed(splitting)}.")
    if unknown:
        sentences.append(f"Any split that {listed(unknown)} makes of its training rows does not keep people whole.")
    if sentences:
        sentences.append("The held-out people were not involved.")
    if replaced:
        sentences.append("Each `cv` inside a step or the model was replaced by as many folds that keep people whole.")
    return " ".join(sentences) or None
