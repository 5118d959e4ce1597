"""No shared figure describes a handful of people."""

from collections.abc import Sequence

import numpy as np

FEWEST_PEOPLE = 5
FEW = f"<{FEWEST_PEOPLE}"
# A model of an earlier format does not say how many rows it was trained on.
PRESUMED_ROWS = 100


def enough(people: np.ndarray) -> bool:
    """Whether these rows, given by their people, may be summarised."""
    return len(np.unique(people)) >= FEWEST_PEOPLE


def is_few(count: int) -> bool:
    return 0 < count < FEWEST_PEOPLE


def singles_out(values: np.ndarray, people: np.ndarray) -> bool:
    """Whether all but a handful of people have the same value or none, so that its effect would be theirs."""
    return not enough(people[np.isfinite(values) & (values != commonest(values))])


def commonest(values: np.ndarray) -> float:
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    return float(distinct[counts.argmax()]) if len(distinct) else 0.0


def rounded(count: int) -> int:
    return max(10, round(count, -1)) if count else 0


def about(count: int) -> str:
    return f"about {rounded(count) or 10}"


def withheld(people: Sequence[int]) -> set[int]:
    """Of the parts of a known total, the positions of those that get no figure.

    A lone small part takes the next smallest with it, or subtraction would show it.
    """
    present = sorted((index for index, count in enumerate(people) if count), key=lambda index: people[index])
    few = sum(map(is_few, people))
    return set(present[: 2 if few == 1 else few])


def shown_counts(rows: Sequence[int], people: Sequence[int]) -> list[str]:
    """The sizes of the parts of a known total."""
    shown = [str(count) for count in rows]
    for index in withheld(people):
        shown[index] = FEW if is_few(people[index]) else f">{FEWEST_PEOPLE - 1}"
    return shown


def shareable_levels(members: dict[str, np.ndarray], people: np.ndarray, rarer: str) -> dict[str, np.ndarray]:
    """Of the levels, each with a mask of its rows, those that can be shown.

    Were the others merely left out, subtraction from the whole cohort would show their scores. So they become one level
    under the name `rarer`, or a part of the smallest if they are too few for that.
    """
    shown = {name: rows for name, rows in members.items() if enough(people[rows])}
    rare = ~np.any([*shown.values(), np.zeros(len(people), dtype=bool)], axis=0)
    if enough(people[rare]):
        shown[f"({rarer})"] = rare
    elif shown and rare.any():
        smallest = min(shown, key=lambda name: shown[name].sum())
        shown[f"{smallest}, with {rarer}"] = shown.pop(smallest) | rare
    return shown


def merged_bins(codes: np.ndarray, people: np.ndarray) -> np.ndarray:
    """Ordered bins, each joined with the following ones until it holds enough people."""
    merged, start, last_start = codes.copy(), None, None
    for code in np.unique(codes):
        start = code if start is None else start
        merged[codes == code] = start
        if enough(people[merged == start]):
            start, last_start = None, start
    if start is not None and last_start is not None:
        merged[merged == start] = last_start
    return merged


def shared_histogram(values: np.ndarray, people: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """The bars' heights. Those that were joined to hold enough people share their rows evenly."""
    codes = np.searchsorted(edges[1:-1], values, side="right")
    merged, heights = merged_bins(codes, people), np.zeros(len(edges) - 1)
    for start in np.unique(merged):
        end = codes[merged == start].max() + 1
        heights[start:end] = (merged == start).sum() / (end - start)
    return heights
