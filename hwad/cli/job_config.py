"""One job's config, in the two forms that it needs: Hydra's own, and plain data that its seeds share."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig, flag_override

from hwad.cli.changes import Config
from hwad.cli.composing import resolved, without_hydra
from hwad.cli.overrides import override_text

# These keys steer the sweep, and are no part of any job's settings.
STEERING = {"seed", "workers", "jobs_per_task", "sweep", "study"}


def escaped(path: Path | str) -> str:
    return str(path).replace("${", r"\${")


@dataclass
class JobConfig:
    seed: int
    label: str
    # The overrides as they were typed, and as plain Hydra takes them.
    typed: list[str]
    plain: list[str]
    # The rest is shared by the configuration's seeds. `config` is resolved, except for values that differ by job.
    cfg: DictConfig
    config: Config
    choices: dict[str, str]

    def overrides(self, folder: Path) -> list[str]:
        """For a launcher, which composes the job by itself."""
        place = {"hydra.sweep.dir": escaped(folder.parent), "hydra.sweep.subdir": folder.name}
        return [*self.plain, *(override_text("", key, value) for key, value in place.items())]

    def as_master(self) -> DictConfig:
        """For the sweep as a whole, whose folder may name this job's values."""
        master = copy.deepcopy(self.cfg)
        master.seed, master.hydra.job.override_dirname = self.seed, _dirname(master, self.typed)
        return master

    def activate(self, index: int, folder: Path) -> DictConfig:
        """Makes the shared config this job's, and Hydra's current one."""
        return _activate(self.cfg, self.seed, index, folder, self.plain)


def _dirname(cfg: DictConfig, plain: list[str]) -> str:
    naming = cfg.hydra.job.config.override_dirname
    named = sorted(each for each in plain if each.lstrip("+~").partition("=")[0] not in naming.exclude_keys)
    return escaped(naming.item_sep.join(named).replace("=", naming.kv_sep))


def _activate(cfg: DictConfig, seed: int, index: int, folder: Path, plain: list[str]) -> DictConfig:
    hydra = cfg.hydra
    with flag_override(hydra, "readonly", False):
        hydra.job.num = hydra.job.id = index
        hydra.job.override_dirname = _dirname(cfg, plain)
        hydra.sweep.dir, hydra.sweep.subdir = escaped(folder.parent), folder.name
        hydra.runtime.output_dir, hydra.overrides.task = escaped(folder), plain
    cfg.seed = seed
    # set_config would copy it first.
    HydraConfig.instance().cfg = cfg  # type: ignore[assignment]
    return cfg


def shared_config(cfg: DictConfig) -> Config:
    """Resolved for two made-up jobs. What differs between them stays as it was written."""

    def shared(written: Any, first: Any, second: Any) -> Any:
        if first == second or repr(first) == repr(second):
            return first
        if isinstance(written, dict):
            return {key: shared(written[key], first[key], second[key]) for key in written}
        return written

    written = without_hydra(cfg)
    jobs = [
        without_hydra(_activate(cfg, job, job, Path(f"/{job}/{job}"), [f"seed={job}"]), resolve=True) for job in (1, 2)
    ]
    return {key: value for key, value in shared(written, *jobs).items() if key not in STEERING}


def of_this_job(shared: Any, cfg: Any) -> Any:
    """The shared config, with the values that differ by job taken from the current job's."""
    if "${" not in str(shared):
        return shared
    if isinstance(shared, dict):
        return {key: of_this_job(each, cfg[key]) if "${" in str(each) else each for key, each in shared.items()}
    return resolved(cfg)
