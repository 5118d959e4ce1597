"""What a check of the table reports. docs/audit.md has an entry for each code."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

SEVERITIES = ("serious", "warning", "note")


@dataclass(frozen=True, eq=False)
class Repair:
    """How to evaluate the table without a defect, so that the audit can measure what the defect is worth."""

    # Ends the sentence "The AUC is ...", as "without it" does.
    words: str
    # Other values for the predictors.
    X: pd.DataFrame | None = None
    dropped: Sequence[str] = ()
    hide_gaps: bool = False
    within_sites: bool = False


@dataclass
class Finding:
    code: str
    severity: Literal["serious", "warning", "note"]
    summary: str
    remedy: str
    evidence: dict[str, Any] = field(default_factory=dict)
    repair: Repair | None = field(default=None, repr=False)
    # What a fixed probe model measured, in words, and the AUCs behind the words.
    effect: str | None = None
    auc: dict[str, float] = field(default_factory=dict)
