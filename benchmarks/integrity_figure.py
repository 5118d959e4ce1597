"""Draws the evidence in docs/darwin-integrity.md from the user's copy of DARWIN, and prints its correlations.

python -m benchmarks.integrity_figure docs/images/darwin-integrity.png
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import hwad
from hwad.data.people.copies import identical_rows
from hwad.report.canvas import COLOURS, render
from hwad.studies.darwin.realign import realigned, task_blocks
from tests import cohorts

published = hwad.load_darwin()
repaired = realigned(published)


def draw():
    figure = Figure((9, 5.4), layout="constrained")
    (copies, gaps, spare), scatters = figure.subplots(2, 3)
    blocks = task_blocks(published)[0]
    copied = np.column_stack([pd.Series(identical_rows(blocks[:, task])).duplicated() for task in range(25)])
    absent = np.isnan(task_blocks(repaired)[0][:, :, 0])
    for axis, marks, title in ((copies, copied, "Copied blocks (measured)"), (gaps, absent, "Absent tasks (inferred)")):
        axis.imshow(marks, cmap="Blues", aspect="auto", extent=(0.5, 25.5, 174.5, 0.5), interpolation="none")
        axis.axhline(89.5, color=COLOURS[1], linewidth=0.7)
        axis.set(title=title, xlabel="Task", ylabel="Row (patients above the line)")
    spare.hist(
        np.ravel([repaired.covariates[f"confidence_{task}"] for task in range(1, 26)]), 20, color=COLOURS[0], log=True
    )
    spare.set(title="Confidence of the placements", xlabel="Posterior probability", ylabel="Blocks")
    spare.yaxis.set_major_formatter("{x:g}")
    rows, one, other = np.arange(40, 60), "pressure_mean12", "pressure_mean13"
    lag = max((-1, 1), key=lambda lag: np.corrcoef(published.X[one][rows], published.X[other][rows + lag])[0, 1])
    views = (("As published", published, 0), ("Task 13 shifted by a row", published, lag), ("Realigned", repaired, 0))
    for axis, (title, data, shift) in zip(scatters, views, strict=True):
        x, y = (pd.Series(data.X[name][index].to_numpy()) for name, index in ((one, rows), (other, rows + shift)))
        axis.scatter(x, y, s=14, color=COLOURS[0])
        axis.set(
            title=f"{title}: r = {x.corr(y):.2f}",
            xlabel="Pressure in task 12, rows 41-60",
            ylabel="Pressure in task 13",
        )
    return figure


Path(sys.argv[1]).write_bytes(render(draw, ["png"], stamp="")[0][0])
blocks, random = task_blocks(published)[0], np.random.default_rng(0)
for code in (0, 1):
    for task in range(25):
        blocks[published.y == code, task] = random.permutation(blocks[published.y == code, task])
for name, data in (
    ("published", published),
    ("realigned", repaired),
    ("shuffled first", realigned(cohorts.with_blocks(published, blocks))),
):
    print(name, {label: round(cohorts.pressure_correlation(data, code), 2) for code, label in enumerate(data.classes)})
