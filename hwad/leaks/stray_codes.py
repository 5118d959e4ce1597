"""A code for 'missing' in a score or a follow-up time, where it would be learned and scored as a real value."""

from collections.abc import Iterator

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.scores import CODES, missing_code
from hwad.leaks.finding import Finding


def coded_labels(dataset: Dataset) -> Iterator[Finding]:
    for name, values in dataset.measures.items():
        # Zero is the floor of many a score.
        if (code := missing_code(values, set(CODES) - {0})) is not None:
            yield Finding(
                "code-in-label",
                "serious",
                f"The value {code} in '{name}' lies far from all others, and looks like a code for a missing one.",
                f"If it is, add {option('missing_values', {name: [code]})}.",
                {"code": code},
            )
