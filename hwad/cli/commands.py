"""The commands that evaluate: a run or sweep, `resume` and `fit`.

The config is composed before the numerical libraries are imported, so that a typo is answered at once.
"""

import sys
from argparse import Namespace
from dataclasses import replace

import hydra

from hwad.cli.composing import Request, use_folders
from hwad.cli.moving import names_a_location
from hwad.cli.plan import Plan, make_plan
from hwad.errors import HwadError

SWITCHES, VALUES = ("resolve", "shell_completion", "hydra_help"), ("cfg", "package", "info")


def request_of(arguments: Namespace) -> Request:
    config_dir, config_path = (each and str(each) for each in (arguments.config_dir, arguments.config_path))
    multirun, name = getattr(arguments, "multirun", False), getattr(arguments, "config_name", Request.config_name)
    return Request(arguments.overrides, multirun, config_dir, config_path, name)


def planned(request: Request, resolve: bool = True) -> Plan:
    plan = make_plan(request, resolve)
    for note in plan.notes:
        print(note, file=sys.stderr)
    return plan


def start(arguments: Namespace) -> int:
    flags = [f"--{name.replace('_', '-')}" for name in SWITCHES if getattr(arguments, name)]
    flags += [f"--{name}={value}" for name in VALUES if (value := getattr(arguments, name))]
    if flags:
        return _ask_hydra(request_of(arguments), flags)
    plan = planned(request_of(arguments))
    from hwad.cli.execution import Execution

    return 0 if Execution(plan).start(arguments.command_line) else 1


def _ask_hydra(request: Request, flags: list[str]) -> int:
    """Hydra's own entry point answers, given the first job's overrides in its own grammar."""
    from unittest.mock import patch

    overrides = request.overrides
    if not {"--shell-completion", "--hydra-help"} & set(flags):
        plan = planned(request, resolve=False)
        overrides = [*plan.jobs[0].plain, *plan.composer.hydra_overrides]

    @hydra.main(use_folders(request), request.config_name, version_base="1.3")
    def never_runs(_: object) -> None: ...

    try:
        # argparse checks each help text, and one of Hydra 1.3's is no string until it is shown.
        with patch("argparse.ArgumentParser._check_help"), patch("sys.argv", [sys.argv[0], *overrides, *flags]):
            never_runs()
    except SystemExit as ending:
        return 2 if ending.code else 0
    return 0


def resume(arguments: Namespace) -> int:
    for each in arguments.overrides:
        if not (each.lstrip("+").startswith(("workers=", "jobs_per_task=", "hydra")) or names_a_location(each)):
            raise HwadError(
                f"`resume` cannot change '{each}'. It takes only workers=N, the settings of a cluster, and new paths"
                " such as dataset.path=NEW."
            )
    from hwad.cli.execution import run_rest

    return 0 if run_rest(arguments.sweep, request_of(arguments)) else 1


def fit(arguments: Namespace) -> int:
    # Several seeds steady the estimate on the card; the model is trained with the first.
    plan = planned(
        replace(request_of(arguments), multirun=any(each.startswith("seed=") for each in arguments.overrides))
    )
    if any(job.config != plan.jobs[0].config for job in plan.jobs):
        raise HwadError("`fit` saves one model, but these settings describe several. Choose one.")
    from hwad.cli.fitting import fit_and_save

    return fit_and_save(plan, arguments)
