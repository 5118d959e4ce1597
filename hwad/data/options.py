"""The options that say how a table is to be read."""

from typing import Annotated, Any

from pydantic import Field
from pydantic.dataclasses import dataclass

from hwad.settings import CHECKED, Names, one_or_many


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
