"""Follow-up times: censoring weights, cumulative incidence and concordance, each in n log n.

As in `metrics.py`, `weights` has a row for each resample. An event comes before a censoring at the same time.
"""

import numpy as np

from hwad.stats.metrics import ratio

# The codes of `status`, in this order.
STATUSES = ("censored", "event", "competing")
CENSORED, EVENT, COMPETING = range(3)
# A case has the event by the horizon.
FOLLOW_UP = np.dtype([("time", float), ("status", np.int8), ("case", np.int64)])


def follow_up(time: np.ndarray, status: np.ndarray, horizon: float) -> np.ndarray:
    y = np.empty(len(time), FOLLOW_UP)
    y["time"], y["status"], y["case"] = time, status, (status == EVENT) & (time <= horizon)
    return y


def known_at(y: np.ndarray, horizon: float) -> np.ndarray:
    """Whether the row's state at the horizon is known."""
    return (y["status"] != CENSORED) | (y["time"] >= horizon)


def uncensored_share(y: np.ndarray, weights: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The Kaplan-Meier chance of not having been censored before each of these times."""
    order = np.lexsort((y["status"] == CENSORED, y["time"]))
    ordered = weights[:, order]
    at_risk = ordered[:, ::-1].cumsum(axis=1)[:, ::-1]
    censored = np.flatnonzero(y["status"][order] == CENSORED)
    kept = (1 - ratio(ordered[:, censored], at_risk[:, censored], 0.0)).cumprod(axis=1)
    return np.pad(kept, ((0, 0), (1, 0)), constant_values=1)[:, np.searchsorted(y["time"][order][censored], times)]


def censoring_weights(y: np.ndarray, horizon: float, weights: np.ndarray | None = None) -> np.ndarray:
    """Those who were censored before the horizon pass their weight on to those who were followed for longer.

    If nobody is left to take it, the weights are NaN, and so is any score.
    """
    given = np.ones((1, len(y))) if weights is None else weights
    shares = uncensored_share(y, given, np.append(y["time"].clip(max=horizon), horizon))
    found = np.where(shares[:, -1:] > 1e-12, ratio(given * known_at(y, horizon), shares[:, :-1], 0.0), np.nan)
    return found[0] if weights is None else found


def incidence(y: np.ndarray, times: np.ndarray) -> np.ndarray:
    """The Aalen-Johansen estimate of the share with the event by each time."""
    events = np.sort(y["time"][y["status"] == EVENT])
    steps = 1 / uncensored_share(y, np.ones((1, len(y))), events)[0] / len(y)
    return np.append(0, steps.cumsum())[np.searchsorted(events, times, side="right")]


def _lower_among_first(ranks: np.ndarray, weights: np.ndarray, ends: np.ndarray, own: np.ndarray) -> np.ndarray:
    """For each query: the weight of the rows before `ends` whose rank is below `own`, with ties counting half.

    The first `end` rows are a few blocks whose sizes are powers of two, and each size takes one pass.
    """
    total, span = np.zeros((len(ends), len(weights))), max(ranks.max(initial=0), own.max(initial=0)) + 1
    by_row, sums = np.ascontiguousarray(weights.T), np.zeros((len(ranks) + 1, len(weights)))
    for level in range(int(ends.max(initial=0)).bit_length()):
        keys = (np.arange(len(ranks)) >> level) * span + ranks
        order = np.argsort(keys, kind="stable")
        np.cumsum(by_row[order], axis=0, out=sums[1:])
        asking = np.flatnonzero(ends >> level & 1)
        block = (ends[asking] >> level) - 1
        below, through = (np.searchsorted(keys[order], block * span + own[asking], side) for side in ("left", "right"))
        total[asking] += (sums[below] + sums[through]) / 2 - sums[block << level]
    return total.T


def concordance(y: np.ndarray, risk: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Wolbers' censoring-weighted C for competing risks, which is Uno's where nothing competes.

    It is the share of pairs in which a case has a higher risk than someone who outlasted it or had a competing event.
    """
    ranks, time, cases = np.unique(risk, return_inverse=True)[1], y["time"], np.flatnonzero(y["case"])
    shares = uncensored_share(y, weights, time)
    inverse, own = ratio(weights, shares, 0.0), ranks[cases]
    # From the longest follow-up down, and of equal ones the censored first.
    longest = np.lexsort((y["status"] != CENSORED, -time))
    tied = np.sort(time[y["status"] == CENSORED])
    later = len(y) - np.searchsorted(np.sort(time), time[cases], side="right")
    later += np.searchsorted(tied, time[cases], side="right") - np.searchsorted(tied, time[cases])
    competing = np.flatnonzero(y["status"] == COMPETING)
    competing = competing[np.argsort(time[competing])]
    earlier = np.searchsorted(time[competing], time[cases], side="right")
    ordered, pairs = np.zeros((2, len(weights)))
    for others, ends, of_others, of_cases in (
        (longest, later, weights, ratio(inverse[:, cases], shares[:, cases], 0.0)),
        (competing, earlier, inverse, inverse[:, cases]),
    ):
        counted = of_others[:, others]
        ordered += (of_cases * _lower_among_first(ranks[others], counted, ends, own)).sum(axis=1)
        pairs += (of_cases * np.pad(counted.cumsum(axis=1), ((0, 0), (1, 0)))[:, ends]).sum(axis=1)
    return ratio(ordered, pairs)
