"""What is predicted. The rest of hwad asks a dataset's outcome whatever depends on that.

An outcome holds its metrics, its strata and the form of its predictions. Four modules of its own hold the rest, and
load only when they are used: `labels` reads the target, `training` turns fitted models into a predictor, `report` adds
tables and sentences, and `deployment` serves `predict` and `validate`.
"""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from hwad.outcomes.classification.outcome import Classification as Outcome
    from hwad.outcomes.classification.trained import Trained

__all__ = ["Outcome", "Trained"]
