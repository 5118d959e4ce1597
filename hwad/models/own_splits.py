"""Estimators that set rows aside by themselves, and so can part a person's rows."""

from collections.abc import Iterable, Iterator
from typing import Any

from hwad.components import asks_for
from hwad.data.dataset import Rows
from hwad.data.splits import stratified_folds
from hwad.errors import HwadError, listed

# hwad knows from their parameters when these packages' estimators split rows.
KNOWN_PACKAGES = {"sklearn", "imblearn", "xgboost", "hwad"}
# Above this many rows, early_stopping="auto" means yes.
AUTOMATIC_FROM = 10_000


def with_whole_people(estimator: Any, rows: Rows) -> Any:
    """Replaces each `cv` inside the estimator by as many folds that part nobody."""
    if rows.people is None or not hasattr(estimator, "get_params"):
        return estimator
    splitting = {
        key: cv for key, cv in estimator.get_params().items() if key.split("__")[-1] == "cv" and cv != "prefit"
    }
    for key, cv in splitting.items():
        # Row numbers mean nothing to an estimator that is itself fitted on a part of the rows.
        if any(other != key and other.startswith(key.removesuffix("cv")) for other in splitting):
            raise HwadError("A cross-validating estimator inside another cannot keep people whole. Remove one.")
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
    """For the methods of a table with repeated people. An estimator's `cv` needs none: it is given whole people."""
    splitting: dict[str, None] = {}
    unknown: dict[str, None] = {}
    for estimator in (each for each in estimators if hasattr(each, "get_params")):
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
    return " ".join([*sentences, "The held-out people were not involved."]) if sentences else None
