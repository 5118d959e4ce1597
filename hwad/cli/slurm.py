"""Submits jobs to Slurm with the settings of Hydra's submitit launcher.

That launcher's own `launch` makes one array with a task for each job, and stops at the first task that is killed.
"""

import os
import re
import secrets
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import submitit
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn
from hydra_plugins.hydra_submitit_launcher.config import BaseQueueConf
from submitit.core.utils import FailedJobError, UncompletedJobError

from hwad.cli.plan import Plan
from hwad.errors import HwadError, counted
from hwad.results.job import forget_attempt
from hwad.sweep.jobs import PlannedJob
from hwad.sweep.packing import even_parts, packed
from hwad.sweep.slurm_queue import ArrayTask, array_limit, cancel_command, note_submission

GRANT_CORES = [
    # From Slurm 22.05 to 23.02, srun does not inherit --cpus-per-task.
    'if [ -n "$SLURM_CPUS_PER_TASK" ]; then export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK; fi',
    # A command that is typed inside another Slurm job passes that job's binding to cores on.
    "unset SLURM_CPU_BIND SLURM_CPU_BIND_LIST SLURM_CPU_BIND_TYPE",
]


@dataclass
class Pack(submitit.helpers.Checkpointable):
    """What an array task runs: its jobs in turn, each as Hydra's launcher would."""

    launcher: Any
    hydras_state: dict[type, Singleton]

    def __call__(self, jobs: dict[int, list[str]]) -> list[JobReturn]:
        _handle_signals()
        return [
            self.launcher(overrides, "hydra.sweep.dir", index, f"job_id_for_{index}", self.hydras_state)
            for index, overrides in jobs.items()
        ]


def _handle_signals() -> None:
    """submitit ignores scancel, and raises at the warning of a time limit. Both would pass for one job's failure."""
    warning = signal.Signals[f"SIG{submitit.JobEnvironment.USR_SIG}"]
    requeue: Any = signal.getsignal(warning)
    own_process = os.getpid()

    def requeue_if_allowed(*details: Any) -> None:
        # Forked workers get the warning too. A task that max_num_timeout does not requeue works until its limit.
        if os.getpid() == own_process:
            with suppress(UncompletedJobError):
                requeue(*details)

    signal.signal(warning, requeue_if_allowed)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _executor(settings: dict[str, Any], name: str, at_once: int) -> submitit.AutoExecutor:
    settings = settings | {"name": name, "array_parallelism": at_once}
    settings["setup"] = [*GRANT_CORES, *(settings["setup"] or [])]
    folder, requeues = settings.pop("submitit_folder"), settings.pop("max_num_timeout")
    executor = submitit.AutoExecutor(folder, cluster="slurm", slurm_max_num_timeout=requeues)
    general = {each.name for each in fields(BaseQueueConf)}
    executor.update_parameters(**{key if key in general else f"slurm_{key}": each for key, each in settings.items()})
    return executor


def _take_job_name(settings: dict[str, Any]) -> str:
    """The name that the user gave, from wherever it would replace the unique one by which an array is found."""
    further = settings["additional_parameters"]
    names = [os.environ.pop("SBATCH_JOB_NAME", None), further.pop("job_name", None), further.pop("job-name", None)]
    return re.sub(r"[^\w-]+", "-", str(next(filter(None, names), settings["name"])), flags=re.ASCII)


def submit(launcher: Any, plan: Plan, folder: Path, jobs: Sequence[PlannedJob]) -> dict[ArrayTask, submitit.Job]:
    """All arrays are submitted at once, so that they outlive this process. If Slurm refuses one, the rest stay out."""
    if "clusters" in launcher.params["additional_parameters"]:
        raise HwadError("squeue would not see jobs on that cluster. Name it in the variable SLURM_CLUSTERS instead.")
    name = _take_job_name(launcher.params)
    submitted: dict[ArrayTask, submitit.Job] = {}
    arrays = even_parts(packed(jobs, plan.jobs_per_task), array_limit())
    at_once = max(1, launcher.params["array_parallelism"] // len(arrays))
    for array in arrays:
        unique = f"{name}-{secrets.token_hex(6)}"
        tasks = note_submission(folder, unique, [[job.entry["folder"] for job in pack] for pack in array])
        for job_name in (job_name for task in tasks for job_name in task.jobs):
            forget_attempt(folder / job_name)
        overrides = [{job.entry["index"]: plan.overrides_of(job.entry, folder) for job in pack} for pack in array]
        try:
            executor = _executor(launcher.params, unique, at_once)
            handles = executor.map_array(Pack(launcher, Singleton.get_state()), overrides)
        except FailedJobError:
            # submitit has passed on what sbatch said.
            print(
                f"Slurm refused {counted(len(tasks), 'task')}. Check the hydra.launcher settings, or raise"
                " jobs_per_task if your site limits the queue.",
                file=sys.stderr,
            )
            break
        submitted |= {replace(task, slurm_id=each.job_id): each for task, each in zip(tasks, handles, strict=True)}
    if submitted:
        count = sum(len(task.jobs) for task in submitted)
        print(
            f"Submitted {counted(count, 'job')} as {counted(len(submitted), 'Slurm task')}. "
            f"To cancel them, run: {cancel_command(list(submitted))}",
            file=sys.stderr,
        )
    return submitted
