"""The commands that read a table and fit no study: `audit` and `export`."""

from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from hwad.cli.changes import Config
from hwad.cli.commands import planned, request_of
from hwad.cli.job_config import of_this_job

if TYPE_CHECKING:
    from hwad.data.dataset import Dataset


def _chosen(arguments: Namespace) -> tuple[Dataset, Config]:
    job = planned(request_of(arguments)).jobs[0]
    from hwad.cli.build import build_dataset

    config = of_this_job(job.config, job.activate(0, Path.cwd() / "0"))
    return build_dataset(config["dataset"], config.get("outcome")), config


def audit(arguments: Namespace) -> None:
    dataset, config = _chosen(arguments)
    from hwad.audit.run import audit_record
    from hwad.cli.build import build_protocol
    from hwad.cli.output import output_folder
    from hwad.cli.terminal import say
    from hwad.data.describe import describe
    from hwad.report.words import dataset_sentence, finding_sentence
    from hwad.results.sweep import AUDIT, write_audit

    facts = getattr(build_protocol(config).calibration, "facts", {})
    folder = output_folder(arguments.out, "audit")
    record = audit_record(dataset, facts.get("stepwise_calibration", False))
    write_audit(folder, [record])
    say(" ".join([dataset_sentence(describe(dataset)), *dataset.notes]) + "\n")
    for finding in record["findings"]:
        say(f"{finding['severity'].upper()} [{finding['code']}] {finding_sentence(finding)}", hanging=True)
        say(f"  Remedy: {finding['remedy']}", hanging=True)
    print(f"{'' if record['findings'] else 'No findings.'}\nAudit: {folder / AUDIT}")


def export(arguments: Namespace) -> None:
    dataset, config = _chosen(arguments)
    import pandas as pd

    from hwad.cli.output import output_table
    from hwad.cli.terminal import say
    from hwad.leaks.guard import stopping_findings
    from hwad.results.files import write_csv

    out = output_table(arguments.out, arguments.overwrite, config)
    # In a file of their own, since they would give the label away if they were read as predictors.
    placements = {
        name: each for name, each in dataset.covariates.items() if name.startswith(("source_row_", "confidence_"))
    }
    beside = out.with_name(f"{out.stem}_placements.csv")
    if placements:
        output_table(beside, arguments.overwrite, config)
    ids = pd.Series(dataset.ids, name=dataset.reading["id"] or "id")
    labels = pd.DataFrame(dataset.outcome.labels().as_columns(dataset, dataset.reading["target"])[0])
    # Under this name the groups are recognised when the file is read again.
    roles = {"participant_code": dataset.groups, "site": dataset.sites}
    extra = [
        pd.Series(values, name=name) for name, values in roles.items() if values is not None and name not in dataset.X
    ]
    write_csv(out, pd.concat([ids, *extra, dataset.X, labels], axis=1))
    say(" ".join(dataset.notes))
    for finding in stopping_findings(dataset):
        say(f"! A run would stop on this table. {finding.summary} {finding.remedy}", hanging=True)
    print(f"Wrote {len(ids)} {'synthetic ' * dataset.synthetic}rows to {out}")
    if placements:
        write_csv(beside, pd.concat([ids, pd.DataFrame(placements)], axis=1))
        print(f"Wrote each block's source row and confidence to {beside}")
