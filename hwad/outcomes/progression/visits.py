"""Each person's status and follow-up time, from what came after their index visit."""

import re

import numpy as np
import pandas as pd

from hwad.data.advice import option
from hwad.data.cells import NO_ANSWER, Cells
from hwad.data.options import TableOptions
from hwad.data.visits.keys import TINY, times_in
from hwad.data.visits.timeline import Derived, Timeline
from hwad.errors import HwadError, counted, listed
from hwad.outcomes.progression.labels import check_event, status_names, statuses_in
from hwad.outcomes.progression.outcome import Progression
from hwad.stats.follow_up import CENSORED

FOLLOW_UP, LATER = "follow_up", "later_"
NO_DIAGNOSIS = re.compile(rf"-\d+|88+|99+|{NO_ANSWER.pattern}", re.IGNORECASE)


def derived(outcome: Progression, cells: Cells, timeline: Timeline, options: TableOptions) -> Derived:
    target = cells.find(options.target)
    check_event(cells, target, outcome)
    if options.time:
        found, time, ended = _from_an_end_time(outcome, cells, timeline, target, cells.find(options.time))
    else:
        found, time, ended = _from_labels(outcome, cells, timeline, target, options)
    name = f"{FOLLOW_UP}_{timeline.times.unit}" if timeline.times.unit else FOLLOW_UP
    at_risk = time > timeline.reach + TINY
    # Without the rounding, a visit that lies at the horizon can fall a hair beyond it.
    found.columns[name], found.options["time"] = time.round(9), name
    found.kept = {"already had the event, or a competing one": at_risk | ~ended, "no follow-up": at_risk}
    if timeline.reach:
        if not at_risk.any():
            raise HwadError(
                "Nobody was followed for longer than dataset.window, which counts in days for dates and otherwise in "
                "the unit of dataset.visit_time. Choose a shorter one."
            )
        found.notes.append("Follow-up counts only if it lasts beyond the widest window around the index visit.")
    return found


def _from_labels(
    outcome: Progression, cells: Cells, timeline: Timeline, target: str, options: TableOptions
) -> tuple[Derived, np.ndarray, np.ndarray]:
    """The first visit with the label of an event ends the follow-up, and otherwise the last visit with any label."""
    labels, statuses = cells.labels(target), statuses_in(cells, target, outcome)
    labelled = pd.notna(labels) & (timeline.person >= 0)
    end, last = timeline.first(statuses > CENSORED), timeline.last(labelled)
    if (labels == timeline.at(labels, last))[labelled].all():
        raise HwadError(
            f"'{target}' never changes between a person's visits, so it cannot say when the event came. Name the "
            "column that does with dataset.time."
        )
    undeclared = (statuses < 0) & labelled
    _refuse_labels_that_need_a_role(labels, undeclared, labelled, timeline, target)
    undated = (statuses > CENSORED) & (timeline.owner >= 0) & (timeline.person < 0)
    if (lost := undated & ~np.isin(timeline.owner, timeline.owner[end >= 0])).any():
        raise HwadError(
            f"{counted(lost.sum(), 'visit')} with an event had no '{options.visit_time}', first in row "
            f"{cells.lines[lost.argmax()]}, so those people would count as free of it. Fill in the time, or an "
            "estimate of it."
        )
    status = np.where(end >= 0, statuses[end], CENSORED)
    name = f"{LATER}{target}"
    found = Derived({name: timeline.on_index(status_names(outcome)[status])}, {"target": name})
    # The label at the index visit is a predictor if it differs between those at risk.
    if pd.Series(labels[timeline.is_index & (statuses <= CENSORED)]).nunique() < 2:
        found.options["drop"] = (*options.drop, target)
    if others := sorted(set(labels[undeclared])):
        found.notes.append(f"At a visit with {target} = {listed(others)}, the event has not yet come.")
    return found, timeline.at(timeline.elapsed, np.where(end >= 0, end, last)), end >= 0


def _refuse_labels_that_need_a_role(
    labels: np.ndarray, undeclared: np.ndarray, labelled: np.ndarray, timeline: Timeline, target: str
) -> None:
    """Any other label means that the person was seen without the event, which a death or a code does not."""
    if codes := sorted(label for label in set(labels[undeclared]) if NO_DIAGNOSIS.fullmatch(label)):
        raise HwadError(
            f"'{target}' is {listed(codes)} at some visits. If the diagnosis is unknown there, add "
            f"{option('missing_values', {target: codes})}. If the event had not come, add it to outcome.censored."
        )
    first, last = (timeline.at(labels, each) for each in (timeline.first(labelled), timeline.last(labelled)))
    never_first = undeclared & ~pd.Series(labels).isin(set(first[labelled])).to_numpy()
    stays = pd.Series(labels == last)[never_first].groupby(labels[never_first]).mean()
    if final := sorted(stays.index[stays >= 0.9]):
        raise HwadError(
            f"'{target}' is {listed(final)} only at last visits, and that has no role. Add it to outcome.competing if "
            "it rules the event out, as death does, to outcome.censored if it does not, or to outcome.event."
        )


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
    ended = (labelled >= 0) & (statuses_in(cells, target, outcome)[labelled] > CENSORED)
    found = Derived({target: timeline.on_index(status)}, used_up=[target, column])
    one_row_each = timeline.is_index[timeline.person >= 0].all()
    last = timeline.at(timeline.times.values, timeline.last(timeline.person >= 0))
    untimed = timeline.is_index & (labelled >= 0) & (timed < 0)
    if (unknown := untimed & (ended | one_row_each)).any():
        raise HwadError(
            f"'{column}' is empty for {counted(unknown.sum(), 'participant')}, first in row "
            f"{cells.lines[unknown.argmax()]}. Fill in the time of the event or, without one, of the last contact."
        )
    if timeline.times.are_dates and not ends.are_dates and one_row_each:
        return found, end, ended
    quiet = timeline.is_index & ~ended & (timed >= 0) & (last > timeline.times.values)
    # The last contact cannot come before the last visit, beyond what rounding explains.
    too_early = quiet.any() and np.median((last - end)[quiet] / (last - timeline.times.values)[quiet]) > 0.1
    before_the_index = np.mean((end < timeline.times.values)[timeline.is_index]) > 0.5
    if ends.are_dates != timeline.times.are_dates or too_early or before_the_index:
        raise HwadError(
            f"'{column}' must be on the scale of dataset.visit_time, such as the date of the event beside visit dates, "
            "or the age at it beside ages. Convert it."
        )
    found.notes.append(f"The follow-up runs from the index visit to '{column}', on the visits' own scale.")
    if untimed.any():
        found.notes.append(
            f"{counted(untimed.sum(), 'participant')} without it and without an event ended at their last visit."
        )
    return found, np.where(timed >= 0, end, last) - timeline.times.values, ended
