"""From a status and a time to each row's follow-up."""

from typing import Any

import numpy as np
import pandas as pd

from hwad.data.cells import Cells, label_text
from hwad.data.dataset import Dataset, folded
from hwad.data.options import TableOptions
from hwad.errors import HwadError, counted, listed
from hwad.outcomes.progression.outcome import Progression
from hwad.stats.follow_up import CENSORED, COMPETING, EVENT, STATUSES, follow_up, incidence

# With fewer, neither a model nor its scores rest on anything.
FEWEST_CASES, FEWEST_FOLLOWED = 10, 10


def _key(value: object) -> str:
    return folded(label_text(value))


def statuses_in(cells: Cells, target: str, outcome: Progression) -> np.ndarray:
    """Each row's code in STATUSES, or -1 where it is empty or has no role."""
    roles = {EVENT: outcome.event, COMPETING: outcome.competing}
    codes = dict.fromkeys(map(_key, outcome.censored), CENSORED)
    codes |= {_key(value): code for code, values in roles.items() for value in values}
    positions, labels = pd.factorize(cells.labels(target))
    return np.array([*(codes.get(_key(label), -1) for label in labels), -1])[positions]


def status_names(outcome: Progression) -> np.ndarray:
    """For each code in STATUSES, a status that `statuses_in` reads as that."""
    taken = set(map(_key, outcome.event + outcome.competing))
    censored = sorted(
        (each for each in outcome.censored if _key(each) not in taken), key=lambda each: each != "censored"
    )
    return np.array([next(iter(each), None) for each in (censored, outcome.event, outcome.competing)], dtype=object)


def check_event(cells: Cells, target: str, outcome: Progression) -> None:
    found = sorted(set(cells.labels(target)) - {None})
    if not found:
        raise HwadError(f"'{target}' is empty in {cells.source}. Name the column of the status with dataset.target.")
    if set(map(_key, outcome.event)).isdisjoint(map(_key, found)):
        raise HwadError(f"Which status of '{target}' is the event? Give outcome.event one of: {listed(found)}.")


def has_status(cells: Cells, target: str) -> np.ndarray:
    return pd.notna(cells.labels(target))


def follow_up_in(cells: Cells, target: str, time: str, outcome: Progression) -> np.ndarray:
    status, times = statuses_in(cells, target, outcome), cells.numbers(time)
    if unknown := sorted(set(cells.labels(target)[status < 0])):
        raise HwadError(
            f"'{target}' has the status {listed(unknown)}, whose role was not given. Add it to outcome.competing if it "
            "rules the event out, as death does, to outcome.censored if follow-up merely ended, or to outcome.event."
        )
    if times is None:
        raise HwadError(f"'{time}' must hold each row's follow-up time as a number, such as years. Convert it.")
    for faulty, fault in ((np.isnan(times), "empty"), (times < 0, "negative")):
        if faulty.any():
            # Leaving out many of one status would change the risk.
            few = pd.Series(faulty).groupby(status).mean().max() <= 0.05
            remedy = f", or keep the others with the filter '{time} >= 0'" if few else ""
            raise HwadError(
                f"The follow-up time '{time}' is {fault} in {counted(faulty.sum(), 'row')} of {cells.source}, first in "
                f"row {cells.lines[faulty.argmax()]}. Give the time until the event or, without one, until the last "
                f"contact{remedy}."
            )
    return follow_up(times, status, outcome.until)


def check_horizon(y: np.ndarray, horizon: float, fewest_cases: int, fewest_followed: int, remedy: str) -> None:
    if (followed := int(((y["time"] >= horizon) & (y["case"] == 0)).sum())) < fewest_followed:
        longest = np.sort(y["time"])[-fewest_followed:][0]
        raise HwadError(
            f"The horizon of {horizon:g} lies beyond the follow-up: {counted(followed, 'row')} reached it, and "
            f"{fewest_followed} must. That many were followed for {longest:.4g}, in the time's own unit. {remedy}"
        )
    if (cases := int(y["case"].sum())) < fewest_cases:
        raise HwadError(
            f"Only {counted(cases, 'row')} had the event by {horizon:g}, and {fewest_cases} are needed. "
            f"{(y['status'] == EVENT).sum()} had it at any time, and the median follow-up is "
            f"{np.median(y['time']):.4g}, in the time's own unit. {remedy}"
        )


class Labels:
    """Reads one table's status and time, as its rows are narrowed down."""

    def __init__(self, cells: Cells, target: str, options: TableOptions) -> None:
        outcome = options.outcome
        for key in (key for key in ("classes", "positive") if getattr(options, key) is not None):
            raise HwadError(f"outcome=progression takes no dataset.{key}. Name the event with outcome.event.")
        if not options.time or cells.find(options.time) == target:
            raise HwadError(
                "outcome=progression needs the status as dataset.target, and the follow-up time as dataset.time. "
                "For a table of visits, name dataset.visit_time instead."
            )
        check_event(cells, target, outcome)
        if outcome.horizon is None:
            raise HwadError(f"By when? Add outcome.horizon, in the unit of '{options.time}'.")
        if twice := set(map(_key, outcome.event)) & set(map(_key, outcome.competing)):
            raise HwadError(f"The status {min(twice)} is both outcome.event and outcome.competing. Give it one role.")
        if outcome.censored != Progression().censored:
            for status in set(map(_key, outcome.censored)) & set(map(_key, outcome.event + outcome.competing)):
                raise HwadError(f"The status {status} is in outcome.censored and is an event too. Give it one role.")
        statuses = statuses_in(cells, target, outcome)
        if (
            not options.visit_time
            and ((statuses > CENSORED) == (known := has_status(cells, target))).all()
            and not known.all()
        ):
            raise HwadError(
                f"'{target}' is empty for everyone without an event, which would leave only the events. Write 0 for "
                "those whose follow-up merely ended."
            )
        self.target, self.time, self.outcome = target, cells.find(options.time), outcome
        self.rules = [("no label", lambda rows: has_status(rows, target))]

    def counts(self, cells: Cells) -> dict[str, int]:
        """For the participant flow."""
        status, times = statuses_in(cells, self.target, self.outcome), cells.numbers(self.time)
        cases = follow_up(np.zeros(len(cells)) if times is None else times, status, self.outcome.until)["case"]
        return dict(zip(self.outcome.classes, np.bincount(cases[status >= 0], minlength=2).tolist(), strict=True))

    def encoded(self, cells: Cells) -> tuple[np.ndarray, Progression, dict[str, Any]]:
        y = follow_up_in(cells, self.target, self.time, self.outcome)
        check_horizon(y, self.outcome.until, FEWEST_CASES, FEWEST_FOLLOWED, "Choose another outcome.horizon.")
        return y, self.outcome, {"time": self.time}


def as_columns(dataset: Dataset, target: str) -> tuple[dict[str, Any], dict[str, Any]]:
    outcome, time = dataset.outcome, dataset.reading["time"]
    assert isinstance(outcome, Progression)
    columns = {time: dataset.y["time"], target: pd.Categorical(status_names(outcome)[dataset.y["status"]])}
    return columns, {"target": target, "time": time, "outcome": outcome}


def measures(dataset: Dataset) -> dict[str, np.ndarray]:
    return {dataset.reading.get("time", "time"): dataset.y["time"]}


def described(dataset: Dataset) -> dict[str, Any]:
    """The rows' states at the horizon."""
    y, outcome = dataset.y, dataset.outcome
    assert isinstance(outcome, Progression)
    ended = (y["time"] < outcome.until) | ((y["time"] == outcome.until) & (y["status"] != CENSORED))
    states = {name: int((ended & (y["status"] == code)).sum()) for code, name in enumerate(STATUSES)}
    return {
        "time": dataset.reading.get("time"),
        "states": states | {"followed": int((~ended).sum())},
        "incidence": float(incidence(y, np.array([outcome.until]))[0]),
    }


def too_few(dataset: Dataset, small: dict[str, int]) -> tuple[str, list[str]]:
    named = ", ".join(f"'{name}' has {counted(size, 'participant')}" for name, size in small.items())
    return f"The group {named}: too few, since every fold needs both groups", ["choose another outcome.horizon"]
