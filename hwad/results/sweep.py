"""A sweep's folder: claiming a new one, and reading a finished or partial one."""

import platform
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from itertools import count
from pathlib import Path
from typing import Any

import hwad
from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION, read_json, write_json
from hwad.results.job import Job, open_job
from hwad.results.upgrades import check_format, upgrade_config

PLAN, DATASETS, AUDIT = "sweep.json", "datasets.json", "audit.json"
LONGEST_LABEL = 60
# Each library with the word in a config that shows it is used; "" for those that always are.
LIBRARIES = {
    "numpy": "",
    "scipy": "",
    "scikit-learn": "",
    "xgboost": "xgboost",
    "shap": "'shap'",
    "keras": "Network",
    "keras-tuner": "Network",
    "tensorflow": "Network",
}


@cache
def _installed(library: str) -> str | None:
    for name in (library, f"{library}-cpu"):
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    return None


def library_versions(config: Any) -> dict[str, str | None]:
    text = str(config)
    used = {library: _installed(library) for library, sign in LIBRARIES.items() if sign in text}
    return {"hwad": hwad.__version__, "python": ".".join(platform.python_version_tuple()[:2]), **used}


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
    findings: dict[str, list[dict[str, Any]]]
    jobs: list[Job]
    problems: list[Problem]


def read_plan(folder: Path) -> dict[str, Any]:
    plan = read_json(folder / PLAN)
    check_format(plan, folder)
    for entry in plan["jobs"]:
        upgrade_config(entry["config"], plan["format_version"])
    return plan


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
        audits = read_json(folder / name)["datasets"] if (folder / (name := AUDIT)).exists() else []
        findings = {audit["data_digest"]: audit["findings"] for audit in audits}
    except HwadError:
        raise
    except (ValueError, KeyError, TypeError, FileNotFoundError):
        raise HwadError(f"{folder / name} is missing or damaged. Restore it, or run the sweep again.") from None
    sweep = Sweep(folder, plan, datasets, findings, [], [])
    for job_folder, entry in entries:
        job = open_job(job_folder)
        if isinstance(job, Job) and any(job.manifest[key] != entry[key] for key in ("seed", "config", "data_digest")):
            job = "damaged: it holds the results of another job"
        if isinstance(job, Job):
            sweep.jobs.append(job)
        else:
            sweep.problems.append(Problem(job_folder, entry, job))
    return sweep
