"""The score that each person had some time after their index visit."""

import numpy as np

from hwad.data.cells import Cells
from hwad.data.options import TableOptions
from hwad.data.visits.keys import TINY
from hwad.data.visits.timeline import Derived, Timeline
from hwad.errors import HwadError
from hwad.outcomes.regression.labels import scores_in
from hwad.outcomes.regression.outcome import Regression


def derived(outcome: Regression, cells: Cells, timeline: Timeline, options: TableOptions) -> Derived:
    """From the visit nearest to that time, within the window or else within a quarter of the time."""
    assert outcome.after is not None
    target, after = cells.find(options.target), outcome.after
    unit = timeline.times.unit or f"units of {options.visit_time}"
    if after <= timeline.reach:
        raise HwadError("outcome.after must lie beyond dataset.window, or predictors could come from that same visit.")
    scores, distance = scores_in(cells, target), np.abs(timeline.elapsed - after).round(9)
    tolerance = after / 4 if options.window is None else timeline.times.span(options.window)
    visit = timeline.first(timeline.later & np.isfinite(scores) & (distance <= tolerance + TINY), by=distance)
    name = f"{target}_after_{after:g}"
    return Derived(
        {name: timeline.at(scores, visit)},
        {"target": name},
        kept={
            f"no {target} at the index visit": np.isfinite(scores),
            f"no {target} about {after:g} {unit.removesuffix('s') if after == 1 else unit} later": visit >= 0,
        },
        notes=[
            f"{name} is from the nearest visit between {after - tolerance:.3g} and {after + tolerance:.3g} {unit} "
            "later."
        ],
        reading={"unchanged": target},
    )
