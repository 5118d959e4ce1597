"""One participant's stored SHAP values as a waterfall plot."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hwad.data.dataset import find_name
from hwad.errors import HwadError, counted, listed
from hwad.report.canvas import COLOURS, GREY, listing, render, short
from hwad.report.cautions import figure_stamp
from hwad.report.comparison import Comparison
from hwad.results.files import write_bytes
from hwad.results.job import open_job
from hwad.results.sweep import PLAN, load_sweep

FORMATS = ("png", "pdf", "svg")
MOST_FEATURES = 12


def save_waterfall(folder: Path, participant: str, label: str | None, out: Path) -> None:
    if out.suffix[1:].lower() not in FORMATS:
        raise HwadError(f"--out must end in one of: {listed(FORMATS)}.")
    if (folder / PLAN).exists():
        jobs = [job.folder for job in load_sweep(folder).jobs]
        if len(jobs) != 1:
            raise HwadError(f"Name one job's folder in this sweep: {listed(job.name for job in jobs)}.")
        folder = jobs[0]
    job = open_job(folder)
    if isinstance(job, str) or not job.has("shap.npz"):
        raise HwadError(f"{folder} holds no SHAP values. Name a finished job that ran with explainer=shap.")
    stored = job.shap()
    if not (rows := np.flatnonzero(stored["id"] == participant)).size:
        raise HwadError(
            f"'{participant}' is not among the {len(stored['id'])} explained rows, such as {listed(stored['id'], 3)}."
        )
    row, classes = rows[0], stored["classes"].tolist()
    output = (
        classes.index(find_name(label, classes, "explained class")) if label else int(stored["output"][row].argmax())
    )
    heading = (
        f"{short(participant, 24)}{f' (first of {len(rows)} rows)' * (len(rows) > 1)}: towards"
        f" {short(classes[output], 24)}"
    )
    comparison = Comparison([replace(load_sweep(folder.parent), jobs=[job], problems=[])])
    write_bytes(
        out,
        render(partial(_draw, stored, row, output, heading), [out.suffix[1:].lower()], figure_stamp(comparison))[0][0],
    )


def _draw(stored: dict[str, np.ndarray], row: int, output: int, heading: str) -> Any:
    values, base = stored["values"][row, :, output], stored["base"][row, output]
    top, rest = np.split(np.argsort(-np.abs(values)), [np.clip(np.count_nonzero(values), 1, MOST_FEATURES)])
    steps = np.append(values[top], [values[rest].sum()] * bool(len(rest)))
    figure, (axis,) = listing([[*stored["features"][top], *[counted(len(rest), "other feature")] * bool(len(rest))]])
    ends = base + np.cumsum(steps[::-1])[::-1]
    axis.use_sticky_edges = False
    bars = axis.barh(range(len(steps)), steps, left=ends - steps, color=np.where(steps > 0, COLOURS[1], COLOURS[0]))
    axis.bar_label(bars, [f"{step:+.3f}" for step in steps], padding=2, fontsize=7)
    axis.axvline(base, color=GREY, linestyle="--", linewidth=0.7)
    axis.margins(x=0.18)
    axis.set(
        title=heading,
        xlabel=f"From the baseline {base:.3f} to {ends[0]:.3f} ({stored['unit']}, before any calibration)",
    )
    return figure
