"""Which jobs share a task on a cluster, where starting a task can take longer than a short job does."""

import math
from collections.abc import Sequence, Sized

from hwad.sweep.jobs import PlannedJob

SHORT_JOBS_PER_TASK = 10
# Within these limits a job takes minutes at most. Cells count once for each fold and candidate.
MOST_ROWS, MOST_CELLS = 2_000, 20_000_000


def is_short(job: PlannedJob) -> bool:
    experiment = job.experiment
    model, protocol, table = experiment.model, experiment.protocol, experiment.dataset.X
    if model.tuner or protocol.explainer is not None or len(table) > MOST_ROWS:
        return False
    grid = [*model.grid.values(), *protocol.step_grid.values()]
    candidates = getattr(protocol.search, "trials", 0) or math.prod(
        len(each) for each in grid if isinstance(each, Sized)
    )
    folds = sum(piece.folds for piece in experiment.pieces(job.entry["seed"]))
    return folds * candidates * table.size <= MOST_CELLS


def even_parts[Item](items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """As few as possible, of nearly equal length."""
    count = math.ceil(len(items) / most)
    return [items[len(items) * part // count : len(items) * (part + 1) // count] for part in range(count)]


def packed(jobs: Sequence[PlannedJob], jobs_per_task: int | None) -> list[Sequence[PlannedJob]]:
    """The jobs of each task. Long ones come first, or one of them would end the sweep alone."""
    if jobs_per_task:
        return even_parts(jobs, jobs_per_task)
    short: list[PlannedJob] = []
    alone: list[Sequence[PlannedJob]] = []
    for job in jobs:
        if is_short(job):
            short.append(job)
        else:
            alone.append([job])
    return alone + even_parts(short, SHORT_JOBS_PER_TASK)
