"""What a sweep has in Slurm's queue. Only squeue is asked, since many clusters keep no accounts for sacct."""

import os
import re
import shutil
import subprocess
import time
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from hwad.errors import HwadError, listed
from hwad.results.files import read_json, write_json
from hwad.results.job import ERROR, UNFINISHED, Job, open_job, write_cause
from hwad.sweep.progress import Progress

SUBMISSIONS = ".slurm"
# Slurm's default, for a cluster that does not tell.
USUAL_ARRAY_LIMIT = 1001
# The pause between two questions grows with the wait. Slurm forgets a task five minutes after its end.
SHORTEST_PAUSE, LONGEST_PAUSE, ANSWER_SECONDS = 1.0, 30.0, 120
GONE = "GONE"
# In any other state, a task can still run.
ENDINGS = {
    "COMPLETED": "ended without a result",
    "FAILED": "crashed or was killed, perhaps for lack of memory",
    "CANCELLED": "was cancelled",
    "TIMEOUT": "reached its time limit; raise hydra.launcher.timeout_min, or lower jobs_per_task",
    "OUT_OF_MEMORY": "ran out of memory; raise hydra.launcher.mem_gb",
    "NODE_FAIL": "lost its node",
    "BOOT_FAIL": "lost its node",
    "PREEMPTED": "was pre-empted",
    "DEADLINE": "missed its deadline",
    GONE: "was cancelled, or left the queue unseen",
}


@dataclass(frozen=True)
class ArrayTask:
    # The name of its array, and its index there.
    array: str
    index: int
    # The names of its jobs' folders.
    jobs: tuple[str, ...]
    slurm_id: str = ""
    state: str = GONE


def _ask(*command: str) -> str:
    # A user's own defaults for squeue could hide tasks.
    environment = {key: value for key, value in os.environ.items() if not key.startswith("SQUEUE_")}
    try:
        answer = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=ANSWER_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise HwadError(f"Slurm does not answer ({command[0]}: {type(error).__name__}).") from None
    if answer.returncode:
        raise HwadError(f"Slurm does not answer ({command[0]}: {' '.join(answer.stderr.split())[:200]}).")
    return answer.stdout


def array_limit() -> int:
    """The most tasks that one array may have. A cluster without arrays takes one at a time."""
    try:
        limits = re.findall(r"(?:MaxArraySize|max_array_tasks)\s*=\s*(\d+)", _ask("scontrol", "show", "config"))
    except HwadError:
        limits = []
    return max(1, min(map(int, limits), default=USUAL_ARRAY_LIMIT))


def note_submission(folder: Path, array: str, jobs: list[list[str]]) -> list[ArrayTask]:
    """Called before sbatch, so that no interruption leaves a task in the queue of which the sweep knows nothing.

    That is why arrays are known by a unique name. An ID comes too late, and another cluster can have the same.
    """
    write_json(folder / SUBMISSIONS / f"{array}.json", {"folder": str(folder), "jobs": jobs})
    return _tasks_of(array, jobs)


def _tasks_of(array: str, jobs: list[list[str]]) -> list[ArrayTask]:
    return [ArrayTask(array, index, tuple(Path(name).name for name in names)) for index, names in enumerate(jobs)]


def _refreshed(tasks: list[ArrayTask]) -> list[ArrayTask]:
    names = ",".join(sorted({task.array for task in tasks}))
    answer = _ask("squeue", "--noheader", "--all", "--array", "--states=all", f"--name={names}", "--format=%i %T %j")
    found: dict[tuple[str, int], dict[str, Any]] = {}
    for slurm_id, state, array in re.findall(r"^(\d+(?:_\d+)?) (\S+) (.+)$", answer, re.MULTILINE):
        # A lone task is submitted as a plain job, without an index.
        found[array, int(slurm_id.partition("_")[2] or 0)] = {"slurm_id": slurm_id, "state": state}
    return [replace(task, **found.get((task.array, task.index), {"state": GONE})) for task in tasks]


def cancel_command(tasks: list[ArrayTask]) -> str:
    return " ".join(["scancel", *dict.fromkeys(task.slurm_id.partition("_")[0] for task in tasks)])


def still_queued(folder: Path) -> list[ArrayTask]:
    """The tasks of earlier commands that wait or run. A machine without Slurm has none."""
    tasks, submitted_from = [], {}
    for path in sorted((folder / SUBMISSIONS).glob("*.json")) if shutil.which("squeue") else ():
        try:
            submission = read_json(path)
            tasks += _tasks_of(path.stem, submission["jobs"])
            submitted_from[path.stem] = Path(submission["folder"])
        except ValueError, KeyError, TypeError:
            raise HwadError(f"{path} is damaged. Delete it once squeue lists no job named {path.stem}.") from None
    try:
        queued = [task for task in _refreshed(tasks) if task.state not in ENDINGS] if tasks else []
    except HwadError as error:
        raise HwadError(
            f"{error} Jobs may still be queued, so try again later. If you know that none is, delete"
            f" {folder / SUBMISSIONS}."
        ) from None
    for place in {submitted_from[task.array] for task in queued}:
        if not (place.exists() and place.samefile(folder)):
            raise HwadError(
                f"Jobs that would write to this sweep's old folder, {place}, are still queued. Wait for them to end,"
                f" or run: {cancel_command(queued)}"
            )
    return queued


def wait_for(folder: Path, tasks: list[ArrayTask]) -> None:
    """Until all have ended. A job that its task left without a result gets the cause."""
    total, started, unanswered = sum(len(task.jobs) for task in tasks), time.monotonic(), False
    with closing(Progress(total, "jobs")) as progress:
        while tasks:
            time.sleep(min(SHORTEST_PAUSE + (time.monotonic() - started) / 20, LONGEST_PAUSE))
            try:
                tasks, unanswered = _refreshed(tasks), False
            except HwadError as error:
                # The tasks outlast a restart of Slurm's controller.
                if not unanswered:
                    progress.say(f"{error} Still waiting.")
                unanswered = True
                continue
            for task in (task for task in tasks if task.state in ENDINGS):
                for line in _closed(folder, task):
                    progress.say(line)
            tasks = [task for task in tasks if task.state not in ENDINGS]
            progress.show(total - sum(len(task.jobs) for task in tasks))


def _closed(folder: Path, task: ArrayTask) -> list[str]:
    """Records how it ended, and returns a line for each failure."""
    jobs = {name: open_job(folder / name) for name in task.jobs}
    lines = [
        f"Job {name} {job}\n  Traceback: {folder / name / ERROR}"
        for name, job in jobs.items()
        if not isinstance(job, Job) and job != UNFINISHED
    ]
    if unfinished := [name for name, job in jobs.items() if job == UNFINISHED]:
        cause = f"Slurm task {task.slurm_id} {ENDINGS[task.state]}."
        for name in unfinished:
            write_cause(folder / name, cause)
        lines.append(f"Job{'s' if len(unfinished) > 1 else ''} {listed(unfinished, 3)} failed: {cause}")
    return lines
