"""The options that say how a table is to be read."""

import os
from dataclasses import replace
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field
from pydantic.dataclasses import dataclass

from hwad.settings import CHECKED, Names, explained, one_or_many

Window = Annotated[float, Field(ge=0, allow_inf_nan=False)]


@dataclass(frozen=True, config=CHECKED)
class Join:
    """One more table for `load_table`'s `join`. A path alone stands for these defaults.

    Parameters
    ----------
    path : path or DataFrame
    name : str, optional
        Of its feature group. The default is the file's name.
    id, visit_time : str, optional
        Its own columns for the person and the time. A `visit_time` of "none" says that its values hold at every visit.
    window : float, optional
        In place of the dataset's.
    columns, drop : list of str
        Those to take, or to leave.
    prefix : str
        It is put before their names.
    where : str, optional
        The records to use.
    repeats : "stop", "first" or "last"
        What to do if two records have one person and one time.
    fill : bool
        Each column comes from the nearest record in which it is not empty.
    required : bool
        Rows without a record are left out, rather than kept with empty cells.
    sheet, decimal : as in `load_table`

    Examples
    --------
    >>> people = cohort.assign(id=range(200))
    >>> scans = hwad.Join(people[["id", "x0"]], name="mri", prefix="mri_")
    >>> hwad.load_table(people.drop(columns="x0"), "diagnosis", join=[scans]).feature_groups["mri"]
    ['mri_x0']
    """

    path: Any
    name: str | None = None
    id: Names = ()
    visit_time: str | Literal[False] | None = None
    window: Window | None = None
    columns: Names = ()
    drop: Names = ()
    prefix: str = ""
    where: str | dict[str, Any] | None = None
    repeats: Literal["stop", "first", "last"] = "stop"
    fill: bool = False
    required: bool = False
    sheet: str | None = None
    decimal: Literal["point", "comma"] | None = None

    def typed(self, **keys: Any) -> str:
        """As an entry of dataset.join with those keys, for a remedy."""
        path = os.path.relpath(self.path) if isinstance(self.path, str | os.PathLike) else "..."
        entry = ",".join(f"{key}:{value}" for key, value in ({"path": path} | keys).items())
        return f"{{{entry}}} in dataset.join"


def _joins(given: Any) -> tuple[Join, ...]:
    """From one table, a list of them, or a mapping from their names."""
    by_name = isinstance(given, dict) and "path" not in given
    joins = []
    for name, each in given.items() if by_name else ((None, each) for each in one_or_many(given) or ()):
        with explained("dataset.join", Join):
            join = each if isinstance(each, Join) else Join(**each) if isinstance(each, dict) else Join(each)
        joins.append(replace(join, name=str(name)) if by_name else join)
    return tuple(joins)


def _slopes(given: Any) -> Any:
    return {"true": ["*"], "false": []}.get(str(given).lower(), one_or_many(given) or [])


@dataclass(frozen=True, config=CHECKED)
class TableOptions:
    """What each column is for. docs/data.md describes every option."""

    target: str
    id: str | None = None
    # Several columns name the person together.
    group: str | tuple[str, ...] | None = None
    group_pattern: str | None = None
    runs: Annotated[int, Field(ge=2)] | None = None
    independent: bool = False
    accept: Names = ()
    site: str | None = None
    date: str | None = None
    # The follow-up time, for progression.
    time: str | None = None
    # A Regression or a Progression. The default is to read the target as classes.
    outcome: Any = None
    join: Annotated[tuple[Join, ...], BeforeValidator(_joins)] = ()
    visit_time: str | None = None
    # "first", or a condition that the visit must be the first to meet.
    index_visit: str | dict[str, Any] | None = None
    window: Window | None = None
    slopes: Annotated[tuple[str, ...], BeforeValidator(_slopes)] = ()
    positive: Any = None
    drop: Names = ()
    keep: Names = ()
    categorical: Names = ()
    feature_groups: dict[str, Names] | None = None
    classes: list[Any] | dict[Any, Any] | None = None
    where: str | dict[str, Any] | None = None
    missing_values: dict[str, Any] | list[Any] | None = None

    @property
    def group_columns(self) -> list[str]:
        return [self.group] if isinstance(self.group, str) else list(self.group or ())

    @property
    def group_column(self) -> str | None:
        """Several columns are joined into one of this name."""
        return " + ".join(self.group_columns) or None

    @property
    def missing_codes(self) -> dict[str, list[Any]]:
        codes = self.missing_values or {}
        return {name: one_or_many(each) for name, each in codes.items()} if isinstance(codes, dict) else {"*": codes}
