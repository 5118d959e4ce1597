"""Guards a sweep's folder, and checks that its remaining jobs are still the ones that it began with."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hwad.errors import HwadError
from hwad.report.configurations import flat_settings
from hwad.sweep.jobs import PlannedJob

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


def check_same_config(then: dict[str, Any], now: dict[str, Any]) -> None:
    """The report's title and names decide no result, and earlier releases had none."""
    before, after = (flat_settings(each | {"report": {}}) for each in (then, now))
    if changed := [key for key in {**before, **after} if before.get(key) != after.get(key)]:
        raise HwadError(
            f"The config changed since the sweep began: {changed[0]} was {before.get(changed[0])} and is "
            f"{after.get(changed[0])}. Restore it, or start a new sweep."
        )


def check_unchanged(saved: dict[str, Any], job: PlannedJob) -> None:
    """Jobs of one sweep must not mix library versions or data. `saved` is the job's entry in sweep.json."""
    for library, version in job.entry["versions"].items():
        if version != (then := saved["versions"].get(library, version)):
            raise HwadError(
                f"The sweep began with {library} {then}, and this is {version}. Restore it, or start a new sweep."
            )
    # Earlier formats have no digest of the design.
    if any(job.entry[key] != saved.get(key, job.entry[key]) for key in ("data_digest", "design_digest")):
        name = job.experiment.given.name
        if "design_digest" not in saved:
            raise HwadError(
                f"The data of '{name}' changed since the sweep began, or this version of hwad reads it differently, as "
                "CHANGELOG.md lists. Restore it, finish the sweep with the version that began it, or start a new one."
            )
        raise HwadError(
            f"The data of '{name}' changed since the sweep began, or it is another table. Restore it, give `resume` the"
            " path of the original, as in dataset.path=FILE, or start a new sweep."
        )
