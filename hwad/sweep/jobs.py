"""A job that is ready to run: one configuration under one seed."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

from hwad.audit.run import audit_record
from hwad.data.dataset import digest_of
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.protocol import GROUPS
from hwad.sweep.pool import Work


@dataclass
class PlannedJob:
    # As sweep.json lists it.
    entry: dict[str, Any]
    experiment: Experiment
    # Called in the worker before each of the job's pieces, with the piece's number.
    enter: Callable[[int], None] | None = None

    @classmethod
    def of(cls, index: int, folder: str, experiment: Experiment, **given: Any) -> "PlannedJob":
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
        """All that decides its results. The table's digest leaves out the columns that only split or adjust it."""
        experiment = self.experiment
        tables = [each.dataset.digest for each in (experiment, experiment.baseline) if each]
        parts = [part for split in experiment.splits(self.entry["seed"]) for part in (split.train, split.test)]
        folds = digest_of(*parts, [len(part) for part in parts])
        return json.dumps([*(self.entry[key] for key in ("seed", "config", "versions")), tables, folds])


def audits_of(jobs: Iterable[PlannedJob]) -> list[Work]:
    """One audit for each distinct table."""
    datasets, stepwise = {}, set()
    for job in jobs:
        datasets[digest := job.entry["data_digest"]] = job.experiment.given
        if job.entry["description"]["facts"].get("stepwise_calibration"):
            stepwise.add(digest)
    return [partial(audit_record, dataset, digest in stepwise) for digest, dataset in datasets.items()]
