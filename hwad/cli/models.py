"""The commands that use a saved model: `predict` and `validate`."""

from argparse import Namespace

from hwad.cli.output import output_folder, output_table
from hwad.cli.terminal import say
from hwad.deploy.storage import load_model
from hwad.errors import HwadError, counted, listed
from hwad.results.files import write_csv


def predict(arguments: Namespace) -> None:
    out = output_table(arguments.out, arguments.overwrite, arguments.model, arguments.table)
    model = load_model(arguments.model)
    table = model.predict(arguments.table, arguments.explain, arguments.sheet, arguments.decimal)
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
    from hwad.cli.reports import summarise
    from hwad.deploy.validation import Validation, external_cohort
    from hwad.results.sweep import load_sweep

    model = load_model(arguments.model)
    if arguments.prevalence and len(model.classes) > 2:
        raise HwadError("--prevalence needs a model of two classes. Leave it out.")
    cells = model.read(arguments.table, arguments.sheet, arguments.decimal)
    cohort = external_cohort(model, cells, arguments.target, arguments.where, arguments.shared_ids)
    folder = output_folder(arguments.out, "validate")
    Validation(model, cohort, arguments.prevalence).save(folder, arguments.command_line)
    summarise([load_sweep(folder)], folder)
