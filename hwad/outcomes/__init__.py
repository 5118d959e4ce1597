"""What is predicted: a class, a score, or an event by a horizon. The rest of hwad asks a dataset's outcome."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hwad.outcomes.outcome import Outcome, Trained

__all__ = ["Outcome", "Trained"]
