"""Predictors that are known only once the follow-up is over, such as its length."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import mannwhitneyu

from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.names import words
from hwad.data.people.likeness import spread_out
from hwad.errors import listed
from hwad.leaks.finding import Finding, Repair

SPAN = r"(time|years?|yrs?|months?|mos?|weeks?|days?|duration|length|period)"
END = r"(event|dem\w*|death|conver\w*|progression|dx|diagnosis|ad|mci|censor\w*|outcome|(last|end)( \w+)*)"
FOLLOWED = r"(follow ?up|fu|fup|surv(ival)?|os|pfs|event|censor(ing)?|conversion|observation|obs|person|at risk)"
# These names say so by themselves.
FOLLOW_UP = re.compile(
    rf"(follow ?up|tte|{SPAN} ?(to|until|till|2) ?{END}|{FOLLOWED} ?{SPAN}|{SPAN} ?(of |in )?{FOLLOWED})"
    rf"( (in )?{SPAN})?"
)
# These can be anything, such as the time that a test took.
BARE_TIME = re.compile(rf"{SPAN}( (in )?{SPAN})?")
EVENT = re.compile(r"(.* )?(\w?status|events?|death|died|dead|cens(or\w*)?|conver\w*|progress\w*|inciden\w*)( .*)?")
BY_CHANCE = 1e-3
# Ages in whole years still give a follow-up of a few years as closely as this.
IS_THE_TIME = 0.95
FEWEST_PEOPLE, MOST_ROWS, MOST_TRIED = 20, 1000, 20


def _ends_follow_up(dataset: Dataset, times: np.ndarray) -> bool:
    """An event cuts the follow-up short, whereas patients take longer over a test."""
    if "time" in dataset.reading:
        return bool(pd.Series(times).corr(pd.Series(dataset.y["time"]), method="spearman") > 0.8)
    if EVENT.fullmatch(words(dataset.reading.get("target", ""))):
        return True
    first = dataset.first_rows[np.isfinite(times[dataset.first_rows])]
    cases = dataset.strata[first] > 0
    return mannwhitneyu(times[first][cases], times[first][~cases], alternative="less").pvalue < BY_CHANCE


def _is_follow_up(dataset: Dataset, name: str) -> bool:
    certain = FOLLOW_UP.fullmatch(words(name))
    if not (certain or BARE_TIME.fullmatch(words(name))) or name in dataset.schema.categories:
        return False
    times = dataset.X[name]
    # A time that differs between a person's rows is that of the visit.
    by_visit = dataset.groups is not None and pd.Series(times).groupby(dataset.groups).nunique().mean() > 1.5
    return times.nunique() > 2 and not by_visit and bool(certain or _ends_follow_up(dataset, times.to_numpy()))


def _end_and_start(dataset: Dataset) -> Iterator[tuple[str, str]]:
    """Pairs of predictors whose difference is the follow-up time, as with the ages at the last contact and at entry."""
    rows = dataset.first_rows[spread_out(len(dataset.first_rows), MOST_ROWS)]
    X = dataset.X.iloc[rows].select_dtypes("float").reset_index(drop=True)
    time = pd.Series(dataset.y["time"][rows])
    # One of the two must go with the time, though weakly if people entered at very different ages.
    for name in X.corrwith(time).abs().nlargest(MOST_TRIED).index:
        differences = X.rsub(X[name], axis=0)
        agreement = differences.corrwith(time)[differences.count() >= FEWEST_PEOPLE]
        for other, correlation in agreement[agreement.abs() >= IS_THE_TIME].items():
            # A column that is the time all by itself is found as a copy of it.
            if max(abs(X[each].corr(time)) for each in (name, other)) < abs(correlation) - 0.005:
                yield (name, other) if correlation > 0 else (other, name)


def follow_up_times(dataset: Dataset) -> Iterator[Finding]:
    if "time" in dataset.reading and (starts := dict(_end_and_start(dataset))):
        yield Finding(
            "follow-up-time",
            "serious",
            f"The follow-up time is {listed(f'{end} less {start}' for end, start in starts.items())}, so the first of "
            "these is known only after the outcome.",
            f"Leave it out with {option('drop', list(starts))}.",
            {"columns": list(starts)},
            Repair("without it", dropped=list(starts)),
        )
    if dataset.rows.continuous or not (found := [name for name in dataset.X if _is_follow_up(dataset, name)]):
        return
    remedy = f"Leave it out with {option('drop', found)}."
    if "time" not in dataset.reading:
        remedy = (
            f"To predict who has the event and when, use outcome=progression {option('time', found[0])}. If the label "
            f"needs no follow-up, add {option('drop', found)}."
        )
    yield Finding(
        "follow-up-time",
        "serious",
        f"A follow-up time is among the predictors ({listed(found)}), and it is known only after the outcome.",
        remedy,
        {"columns": found},
        Repair("without it", dropped=found),
    )


def future_values(dataset: Dataset) -> Iterator[Finding]:
    """Only the table of visits can show them, so they were looked for when it was read."""
    if found := {name: what for name, what in dataset.reading.get("future", {}).items() if name in dataset.X}:
        yield Finding(
            "future-values",
            "serious",
            f"The future is among the predictors: {listed(f'{name} tells {what}' for name, what in found.items())}.",
            f"Leave {'it' if len(found) == 1 else 'them'} out with {option('drop', list(found))}.",
            {"columns": list(found)},
            Repair("without it", dropped=list(found)),
        )
