"""Runs jobs as Hydra's: each with its own `.hydra` folder and log, under the chosen launcher and callbacks."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.core.hydra_config import HydraConfig
from hydra.core.plugins import Plugins
from hydra.core.utils import JobReturn, configure_log, run_job, setup_globals
from hydra.types import HydraContext
from omegaconf import DictConfig, read_write

from hwad.cli.build import Builder
from hwad.cli.composing import without_hydra
from hwad.cli.job_config import JobConfig, of_this_job
from hwad.cli.moving import with_locations_of
from hwad.cli.plan import Plan
from hwad.errors import HwadError, counted
from hwad.results.job import Job, open_job, write_failure
from hwad.results.sweep import read_plan
from hwad.sweep.jobs import PlannedJob
from hwad.sweep.pool import available_cores, own_pool
from hwad.sweep.resuming import check_unchanged, exclusive
from hwad.sweep.runner import Failure, run_into
from hwad.sweep.slurm_queue import ArrayTask

log = logging.getLogger("hwad")


@dataclass
class Launched:
    # Hydra's account of each job that has ended.
    ended: list[JobReturn] = field(default_factory=list)
    # Slurm's tasks, each with submitit's handle.
    queued: dict[ArrayTask, Any] = field(default_factory=dict)

    def first_return(self) -> JobReturn | None:
        """Once the tasks have ended. One that was killed has left no account."""
        for handle in self.queued.values():
            if handle.paths.result_pickle.exists() and not handle.exception():
                return handle.result()[0]
        return next(iter(self.ended), None)


def enter_job(job: JobConfig, index: int, folder: Path, piece: int) -> None:
    """For the one pool, in which the pieces of all jobs mix. Hydra writes its own files before the first."""
    setup_globals()
    cfg = job.activate(index, folder)
    if piece == 0:
        run_job(lambda _: None, cfg, "hydra.sweep.dir", "hydra.sweep.subdir", HydraContext(None, Callbacks()))  # type: ignore[arg-type]
    else:
        folder.mkdir(exist_ok=True)
        configure_log(cfg.hydra.job_logging, cfg.hydra.verbose)


def is_local(plan: Plan) -> bool:
    return plan.master.hydra.runtime.choices["hydra/launcher"] == "basic"


def shares_one_pool(plan: Plan) -> bool:
    """Callbacks, a working directory and an environment belong to one job at a time."""
    hydra = plan.master.hydra
    return is_local(plan) and not (hydra.callbacks or hydra.job.chdir or hydra.job.env_set)


@contextmanager
def _hydras_output() -> Iterator[None]:
    """Hydra logs to standard output, where the summary belongs, and would leave its handlers behind."""
    root = logging.getLogger()
    handlers, level = root.handlers[:], root.level
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        root.handlers[:], root.level = handlers, level


def _uses_submitits(launcher: str, plan: Plan) -> bool:
    return not is_local(plan) and plan.master.hydra.launcher._target_.endswith(f"submitit_launcher.{launcher}")


def launch(plan: Plan, callbacks: Callbacks, folder: Path, jobs: list[PlannedJob], builder: Builder) -> Launched:
    # Elsewhere, the jobs that share a process share a new builder.
    task = partial(_run_saved_job, builder if is_local(plan) else Builder(), is_local(plan), plan.workers)
    # Jobs on other nodes must import this very hwad, which in a checkout is not installed, and the user's classes.
    folders = [
        str(Path(__file__).parents[2]),
        *os.environ.get("PYTHONPATH", "").split(os.pathsep),
        *plan.request.code_folders,
    ]
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
    with _hydras_output():
        try:
            launcher = Plugins.instance().instantiate_launcher(
                HydraContext(plan.composer.loader, callbacks), task, plan.master
            )
            if _uses_submitits("SlurmLauncher", plan):
                from hwad.cli.slurm import submit

                return Launched(queued=submit(launcher, plan, folder, jobs))
            if _uses_submitits("LocalLauncher", plan):
                from hwad.cli.local_tasks import run_locally

                return Launched(run_locally(launcher, plan, folder, jobs))
            overrides = [plan.overrides_of(job.entry, folder) for job in jobs]
            return Launched(list(launcher.launch(overrides, initial_job_idx=0)))
        except Exception as error:
            # A launcher can fail in any way. Whatever is unfinished is listed with the summary.
            print(f"The launcher stopped: {type(error).__name__}: {error}", file=sys.stderr)
            return Launched()


def _run_saved_job(builder: Builder, local: bool, workers: int | None, cfg: DictConfig) -> float:
    """Returns the job's mean score. Its settings come from sweep.json, in case the config files have changed."""
    hydra: Any = HydraConfig.get()
    folder = Path(hydra.runtime.output_dir)
    saved = read_plan(folder.parent)
    entry = next(each for each in saved["jobs"] if each["folder"] == folder.name)
    os.environ["HWAD_DATA"] = saved["data_folder"]
    with read_write(hydra):
        hydra.job.num = entry["index"]  # A resumed sweep's launcher counts only what is left.
    with exclusive(folder):
        if not isinstance(open_job(folder), Job):
            pool = own_pool(workers if local else min(hydra.launcher.get("cpus_per_task") or 1, available_cores()))
            log.info("The job has %s.", counted(pool.workers, "core"))
            try:
                run_into(folder.parent, [_built(entry, cfg, builder)], [], pool)
            except Exception as error:
                # On another node, nobody would see it.
                failure = Failure.of(error)
                write_failure(folder, entry, failure.message, failure.traceback)
                raise
    if not isinstance(finished := open_job(folder), Job):
        raise HwadError(f"Job {folder.name} {finished}")
    description, folds = finished.manifest["description"], finished.table("folds.csv")
    return float(folds.loc[folds["evaluation"] == description["evaluation"], description["scoring"]].mean())


def _built(entry: dict[str, Any], cfg: DictConfig, builder: Builder) -> PlannedJob:
    """The tables may have moved since the entry was saved, so their locations come from Hydra."""
    config = with_locations_of(without_hydra(cfg, resolve=True), of_this_job(entry["config"], cfg))
    experiment = builder.experiment(config, entry["choices"])
    check_unchanged(entry, job := PlannedJob(entry | experiment.account(entry["seed"]), experiment))
    return job
