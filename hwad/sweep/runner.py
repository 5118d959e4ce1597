"""Runs a sweep's jobs on this machine, and keeps each as it ends."""

import logging
import shutil
import time
import traceback
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import dataclass, field
from functools import partial
from importlib import import_module
from multiprocessing import RawArray
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hwad.errors import counted
from hwad.evaluation.experiment import Piece
from hwad.evaluation.spare_cores import helped_by
from hwad.models.shortcuts.members import common_members, sharing_members
from hwad.results.checkpoints import Checkpoints
from hwad.results.job import ERROR, Job, finished_job, write_failure
from hwad.results.records import Records
from hwad.results.sweep import write_audit
from hwad.sharing import sharing
from hwad.sweep.jobs import PlannedJob, share_searches
from hwad.sweep.parcel import Work
from hwad.sweep.pool import Pool
from hwad.sweep.progress import Progress

log = logging.getLogger("hwad")
KILLED_WORKER = "A worker was killed, perhaps for lack of memory"


@dataclass
class Failure:
    message: str
    traceback: str

    @classmethod
    def of(cls, error: Exception) -> Failure:
        first_line = next(iter(str(error).strip().splitlines()), "")
        message = f"{type(error).__name__}: {first_line[:300]}"
        return cls(
            KILLED_WORKER if isinstance(error, BrokenProcessPool) else message,
            "".join(traceback.format_exception(error)),
        )


@dataclass(eq=False)
class _Running:
    planned: PlannedJob
    pieces: list[Piece]
    # None for a job that stays in memory.
    folder: Path | None
    # Where the jobs of one seed share their costly fits, if there are several.
    shared: Path | None
    members: frozenset[str]
    records: dict[int, Records] = field(default_factory=dict)
    checkpoints: Checkpoints | None = None

    def __post_init__(self) -> None:
        if self.folder:
            self.checkpoints = Checkpoints(self.folder, self.planned.identity)
            self.records = self.checkpoints.load()
            if len(self.records) == len(self.pieces):
                self.records.popitem()  # Only a piece that ends can end the job.

    def run(self, number: int, helpers: Pool, ticks: Any, slot: int) -> Records:
        def tick() -> None:
            ticks[slot] += 1

        if self.planned.enter:
            self.planned.enter(number)
        with sharing(self.shared), sharing_members(self.members), helped_by(helpers):
            return self.pieces[number].run(self.folder, tick)

    def take(self, number: int, records: Records) -> Job | None:
        """The job, once this was its last piece."""
        self.records[number] = records
        if len(self.records) < len(self.pieces):
            return None
        experiment = self.planned.experiment
        whole = experiment.joined([self.records.pop(number) for number in range(len(self.pieces))])
        return finished_job(self.planned.entry, experiment.dataset, whole, experiment.participants)


def _in_order(jobs: Sequence[PlannedJob], folder: Path | None, scratch: Path) -> list[tuple[_Running, int]]:
    """Seed by seed, so that slow and quick models alternate and the time left can be judged early.

    The longest pieces start first, or one of them would end the sweep alone.
    """
    share_searches(jobs)
    members = common_members(each for experiment in {job.experiment for job in jobs} for each in experiment.estimators)
    seeds, running = Counter(job.entry["seed"] for job in jobs), []
    for job in sorted(jobs, key=lambda job: job.entry["seed"]):
        seed, own = job.entry["seed"], folder and folder / job.entry["folder"]
        running.append(
            _Running(job, job.experiment.pieces(seed), own, scratch / str(seed) if seeds[seed] > 1 else None, members)
        )
    owners = [(job, number) for job in running for number in range(len(job.pieces)) if number not in job.records]
    return sorted(owners, key=lambda each: -each[0].pieces[each[1]].trials)


def _clearing(results: Iterable[Any], owners: list[tuple[_Running, int]], offset: int = 0) -> Iterator[Any]:
    """Passes the results on, and removes a seed's shared fits once its last piece has ended."""
    left = Counter(job.shared for job, _ in owners)
    for finished in results:
        if finished and finished[0] >= offset and (shared := owners[finished[0] - offset][0].shared):
            left[shared] -= 1
            if not left[shared]:
                shutil.rmtree(shared, ignore_errors=True)
        yield finished


def run_in_memory(jobs: Sequence[PlannedJob], pool: Pool) -> list[Job]:
    """The first error is raised."""
    with TemporaryDirectory(prefix="hwad-") as scratch:
        return _run_in_memory(_in_order(jobs, None, Path(scratch)), pool)


def _run_in_memory(owners: list[tuple[_Running, int]], pool: Pool) -> list[Job]:
    helpers = pool.helpers(len(owners))
    work = [partial(job.run, number, helpers[slot], [0], 0) for slot, (job, number) in enumerate(owners)]
    finished = [
        owners[position][0].take(owners[position][1], each)
        for position, each in filter(None, _clearing(pool.results(work), owners))
    ]
    return sorted(filter(None, finished), key=lambda job: job.manifest["index"])


def _attempt(work: Work, folder: Path | None = None) -> Any:
    """One piece's error must not end the sweep. The other pieces of a failed job are skipped."""
    if folder and (folder / ERROR).exists():
        return None
    try:
        return work()
    except Exception as error:
        if folder:
            log.exception("The job failed.")
        return Failure.of(error)


def _timed(work: Work) -> tuple[Any, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def run_into(folder: Path, jobs: Sequence[PlannedJob], audits: Sequence[Work], pool: Pool) -> None:
    """Writes each job, or its error, and the audit."""
    for job in jobs:
        (folder / job.entry["folder"] / ERROR).unlink(missing_ok=True)
    with TemporaryDirectory(prefix="hwad-") as scratch:
        _run_into(folder, _in_order(jobs, folder, Path(scratch)), audits, pool)


def _run_into(folder: Path, owners: list[tuple[_Running, int]], audits: Sequence[Work], pool: Pool) -> None:
    pieces = [job.pieces[number] for job, number in owners]
    # Forked workers count their tuner's trials here.
    ticks = RawArray("i", len(pieces)) if pool.fork else [0] * len(pieces)
    work, helpers = [partial(_attempt, each) for each in audits], pool.helpers(len(owners))
    work += [
        partial(_attempt, partial(_timed, partial(job.run, number, helpers[slot], ticks, slot)), job.folder)
        for slot, (job, number) in enumerate(owners)
    ]
    tuning, done, audited = any(piece.trials for piece in pieces), 0, {}
    total = sum(piece.folds + piece.trials for piece in pieces)
    results: Iterator[Any] = pool.results(work)
    with closing(results), closing(Progress(total, "folds and trials" if tuning else "folds")) as progress:  # type: ignore[type-var]
        if kept := sum(job.pieces[number].folds for job in {job for job, _ in owners} for number in job.records):
            progress.say(f"Continuing after {counted(kept, 'finished fold')}")
        for finished in _clearing(results, owners, len(audits)):
            if finished is None:
                import_module("hwad.report.page")  # Loads matplotlib while the workers fit.
            elif finished[0] >= len(audits):
                job, number = owners[finished[0] - len(audits)]
                _keep(job, number, finished[1], progress)
                done += job.pieces[number].folds
            elif isinstance(finished[1], Failure):
                progress.say(f"The audit failed:\n{finished[1].traceback}")
            else:
                audited[finished[0]] = finished[1]
                if len(audited) == len(audits):
                    write_audit(folder, [audited[position] for position in range(len(audits))])
            progress.show(done + (sum(ticks) if tuning else 0))


def _keep(job: _Running, number: int, result: tuple[Records, float] | Failure | None, progress: Progress) -> None:
    assert job.folder is not None
    assert job.checkpoints is not None
    if result is None or (job.folder / ERROR).exists():
        return
    finished = result if isinstance(result, Failure) else _attempt(partial(job.take, number, result[0]))
    if isinstance(finished, Failure):
        write_failure(job.folder, job.planned.entry, finished.message, finished.traceback)
        progress.say(f"Job {job.folder.name} failed: {finished.message}\n  Traceback: {job.folder / ERROR}")
    elif finished:
        finished.write(job.folder)
    if finished:
        # A failed job's too: its remedy may change the user's own code, which no version records.
        job.checkpoints.remove()
    elif isinstance(result, tuple):
        job.checkpoints.add(number, *result)
