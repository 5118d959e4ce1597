"""Estimators that set rows aside by themselves, and so can part a person's rows."""

from collections.abc import Iterator
from typing import Any

from sklearn.model_selection import ParameterGrid
from sklearn.utils.validation import has_fit_parameter

from hwad.errors import listed
from hwad.models.base import Model

# hwad knows from their parameters when these packages' estimators split rows.
KNOWN_PACKAGES = {"sklearn", "xgboost", "hwad"}
# Above this many rows, early_stopping="auto" means yes.
AUTOMATIC_FROM = 10_000


def _purposes(part: Any, rows: int) -> Iterator[str]:
    params = part.get_params(deep=False)
    stopping = params.get("early_stopping", params.get("n_iter_no_change") is not None)
    if params.get("validation_fraction") and (rows > AUTOMATIC_FROM if stopping == "auto" else stopping):
        yield "early stopping"
    if params.get("probability") is True:
        yield "its own probabilities"
    if params.get("oob_score"):
        yield "its out-of-bag score"


def own_splits_sentence(model: Model, rows: int) -> str | None:
    """For the methods of a table with repeated people. An estimator's `cv` needs none: it is given whole people."""
    splitting: dict[str, None] = {}
    unknown: dict[str, None] = {}
    for params in ParameterGrid(dict(model.grid)):
        estimator = model.candidate(params, 0)
        for part in (estimator, *estimator.get_params().values()):
            if hasattr(part, "fit") and hasattr(part, "get_params"):
                kind = type(part)
                splitting |= dict.fromkeys(f"{kind.__name__} for {purpose}" for purpose in _purposes(part, rows))
                told = part is estimator and has_fit_parameter(part, "groups")
                if kind.__module__.split(".")[0] not in KNOWN_PACKAGES and not told:
                    unknown[kind.__name__] = None
    sentences = []
    if splitting:
        sentences.append(f"Training rows were split without keeping people whole by {listed(splitting)}.")
    if unknown:
        sentences.append(f"Any split that {listed(unknown)} makes of its training rows does not keep people whole.")
    return " ".join([*sentences, "The held-out people were not involved."]) if sentences else None
