"""Columns whose value at the index visit already tells what came later."""

from contextlib import suppress

import numpy as np
import pandas as pd

from hwad.data.cells import Cells
from hwad.data.visits.timeline import Timeline
from hwad.errors import HwadError

FEWEST_PEOPLE, MOST_PEOPLE, MOST_COLUMNS = 20, 1000, 300
# No marker ranks people by the length of their follow-up as closely as this.
FOLLOWS_THE_FOLLOW_UP = 0.8
IS_A_SUMMARY = 0.98
MOST_LEVELS = 6
# It parts a column's name from one of its levels, and is in no name.
LEVEL = "\0"
SUMMARIES = {"last": "the last value", "max": "the highest value", "min": "the lowest value", "mean": "the mean"}


def _as_numbers(cells: Cells, names: list[str]) -> pd.DataFrame:
    """Equal words get equal codes in every column."""
    columns, codes = {}, {None: np.nan}
    for name in names:
        with suppress(HwadError):  # Reported later, if the column is used.
            values = cells.values(name)
            words = values.dtype == object
            columns[name] = [codes.setdefault(each, len(codes)) for each in values] if words else values
    return pd.DataFrame(columns, index=range(len(cells)), dtype=float)


def _correlations(one: pd.DataFrame, other: pd.DataFrame) -> pd.DataFrame:
    both = pd.concat([one, other], axis=1, ignore_index=True).corr(min_periods=FEWEST_PEOPLE).to_numpy()
    return pd.DataFrame(both[: one.shape[1], one.shape[1] :], one.columns, other.columns)


def _beyond(values: pd.Series, start: pd.Series) -> pd.Series:
    """The ranks of what the index visit's own time does not explain, as someone's age does their age later on."""
    start = (start - start[values.notna()].mean()).where(values.notna())
    slope = (values * start).sum() / (start**2).sum() if start.std() > 0 else 0
    return (values - slope * start).round(9).rank()


def _summaries(values: pd.DataFrame, timeline: Timeline, rows: np.ndarray) -> dict[str, pd.DataFrame]:
    by_person = values[rows].groupby(timeline.person[rows])
    found = {words: by_person.agg(how) for how, words in SUMMARIES.items()}
    return found | {"the change": by_person.last() - by_person.first(), "the slope": timeline.slopes(values, rows)}


def _flags_of_levels(values: pd.DataFrame) -> dict[str, pd.Series]:
    """The highest value of such a flag says whether a person ever had that level, such as a diagnosis."""
    coarse = values.loc[:, values.nunique().between(3, MOST_LEVELS)].iloc[:, : MOST_COLUMNS // MOST_LEVELS]
    return {
        f"{name}{LEVEL}{level}": (column == level).astype(float).where(column.notna())
        for name, column in coarse.items()
        for level in column.dropna().unique()
    }


def _empty_at_last_visits(values: pd.DataFrame, timeline: Timeline) -> list[str]:
    """As is any column that was taken from the next visit. A test that the study's last wave lacked is not."""
    number, last = pd.Series(timeline.person).groupby(timeline.person).cumcount(), pd.Series(timeline.is_last)
    # Only the waves after which some people came back and others did not can tell the two apart.
    telling = last.groupby(number).transform("mean").between(0.02, 0.9)
    leaving, staying = values[telling & last].isna(), values[telling & ~last].isna()
    if min(len(leaving), len(staying)) < FEWEST_PEOPLE:
        return []
    return list(values.columns[(leaving.mean() >= IS_A_SUMMARY) & (staying.mean() < 0.5)])


def future_columns(cells: Cells, timeline: Timeline, names: list[str]) -> dict[str, str]:
    """Each such column among `names`, with what it tells."""
    people = np.unique(timeline.person[timeline.is_index])
    sampled = np.isin(timeline.person, people[:: len(people) // MOST_PEOPLE + 1])
    order = np.argsort(timeline.times.values[sampled], kind="stable")
    rows, values = np.flatnonzero(sampled)[order], _as_numbers(cells.take(sampled), names).iloc[order]
    times = timeline.times._replace(values=timeline.times.values[rows])
    timeline, values = Timeline(timeline.person[rows], times, timeline.eligible[rows], 0), values.reset_index(drop=True)
    if not timeline.later.any():
        return {}
    at_index = values[timeline.is_index].set_index(timeline.person[timeline.is_index]).sort_index()
    start = pd.Series(times.values[timeline.is_index], timeline.person[timeline.is_index]).sort_index()
    found: dict[str, str] = {}

    by_person = pd.DataFrame({"elapsed": timeline.elapsed, "later": timeline.later}).groupby(timeline.person)
    follow_up = {"how long each person was followed": by_person["elapsed"].max()}
    follow_up["how many visits followed"] = by_person["later"].sum()
    ranks = at_index.apply(_beyond, start=start)
    agreement = pd.DataFrame({what: ranks.corrwith(_beyond(each, start)) for what, each in follow_up.items()})
    for name, row in agreement[
        (agreement.max(axis=1) >= FOLLOWS_THE_FOLLOW_UP) & (ranks.count() >= FEWEST_PEOPLE)
    ].iterrows():
        found[name] = row.idxmax()

    changes = (values.groupby(timeline.person).nunique() > 1).mean()
    fixed = at_index.loc[:, (changes < 0.05) & (at_index.nunique() > 1)].iloc[:, :MOST_COLUMNS]
    varying = values.loc[:, changes >= 0.05].iloc[:, :MOST_COLUMNS]
    varying = varying.assign(**{"(visits)": varying.groupby(timeline.person).cumcount().astype(float)})
    # An age at onset that is empty for everyone else tells who ever fell ill.
    gaps, names = fixed.isna().astype(float), list(fixed)
    fixed = pd.concat([fixed, gaps], axis=1, ignore_index=True)
    found |= dict.fromkeys(_empty_at_last_visits(values, timeline), "whether another visit followed")
    varying = varying.assign(**_flags_of_levels(varying))
    whole, so_far = (_summaries(varying, timeline, each) for each in (np.ones(len(rows), bool), timeline.so_far))
    for words in whole if fixed.shape[1] else ():
        errors, earlier = (1 - _correlations(fixed, each[words]).abs().fillna(0) for each in (whole, so_far))
        for position, source in (
            errors[(errors <= 1 - IS_A_SUMMARY) & (earlier > 4 * errors + 0.002)].stack().dropna().index
        ):
            what = "the number of visits" if source == "(visits)" else f"{words} of {source} over all visits"
            what = f"who ever had some value of {source.partition(LEVEL)[0]}" if LEVEL in source else what
            found.setdefault(names[position % len(names)], what)
    return found
