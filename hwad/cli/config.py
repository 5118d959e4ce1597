"""From command-line overrides to a list of jobs, each with its resolved config.

Hydra composes each choice of groups once. Its own sweeper would compose every job twice, at 70 ms a time.
"""

import copy
import json
import math
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra import compose, initialize_config_dir
from hydra.core.global_hydra import GlobalHydra
from hydra.core.utils import setup_globals
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from hwad.cli.arguments import GROUPS
from hwad.cli.changes import Config, apply_change, check_changes, unknown_key
from hwad.cli.overrides import MAX_JOBS, Axis, override_text, parse_override, value_text
from hwad.cli.table_file import register_table_options
from hwad.errors import HwadError, listed, suggestion
from hwad.settings import CONFIG_FOLDER

# Stands for the seed in a config, so that all seeds of a configuration share one.
SEED = "<seed>"
LARGEST_SEED = 2**32 - 1
Change = tuple[str, str, Any]


@dataclass
class PlannedJob:
    seed: int
    config: Config
    choices: dict[str, str]
    overrides: list[str]
    label: str


@dataclass
class Plan:
    jobs: list[PlannedJob] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    workers: int | None = None
    hydra: Any = None
    # The overrides that concern Hydra itself, such as its launcher.
    hydra_overrides: list[str] = field(default_factory=list)


def make_plan(arguments: list[str], multirun: bool, config_dir: Path | None, cwd: Path) -> Plan:
    axes = [parse_override(argument, multirun) for argument in arguments]
    for key in {axis.key for axis in axes if sum(axis.key == other.key for other in axes) > 1}:
        raise HwadError(f"'{key}' is given twice. Give it once, or sweep with -m {key}=a,b.")
    GlobalHydra.instance().clear()
    setup_globals()
    with initialize_config_dir(str(CONFIG_FOLDER), version_base="1.3"):
        try:
            return _Planner(config_dir, cwd).plan(axes)
        except MissingMandatoryValue as error:
            raise HwadError(f"{error.full_key} is required here. Add {error.full_key}=VALUE.") from None
        except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
            raise HwadError(f"Cannot build the config: {' '.join(str(error).split())[:300]}") from None


class _Planner:
    def __init__(self, config_dir: Path | None, cwd: Path) -> None:
        self.cwd, self.result = cwd, Plan()
        self.composed: dict[tuple[str, ...], tuple[Config, DictConfig]] = {}
        self.resolved: dict[str, Config] = {}
        self.folders, self.search_path = [CONFIG_FOLDER], []
        if config_dir is not None:
            _check_config_dir(config_dir)
            self.folders.append(config_dir)
            self.search_path = [override_text("", "hydra.searchpath", [f"file://{config_dir}"])]

    def plan(self, axes: list[Axis]) -> Plan:
        for axis in [axis for axis in axes if axis.key.startswith(("hydra.", "hydra/"))]:
            if axis.key.startswith(("hydra/sweeper", "hydra.sweeper")) or len(axis.values) > 1:
                raise HwadError(f"{axis.key} cannot be used: hwad sweeps over listed values only, as in -m key=a,b.")
            if axis.key == "hydra.sweep.subdir":
                raise HwadError("hwad names the jobs' folders itself. Choose their parent with hydra.sweep.dir.")
            if "/" in axis.key:
                self._option(axis.key, axis.values[0])
            self.result.hydra_overrides.append(override_text(axis.prefix, axis.key, axis.values[0]))
            axes = [other for other in axes if other is not axis]
        typed = {axis.key for axis in axes}
        combinations = [each for block in self._blocks(axes) for each in _combinations(block)]
        if len(combinations) > MAX_JOBS:
            raise HwadError(f"The sweep has {len(combinations):,} jobs; the limit is {MAX_JOBS:,}. Split it.")
        varying = _varying(combinations)
        skipped: dict[str, list[Config]] = {key: [] for key in typed}
        jobs: dict[str, PlannedJob] = {}
        for changes in combinations:
            job = self._job(changes, varying, skipped)
            jobs.setdefault(json.dumps([job.seed, job.config, job.choices], sort_keys=False), job)
        for key, configs in skipped.items():
            if len(configs) == len(combinations):
                raise unknown_key(key, configs[:: max(1, len(configs) // 50)])
            if configs:
                self.result.notes.append(f"{key} applies only to the jobs whose config has that key.")
        self.result.jobs = list(jobs.values())
        for job in self.result.jobs:
            # Only now, so that a misspelt key is reported before the value that it left unset.
            job.config = self._resolve(job.config)
        return self.result

    def _blocks(self, axes: list[Axis]) -> list[list[Axis]]:
        """The command line, joined with each block of its presets. A typed key replaces the preset's."""
        blocks = []
        chosen = next((axis for axis in axes if axis.key == "experiment"), None)
        for preset in [None] if chosen is None else chosen.values:
            own = [Axis("experiment", (preset,)) if axis is chosen else axis for axis in axes]
            config, hydra = self._compose([(axis.prefix, axis.key, axis.values[0]) for axis in own])
            for block in config["sweep"] or [hydra.sweeper.params or {}]:
                added = [
                    parse_override(f"{key}={value if isinstance(value, str) else value_text(value)}", True)
                    for key, value in block.items()
                ]
                typed = {axis.key: axis for axis in own}
                blocks.append([typed.pop(axis.key, axis) for axis in added] + list(typed.values()))
        return blocks

    def _is_group(self, key: str) -> bool:
        return any((folder / key).is_dir() for folder in self.folders)

    def _option(self, group: str, value: Any) -> str:
        if group == "dataset" and str(value).endswith((".yaml", ".yml")):
            return register_table_options(self.cwd / Path(value).expanduser())
        options = sorted(each.stem for folder in self.folders for each in (folder / group).glob("*.yaml"))
        if group.startswith("hydra/"):
            options += GlobalHydra.instance().config_loader().get_group_options(group)
        if value in options or (value is None and group == "experiment"):
            return value_text(value)
        if group == "hydra/launcher" and str(value).startswith(("submitit_", "joblib")):
            raise HwadError(
                f"The launcher '{value}' needs the cluster extra. In hwad's folder, run: pip install \".[cluster]\""
            )
        raise HwadError(f"Unknown {group} '{value_text(value).strip(chr(39))}'. {suggestion(str(value), options)}")

    def _compose(self, changes: list[Change]) -> tuple[Config, DictConfig]:
        groups = tuple(
            sorted(
                f"{'' if key in GROUPS else prefix}{key}={self._option(key, value)}"
                for prefix, key, value in changes
                if self._is_group(key)
            )
        )
        if groups not in self.composed:
            composed = compose(
                "config", [*groups, *self.search_path, *self.result.hydra_overrides], return_hydra_config=True
            )
            config = OmegaConf.to_container(
                OmegaConf.masked_copy(composed, [key for key in map(str, composed) if key != "hydra"])
            )
            self.composed[groups] = config, composed.hydra  # type: ignore[assignment]
            if self.result.hydra is None:
                self.result.hydra = composed.hydra
        return self.composed[groups]

    def _job(self, changes: list[Change], varying: set[str], skipped: dict[str, list[Config]]) -> PlannedJob:
        config, hydra = self._compose(changes)
        config, applied = copy.deepcopy(config), []
        for prefix, key, value in changes:
            if self._is_group(key) or apply_change(config, prefix, key, copy.deepcopy(value)):
                applied.append((prefix, key, value))
            elif key in skipped:
                skipped[key].append(config)
        check_changes(config, [key for prefix, key, _ in applied if prefix != "~" and not self._is_group(key)])
        seed, self.result.workers = config.pop("seed", None), config.pop("workers", None)
        if type(seed) is not int or not 0 <= seed <= LARGEST_SEED:
            raise HwadError(
                f"seed must be a whole number from 0 to {LARGEST_SEED}, not {seed}. A range is written 42..51."
            )
        if self.result.workers is not None and (type(self.result.workers) is not int or self.result.workers < 1):
            raise HwadError(f"workers must be a whole number of 1 or more, not {self.result.workers}.")
        choices = {group: str(hydra.runtime.choices[group]) for group in GROUPS if group != "experiment"}
        named = [(key, value) for _, key, value in applied if key in varying] or [("model", choices["model"])]
        label = " ".join(
            value_text(value) if self._is_group(key) else f"{key.rpartition('.')[2]} {Path(str(value)).name}"
            for key, value in named
        )
        return PlannedJob(seed, config, choices, [override_text(*change) for change in applied], label)

    def _resolve(self, config: Config) -> Config:
        key = json.dumps(config)
        if key not in self.resolved:
            resolved: Any = OmegaConf.to_container(
                OmegaConf.create(config | {"seed": SEED, "sweep": None}), resolve=True, throw_on_missing=True
            )
            if path := resolved["dataset"].get("path"):
                resolved["dataset"]["path"] = str(self.cwd / Path(str(path)).expanduser())
            # Through JSON, so that a saved config compares equal to a new one.
            kept = {name: value for name, value in resolved.items() if name not in {"seed", "sweep", "study"}}
            self.resolved[key] = json.loads(json.dumps(kept))
        return self.resolved[key]


def _combinations(block: list[Axis]) -> list[list[Change]]:
    if (size := math.prod(len(axis.values) for axis in block)) > MAX_JOBS:
        raise HwadError(f"The sweep has {size:,} jobs; the limit is {MAX_JOBS:,}. Split it.")
    return [
        list(each) for each in product(*([(axis.prefix, axis.key, value) for value in axis.values] for axis in block))
    ]


def _varying(combinations: list[list[Change]]) -> set[str]:
    settings = [{key: repr(value) for _, key, value in changes} for changes in combinations]
    keys = {key for each in settings for key in each}
    return {key for key in keys if len({each.get(key) for each in settings}) > 1}


def _check_config_dir(folder: Path) -> None:
    if not folder.is_dir():
        raise HwadError(
            f"There is no folder {folder}. Give --config-dir the folder that holds your model/ or dataset/."
        )
    own = [each.relative_to(folder) for each in folder.glob("*/*.yaml")]
    if folder.resolve() != CONFIG_FOLDER and (hidden := [each for each in own if (CONFIG_FOLDER / each).exists()]):
        raise HwadError(f"{listed(hidden)} in {folder} has the name of a built-in option, which would win. Rename it.")
