"""What a check of the table reports. docs/audit.md has an entry for each code."""

from dataclasses import dataclass, field
from typing import Any, Literal

SEVERITIES = ("serious", "warning", "note")


@dataclass
class Finding:
    code: str
    severity: Literal["serious", "warning", "note"]
    summary: str
    remedy: str
    evidence: dict[str, Any] = field(default_factory=dict)
    # What a fixed probe model measured, in words, and the AUCs behind the words.
    effect: str | None = None
    auc: dict[str, float] = field(default_factory=dict)
