"""A sweep from its plan to its report, whether new or resumed."""

import contextlib
import os
import shlex
import sys
from collections.abc import Sequence
from concurrent.futures.process import BrokenProcessPool
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import Any

from hydra._internal.callbacks import Callbacks
from hydra.errors import InstantiationException
from hydra.types import RunMode

from hwad.cli.arguments import program
from hwad.cli.build import Builder
from hwad.cli.composing import Request
from hwad.cli.job_config import JobConfig, escaped, of_this_job
from hwad.cli.launcher import Launched, enter_job, launch, shares_one_pool
from hwad.cli.moving import (
    check_options_found,
    check_tables_found,
    moved,
    names_a_location,
    with_locations_of,
    with_overrides,
)
from hwad.cli.overrides import override_text
from hwad.cli.plan import Plan, make_plan
from hwad.data.location import data_folder
from hwad.errors import HwadError, counted
from hwad.results.sweep import AUDIT, Sweep, claim_folder, job_folder_name, load_sweep, update_plan
from hwad.sweep.jobs import PlannedJob, audits_of, slow_warnings
from hwad.sweep.pool import own_pool
from hwad.sweep.resuming import LOCK, check_same_config, check_unchanged, exclusive
from hwad.sweep.runner import KILLED_WORKER, run_into
from hwad.sweep.slurm_queue import ArrayTask, cancel_command, still_queued, wait_for


class Execution:
    """Builds every job and its folds at once, so that bad input stops before anything is written or fitted."""

    def __init__(self, plan: Plan, folder: Path | None = None, names: list[str] | None = None) -> None:
        """A resumed sweep brings its `folder` and its jobs' `names`."""
        self.plan, self.builder = plan, Builder()
        self.folder = folder or plan.folder
        self.names = names or [job_folder_name(index, job.label) for index, job in enumerate(plan.jobs)]
        self.jobs = self._built()
        try:
            self.callbacks = Callbacks(plan.master)
        except InstantiationException as error:
            raise HwadError(f"Cannot build a callback: {' '.join(str(error).split())[:250]}") from None

    def _built(self) -> list[PlannedJob]:
        jobs = []
        for index, (job, name) in enumerate(zip(self.plan.jobs, self.names, strict=True)):
            config = (
                of_this_job(job.config, job.activate(index, self.folder / name))
                if "${" in str(job.config)
                else job.config
            )
            given = {"seed": job.seed, "overrides": job.typed, "choices": job.choices, "config": job.config}
            jobs.append(PlannedJob.of(index, name, self.builder.experiment(config, job.choices), **given))
            jobs[-1].enter = partial(enter_job, job, index, self.folder / name)
        return jobs

    def start(self, command: str) -> bool:
        """Whether everything succeeded."""
        if (folder := claim_folder(self.folder, exact=self.plan.folder_is_named)) != self.folder:
            self.folder = folder
            self.jobs = self._built()
        with exclusive(folder):
            entries, datasets = [job.entry for job in self.jobs], [job.experiment.given for job in self.jobs]
            origin = asdict(self.plan.request) | {"data_folder": str(data_folder().absolute())}
            Sweep.planned(entries, datasets, command, **origin).write(folder)
            print(f"{counted(len(entries), 'job')} in {folder}", file=sys.stderr)
            return self.finish(self.jobs)

    def finish(self, left: list[PlannedJob], queued: Sequence[ArrayTask] = ()) -> bool:
        """Runs the jobs that are `left`, and waits for those that an earlier command `queued`."""
        plan, folder, master = self.plan, self.folder, self.plan.master
        single = len(self.jobs) == 1 and not plan.request.multirun
        for cfg in (master, *{id(job.cfg): job.cfg for job in plan.jobs}.values()):
            cfg.hydra.mode = RunMode.RUN if single else RunMode.MULTIRUN
        master.hydra.run.dir = master.hydra.sweep.dir = escaped(folder)
        told: dict[str, Any] = {"config": master, "config_name": plan.request.config_name}
        (self.callbacks.on_run_start if single else self.callbacks.on_multirun_start)(**told)
        resume = f"To finish the sweep, run: {program()} resume {shlex.quote(str(folder))}"
        for warning in slow_warnings(left):
            print(f"! {warning}", file=sys.stderr)
        try:
            launched = self._run(left, queued)
            sweep = load_sweep(folder)
            if sweep.jobs:
                from hwad.cli.reports import summarise

                summarise([sweep], folder, plan.workers)
        except BrokenPipeError:
            raise  # The summary's reader left early, as `head` does; the files are complete.
        except KeyboardInterrupt, OSError:
            print(f"\n{resume}", file=sys.stderr)
            raise
        if not single:
            self.callbacks.on_multirun_end(**told)
        elif self.callbacks.callbacks and (job_return := launched.first_return()):
            self.callbacks.on_run_end(**told, job_return=job_return)
        complete = not sweep.problems and (folder / AUDIT).exists()
        if not complete:
            print(f"{len(sweep.problems)} of {len(self.jobs)} jobs failed or did not finish. {resume}", file=sys.stderr)
        return complete

    def _run(self, left: list[PlannedJob], queued: Sequence[ArrayTask]) -> Launched:
        audits, pooled = [] if (self.folder / AUDIT).exists() else audits_of(self.jobs), shares_one_pool(self.plan)
        try:
            run_into(self.folder, left if pooled else [], audits, own_pool(self.plan.workers))
        except BrokenProcessPool:
            print(f"{KILLED_WORKER}; workers=1 needs the least.", file=sys.stderr)
        launched = (
            Launched() if pooled or not left else launch(self.plan, self.callbacks, self.folder, left, self.builder)
        )
        if tasks := [*queued, *launched.queued]:
            wait_for(self.folder, tasks)
        return launched


def run_rest(folder: Path, typed: Request) -> bool:
    """`typed` holds what the command line gives anew."""
    load_sweep(folder)
    with exclusive(folder):
        # In this order, or a job that ends in between would seem neither finished nor queued.
        queued, sweep = still_queued(folder), load_sweep(folder)
        saved = sweep.plan
        if "overrides" not in saved:
            raise HwadError(f"{folder} comes from `validate` or from Python, and cannot be resumed. Run that again.")
        in_queue = {name for task in queued for name in task.jobs}
        left = [problem for problem in sweep.problems if problem.folder.name not in in_queue]
        for problem in left:
            if (problem.folder / LOCK).exists():
                with exclusive(problem.folder):  # A launcher's job can outlive the process that started it.
                    pass
        asked: Any = {each.name: saved[each.name] for each in fields(Request) if each.name in saved}
        request = moved(Request(**asked), typed)
        check_options_found(request)
        if Path(saved["data_folder"]).is_dir():
            os.environ["HWAD_DATA"] = saved["data_folder"]
        data = data_folder().absolute()
        # Relative paths in the config mean what they meant at the start.
        with contextlib.chdir(request.cwd):
            os.environ["HWAD_DATA"] = str(data)
            plan = make_plan(with_overrides(request, [each for each in typed.overrides if not names_a_location(each)]))
            execution = _same_execution(plan, folder, saved)
            update_plan(folder, **asdict(request), data_folder=str(data))
            print(f"{len(sweep.problems)} of {len(saved['jobs'])} jobs are left in {folder}", file=sys.stderr)
            if len(left) < len(sweep.problems):
                print(
                    f"Slurm still has {len(sweep.problems) - len(left)} of them, for which hwad will wait. "
                    f"To cancel them, run: {cancel_command(queued)}",
                    file=sys.stderr,
                )
            return execution.finish([execution.jobs[problem.entry["index"]] for problem in left], queued)


def _same_execution(plan: Plan, folder: Path, saved: dict[str, Any]) -> Execution:
    """Its jobs keep their saved settings, old paths included, so that they stay one with those that are finished."""
    _check_same_jobs(plan, saved)
    try:
        execution = Execution(plan, folder, [entry["folder"] for entry in saved["jobs"]])
    except HwadError, FileNotFoundError:
        for job in plan.jobs:
            check_tables_found(job.config)
        raise
    for entry, planned in zip(saved["jobs"], execution.jobs, strict=True):
        check_unchanged(entry, planned)
        planned.entry |= {key: entry[key] for key in ("config", "choices", "overrides")}
    return execution


def _keep_defaults_of_format_1(job: JobConfig, entry: dict[str, Any]) -> None:
    for group in ("calibration", "threshold"):
        job.config[group] = job.cfg[group] = settings = entry["config"][group]
        job.cfg.hydra.runtime.choices[group] = choice = entry["choices"][group]
        job.plain = [each for each in job.plain if not each.startswith(f"{group}=")]
        job.plain += [
            f"{group}={choice}",
            *(override_text("++", f"{group}.{key}", value) for key, value in settings.items()),
        ]


def _check_same_jobs(plan: Plan, saved: dict[str, Any]) -> None:
    if [entry["seed"] for entry in saved["jobs"]] != [job.seed for job in plan.jobs]:
        raise HwadError(
            "The config files or paths now give other jobs than the sweep began with. Restore them, or start a new one."
        )
    for entry, job in zip(saved["jobs"], plan.jobs, strict=True):
        if saved["format_version"] == 1:
            _keep_defaults_of_format_1(job, entry)
        check_same_config(entry["config"], with_locations_of(entry["config"], job.config))
