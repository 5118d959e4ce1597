"""The built-in splitters. Each is a scikit-learn splitter that keeps people whole, and says what it is."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass

from hwad.data.dataset import Rows
from hwad.data.splits import Fold, holdout, stratified_folds
from hwad.errors import HwadError, suggestion
from hwad.settings import CHECKED, Folds


def _rows(y: Any, groups: Any) -> Rows:
    people = None if groups is None else np.unique(groups, return_inverse=True)[1]
    labels = np.asarray(y) if np.asarray(y).dtype.kind == "f" else np.unique(y, return_inverse=True)[1]
    return Rows(np.empty((len(y), 0)), labels, people)


class Splitter:
    # It splits single rows when it is given no `groups`, and its scores can always be tested.
    groups_optional: ClassVar = True
    untested: ClassVar[str | None] = None

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Fold]:
        raise NotImplementedError

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        return len(list(self.split(X, y, groups)))


@dataclass(config=CHECKED, eq=False)
class NestedCV(Splitter):
    """Stratified folds, each with an inner search.

    Parameters
    ----------
    outer_folds, inner_folds : int
    random_state : int, optional
        The default is the job's seed.

    Examples
    --------
    >>> hwad.NestedCV(10).outer_folds
    10
    """

    outer_folds: Folds = 5
    inner_folds: Folds = 3
    random_state: int | None = None
    evaluation: ClassVar = "nested"

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Fold]:
        yield from stratified_folds(_rows(y, groups), self.outer_folds, self.random_state)

    def describe(self, continuous: bool = False) -> str:
        return f"{'' if continuous else 'stratified '}{self.outer_folds}-fold nested cross-validation"


@dataclass(config=CHECKED, eq=False)
class Holdout(Splitter):
    """One stratified hold-out.

    Parameters
    ----------
    test_size : float
        The share of the rows that is held out, at most 0.5.
    nested : bool
        Whether the training part is also cross-validated, in `outer_folds` folds.
    outer_folds, inner_folds, random_state : as in `NestedCV`

    Examples
    --------
    >>> hwad.Holdout(0.3, nested=False).test_size
    0.3
    """

    test_size: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    nested: bool = True
    outer_folds: Folds = 5
    inner_folds: Folds = 3
    random_state: int | None = None
    evaluation: ClassVar = "holdout"

    @property
    def within(self) -> NestedCV | None:
        return NestedCV(self.outer_folds, self.inner_folds, self.random_state) if self.nested else None

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Fold]:
        yield holdout(_rows(y, groups), self.test_size, self.random_state)

    def describe(self, continuous: bool = False) -> str:
        return "a hold-out" if continuous else "a stratified hold-out"


@dataclass(config=CHECKED, eq=False)
class LeaveSiteOut(Splitter):
    """Holds out each site in turn.

    Parameters
    ----------
    inner_folds : int

    Examples
    --------
    >>> hwad.LeaveSiteOut().inner_folds
    3
    """

    inner_folds: Folds = 3
    evaluation: ClassVar = "leave_site_out"
    untested: ClassVar = "its folds are sites, which are not random parts of one cohort"

    def split(self, X: Any, y: Any, groups: Any = None, sites: Any = None) -> Iterator[Fold]:
        if sites is None or len(set(sites)) < 2:
            raise HwadError("cv=leave_site_out needs at least two sites. Name their column with dataset.site.")
        people = np.arange(len(y)) if groups is None else groups
        for site in sorted(set(sites)):
            # Someone who was also seen at the held-out site must not be trained on.
            yield np.flatnonzero(~np.isin(people, people[sites == site])), np.flatnonzero(sites == site)

    def describe(self) -> str:
        return "leaving out each site in turn"


@dataclass(config=CHECKED, eq=False)
class SameCohort(Splitter):
    """Exploratory: feature groups are chosen on all rows, and scored on the folds that chose them.

    Parameters
    ----------
    inner_folds, random_state : as in `NestedCV`

    Examples
    --------
    >>> hwad.SameCohort().inner_folds
    3
    """

    inner_folds: Folds = 3
    random_state: int | None = None
    evaluation: ClassVar = "same_cohort"
    selects_on_all_rows: ClassVar = True
    untested: ClassVar = "the rows that chose the groups of predictors also scored them"

    def split(self, X: Any, y: Any, groups: Any = None) -> Iterator[Fold]:
        yield from stratified_folds(_rows(y, groups), self.inner_folds, self.random_state)

    def describe(self) -> str:
        return f"the {self.inner_folds} folds that also guided selection"


SCHEMES: dict[str, Any] = {each.evaluation: each for each in (NestedCV, Holdout, LeaveSiteOut, SameCohort)}


def CrossValidation(
    scheme: str = "nested", outer_folds: int = 5, inner_folds: int = 3, test_size: float = 0.2, nested: bool = True
) -> Splitter:
    """A built-in splitter by its name in the config.

    Parameters
    ----------
    scheme : "nested", "holdout", "leave_site_out" or "same_cohort"
    outer_folds, inner_folds, test_size, nested
        Passed to the splitters that have them.

    Examples
    --------
    >>> hwad.CrossValidation("holdout", test_size=0.3).test_size
    0.3
    """
    if scheme not in SCHEMES:
        raise HwadError(f"There is no scheme '{scheme}'. {suggestion(scheme, SCHEMES)}")
    given = {"outer_folds": outer_folds, "inner_folds": inner_folds, "test_size": test_size, "nested": nested}
    return SCHEMES[scheme](**{each.name: given[each.name] for each in fields(SCHEMES[scheme]) if each.name in given})
