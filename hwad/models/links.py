"""Compiled trees follow their links unchecked, so a tree from a damaged file must not reach them."""

import numpy as np

LEAF = -1


class Damage(ValueError):
    """A fault in a stored part that no other version of its library explains."""


def check_links(left: np.ndarray, right: np.ndarray, features: np.ndarray, columns: int) -> None:
    """Each child must come after its parent, which also rules out a loop."""
    inner = np.flatnonzero(left != LEAF)
    children, features = np.array([left[inner], right[inner]]), features[inner]
    if not len(left) or ((children <= inner) | (children >= len(left)) | (features < 0) | (features >= columns)).any():
        raise Damage("a tree links to a node or column that does not exist")
