"""No shared figure describes a handful of people."""

import numpy as np

FEWEST_PEOPLE = 5


def enough(people: np.ndarray) -> bool:
    """Whether these rows, given by their people, may be summarised."""
    return len(np.unique(people)) >= FEWEST_PEOPLE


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
