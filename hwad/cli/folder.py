"""Saves a sweep's job list before launch, and guards the folder afterwards."""

import os
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hwad.cli.config import Plan
from hwad.cli.runner import Entry, experiment_of, participants_of
from hwad.data.describe import describe
from hwad.data.location import data_folder
from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION, write_json
from hwad.results.sweep import DATASETS, PLAN, job_folder_name, library_versions

LOCK = ".lock"


@contextmanager
def exclusive(folder: Path) -> Iterator[None]:
    """The operating system frees the lock when its process ends, however it ends."""
    lock = FileLock(folder / LOCK)
    try:
        # The workers of a killed run need a moment to follow it.
        lock.acquire(timeout=1)
    except Timeout:
        raise HwadError(f"Another process is working in {folder}. Wait for it to end, or stop it.") from None
    try:
        yield
    finally:
        lock.release()


def checked_entries(plan: Plan) -> list[Entry]:
    """The jobs as sweep.json lists them. Builds each and its folds, so that bad input stops before any fit."""
    entries = []
    for index, job in enumerate(plan.jobs):
        entry: Entry = {"index": index, "folder": job_folder_name(index, job.label), "seed": job.seed}
        entry |= {"overrides": job.overrides, "choices": job.choices, "config": job.config}
        experiment = experiment_of(entry)
        experiment.splits(job.seed)
        participants_of(experiment)
        entry |= {"data_digest": experiment.given.digest, "versions": library_versions(job.config)}
        entries.append(entry | {"own_splits": experiment.own_splits})
    return entries


def save_plan(folder: Path, plan: Plan, entries: list[Entry], arguments: Namespace) -> dict[str, Any]:
    if (folder / PLAN).exists():
        raise HwadError(f"{folder} already holds a sweep. Name an empty folder, or continue it with `resume`.")
    datasets = {entry["data_digest"]: experiment_of(entry).given for entry in entries}
    write_json(folder / DATASETS, {digest: describe(dataset) for digest, dataset in datasets.items()})
    saved = {
        "format_version": FORMAT_VERSION,
        "command": arguments.command_line,
        "created": datetime.now().astimezone().isoformat(timespec="seconds"),
        "cwd": str(Path.cwd()),
        "data_folder": str(data_folder().absolute()),
        "config_dir": arguments.config_dir and str(arguments.config_dir),
        "overrides": arguments.overrides,
        "multirun": arguments.multirun,
        "jobs": entries,
    }
    write_json(folder / PLAN, saved)
    return saved


def check_unchanged(saved: dict[str, Any], entries: list[Entry]) -> None:
    """Jobs of one sweep must not mix library versions or data."""
    os.environ["HWAD_DATA"] = saved["data_folder"]
    for entry in entries:
        for library, version in library_versions(entry["config"]).items():
            if version != (then := entry["versions"].get(library)):
                raise HwadError(
                    f"The sweep began with {library} {then}, and this is {version}. Restore it, or start a new sweep."
                )
        dataset = experiment_of(entry).given
        if dataset.digest != entry["data_digest"]:
            raise HwadError(
                f"The data of '{dataset.name}' changed since the sweep began. Restore it, or start a new sweep."
            )
