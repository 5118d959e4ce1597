"""Runs a saved sweep's jobs on this machine and writes each as it ends."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
import yaml

from hwad.audit.run import audit_record
from hwad.cli.build import build_experiment, with_seed
from hwad.cli.pool import Failure, Pool, Work
from hwad.cli.progress import Progress
from hwad.data.describe import participants_table
from hwad.evaluation.experiment import Experiment, Task
from hwad.results.files import write_text
from hwad.results.job import ERROR, write_failure, write_job
from hwad.results.records import Records
from hwad.results.sweep import write_audit

Entry = dict[str, Any]


def experiment_of(entry: Entry) -> Experiment:
    return build_experiment(entry["config"], entry["choices"]["model"], entry["seed"])


@cache
def participants_of(experiment: Experiment) -> pd.DataFrame:
    return participants_table(experiment.given, experiment.protocol.evidence.subgroups)


def audit_work(entries: list[Entry]) -> list[Work]:
    """One audit for each distinct table, told which calibrations it will meet."""
    calibrations: dict[Any, set[str]] = {}
    for entry in entries:
        dataset = experiment_of(entry).given
        calibrations.setdefault(dataset, set()).add(entry["config"]["calibration"]["method"])
    distinct = {dataset.digest: dataset for dataset in calibrations}
    return [partial(_audit, dataset, calibrations[dataset]) for dataset in distinct.values()]


def _audit(dataset: Any, calibrations: set[str], _: Callable[[], None]) -> dict[str, Any]:
    return audit_record(dataset, calibrations)


@dataclass
class _Running:
    entry: Entry
    folder: Path
    tasks: list[Task]
    results: dict[int, Records] = field(default_factory=dict)
    failed: bool = False

    def take(self, number: int, result: Records | Failure, progress: Progress, plan: dict[str, Any]) -> None:
        if self.failed or result is None:
            return
        if isinstance(result, Failure):
            self.failed = True
            self._write_hydra_files(plan)
            write_failure(self.folder, self.entry, result.message, result.traceback)
            progress.say(f"Job {self.folder.name} failed: {result.message}\n  Traceback: {self.folder / ERROR}")
            return
        self.results[number] = result
        if len(self.results) == len(self.tasks):
            experiment = experiment_of(self.entry)
            records = Records.joined(self.results.pop(number) for number in range(len(self.tasks)))
            self._write_hydra_files(plan)
            write_job(self.folder, self.entry, experiment.dataset, records, participants_of(experiment))

    def _write_hydra_files(self, plan: dict[str, Any]) -> None:
        entry = self.entry
        contents = {
            "config": {"seed": entry["seed"], **with_seed(entry["config"], entry["seed"])},
            "overrides": entry["overrides"],
            "hydra": {"hydra": {"runtime": {"cwd": plan["cwd"], "choices": entry["choices"]}}},
        }
        dumper = getattr(yaml, "CSafeDumper", yaml.SafeDumper)
        for name, content in contents.items():
            write_text(self.folder / ".hydra" / f"{name}.yaml", yaml.dump(content, Dumper=dumper, sort_keys=False))


def _unless_failed(task: Task, folder: Path, tick: Callable[[], None]) -> Records | None:
    return None if (folder / ERROR).exists() else task.run(folder, tick)


def run_jobs(folder: Path, plan: dict[str, Any], entries: list[Entry], workers: int, audit: bool) -> None:
    audits = audit_work(plan["jobs"]) if audit else []
    # Seed by seed, so that slow and quick models alternate and the time left can be judged early.
    jobs = [
        _Running(entry, folder / entry["folder"], experiment_of(entry).tasks(entry["seed"]))
        for entry in sorted(entries, key=lambda entry: entry["seed"])
    ]
    for job in jobs:
        (job.folder / ERROR).unlink(missing_ok=True)
    # The longest tasks start first, or one of them would end the sweep alone.
    owners = sorted(
        ((job, number) for job in jobs for number in range(len(job.tasks))),
        key=lambda each: -each[0].tasks[each[1]].trials,
    )
    tasks = [job.tasks[number] for job, number in owners]
    work: list[Work] = [
        *audits,
        *(partial(_unless_failed, task, job.folder) for task, (job, _) in zip(tasks, owners, strict=True)),
    ]
    if not work:
        return
    tuning = any(task.trials for task in tasks)
    total, done, audited = sum(task.folds + task.trials for task in tasks), 0, {}
    with Pool(work, workers) as pool:
        pool.start()
        with closing(Progress(total, "folds and trials" if tuning else "folds")) as progress:
            if audit:
                import_module("hwad.report.page")  # Loads matplotlib while the workers fit.
            for finished in pool.results():
                if finished is not None and finished[0] < len(audits):
                    audited[finished[0]] = finished[1]
                    if isinstance(finished[1], Failure):
                        progress.say(f"The audit failed:\n{finished[1].traceback}")
                    elif len(audited) == len(audits) and not any(
                        isinstance(each, Failure) for each in audited.values()
                    ):
                        write_audit(folder, [audited[index] for index in range(len(audits))])
                elif finished is not None:
                    job, number = owners[finished[0] - len(audits)]
                    job.take(number, finished[1], progress, plan)
                    done += job.tasks[number].folds
                progress.show(done + (sum(pool.trials) if tuning else 0))
