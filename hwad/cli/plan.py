"""From a command line to its jobs."""

import copy
import json
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from typing import Any

import yaml
from hydra.core.override_parser.types import Glob
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import MissingMandatoryValue, OmegaConfBaseException

from hwad.cli.arguments import GROUPS
from hwad.cli.changes import Config, check_changes, plain_overrides, unknown_key
from hwad.cli.composing import Composer, Request, apply, without_hydra
from hwad.cli.job_config import JobConfig, escaped, shared_config
from hwad.cli.overrides import MAX_JOBS, Axis, override_text, parse_override, value_text
from hwad.cli.table_file import is_table_file, questions_in, with_paths_from
from hwad.errors import HwadError

LARGEST_SEED = 2**32 - 1
Change = tuple[str, str, Any]


@dataclass
class Plan:
    request: Request
    composer: Composer
    # A copy of the first job's config, which has the sweep's folder, launcher and callbacks.
    master: DictConfig
    folder: Path = Path()
    # Whether the command line names it.
    folder_is_named: bool = False
    jobs: list[JobConfig] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    workers: int | None = None
    jobs_per_task: int | None = None

    def overrides_of(self, entry: dict[str, Any], folder: Path) -> list[str]:
        """For a launcher, given a job's entry and its sweep's folder."""
        return self.jobs[entry["index"]].overrides(folder / entry["folder"])


def make_plan(request: Request, resolve: bool = True) -> Plan:
    """Without `resolve`, required values may be missing and the jobs have no `config`."""
    axes = [parse_override(argument, request.sweeps) for argument in request.overrides]
    for key, count in Counter(axis.key for axis in axes).items():
        if count > 1:
            raise HwadError(f"'{key}' is given twice. Give it once, or sweep with -m {key}=a,b.")
    try:
        return _Planner(request).plan(axes, resolve)
    except MissingMandatoryValue as error:
        raise HwadError(f"{error.full_key} is required here. Add {error.full_key}=VALUE.") from None
    except UnicodeDecodeError as error:
        line = error.object[: error.end].splitlines()[-1].decode(errors="replace")
        raise HwadError(f"A config file has another encoding, at the line {line[:60]!r}. Save it as UTF-8.") from None
    except (HydraException, OmegaConfBaseException, yaml.YAMLError) as error:
        reason = " ".join(f"{error} {error.__cause__ or ''}".split("Config search path")[0].split())
        raise HwadError(f"Cannot build the config: {reason[:300]}") from None


class _Planner:
    def __init__(self, request: Request) -> None:
        self.request, self.composer = request, Composer(request)
        # For each typed key, the configs that lack it.
        self.lacking: dict[str, list[Config]] = {}

    def plan(self, axes: list[Axis], resolve: bool) -> Plan:
        for axis in sorted(filter(_is_hydras, axes), key=lambda axis: "/" in axis.key):
            self._pass_to_hydra(axis)
        axes = [self._expanded(axis) for axis in axes if not _is_hydras(axis)]
        blocks = self._blocks(axes)
        if (size := sum(math.prod(len(axis.values) for axis in block) for block in blocks)) > MAX_JOBS:
            raise HwadError(f"The sweep has {size:,} jobs; the limit is {MAX_JOBS:,}. Split it.")
        combinations = [each for block in blocks for each in _combinations(block)]
        settings = [{key: repr(value) for _, key, value in changes} for changes in combinations]
        varying = {key for key in set().union(*settings) if len({each.get(key) for each in settings}) > 1}
        configurations: dict[str, tuple[JobConfig, list[Change]]] = {}
        jobs, seeds_of = [], defaultdict(list)
        for changes in combinations:
            others = [change for change in changes if change[1] != "seed"]
            if (key := repr(others)) not in configurations:
                configurations[key] = self._configuration(others)
            jobs.append(_seeded(*configurations[key], changes, varying))
            seeds_of[key].append(jobs[-1])
        plan = Plan(self.request, self.composer, jobs[0].as_master())
        if plan.master.hydra.runtime.choices["hydra/sweeper"] != "basic":
            raise HwadError("An optimising sweeper would tune on held-out rows. List the values, as in -m key=a,b.")
        first_values = {axis.key: axis.values[0] for axis in axes}
        for key, configs in self.lacking.items():
            if key in first_values:
                if len(configs) == len(configurations):
                    raise unknown_key(key, configs[:: max(1, len(configs) // 50)], first_values[key])
                plan.notes.append(f"{key} applies only to the jobs whose config has that key.")
        # Only now, so that a misspelt key is reported before the value that it left unset.
        for seeds in seeds_of.values() if resolve else ():
            self._resolve(seeds)
        if resolve:
            typed = {each.lstrip("+").partition("=")[0] for each in self.composer.hydra_overrides}
            named = [key for key in ("hydra.sweep.dir", "hydra.run.dir") if key in typed]
            written = OmegaConf.select(plan.master, [*named, "hydra.sweep.dir"][0], throw_on_missing=True)
            plan.folder, plan.folder_is_named = Path(str(written)).expanduser().absolute(), bool(named)
        distinct: dict[str, JobConfig] = {}
        for job in jobs:
            distinct.setdefault(repr([job.seed, job.config or job.plain, job.choices]), job)
        plan.jobs = list(distinct.values())
        plan.workers, plan.jobs_per_task = _count(jobs[0].cfg, "workers"), _count(jobs[0].cfg, "jobs_per_task")
        return plan

    def _pass_to_hydra(self, axis: Axis) -> None:
        if axis.key.startswith(("hydra/sweeper", "hydra.sweeper")) or len(axis.values) > 1:
            raise HwadError(f"{axis.key} cannot be used: hwad sweeps over listed values only, as in -m key=a,b.")
        if axis.key == "hydra.sweep.subdir":
            raise HwadError("hwad names the jobs' folders itself. Choose their parent with hydra.sweep.dir.")
        if "/" in axis.key and axis.prefix != "~":
            self.composer.option(axis.key, axis.values[0])
        self.composer.hydra_overrides.append(override_text(axis.prefix, axis.key, axis.values[0]))

    def _expanded(self, axis: Axis) -> Axis:
        if not isinstance(axis.values[0], Glob):
            return axis
        if not (options := axis.values[0].filter(self.composer.options(axis.key))):
            raise HwadError(f"The glob for '{axis.key}' matches no option of a config group. List the values.")
        return replace(axis, values=tuple(options))

    def _blocks(self, axes: list[Axis]) -> list[list[Axis]]:
        """The command line, joined with each block of its presets. A typed key replaces the preset's."""
        blocks = []
        chosen = next((axis for axis in axes if axis.key == "experiment"), None)
        for preset in [None] if chosen is None else chosen.values:
            own = [Axis("experiment", (preset,)) if axis is chosen else axis for axis in axes]
            cfg = self.composer.composed(self._choices([(axis.prefix, axis.key, axis.values[0]) for axis in own]))
            for block in without_hydra(cfg).get("sweep") or [cfg.hydra.sweeper.get("params") or {}]:
                texts = (
                    f"{key}={value if isinstance(value, str) else value_text(value)}" for key, value in block.items()
                )
                added = [self._expanded(parse_override(text, True)) for text in texts]
                typed = {axis.key: axis for axis in own}
                blocks.append([typed.pop(axis.key, axis) for axis in added] + list(typed.values()))
        return blocks

    def _is_choice(self, key: str, value: Any) -> bool:
        return not isinstance(value, dict) and bool(self.composer.options(key))

    def _choices(self, changes: list[Change]) -> list[str]:
        """The overrides that choose a group's option. hwad's own groups are always in the defaults list."""
        return [
            f"~{key}" if prefix == "~" else f"{'' if key in GROUPS else prefix}{key}={self.composer.option(key, value)}"
            for prefix, key, value in changes
            if self._is_choice(key, value)
        ]

    def _questions(self, changes: list[Change]) -> dict[str, Any]:
        files = [
            Path(self.request.cwd, Path(value).expanduser()) for _, key, value in changes if is_table_file(key, value)
        ]
        return questions_in(files[0]) if files else {}

    def _configuration(self, changes: list[Change]) -> tuple[JobConfig, list[Change]]:
        """With the changes that apply to it."""
        typed_keys, from_file = {key for _, key, _ in changes}, self._questions(changes)
        changes = [*(("", key, value) for key, value in from_file.items() if key not in typed_keys), *changes]
        plain, applied = self._choices(changes), []
        cfg = copy.deepcopy(self.composer.composed(plain))
        config = without_hydra(cfg)
        if config.get("sweep"):
            # Or a rerun of this job would run the whole preset.
            changes = [*changes, ("", "sweep", [])]
        for prefix, key, value in changes:
            overrides = [] if self._is_choice(key, value) else plain_overrides(config, prefix, key, value)
            if overrides is None and key in from_file and "outcome" not in typed_keys:
                raise unknown_key(key, [config], value)
            if overrides is None:
                self.lacking.setdefault(key, []).append(config)
                continue
            applied += [(prefix, key, value)] if key != "sweep" else []
            if overrides:
                apply(cfg, overrides)
                plain, config = plain + overrides, without_hydra(cfg)
        check_changes(
            config, [key for prefix, key, value in applied if prefix != "~" and not self._is_choice(key, value)]
        )
        for required in ("dataset", "model", "seed"):
            if config.get(required) is None:
                raise HwadError(f"The config has no {required}. Begin your own with `defaults: [config, _self_]`.")
        # Another primary config can change anything, so its jobs are never taken for the papers'.
        other = self.request.config_path or self.request.config_name != "config"
        typed = [f"--config-name={self.request.config_name}"] if other else []
        return JobConfig(cfg.seed, "", typed, plain, cfg, {}, self._chosen(cfg, config)), applied

    def _chosen(self, cfg: DictConfig, config: Config) -> dict[str, str]:
        """A job that is rerun from its .hydra folder has its options' names there."""
        choices, earlier = dict(cfg.hydra.runtime.choices), Path(self.request.config_path or "", "hydra.yaml")
        if self.request.config_path and earlier.is_file():
            choices = dict(OmegaConf.select(OmegaConf.load(earlier), "hydra.runtime.choices", default={})) | choices
        groups = [*GROUPS, "scoring"]
        return {
            group: str(choices[group]) for group in groups if choices.get(group) and isinstance(config.get(group), dict)
        }

    def _resolve(self, jobs: list[JobConfig]) -> None:
        """For the seeds of one configuration. The tables' paths become absolute, so that a job can run anywhere."""
        cfg, added = jobs[0].cfg, {}
        config = shared_config(cfg)
        for group, key in product(("dataset", "cv"), ("path", "join")):
            if isinstance(config.get(group), dict) and (written := without_hydra(cfg)[group].get(key)):
                absolute = with_paths_from(escaped(self.request.cwd), written)
                if absolute != written and (key == "join" or not Path(str(cfg[group][key])).is_absolute()):
                    added[f"{group}.{key}="] = override_text("", f"{group}.{key}", absolute)
        if added:
            apply(cfg, list(added.values()))
            config = shared_config(cfg)
        # Through JSON, so that a saved config compares equal to a new one.
        config = json.loads(json.dumps(config))
        for job in jobs:
            job.config = config
            job.plain = [*(each for each in job.plain if not each.startswith(tuple(added))), *added.values()]


def _count(cfg: DictConfig, key: str) -> int | None:
    value = cfg.get(key)
    if value is not None and (type(value) is not int or value < 1):
        raise HwadError(f"{key} must be a whole number of 1 or more, not {value}.")
    return value


def _is_hydras(axis: Axis) -> bool:
    return axis.key.startswith(("hydra.", "hydra/"))


def _combinations(block: list[Axis]) -> list[list[Change]]:
    return [
        list(each) for each in product(*([(axis.prefix, axis.key, value) for value in axis.values] for axis in block))
    ]


def _seeded(configuration: JobConfig, applied: list[Change], changes: list[Change], varying: set[str]) -> JobConfig:
    changes = [change for change in changes if change in applied or change[1] == "seed"]
    seed = next((value for _, key, value in changes if key == "seed"), configuration.seed)
    if type(seed) is not int or not 0 <= seed <= LARGEST_SEED:
        raise HwadError(f"seed must be a whole number from 0 to {LARGEST_SEED}, not {seed}. A range is written 42..51.")
    words = [
        Path(str(value)).name if key in GROUPS else f"{key.rpartition('.')[2]} {Path(str(value)).name}"
        for _, key, value in changes
        if key in varying
    ]
    label = " ".join(words) or configuration.choices.get("model", "")
    typed = [*configuration.typed, *(override_text(*change) for change in changes)]
    return replace(configuration, seed=seed, label=label, typed=typed, plain=[*configuration.plain, f"seed={seed}"])
