"""Rows with a near twin: a noisy copy, or another visit of a person whose ID was lost."""

from collections.abc import Iterator

from hwad.data.dataset import Dataset
from hwad.data.people.likeness import CLOSER, Likeness
from hwad.data.people.nearest import FAR_RANK, NearestRows
from hwad.leaks.finding import Finding

FALSE_STOPS = 1e-7


def near_copies(dataset: Dataset) -> Iterator[Finding]:
    if dataset.reading.get("people_declared") or len(dataset.first_rows) <= FAR_RANK:
        return
    twins = NearestRows(Likeness.of(dataset).take(dataset.first_rows)).twins()
    if twins.excess >= CLOSER and twins.p < FALSE_STOPS:
        yield Finding(
            "near-copies",
            "serious",
            f"At least {twins.excess:.0%} of the rows have a near twin, far closer than any other row, as noisy copies "
            "and the visits of one person do.",
            "Remove the copies, or add a column of the people's IDs and name it in dataset.group.",
            {"share": twins.excess},
        )
