"""Who is who: identifier columns, repeated participants and identical rows."""

import re

import numpy as np
import pandas as pd

from hwad.errors import HwadError

PARTICIPANT_NAME = re.compile(
    r"(id|rid|ptid|pid|mrn|usubjid|name|(subject|subj|sub|participant|patient|pat|pt|person|individual)"
    r"[\W_]*(id|no|nr|num|number|code|name)?|(record|case|study)[\W_]*(id|no|nr|number))[\W_]*",
    re.IGNORECASE,
)
OTHER_ID_NAME = re.compile(r".*([\W_](?i:u?id)|[a-z]ID|UID)")
STEM_PATTERNS = (r"(.+)[_.-][^_.-]+$", r"(.+) \S+$", r"(.*\d)[A-Za-z]+\d*$")
# With fewer distinct values a column named "patient" is a flag, and a shared stem is a site.
FEWEST_PARTICIPANTS = 6


def names_participants(name: str, values: np.ndarray) -> bool:
    return bool(PARTICIPANT_NAME.fullmatch(name)) and pd.Series(values).nunique() >= FEWEST_PARTICIPANTS


def is_identifier(name: str, values: np.ndarray) -> bool:
    if names_participants(name, values):
        return True
    if values.dtype == object:
        present = values[pd.notna(values)]
        return len(set(present)) == len(present) >= FEWEST_PARTICIPANTS
    if len(values) < FEWEST_PARTICIPANTS or not (values == np.round(values)).all():
        return False
    steps = np.diff(np.sort(values))
    if OTHER_ID_NAME.fullmatch(name):
        return bool((steps > 0).mean() > 0.5)
    # A running number survives sorting and the loss of some rows; a measurement has ties or wide gaps.
    return bool((steps > 0).all() and ((steps == 1).mean() > 0.8 or (np.diff(values) > 0).all()))


def extract_participants(ids: np.ndarray, pattern: str) -> np.ndarray:
    try:
        expression = re.compile(pattern)
    except re.error as error:
        raise HwadError(f"dataset.group_pattern is not a regular expression: {error}. Correct it.") from None
    matches = [expression.search(text or "") for text in ids]
    if not all(matches):
        raise HwadError(f"dataset.group_pattern does not match the ID '{ids[matches.index(None)]}'. Widen it.")
    return np.array([match[min(1, expression.groups)] for match in matches if match], dtype=object)


def refuse_shared_stems(name: str, ids: np.ndarray) -> None:
    """Unique IDs such as S01_1, S01_2 usually mean repeated recordings of one person."""
    for pattern in STEM_PATTERNS:
        stems = pd.Series(ids, dtype="str").str.extract(pattern)[0]
        sizes = stems.value_counts()
        if stems.notna().all() and len(sizes) >= FEWEST_PARTICIPANTS and sizes[sizes > 1].sum() >= len(ids) / 5:
            first, second = ids[(stems == sizes.index[0]).to_numpy()][:2]
            raise HwadError(
                f"The {len(ids)} IDs in '{name}' share {len(sizes)} stems ({first}, {second}), so rows may be "
                "repeated recordings of one person, which would inflate every score. To keep each person in one "
                f"fold add dataset.group_pattern='{pattern}'; if every row is another person add "
                "dataset.independent=true."
            )


def identical_rows(X: np.ndarray) -> np.ndarray:
    """A code for each row; rows with the same values, missing ones included, share theirs."""
    codes: dict[bytes, int] = {}
    canonical = np.where(np.isnan(X), np.nan, X + 0.0)
    return np.array([codes.setdefault(row.tobytes(), len(codes)) for row in canonical])


def chance_matches(X: np.ndarray) -> float:
    """How many pairs of distinct rows' kind would be identical if the columns were independent."""
    expected = len(X) * (len(X) - 1) / 2
    for column in X.T:
        shares = np.unique(column, return_counts=True)[1] / len(X)
        expected *= float(shares @ shares)
        if expected < 1e-12:
            break
    return expected


def fold_groups(X: np.ndarray, participants: np.ndarray | None) -> tuple[np.ndarray | None, list[str]]:
    """Codes for the rows that must share a fold (None if no rows must), and notes that say why."""
    links, notes = [], []
    if participants is not None:
        codes = pd.factorize(participants)[0]
        unknown = codes < 0
        codes[unknown] = codes.max() + 1 + np.arange(unknown.sum())
        if (count := codes.max() + 1) < len(X):
            links.append(codes)
            notes.append(f"The {len(X)} rows belong to {count} participants; each stays in one fold.")
    twins = identical_rows(X)
    if surplus := len(X) - twins.max() - 1:
        # In a table of a few coarse columns different people match by chance, and nothing was copied.
        if chance_matches(X) < surplus / 4:
            links.append(twins)
            notes.append(f"{surplus} rows are identical to another row; identical rows stay in one fold.")
        else:
            notes.append(f"{surplus} rows match another row, as chance predicts for so few distinct values.")
    if len(links) < 2:
        return (links[0] if links else None), notes
    from scipy.sparse import coo_array, csgraph

    size = len(X)
    graph = coo_array((np.ones(size), (links[0], links[1] + size)), shape=(2 * size, 2 * size))
    return pd.factorize(csgraph.connected_components(graph, directed=False)[1][links[0]])[0], notes
