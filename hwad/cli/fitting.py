"""`fit`: evaluate, train on all rows, and save."""

import sys
from argparse import Namespace
from contextlib import closing
from itertools import count
from pathlib import Path

from hwad.cli.execution import Execution
from hwad.cli.output import output_file
from hwad.cli.plan import Plan
from hwad.cli.terminal import say
from hwad.deploy.archive import trust_sentence
from hwad.deploy.card import privacy_sentence
from hwad.deploy.storage import card_path
from hwad.deploy.training import check_savable, train_final
from hwad.errors import HwadError
from hwad.evaluation.spare_cores import helped_by
from hwad.report.comparison import Comparison
from hwad.results.sweep import load_sweep
from hwad.sweep.pool import own_pool
from hwad.sweep.progress import Progress


def _belongs_to_sweep(out: Path, folder: Path) -> bool:
    """A model may lie in the sweep's folder, under a name that no file or folder of a sweep has."""
    return folder.is_relative_to(out) or (
        out.is_relative_to(folder) and (out.parent != folder or out.suffix != ".hwad")
    )


def fit_and_save(plan: Plan, arguments: Namespace) -> int:
    execution, config = Execution(plan), plan.jobs[0].config
    experiment = execution.jobs[0].experiment
    if len({job.entry["data_digest"] for job in execution.jobs}) > 1:
        raise HwadError("`fit` saves one model, but each seed has another table. Choose one seed.")
    if plan.folder_is_named and _belongs_to_sweep(arguments.out, execution.folder):
        raise HwadError(f"The evaluation's own files go to {arguments.out}. Name another file with --out.")
    # After loading, so that every input is known, and before the training.
    out = output_file(arguments.out, arguments.overwrite, config)
    card = output_file(card_path(out), arguments.overwrite, config)
    check_savable(experiment, arguments.coverage)
    if not execution.start(arguments.command_line):
        raise HwadError("The evaluation did not finish, so no model was saved.")
    print("\nTraining on all rows", file=sys.stderr)
    tuner, trials = experiment.model.tuner, count(1)
    results = Comparison([load_sweep(execution.folder)]).results
    progress = Progress(tuner.trials if tuner else 1, "trials" if tuner else "fit")
    with closing(progress), helped_by(own_pool(plan.workers)):
        model = train_final(
            experiment, results, arguments.coverage, arguments.intended_use, lambda: progress.show(next(trials))
        )
    model.save(out, arguments.overwrite)
    if model.about["holds_training_rows"]:
        say(f"! {privacy_sentence(model.about)}", hanging=True)
    if model.about["extra_types"]:
        say(f"! {trust_sentence(model.about['extra_types'])}", hanging=True)
    print(f"Model:   {out}\nCard:    {card}")
    return 0
