"""`fit`: evaluate, train on all rows, and save."""

import sys
from argparse import Namespace
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

from hwad.cli.build import build_experiment
from hwad.cli.config import Plan
from hwad.cli.execution import named_folder, run_new
from hwad.cli.output import output_file
from hwad.cli.progress import Progress
from hwad.cli.terminal import say
from hwad.deploy.card import privacy_sentence
from hwad.deploy.storage import save_model
from hwad.deploy.training import check_savable, train_final
from hwad.errors import HwadError
from hwad.report.comparison import Comparison
from hwad.results.files import write_text
from hwad.results.sweep import load_sweep


def _belongs_to_sweep(out: Path, folder: Path) -> bool:
    """A model may lie in the sweep's folder, under a name that no file or folder of a sweep has."""
    return folder.is_relative_to(out) or (
        out.is_relative_to(folder) and (out.parent != folder or out.suffix != ".hwad")
    )


def fit_and_save(plan: Plan, arguments: Namespace) -> int:
    job = plan.jobs[0]
    experiment = build_experiment(job.config, job.choices["model"], job.seed)
    if (folder := named_folder(plan)) and _belongs_to_sweep(arguments.out, folder):
        raise HwadError(f"The evaluation's own files go to {arguments.out}. Name another file with --out.")
    # After loading, so that every input is known, and before the training.
    out = output_file(arguments.out, arguments.overwrite, job.config)
    card = output_file(out.with_name(f"{out.name}.card.md"), arguments.overwrite, job.config)
    check_savable(experiment)
    folder, complete = run_new(plan, arguments)
    if not complete:
        raise HwadError("The evaluation did not finish, so no model was saved.")
    print("\nTraining on all rows", file=sys.stderr)
    tuner, trials = experiment.model.tuner, count(1)
    with closing(Progress(tuner.trials if tuner else 1, "trials" if tuner else "fit")) as progress:
        procedure = replace(experiment.procedure(job.seed), tick=lambda: progress.show(next(trials)))
        results = Comparison([load_sweep(folder)]).results
        model = train_final(procedure, experiment, results, arguments.coverage, arguments.intended_use)
    # Checked again, since training may have taken hours.
    save_model(model, output_file(out, arguments.overwrite))
    write_text(card, model.card)
    if model.about["holds_training_rows"]:
        say(f"! {privacy_sentence(model.about)}", hanging=True)
    print(f"Model:   {out}\nCard:    {card}")
    return 0
