"""A sweep's folder: claiming a new one, and reading a finished or partial one."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from hwad.data.dataset import Dataset
from hwad.data.describe import describe
from hwad.errors import HwadError, listed
from hwad.results.files import FORMAT_VERSION, read_json, write_json
from hwad.results.job import Job, open_job
from hwad.results.upgrades import check_format, upgrade_entry, upgrade_table

PLAN, DATASETS, AUDIT = "sweep.json", "datasets.json", "audit.json"
LONGEST_LABEL = 60


def job_folder_name(index: int, label: str) -> str:
    return f"{index}_{re.sub(r'[^A-Za-z0-9]+', '-', label)[:LONGEST_LABEL].strip('-') or 'job'}"


def claim_folder(wanted: Path, exact: bool) -> Path:
    """Create the folder, or the first free one beside it. An `exact` one must be empty or absent."""
    wanted = wanted.expanduser().absolute()
    if exact:
        if wanted.exists() and (not wanted.is_dir() or any(wanted.iterdir())):
            remedy = "Name a new or empty folder" + (
                ", or continue with `resume`." if (wanted / PLAN).exists() else "."
            )
            raise HwadError(f"{wanted} already holds files, which hwad will not overwrite. {remedy}")
        wanted.mkdir(parents=True, exist_ok=True)
        return wanted
    wanted.parent.mkdir(parents=True, exist_ok=True)
    for number in count(1):
        folder = wanted if number == 1 else wanted.with_name(f"{wanted.name}_{number}")
        with suppress(FileExistsError):
            folder.mkdir()
            break
    return folder


def named_columns(config: dict[str, Any]) -> list[str]:
    """The columns that a job's settings single out, which a description of its table must include."""
    places = [("evidence", "baseline"), ("evidence", "subgroups"), ("selector", "always"), ("confounders", "columns")]
    return [str(name) for group, key in places for name in (config.get(group) or {}).get(key) or ()]


def write_audit(folder: Path, records: list[dict[str, Any]]) -> None:
    write_json(folder / AUDIT, {"format_version": FORMAT_VERSION, "datasets": records})


@dataclass
class Problem:
    folder: Path
    entry: dict[str, Any]
    reason: str

    def __str__(self) -> str:
        return f"{self.folder.parent.name}/{self.folder.name}: {self.reason}"


@dataclass
class Sweep:
    folder: Path
    plan: dict[str, Any]
    # Descriptions and audit findings, by data digest.
    datasets: dict[str, Any]
    audits: dict[str, dict[str, Any]] = field(default_factory=dict)
    jobs: list[Job] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    @classmethod
    def planned(cls, entries: list[dict[str, Any]], datasets: Iterable[Dataset], command: str, **origin: Any) -> Sweep:
        """In memory, with no job finished. `origin` is what it takes to plan the same jobs again."""
        created = datetime.now().astimezone().isoformat(timespec="seconds")
        plan = {"format_version": FORMAT_VERSION, "command": command, "created": created, **origin, "jobs": entries}
        named = {name for entry in entries for name in named_columns(entry["config"])}
        distinct = {dataset.digest: dataset for dataset in datasets}
        return cls(Path(), plan, {digest: describe(dataset, named) for digest, dataset in distinct.items()})

    def write(self, folder: Path) -> None:
        """As far as it has come."""
        if (folder / PLAN).exists():
            raise HwadError(f"{folder} already holds a sweep. Name an empty folder, or continue it with `resume`.")
        self.folder = folder
        write_json(folder / DATASETS, self.datasets)
        write_json(folder / PLAN, self.plan)
        if self.audits:
            write_audit(folder, list(self.audits.values()))
        for job in self.jobs:
            job.write(folder / job.folder.name)


def read_plan(folder: Path) -> dict[str, Any]:
    plan = read_json(folder / PLAN)
    check_format(plan, folder)
    for entry in plan["jobs"]:
        upgrade_entry(entry, plan["format_version"])
    return plan


def update_plan(folder: Path, **origin: Any) -> None:
    """Changes how the jobs are planned again. Their entries stay as they were stored."""
    plan = read_json(folder / PLAN)
    if any(plan.get(key) != value for key, value in origin.items()):
        write_json(folder / PLAN, plan | origin)


def check_any_finished(sweeps: list[Sweep]) -> None:
    if not any(sweep.jobs for sweep in sweeps):
        problems = [problem for sweep in sweeps for problem in sweep.problems]
        raise HwadError(f"No job has finished ({listed(problems, 2)}). Continue the sweep with `resume`.")


def load_sweep(path: str | Path) -> Sweep:
    folder = Path(path).expanduser().absolute()
    if not folder.is_dir():
        raise HwadError(f"There is no folder {folder}. Name a sweep's folder, such as multirun/<date>/<time>.")
    if not (folder / PLAN).exists():
        nearby = [*folder.parent.glob(PLAN), *sorted(folder.glob(f"*/{PLAN}")), *sorted(folder.glob(f"*/*/{PLAN}"))]
        hint = f"Did you mean {nearby[-1].parent}?" if nearby else "Name a folder that a run printed."
        raise HwadError(f"{folder} is not a sweep: it has no {PLAN}. {hint}")
    name = PLAN
    try:
        plan = read_plan(folder)
        entries = [(folder / Path(entry["folder"]).name, entry) for entry in plan["jobs"]]
        described = read_json(folder / (name := DATASETS))
        datasets = {entry["data_digest"]: described[entry["data_digest"]] for _, entry in entries}
        for _, entry in entries:
            upgrade_table(datasets[entry["data_digest"]], entry["config"], plan["format_version"])
        audits = read_json(folder / name)["datasets"] if (folder / (name := AUDIT)).exists() else []
        audits = {audit["data_digest"]: audit | {"findings": audit["findings"]} for audit in audits}
    except HwadError:
        raise
    except ValueError, KeyError, TypeError, FileNotFoundError:
        raise HwadError(f"{folder / name} is missing or damaged. Restore it, or run the sweep again.") from None
    sweep = Sweep(folder, plan, datasets, audits)
    for job_folder, entry in entries:
        job = open_job(job_folder)
        if isinstance(job, Job) and any(job.manifest[key] != entry[key] for key in ("seed", "config", "data_digest")):
            job = "damaged: it holds the results of another job"
        if isinstance(job, Job):
            sweep.jobs.append(job)
        else:
            sweep.problems.append(Problem(job_folder, entry, job))
    return sweep
