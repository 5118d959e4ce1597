"""A sweep from its saved job list to its report, whether new or resumed."""

import shlex
import sys
from argparse import Namespace
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from hwad.cli.arguments import program
from hwad.cli.changes import all_keys
from hwad.cli.config import Plan, make_plan
from hwad.cli.folder import LOCK, check_unchanged, checked_entries, exclusive, save_plan
from hwad.cli.pool import available_cores
from hwad.cli.runner import Entry, run_jobs
from hwad.errors import HwadError, counted
from hwad.results.sweep import AUDIT, claim_folder, load_sweep


def named_folder(plan: Plan) -> Path | None:
    """The sweep's folder, if the command line names it."""
    for key in ("sweep", "run"):
        if any(each.startswith(f"hydra.{key}.dir=") for each in plan.hydra_overrides):
            return Path(OmegaConf.select(plan.hydra, f"{key}.dir")).expanduser().absolute()
    return None


def run_new(plan: Plan, arguments: Namespace) -> tuple[Path, bool]:
    """The sweep's folder, and whether everything in it succeeded."""
    entries = checked_entries(plan)
    named = named_folder(plan)
    folder = claim_folder(named or Path(plan.hydra.sweep.dir), exact=named is not None)
    with exclusive(folder):
        saved = save_plan(folder, plan, entries, arguments)
        print(f"{counted(len(entries), 'job')} in {folder}", file=sys.stderr)
        return folder, _run(folder, saved, entries, plan)


def run_rest(folder: Path, overrides: list[str]) -> bool:
    load_sweep(folder)
    with exclusive(folder):
        sweep = load_sweep(folder)
        saved = sweep.plan
        if "overrides" not in saved:
            raise HwadError(f"{folder} holds a validation, which has nothing to resume. Run `validate` again.")
        for problem in sweep.problems:
            if (problem.folder / LOCK).exists():
                with exclusive(problem.folder):  # A cluster job can outlive the process that submitted it.
                    pass
        replaced = {each.split("=")[0] for each in overrides}
        kept = [
            each
            for each in saved["overrides"]
            if each.split("=")[0] not in replaced and not ("hydra/launcher" in replaced and "hydra.launcher." in each)
        ]
        config_dir = saved["config_dir"] and Path(saved["config_dir"])
        plan = make_plan([*kept, *overrides], saved["multirun"], config_dir, Path(saved["cwd"]))
        _check_same_config(saved, plan)
        check_unchanged(saved, saved["jobs"])
        print(f"{len(sweep.problems)} of {len(saved['jobs'])} jobs are left in {folder}", file=sys.stderr)
        return _run(folder, saved, [problem.entry for problem in sweep.problems], plan)


def _check_same_config(saved: dict[str, Any], plan: Plan) -> None:
    entries = saved["jobs"]

    def value(config: Any, key: str) -> Any:
        for part in key.split("."):
            config = config.get(part) if isinstance(config, dict) else None
        return config

    if [entry["seed"] for entry in entries] != [job.seed for job in plan.jobs]:
        raise HwadError(
            "The config files now give other jobs than when the sweep began. Restore them, or start a new sweep."
        )
    for entry, job in zip(entries, plan.jobs, strict=True):
        then, now = entry["config"], job.config
        if saved["format_version"] == 1:
            # Those sweeps keep the defaults with which they began.
            now = now | {key: then[key] for key in ("calibration", "threshold")}
        if then != now:
            changed = [key for key in (*all_keys(then), *all_keys(now)) if value(then, key) != value(now, key)]
            key = max(changed, key=lambda key: key.count("."), default="_target_")
            raise HwadError(
                f"The config changed since the sweep began: {key} was {value(then, key)} and is "
                f"{value(now, key)}. Restore it, or start a new sweep."
            )


def _run(folder: Path, saved: dict[str, Any], entries: list[Entry], plan: Plan) -> bool:
    resume = f"To finish the sweep, run: {program()} resume {shlex.quote(str(folder))}"
    workers, audit = plan.workers or available_cores(), not (folder / AUDIT).exists()
    local = plan.hydra.runtime.choices["hydra/launcher"] == "basic"
    try:
        try:
            run_jobs(folder, saved, entries if local else [], workers, audit)
        except BrokenProcessPool:
            print("A worker was killed, perhaps for lack of memory; workers=1 needs the least.", file=sys.stderr)
        if entries and not local:
            from hwad.cli.launcher import launch

            launch(folder, entries, plan.hydra_overrides, saved["config_dir"])
        from hwad.cli.reports import summarise

        sweep = load_sweep(folder)
        if sweep.jobs:
            summarise([sweep], folder, workers)
    except BrokenPipeError:
        raise  # The summary's reader left early, as `head` does; the files are complete.
    except (KeyboardInterrupt, OSError):
        print(f"\n{resume}", file=sys.stderr)
        raise
    complete = not sweep.problems and (folder / AUDIT).exists()
    if not complete:
        print(f"{len(sweep.problems)} of {len(saved['jobs'])} jobs failed or did not finish. {resume}", file=sys.stderr)
    return complete
