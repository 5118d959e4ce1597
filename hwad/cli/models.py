"""The commands that use a saved model: `predict` and `validate`."""

import os
import sys
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

import pyarrow

from hwad.cli.output import output_folder, output_table
from hwad.cli.terminal import say
from hwad.data.cells import Cells
from hwad.data.reading.files import read_cells
from hwad.deploy.archive import read_archive
from hwad.errors import HwadError, counted, listed
from hwad.results.files import write_csv
from hwad.sweep.pool import available_cores

if TYPE_CHECKING:
    from hwad.deploy.model import SavedModel


def _model_and_table(arguments: Namespace) -> tuple[SavedModel, Cells]:
    """The table is parsed while scikit-learn is imported; for a large one, each takes seconds."""
    columns = read_archive(arguments.model)[0]["schema"]["columns"]
    pyarrow.set_cpu_count(available_cores())
    with ThreadPoolExecutor(1) as background:
        is_plain = arguments.table.is_file() and not arguments.table.name.endswith(".tar.gz")
        options = arguments.sheet, arguments.decimal
        cells = background.submit(read_cells, arguments.table, columns, *options) if is_plain else None
        from hwad.deploy.storage import load_model

        trusted = [name.strip() for name in arguments.trust.split(",") if name.strip()]
        sys.path += [os.getcwd()] if trusted else []  # Where a user's own classes often lie.
        model = load_model(arguments.model, trusted)
        return model, cells.result() if cells else model.cells_in(arguments.table, *options)


def predict(arguments: Namespace) -> None:
    out = output_table(arguments.out, arguments.overwrite, arguments.model, arguments.table, arguments.join)
    model, cells = _model_and_table(arguments)
    table = model.predict(cells, arguments.explain, join=arguments.join)
    write_csv(out, table)
    print(f"Wrote {counted(len(table), 'prediction')} to {out}")
    for doubt in table.attrs["doubts"]:
        say(f"! {doubt}", hanging=True)
    if model.about["data"]["synthetic"]:
        say("! The model was trained on synthetic data.")
    if serious := model.about["serious_findings"]:
        say(
            f"! The audit of the training table found {listed(each['code'] for each in serious)}; see the model's"
            " card.",
            hanging=True,
        )


def validate(arguments: Namespace) -> None:
    if arguments.prevalence is not None and not 0 < arguments.prevalence < 1:
        raise HwadError(f"--prevalence must lie between 0 and 1, not {arguments.prevalence}. For 10%, write 0.1.")
    model, cells = _model_and_table(arguments)
    from hwad.cli.reports import summarise
    from hwad.deploy.validation import external_cohort, validation
    from hwad.results.sweep import load_sweep

    model.outcome.deployment.check_prevalence(model, arguments.prevalence)
    cohort = external_cohort(model, cells, arguments.target, arguments.where, arguments.shared_ids, arguments.join)
    sweep = validation(model, cohort, arguments.prevalence, arguments.command_line)
    sweep.write(folder := output_folder(arguments.out, "validate"))
    summarise([load_sweep(folder)], folder)
