"""Each person's status and follow-up time, from what came after their index visit."""

import numpy as np
import pandas as pd

from hwad.data.cells import Cells
from hwad.data.options import TableOptions
from hwad.data.visits.keys import TINY, times_in
from hwad.data.visits.timeline import Derived, Timeline
from hwad.errors import HwadError, listed
from hwad.outcomes.progression.labels import check_event, status_names, statuses_in
from hwad.outcomes.progression.outcome import Progression
from hwad.stats.follow_up import CENSORED

FOLLOW_UP = "follow_up"


def derived(outcome: Progression, cells: Cells, timeline: Timeline, options: TableOptions) -> Derived:
    target = cells.find(options.target)
    check_event(cells, target, outcome)
    if options.time:
        found, time, ended = _from_an_end_time(outcome, cells, timeline, target, cells.find(options.time))
    else:
        found, time, ended = _from_labels(outcome, cells, timeline, target, options)
    name = f"{FOLLOW_UP}_years" if timeline.times.are_dates else FOLLOW_UP
    at_risk = time > timeline.reach + TINY
    # Without the rounding, a visit that lies at the horizon can fall a hair beyond it.
    found.columns[name], found.options["time"] = time.round(9), name
    found.kept = {"already had the event, or a competing one": at_risk | ~ended, "no follow-up": at_risk}
    return found


def _from_labels(
    outcome: Progression, cells: Cells, timeline: Timeline, target: str, options: TableOptions
) -> tuple[Derived, np.ndarray, np.ndarray]:
    """The first visit with the label of an event ends the follow-up, and otherwise the last visit with any label."""
    labels, statuses = cells.labels(target), statuses_in(cells, target, outcome)
    labelled = pd.notna(labels) & (timeline.person >= 0)
    end, last = timeline.first(statuses > CENSORED), timeline.first(labelled, by=-timeline.times.values)
    if (labels == timeline.at(labels, last))[labelled].all():
        raise HwadError(
            f"'{target}' never changes between a person's visits, so it cannot say when the event came. Name the "
            "column that does with dataset.time."
        )
    # Nobody is seen again after a death, which must not pass for a quiet end of the follow-up.
    is_last, undeclared = last == np.arange(len(last)), (statuses < 0) & labelled
    if final := sorted(set(labels[undeclared & is_last]) - set(labels[labelled & ~is_last])):
        raise HwadError(
            f"'{target}' is {listed(final)} only at last visits, and that has no role. Add it to outcome.competing if "
            "it rules the event out, as death does, to outcome.censored if it does not, or to outcome.event."
        )
    status = np.where(end >= 0, statuses[end], CENSORED)
    name = f"later_{target}"
    found = Derived({name: timeline.on_index(status_names(outcome)[status])}, {"target": name})
    # The label at the index visit is a predictor if it differs between those at risk.
    if pd.Series(labels[timeline.is_index & (statuses <= CENSORED)]).nunique() < 2:
        found.options["drop"] = (*options.drop, target)
    if others := sorted(set(labels[undeclared])):
        found.notes.append(f"At a visit with {target} = {listed(others)}, the event has not yet come.")
    return found, timeline.at(timeline.elapsed, np.where(end >= 0, end, last)), end >= 0


def _from_an_end_time(
    outcome: Progression, cells: Cells, timeline: Timeline, target: str, column: str
) -> tuple[Derived, np.ndarray, np.ndarray]:
    """Each person has one status, and one time at which it was reached."""
    labels, ends = cells.labels(target), times_in(cells, column)
    labelled, timed = timeline.first(pd.notna(labels)), timeline.first(np.isfinite(ends.values))
    status, end = timeline.at(labels, labelled), timeline.at(ends.values, timed)
    for name, own, first in ((target, labels, status), (column, ends.values, end)):
        if (differs := pd.notna(own) & (timeline.person >= 0) & (own != first)).any():
            raise HwadError(
                f"'{name}' differs between the visits of one person, first in row {cells.lines[differs.argmax()]}. "
                "If the target is the diagnosis at each visit, leave dataset.time out."
            )
    one_row_each = timeline.is_index[timeline.person >= 0].all()
    is_a_duration = timeline.times.are_dates and not ends.are_dates and one_row_each
    time = end if is_a_duration else end - timeline.times.values
    if not is_a_duration and (ends.are_dates != timeline.times.are_dates or np.mean(time[timeline.is_index] < 0) > 0.5):
        raise HwadError(
            f"'{column}' must be on the scale of dataset.visit_time, such as the date of the event beside visit dates, "
            "or the age at it beside ages. Convert it."
        )
    found = Derived({target: timeline.on_index(status)}, used_up=[target, column])
    return found, time, (labelled >= 0) & (statuses_in(cells, target, outcome)[labelled] > CENSORED)
