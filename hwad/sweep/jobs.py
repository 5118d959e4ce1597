"""A job that is ready to run: one configuration under one seed."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hwad.audit.run import audit_record
from hwad.data.dataset import digest_of
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.protocol import GROUPS
from hwad.sweep.parcel import Work

AFTER_THE_SEARCH = {"calibration", "threshold", "decision", "explainer", "evidence", "report"}


@dataclass
class PlannedJob:
    # As sweep.json lists it.
    entry: dict[str, Any]
    experiment: Experiment
    # Called in the worker before each of the job's pieces, with the piece's number.
    enter: Callable[[int], None] | None = None

    @classmethod
    def of(cls, index: int, folder: str, experiment: Experiment, **given: Any) -> PlannedJob:
        """`given` holds the seed, the config, the typed overrides and the chosen options.

        A group without a named option is named for its class.
        """
        unnamed = {
            group: (given["config"].get(group) or {})
            .get("_target_", "grid" if group == "search" else "none")
            .rpartition(".")[2]
            for group in ("dataset", "model", *GROUPS, "confounders")
            if group not in given["choices"]
        }
        entry = {"index": index, "folder": folder, **given, "choices": given["choices"] | unnamed}
        entry["choices"].setdefault("outcome", experiment.outcome.kind)
        return cls(entry | experiment.account(entry["seed"]), experiment)

    def identity(self) -> str:
        """All that decides its results."""
        return json.dumps([self.entry[key] for key in ("seed", "config", "versions", "data_digest", "design_digest")])


def share_searches(jobs: Iterable[PlannedJob]) -> None:
    """Lets the jobs that differ only in what follows the search make it once."""
    alike = defaultdict(set)
    for job in jobs:
        config = json.dumps({key: each for key, each in job.entry["config"].items() if key not in AFTER_THE_SEARCH})
        # What is still an interpolation can differ from job to job.
        if "${" not in config:
            alike[digest_of(job.entry["choices"]["model"], config)].add(job.experiment)
    for key, experiments in alike.items():
        for experiment in experiments:
            experiment.search_key = key if len(experiments) > 1 else None


def slow_warnings(jobs: Iterable[PlannedJob]) -> list[str]:
    return list(dict.fromkeys(job.experiment.slow for job in jobs if job.experiment.slow))


def audits_of(jobs: Iterable[PlannedJob]) -> list[Work]:
    """One audit for each distinct table."""
    datasets, stepwise = {}, set()
    for job in jobs:
        datasets[digest := job.entry["data_digest"]] = job.experiment.given
        if job.entry["description"]["facts"].get("stepwise_calibration"):
            stepwise.add(digest)
    return [partial(audit_record, dataset, digest in stepwise) for digest, dataset in datasets.items()]
