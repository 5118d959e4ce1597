"""Where the results came from, and what is missing."""

from collections.abc import Iterator

from hwad.errors import listed
from hwad.report.blocks import Block, Code, Table
from hwad.report.comparison import Comparison
from hwad.report.redaction import shareable_command, without_folders


def blocks(comparison: Comparison) -> Iterator[Block]:
    for sweep in comparison.sweeps:
        started = f"Started {sweep.plan['created']}; {len(sweep.jobs)} of {len(sweep.plan['jobs'])} jobs finished."
        if not sweep.plan["command"]:
            yield f"{started} It was run from Python."
            continue
        yield f"{started} To reproduce it, with your own paths to any files:"
        id_columns = [name for data in sweep.datasets.values() for name in data.get("id_columns", [])]
        yield Code(shareable_command(sweep.plan["command"], id_columns))
    if comparison.problems:
        rows = (
            {"Sweep": each.folder.parent.name, "Job": each.folder.name, "Problem": without_folders(each.reason)}
            for each in comparison.problems
        )
        yield Table("missing_jobs", "Jobs that are missing from every figure above.", rows)
    yield Table(
        "provenance",
        "The seeds, data and library versions behind each model.",
        (
            {
                "Configuration": each.name,
                "Model": each.label,
                "Seeds": listed(each.jobs, 12),
                "Data digest": each.manifest["data_digest"],
            }
            | {"Versions": ", ".join(f"{name} {version}" for name, version in each.manifest["versions"].items())}
            for each in comparison.configurations
        ),
        shown=8,
    )
