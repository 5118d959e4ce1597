"""A labelled table, and its numeric form."""

import hashlib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd

import hwad
from hwad.errors import HwadError, suggestion

if TYPE_CHECKING:
    from hwad.outcomes import Outcome

MISSING_CATEGORY, UNKNOWN_SITE = "Missing", "(unknown)"


def folded(text: str) -> str:
    """The form in which names and labels are compared: letter case, spacing and Unicode form do not count."""
    return " ".join(unicodedata.normalize("NFKC", text).split()).casefold()


def find_name(name: str, names: Iterable[str], what: str) -> str:
    names = list(names)
    matches = [name] if name in names else [other for other in names if folded(other) == folded(name)]
    if len(matches) != 1:
        raise HwadError(f"There is no {what} '{name}'. {suggestion(name, names)}")
    return matches[0]


def digest_of(*parts: Any) -> str:
    hasher = hashlib.sha256()
    for part in parts:
        numeric = isinstance(part, np.ndarray) and part.dtype.kind in "fiub"
        # One bit pattern for every NaN and for both zeros, so that equal values give equal digests.
        content = np.where(np.isnan(part), np.nan, part + 0.0).astype("<f8").tobytes() if numeric else None
        hasher.update(content or repr(part.tolist() if isinstance(part, np.ndarray) else part).encode())
    return hasher.hexdigest()[:16]


def outcome_of(described: Mapping[str, Any]) -> Outcome:
    """From a manifest, a table's description or a saved model. Outcomes build on every layer, so they come by name."""
    options = dict(described.get("outcome") or {"kind": "classification", "classes": tuple(described["classes"])})
    return getattr(hwad, options.pop("kind").capitalize())(**options)


def hashed_level(level: str) -> str:
    """Stands in a saved model for a category of a few people, which may be a name."""
    return f"#{digest_of(folded(level))}"


@dataclass(frozen=True)
class Schema:
    """The predictors' names, and the levels behind the codes of the categorical ones."""

    columns: tuple[str, ...]
    categories: dict[str, tuple[str, ...]]
    feature_groups: dict[str, list[str]] = field(default_factory=dict)
    confounders: tuple[str, ...] = ()
    # After a step: the table's column behind each column, or "" for a mix of several.
    sources: tuple[str, ...] = ()

    @property
    def origins(self) -> tuple[str, ...]:
        return self.sources or self.columns

    @classmethod
    def of(cls, frame: pd.DataFrame, **rest: Any) -> Self:
        categories = {}
        for name in frame.columns[frame.dtypes != "float64"]:
            levels = {folded(level): level for level in [MISSING_CATEGORY, *frame[name].dropna().unique()]}
            categories[name] = tuple(levels[key] for key in sorted(levels))
        return cls(tuple(frame.columns), categories, **rest)

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """A float matrix. Categories become their position among the levels, or -1 if unknown."""
        codes = {}
        for name, levels in self.categories.items():
            positions = {folded(level): position for position, level in enumerate(levels)}
            values = frame[name].astype(object).fillna(MISSING_CATEGORY)
            known = {
                each: positions.get(folded(each), positions.get(hashed_level(each), -1)) for each in values.unique()
            }
            codes[name] = values.map(known)
        coded = frame[list(self.columns)]
        for name, column in codes.items():
            coded[name] = column
        return coded.to_numpy(dtype=float)

    def decode(self, X: np.ndarray) -> pd.DataFrame:
        """The table behind a matrix. An unknown category counts as missing."""
        frame = pd.DataFrame(X, columns=list(self.columns))
        for name, levels in self.categories.items():
            frame[name] = np.array([*levels, MISSING_CATEGORY], dtype=object)[frame[name].to_numpy(int)]
        return frame

    def narrowed(self, positions: Sequence[int]) -> Schema:
        names = tuple(self.columns[position] for position in positions)
        categories = {name: self.categories[name] for name in names if name in self.categories}
        sources = tuple(self.origins[position] for position in positions)
        return Schema(names, categories, self.feature_groups, self.confounders, sources)


NO_COLUMNS = Schema((), {})


@dataclass(frozen=True)
class Rows:
    """What fitting sees: the predictors as a matrix, and what is known about each row."""

    X: np.ndarray
    y: np.ndarray = field(default_factory=lambda: np.empty(0, dtype=int))
    # A code for each row's person; None if nobody has two rows in the table.
    people: np.ndarray | None = None
    sites: np.ndarray | None = None
    # Each row's position in the table.
    positions: np.ndarray | None = None
    schema: Schema = NO_COLUMNS
    # What a step has worked out about these very rows, for the candidates that follow.
    memo: dict[Any, Any] = field(default_factory=dict, init=False)

    def take(self, index: np.ndarray | slice) -> Rows:
        known = (self.people, self.sites, self.positions)
        people, sites, positions = (None if each is None else each[index] for each in known)
        return Rows(self.X[index], self.y[index] if len(self.y) else self.y, people, sites, positions, self.schema)

    @property
    def labels(self) -> np.ndarray:
        """One number for each row, as a scikit-learn step takes it. Of a follow-up, it is whether the row is a case."""
        return self.y["case"] if self.y.dtype.names else self.y

    @property
    def continuous(self) -> bool:
        return self.y.dtype.kind == "f"

    @property
    def strata(self) -> np.ndarray:
        return np.zeros(len(self.y), dtype=int) if self.continuous else self.labels

    def with_columns(self, X: np.ndarray, schema: Schema = NO_COLUMNS) -> Rows:
        return Rows(X, self.y, self.people, self.sites, self.positions, schema)

    @property
    def metadata(self) -> dict[str, np.ndarray | None]:
        """What a component can ask for by naming it as a parameter. `groups` is scikit-learn's word for the people."""
        people = self.positions if self.people is None else self.people
        return {"people": people, "groups": people, "sites": self.sites}


@dataclass(frozen=True, eq=False)
class Dataset:
    """Predictors with a label for each row. `load_table` makes one, and one that is made by hand gets the same checks.

    Parameters
    ----------
    name : str
    X : DataFrame
    y : array
        Each row's position in `classes`.
    classes : tuple of str
        Of two, the second is positive.
    ids : array
    groups, sites : array, optional
        Each row's person and site.
    feature_groups : dict, optional
        The columns of each task or modality.
    predicts : Regression, optional
        For a score, which `y` then holds. `classes` is then empty.

    Examples
    --------
    >>> hwad.load_table(cohort, "diagnosis").X.shape
    (200, 6)
    """

    name: str
    X: pd.DataFrame
    y: np.ndarray
    classes: tuple[str, ...]
    ids: np.ndarray
    groups: np.ndarray | None = None
    sites: np.ndarray | None = None
    feature_groups: dict[str, list[str]] = field(default_factory=dict)
    feature_types: dict[str, list[str]] = field(default_factory=dict)
    # Columns that are no predictors but can serve as subgroups or confounders.
    covariates: dict[str, np.ndarray] = field(default_factory=dict)
    confounders: tuple[str, ...] = ()
    synthetic: bool = False
    # The published study whose table this is.
    study: str | None = None
    notes: tuple[str, ...] = ()
    # Rows by class after each step of loading.
    flow: tuple[dict[str, Any], ...] = ()
    # What a saved model needs in order to read another table in the same way.
    reading: dict[str, Any] = field(default_factory=dict)
    # For each column by which a person can be recognised, the keys of the table's people.
    person_keys: dict[str, set[str]] = field(default_factory=dict)
    # The codes of the findings in spite of which it may be evaluated.
    accepted: tuple[str, ...] = ()
    # The digest that it had when its people were found. A Dataset that was made or changed by hand has another.
    screened: str | None = None
    # The outcome, unless it is the classes.
    predicts: "Outcome | None" = None  # noqa: UP037 (inspect.signature must work on a public name)
    # The training and the external cohort, if the table stacks them. They are described apart.
    cohorts: tuple[Dataset, ...] = ()

    @cached_property
    def schema(self) -> Schema:
        return Schema.of(self.X, feature_groups=self.feature_groups, confounders=self.confounders)

    @cached_property
    def rows(self) -> Rows:
        X = np.ascontiguousarray(self.schema.encode(self.X))
        return Rows(X, self.y, self.groups, self.sites, np.arange(len(X)), self.schema)

    @cached_property
    def outcome(self) -> Outcome:
        return self.predicts or outcome_of({"classes": self.classes})

    @cached_property
    def strata(self) -> np.ndarray:
        return self.outcome.strata(self.y)

    @cached_property
    def bands(self) -> np.ndarray:
        """The classes in which the guards and the audit see any outcome, such as a score's two halves."""
        return self.outcome.bands(self.y)

    @property
    def measures(self) -> dict[str, np.ndarray]:
        """The outcome's continuous parts by name: a score, or the follow-up time."""
        return self.outcome.labels().measures(self)

    @cached_property
    def for_splitting(self) -> Rows:
        """The rows as a splitter needs them: without predictors, and with each row's stratum as its label."""
        return Rows(np.empty((len(self.y), 0)), self.strata, self.groups)

    @cached_property
    def digest(self) -> str:
        """Identifies the parsed values, whatever file they came from."""
        schema = self.schema
        return digest_of(
            self.rows.X, schema.columns, schema.categories, self.y, self.classes, self.ids, self.groups, self.sites
        )

    @property
    def people(self) -> np.ndarray:
        """A code for each row's person."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @property
    def first_rows(self) -> np.ndarray:
        """One row for each person."""
        return np.unique(self.people, return_index=True)[1]

    @property
    def column_names(self) -> list[str]:
        return [*self.X.columns, *self.covariates]

    def column(self, name: str) -> pd.Series:
        if name not in self.X and name not in self.covariates:
            name = find_name(name, self.column_names, "column")
        return pd.Series(self.covariates[name], name=name) if name in self.covariates else self.X[name]
