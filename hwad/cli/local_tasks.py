"""Runs jobs as Hydra's submitit_local launcher does, but waits for all of them when one fails or is killed."""

from pathlib import Path
from typing import Any

import submitit
from hydra.core.singleton import Singleton
from hydra.core.utils import JobReturn

from hwad.cli.plan import Plan
from hwad.cli.slurm import Pack
from hwad.results.job import UNFINISHED, open_job, write_cause
from hwad.sweep.jobs import PlannedJob


def run_locally(launcher: Any, plan: Plan, folder: Path, jobs: list[PlannedJob]) -> list[JobReturn]:
    settings = dict(launcher.params)
    executor = submitit.AutoExecutor(settings.pop("submitit_folder"), cluster="local")
    executor.update_parameters(**settings)
    overrides = [{job.entry["index"]: plan.overrides_of(job.entry, folder)} for job in jobs]
    tasks = executor.map_array(Pack(launcher, Singleton.get_state()), overrides)
    for job, task in zip(jobs, tasks, strict=True):
        task.wait()
        if open_job(own := folder / job.entry["folder"]) == UNFINISHED:
            write_cause(own, "Its task was killed, or reached hydra.launcher.timeout_min.")
    return [task.result()[0] for task in tasks if task.paths.result_pickle.exists() and not task.exception()]
