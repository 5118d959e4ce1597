"""The libraries' settings under which everything is fitted."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import sklearn
from sklearn.exceptions import ConvergenceWarning


@contextmanager
def fitting_context() -> Iterator[list[Any]]:
    """Gives a list that gains an entry for each fit that does not converge. Other warnings would repeat in every fold.

    Parameters and values were checked before fitting.
    """
    with (
        warnings.catch_warnings(record=True, action="ignore") as unconverged,
        sklearn.config_context(skip_parameter_validation=True, assume_finite=True, working_memory=64),
    ):
        warnings.simplefilter("always", ConvergenceWarning)
        yield unconverged


def count_unconverged(fits: int) -> None:
    """For fits that were made in another process."""
    for _ in range(fits):
        warnings.warn("In another process.", ConvergenceWarning, stacklevel=1)
