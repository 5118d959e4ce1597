"""Hydra's composition of the configs, once for each choice of options.

Hydra's own sweeper would compose every job twice, at a tenth of a second each time.
"""

import re
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, cast

from hydra import compose, initialize_config_dir
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra.core.config_search_path import ConfigSearchPath
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.plugins import Plugins
from hydra.plugins.search_path_plugin import SearchPathPlugin
from omegaconf import DictConfig, OmegaConf

from hwad.cli.changes import Config
from hwad.cli.overrides import value_text
from hwad.cli.routes import option_advice, option_route
from hwad.cli.table_file import is_table_file, register_table_options
from hwad.errors import HwadError, listed
from hwad.settings import CONFIG_FOLDER


@dataclass(frozen=True)
class Request:
    """What was asked for. A sweep saves it, so that `resume` can plan the same jobs."""

    overrides: list[str]
    multirun: bool = False
    config_dir: str | None = None
    config_path: str | None = None
    config_name: str = "config"
    cwd: str = field(default_factory=lambda: str(Path.cwd()))

    @property
    def sweeps(self) -> bool:
        return self.multirun or "hydra.mode=MULTIRUN" in self.overrides

    @property
    def code_folders(self) -> list[str]:
        """Where a user's own classes may lie."""
        return [each for each in (self.config_dir, self.config_path, self.cwd) if each]


class Folders(SearchPathPlugin):
    """The built-in options stay within reach of another primary config, and so does --config-dir."""

    added: ClassVar[list[str]] = []

    def manipulate_search_path(self, search_path: ConfigSearchPath) -> None:
        for folder in self.added:
            search_path.append("hwad", f"file://{folder}")


def use_folders(request: Request) -> str:
    """Prepares the search paths of Hydra and Python, and returns the primary config's folder."""
    for flag, folder in (("--config-dir", request.config_dir), ("--config-path", request.config_path)):
        if folder and not Path(folder).is_dir():
            raise HwadError(f"There is no folder {folder}. Give {flag} the folder that holds your configs.")
    if request.config_dir and (folder := request.config_dir) and Path(folder).resolve() != CONFIG_FOLDER:
        own = [each.relative_to(folder) for pattern in ("*.yaml", "*/*.yaml") for each in Path(folder).glob(pattern)]
        if hidden := [each for each in own if (CONFIG_FOLDER / each).exists()]:
            raise HwadError(
                f"{listed(hidden)} in {folder} has the name of a built-in config, which would win. Rename it, or use"
                " --config-path."
            )
    Folders.added = [each for each in (request.config_path and str(CONFIG_FOLDER), request.config_dir) if each]
    Plugins.instance().register(Folders)
    sys.path += [each for each in request.code_folders if each not in sys.path]
    GlobalHydra.instance().clear()
    return request.config_path or str(CONFIG_FOLDER)


def resolved(value: Any) -> Any:
    return OmegaConf.to_container(value, resolve=True, throw_on_missing=True) if OmegaConf.is_config(value) else value


def without_hydra(cfg: DictConfig, resolve: bool = False) -> Config:
    """The job's own keys as plain data."""
    keys = [str(key) for key in cfg if key != "hydra"]
    if resolve:
        return {key: resolved(cfg[key]) for key in keys}
    written = cast(Config, OmegaConf.to_container(cfg))
    return {key: written[key] for key in keys}


def apply(cfg: DictConfig, overrides: list[str]) -> None:
    """What composing anew with these further value overrides would give."""
    ConfigLoaderImpl._apply_overrides_to_config(OverridesParser.create().parse_overrides(overrides), cfg)


class Composer:
    def __init__(self, request: Request) -> None:
        self.request = request
        # The overrides that concern Hydra itself, such as its launcher.
        self.hydra_overrides: list[str] = []
        initialize_config_dir(use_folders(request), "hwad", version_base="1.3")
        self.loader = GlobalHydra.instance().config_loader()
        self._options: dict[str, list[str]] = {}
        self._composed: dict[tuple[str, ...], DictConfig] = {}

    def options(self, key: str) -> list[str]:
        """Empty unless the key is a config group."""
        group = key.partition("@")[0]
        if group not in self._options and "." not in group and group not in {"seed", "workers", "jobs_per_task"}:
            searched = [each for each in self.hydra_overrides if each.lstrip("+").startswith("hydra.searchpath=")]
            self._options[group] = self.loader.get_group_options(
                group, config_name=self.request.config_name, overrides=searched
            )
        return self._options.get(group, [])

    def option(self, group: str, value: Any) -> str:
        """The option as Hydra knows it. A dataset's file or a scorer's name becomes one."""
        if is_table_file(group, value):
            return register_table_options(Path(self.request.cwd, Path(value).expanduser()))
        values = value if isinstance(value, list) else [value]
        if value is None:
            raise HwadError(f"{group} cannot be null. Leave it out, or choose from: {listed(self.options(group), 16)}.")
        if all(str(each) in self.options(group) for each in values):
            return value_text(value)
        if group == "scoring" and re.fullmatch(r"\w+", str(value)) and not option_route(group, str(value)):
            ConfigStore.instance().store(str(value), {"scoring": value}, group="scoring", package="_global_")
            return str(value)
        if group == "hydra/launcher" and str(value).startswith(("submitit_", "joblib")):
            raise HwadError(
                f"The launcher '{value}' needs the cluster extra. In hwad's folder, run: pip install \".[cluster]\""
            )
        raise HwadError(f"Unknown {group} '{value}'. {option_advice(group, str(value), self.options(group))}")

    def composed(self, choices: list[str]) -> DictConfig:
        """With Hydra's own node. Equal choices give the same object."""
        key = tuple(sorted(choices))
        if key not in self._composed:
            self._composed[key] = compose(
                self.request.config_name, [*choices, *self.hydra_overrides], return_hydra_config=True
            )
        return self._composed[key]
