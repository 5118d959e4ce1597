"""Hands a saved sweep's jobs to one of Hydra's launchers, such as Slurm or joblib."""

import os
import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any
from unittest.mock import patch

import hydra
from hydra.core.hydra_config import HydraConfig

from hwad.cli.folder import check_unchanged, exclusive
from hwad.cli.overrides import override_text
from hwad.cli.pool import available_cores
from hwad.cli.runner import run_jobs
from hwad.results.job import Job, open_job
from hwad.results.sweep import read_plan
from hwad.settings import CONFIG_FOLDER

LOGS = ".launcher"


def launch(folder: Path, entries: list[dict[str, Any]], overrides: list[str], config_dir: str | None) -> None:
    """Hydra sweeps over the jobs' numbers; each job takes everything else from sweep.json."""
    own = {"hydra.sweep.dir": str(folder / LOGS), "+saved_sweep": str(folder)}
    argv = ["hwad", "--multirun", *(["--config-dir", config_dir] if config_dir else [])]
    argv += [each for each in overrides if not each.startswith(("hydra.sweep.", "hydra.run."))]
    argv += [override_text("", key, value.replace("${", r"\${")) for key, value in own.items()]
    argv += ["hydra/hydra_logging=disabled", "+saved_job=" + ",".join(str(entry["index"]) for entry in entries)]
    print(f"Waiting for the launcher. Its logs are in {folder / LOGS}", file=sys.stderr)
    # Jobs on other nodes must import this very hwad, which in a checkout is not installed.
    search_path = os.pathsep.join(filter(None, [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]))
    with patch.object(sys, "argv", argv), patch.dict(os.environ, PYTHONPATH=search_path), redirect_stdout(sys.stderr):
        try:
            hydra.main(str(CONFIG_FOLDER), "config", version_base="1.3")(run_saved_job)()
        except SystemExit:
            # Hydra has printed why. Whatever is unfinished is listed with the summary.
            return


def run_saved_job(config: Any) -> None:
    folder = Path(config.saved_sweep)
    plan = read_plan(folder)
    entry = plan["jobs"][config.saved_job]
    (folder / entry["folder"]).mkdir(exist_ok=True)
    with exclusive(folder / entry["folder"]):
        if not isinstance(open_job(folder / entry["folder"]), Job):
            check_unchanged(plan, [entry])
            granted = HydraConfig.get().launcher.get("cpus_per_task") or 1
            run_jobs(folder, plan, [entry], min(granted, available_cores()), audit=False)
