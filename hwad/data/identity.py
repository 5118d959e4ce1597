"""Identifier columns, identical rows, and the groups that no split may part."""

import re

import numpy as np
import pandas as pd
from scipy.sparse import coo_array, csgraph

PARTICIPANT_NAME = re.compile(
    r"(id|rid|ptid|pid|mrn|usubjid|name|(subject|subj|sub|participant|patient|pat|pt|person|individual)"
    r"[\W_]*(id|no|nr|num|number|code|name)?|(record|case|study)[\W_]*(id|no|nr|number))[\W_]*",
    re.IGNORECASE,
)
ID_NAME = re.compile(
    r"(?i:.*[\W_]u?id|eid|id[\W_]*(no|nr|number|code)|(hospital|nhs|chart)[\W_]*(no|nr|number)"
    r"|(subject|participant)[\W_]*label)|.*[a-z]ID|[A-Z]+ID"
)
# Words that merely end in "id", and IDs of something other than a person.
WORD = re.compile(r".*(oid|acid|lipid|fluid|liquid|covid|valid|rapid|solid|mid|grid)", re.IGNORECASE)
NOT_A_PERSON = re.compile(
    r"site|cent(er|re)|clinic|scan|image|batch|plate|visit|session|device|rater|class|group|cohort|arm", re.IGNORECASE
)
# With fewer distinct values a column named "patient" is a flag, and a shared stem is a site.
FEWEST_PARTICIPANTS = 6


def _named_as_id(name: str, values: np.ndarray) -> bool:
    if not PARTICIPANT_NAME.fullmatch(name):
        whole = values.dtype == object or not (values % 1 > 0).any()
        if not ID_NAME.fullmatch(name) or WORD.fullmatch(name) or not whole:
            return False
    return pd.Series(values).nunique() >= FEWEST_PARTICIPANTS


def names_participants(name: str, values: np.ndarray) -> bool:
    return _named_as_id(name, values) and not NOT_A_PERSON.search(name)


def is_identifier(name: str, values: np.ndarray) -> bool:
    if _named_as_id(name, values):
        return True
    if values.dtype == object:
        present = values[pd.notna(values)]
        return len(set(present)) == len(present) >= FEWEST_PARTICIPANTS
    if len(values) < FEWEST_PARTICIPANTS or not (values == np.round(values)).all():
        return False
    # A running number survives sorting and the loss of some rows; a measurement has ties or wide gaps.
    steps = np.diff(np.sort(values))
    return bool((steps > 0).all() and ((steps == 1).mean() > 0.8 or (np.diff(values) > 0).all()))


def identical_rows(X: np.ndarray) -> np.ndarray:
    """A code for each row; rows with the same values, missing ones included, share theirs."""
    codes: dict[bytes, int] = {}
    canonical = np.where(np.isnan(X), np.nan, X + 0.0)
    return np.array([codes.setdefault(row.tobytes(), len(codes)) for row in canonical])


def chance_matches(X: np.ndarray) -> float:
    """How many pairs of rows would be identical if the columns were independent."""
    expected = len(X) * (len(X) - 1) / 2
    for column in X.T:
        shares = np.unique(column, return_counts=True)[1] / len(X)
        expected *= float(shares @ shares)
        if expected < 1e-12:
            break
    return expected


def fold_groups(X: np.ndarray, participants: list[np.ndarray]) -> tuple[np.ndarray | None, list[str]]:
    """Codes for the rows that must share a fold (None if no rows must), and notes that say why."""
    groups, notes = np.arange(len(X)), []
    for values in participants:
        groups = _joined(groups, pd.factorize(values)[0])
    if (count := groups.max() + 1) < len(X):
        notes.append(f"The {len(X)} rows belong to {count} participants or groups, which are never split.")
    twins = identical_rows(X)
    if surplus := len(X) - twins.max() - 1:
        # In a table of a few coarse columns different people match by chance, and nothing was copied.
        if chance_matches(X) < surplus / 4:
            groups = _joined(groups, twins)
            notes.append(f"Identical rows ({surplus} surplus) are never split.")
        else:
            notes.append(f"Identical rows ({surplus} surplus) are taken as chance, since the values are so few.")
    return (groups if groups.max() + 1 < len(X) else None), notes


def _joined(groups: np.ndarray, links: np.ndarray) -> np.ndarray:
    """Merges the groups of rows that share a link. A link of -1 ties nothing."""
    size, linked = len(groups), links >= 0
    graph = coo_array((np.ones(linked.sum()), (groups[linked], links[linked] + size)), shape=(2 * size, 2 * size))
    return pd.factorize(csgraph.connected_components(graph, directed=False)[1][groups])[0]
