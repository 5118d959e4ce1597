"""The commands that evaluate: a run or sweep, `resume` and `fit`.

The config is checked before the numerical libraries are imported, so that a typo is answered at once.
"""

import sys
from argparse import Namespace
from pathlib import Path

import yaml

from hwad.cli.build import build_protocol, forget, with_seed
from hwad.cli.config import Plan, make_plan
from hwad.errors import HwadError


def checked_plan(arguments: Namespace) -> Plan:
    forget()
    arguments.multirun = getattr(arguments, "multirun", False)
    plan = make_plan(arguments.overrides, arguments.multirun, arguments.config_dir, Path.cwd())
    for job in {id(job.config): job for job in plan.jobs}.values():
        build_protocol(with_seed(job.config, job.seed))
    for note in plan.notes:
        print(note, file=sys.stderr)
    return plan


def start(arguments: Namespace) -> int:
    plan = checked_plan(arguments)
    if arguments.cfg:
        job = plan.jobs[0]
        print(
            yaml.safe_dump({"seed": job.seed, **with_seed(job.config, job.seed)}, sort_keys=False, allow_unicode=True),
            end="",
        )
        return 0
    from hwad.cli.execution import run_new

    return 0 if run_new(plan, arguments)[1] else 1


def resume(arguments: Namespace) -> int:
    forget()
    if other := [each for each in arguments.overrides if not each.lstrip("+").startswith(("workers=", "hydra"))]:
        raise HwadError(f"`resume` cannot change '{other[0]}'. It takes only workers=N and launcher settings.")
    from hwad.cli.execution import run_rest

    return 0 if run_rest(arguments.sweep, arguments.overrides) else 1


def fit(arguments: Namespace) -> int:
    # Several seeds steady the estimate on the card; the model is trained with the first.
    arguments.multirun = any(each.startswith("seed=") for each in arguments.overrides)
    plan = checked_plan(arguments)
    if any(job.config != plan.jobs[0].config for job in plan.jobs):
        raise HwadError("`fit` saves one model, but these settings describe several. Choose one.")
    if not 0.5 <= arguments.coverage < 1:
        raise HwadError(f"--coverage must be at least 0.5 and below 1, not {arguments.coverage}.")
    from hwad.cli.fitting import fit_and_save

    return fit_and_save(plan, arguments)
