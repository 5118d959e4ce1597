"""What a study adds to a table of its own kind."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

if TYPE_CHECKING:
    from hwad.data.cells import Cells
    from hwad.data.visits.assembly import RowRule
    from hwad.report.result import Result

# Overrides that choose among the papers' configurations, or that change no prediction.
NEUTRAL = {"seed", "workers", "experiment", "dataset", "model", "selector", "cv", "explainer", "threshold", "evidence"}
NEUTRAL |= {
    "report.title",
    "report.question",
    "report.names",
    "dataset.path",
    "dataset.cognition",
    "selector.tasks",
    "selector.budget",
}


def as_in_the_paper(result: Result) -> bool:
    """Whether the result comes from the built-in options, with none of their keys changed."""
    typed = result.configuration.typed_keys
    return all(key in NEUTRAL or key.startswith(("explainer.", "evidence.", "threshold.")) for key in typed)


class Study:
    """This plain one stands for a user's table. Published figures are quoted, and enter no computation."""

    # By a finding's code, what this study's users can do about it.
    remedies: ClassVar[dict[str, str]] = {}
    # Readable names of its tables, its target and its classes.
    names: ClassVar[dict[str, str]] = {}
    # Whether the format says who is who.
    names_people = False
    # A true-or-false key of the dataset whose two values the paper sets side by side, and what it switches on.
    contrast: tuple[str, str] | None = None

    def published(self, result: Result) -> dict[str, float]:
        """The paper's metrics, if the result is one of its configurations."""
        return {}

    def published_details(self, result: Result) -> dict[str, Any]:
        """The paper's `best_by_group`, `jaccard` and `type_importance`, where they apply to the result."""
        return {}

    def download(self, path: Path, predictors: list[str], reading: dict[str, Any]) -> Cells | None:
        """One table from the study's several, if the path holds those."""
        return None

    def standardised(self, cells: Cells, predictors: list[str], reading: dict[str, Any]) -> Cells:
        """Another file of the study's format, with the names and values that training had."""
        return cells

    def row_rules(self, cells: Cells) -> list[RowRule]:
        """Which rows of another file can be scored."""
        return []
