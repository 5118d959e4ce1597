"""What the rows that are most alike say about a lost ID."""

import numpy as np
from scipy.special import bdtr

from hwad.data.people.likeness import MOST_PAIRS, NOBODY, STRANGERS, Evidence, Likeness, Pairs, rows_beside, spread_out

# Two rows of a counter share its value at least this often by chance.
COARSE = 0.08
FEWEST_FINE_COLUMNS = 5
# In a block of visits the next person may stand this many rows on, since not everyone came back.
FOLLOWING = 2
# A twin is within this share of the distance to the row's twelfth nearest. The rows up to the 40th give the scale.
TWIN, NEAR_RANK, FAR_RANK = 0.35, 12, 40


def _chance_of_equal(values: np.ndarray) -> float:
    counts = np.unique(values, return_counts=True)[1]
    return float(counts @ (counts - 1)) / (len(values) * (len(values) - 1))


def could_count_visits(codes: np.ndarray) -> bool:
    return COARSE <= _chance_of_equal(codes) < 1


class NearestRows:
    """A sample of the rows, each with the row that is most like it."""

    def __init__(self, likeness: Likeness) -> None:
        self.likeness, self.rows = likeness, spread_out(len(likeness.y) - 1, MOST_PAIRS)
        sample = likeness.scores[spread_out(len(likeness.y), 2000)]
        # A counter would pull a person's rows apart, so the coarse columns are left out where others remain.
        fine = np.array([_chance_of_equal(column) < COARSE / 2 for column in sample.T])
        self.by_fine_columns = fine.sum() >= FEWEST_FINE_COLUMNS
        scores = likeness.scores[:, fine] if self.by_fine_columns else likeness.scores
        sizes, nearest, squares = np.einsum("rc,rc->r", scores, scores), [], []
        kept = min(FAR_RANK, len(scores) - 1)
        # Of equally near rows the file's first would win, and in a sorted file its values are extreme.
        shuffled = np.random.default_rng(0).permutation(len(scores))
        for block in np.array_split(self.rows, len(self.rows) * len(scores) // 4_000_000 + 1):
            to_all = sizes[block, None] - 2 * scores[block] @ scores.T + sizes
            to_all[np.arange(len(block)), block] = np.inf
            nearest.append(shuffled[to_all[:, shuffled].argmin(axis=1)])
            squares.append(np.sort(np.partition(to_all, kept - 1, axis=1)[:, :kept], axis=1))
        self.nearest = np.concatenate(nearest)
        # To each row's nearest rows, from the closest on.
        self.distances = np.sqrt(np.vstack(squares).clip(0))

    def share_kept(self, codes: np.ndarray) -> float:
        """Of the closer half of the pairs, the share that agree in these codes."""
        closer = np.argsort(self.distances[:, 0])[: len(self.rows) // 2]
        return float(np.mean(codes[self.rows[closer]] == codes[self.nearest[closer]]))

    def keeps_its_value(self, codes: np.ndarray) -> bool:
        """Whether alike rows nearly always agree in a column, as they do in what is fixed for a person."""
        kept = self.share_kept(codes)
        return kept > 0.5 and 1 - kept < (1 - _chance_of_equal(codes)) / 4

    def stacked_visits(self) -> Evidence:
        """Whether the row after a row is most like the row after its nearest, as when visits follow in blocks."""
        size = len(self.likeness.y)
        far = (np.abs(self.nearest - self.rows) > STRANGERS // 2) & (self.nearest < size - FOLLOWING)
        rows, nearest = self.rows[far] + 1, self.nearest[far]
        partners = nearest[:, None] + 1 + np.arange(FOLLOWING)
        strangers = rows_beside(np.arange(size), nearest, nearest + 1 + FOLLOWING)
        strangers[strangers == rows[:, None]] = NOBODY
        return self.likeness.closeness(Pairs(rows, partners, strangers), np.array([], dtype=int))

    def counter_p(self, codes: np.ndarray) -> float:
        """Alike rows usually share a value more often than chance, but one person's rows never share a visit."""
        chance = _chance_of_equal(codes)
        pairs, first = np.unique(np.sort([self.rows, self.nearest], axis=0), axis=1, return_index=True)
        equal = (codes[pairs[0]] == codes[pairs[1]])[np.argsort(self.distances[first, 0])]
        # Where few people came twice, they are among the closest pairs.
        parts = [equal[: len(equal) // part] for part in (1, 2, 4)]
        found = [float(bdtr(each.sum(), len(each), chance)) for each in parts if each.sum() < chance * len(each) / 2]
        return len(parts) * min(found, default=1.0)

    def twins(self) -> Evidence:
        """Whether rows have a nearest row that is far closer than the growth of their further distances predicts."""
        if not self.by_fine_columns or self.distances.shape[1] < FAR_RANK:
            return Evidence()
        first, near, far = self.distances[self.distances[:, NEAR_RANK - 1] > 0][:, [0, NEAR_RANK - 1, -1]].T
        # In few dimensions close pairs are common. The estimate is rough, so only a part of it is trusted.
        dimensions = 0.75 * np.log(FAR_RANK / NEAR_RANK) / np.log(far / near + 1e-6)
        return Evidence.of(first < TWIN * near, 1 - (1 - TWIN**dimensions) ** (NEAR_RANK - 1))
