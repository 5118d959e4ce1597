"""Gathers jobs into configurations, and names each by the settings in which it differs."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import PurePath
from typing import Any

import numpy as np

from hwad.report.names import model_label, settings_in_words
from hwad.report.redaction import shareable_config, without_small_counts
from hwad.results.job import Job
from hwad.results.sweep import Problem, Sweep
from hwad.studies import study_named
from hwad.wording import in_mid_sentence, series

# Stands where a configuration has no such setting.
ABSENT = "-"
FURTHER_FILES, FOLDER = ("dataset.join", "cv.path", "cv.join"), re.compile(r'[^"\[,]*[/\\]')
QUOTED_CLASS = re.compile(r"(?:(?<=class )|(?<=class, ))'([^']+)'")


def _text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{','.join(map(_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def flat_settings(config: dict[str, Any], prefix: str = "") -> dict[str, str]:
    flat: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat |= flat_settings(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = _text(value)
    return flat


def _identity(entry: dict[str, Any]) -> str:
    """The settings that decide the predictions. Where the file lay is not one; its digest is checked apart."""
    settings = flat_settings(entry["config"] | {"report": {}})
    settings = {
        key: FOLDER.sub("", value) if key.startswith(FURTHER_FILES) else value
        for key, value in settings.items()
        if key not in {"dataset.path", "dataset.url"}
    }
    return json.dumps([entry["choices"], settings, list(entry["config"]["model"].get("grid") or {})], sort_keys=True)


@dataclass(eq=False)
class Configuration:
    """Every seed of one set of settings on one table."""

    sweep: Sweep
    jobs: dict[int, Job]
    # The settings in which it differs from the others, and the same in plain words.
    name: str = ""
    label: str = ""
    # The label's words for those settings, without the model's name.
    distinctions: list[str] = field(default_factory=list)
    # The readable names that were given for this report.
    given_names: Mapping[str, str] = field(default_factory=dict)
    # Why it is kept apart from another configuration with the same settings.
    apart: str | None = None
    missing: list[Problem] = field(default_factory=list)

    @property
    def manifest(self) -> dict[str, Any]:
        return next(iter(self.jobs.values())).manifest

    @property
    def config(self) -> dict[str, Any]:
        return self.manifest["config"]

    @property
    def choices(self) -> dict[str, str]:
        return self.manifest["choices"]

    @cached_property
    def names(self) -> dict[str, str]:
        """Readable names of models, classes, the target and the table."""
        stored = self.sweep.datasets[self.manifest["data_digest"]]
        usual = study_named(stored["study"] or self.choices["dataset"].partition("_")[0]).names
        # A class that is only a number needs its column's name, which format 1 did not store.
        target = stored.get("target")
        numbers = [name for name in stored["classes"] if name.lstrip("-").isdigit()]
        numbered = {name: f"{target} = {name}" for name in numbers if target not in {None, "(y)"}}
        chosen = {**(self.config.get("report", {}).get("names") or {}), **self.given_names}
        return {"(y)": "the outcome"} | numbered | usual | {str(key): str(name) for key, name in chosen.items()}

    def named(self, name: str) -> str:
        return self.names.get(name, name)

    @property
    def nameable(self) -> set[str]:
        """What a readable name can stand for."""
        data, outcome = self.data, self.data.get("outcome") or {}
        of_table = [data["name"], data.get("target"), data.get("time"), *data["classes"]]
        of_table += [each["name"] for each in data["cohorts"]]
        statuses = [*outcome.get("event", ()), *outcome.get("competing", ())]
        settings = [f"{key}={value}" for key, value in self.settings.items()]
        return {self.name, self.choices["model"], *filter(None, of_table), *statuses, *settings}

    @property
    def _model_class(self) -> str:
        return self.config["model"].get("_target_", "").rpartition(".")[2]

    @property
    def model_name(self) -> str:
        option = self.choices["model"]
        return self.names.get(option) or model_label(option, self._model_class)

    @property
    def in_prose(self) -> str:
        """The label in mid-sentence. A name that the user gave stays as it was typed."""
        option, kind = self.choices["model"], self._model_class
        is_ours = option not in self.names and self.name not in self.names and self.model_name not in (option, kind)
        return in_mid_sentence(self.label) if is_ours else self.label

    @property
    def target(self) -> str:
        """Format 1 did not store its name."""
        return self.named(self.data.get("target") or "the class")

    @cached_property
    def data(self) -> dict[str, Any]:
        """The table's stored description, with its readable names."""
        stored = self.sweep.datasets[self.manifest["data_digest"]]
        columns = {f"{key}_label": self.named(stored[key]) for key in ("target", "time") if stored.get(key)}
        names = list(map(self.named, stored["classes"]))
        # Two classes of one name would share their columns in a table.
        classes = [
            f"{name} ({own})" if names.count(name) > 1 else name
            for name, own in zip(names, stored["classes"], strict=True)
        ]
        cohorts = [each | {"label": self.named(each["name"])} for each in stored.get("cohorts", ())]
        label = series([each["label"] for each in cohorts]) or stored["name"]
        return (
            stored
            | columns
            | {"label": self.names.get(stored["name"], label), "class_names": classes, "cohorts": cohorts}
        )

    @cached_property
    def findings(self) -> list[dict[str, Any]]:
        stored = self.sweep.audits.get(self.manifest["data_digest"], {}).get("findings", [])
        return [each | {"summary": self._with_class_names(without_small_counts(each["summary"]))} for each in stored]

    def _with_class_names(self, text: str) -> str:
        return QUOTED_CLASS.sub(lambda found: f"'{self.named(found[1])}'", text)

    @property
    def notes(self) -> list[str]:
        return [without_small_counts(note) for note in self.manifest["notes"]]

    @property
    def typed_keys(self) -> list[str]:
        return [override.split("=")[0].lstrip("+~") for override in self.manifest["overrides"]]

    @cached_property
    def settings(self) -> dict[str, str]:
        settings = self.choices | flat_settings(
            shareable_config(self.config | {"report": {}}, self.data.get("id_columns", []))
        )
        if path := self.config["dataset"].get("path"):
            settings["dataset.path"] = PurePath(path).name
        return {key: value for key, value in settings.items() if key != "dataset.url"}

    def apart_from(self, left_out: str) -> str:
        """Equal for configurations on one table that differ only in that config group or key."""
        kept = {key: value for key, value in self.settings.items() if left_out not in {key, key.split(".")[0]}}
        return repr([self.manifest["data_digest"], kept])

    def repeats(self, other: Configuration) -> bool:
        """Whether it differs from `other` only in explanations and evidence, which change no prediction."""
        return self._core == other._core and all(
            seed in other.jobs and _same_predictions(job, other.jobs[seed]) for seed, job in self.jobs.items()
        )

    @cached_property
    def _core(self) -> dict[str, str]:
        return {key: value for key, value in self.settings.items() if not key.startswith(("explainer", "evidence"))}

    def _conflict(self, job: Job) -> str | None:
        if job.manifest["data_digest"] != self.manifest["data_digest"]:
            return "other data"
        versions = job.manifest["versions"]
        changed = [
            f"{name} {version}"
            for name, version in versions.items()
            if name != "python" and version != self.manifest["versions"].get(name)
        ]
        twin = self.jobs.get(job.manifest["seed"])
        if twin is not None and _same_predictions(twin, job):
            return None
        if changed:
            return f"other versions: {', '.join(changed)}"
        return None if twin is None else "other predictions under the same seed"


def _same_predictions(one: Job, other: Job) -> bool:
    if one.manifest["files"]["predictions.csv"] == other.manifest["files"]["predictions.csv"]:
        return True
    first, second = (job.table("predictions.csv").select_dtypes("number").to_numpy() for job in (one, other))
    return first.shape == second.shape and bool(np.allclose(first, second, rtol=0, atol=1e-9))


def gather(sweeps: list[Sweep], names: Mapping[str, str]) -> tuple[list[Configuration], list[Problem]]:
    """The named configurations, and the jobs that no sweep finished."""
    alike: dict[str, list[Configuration]] = defaultdict(list)
    for sweep in sweeps:
        # A sweep's seeds of one configuration stay together, so one conflict keeps them all apart.
        batches: dict[tuple[str, str], list[Job]] = defaultdict(list)
        for job in sweep.jobs:
            batches[_identity(job.manifest), job.manifest["data_digest"]].append(job)
        for (identity, _), jobs in batches.items():
            _merge(alike[identity], sweep, jobs)
    problems = []
    for problem in (problem for sweep in sweeps for problem in sweep.problems):
        owners = [
            each
            for each in alike.get(_identity(problem.entry), [])
            if each.manifest["data_digest"] == problem.entry["data_digest"]
        ]
        if not any(problem.entry["seed"] in owner.jobs for owner in owners):
            problems.append(problem)
            for owner in owners:
                owner.missing.append(problem)
    configurations = [each for group in alike.values() for each in group]
    for each in configurations:
        each.given_names = names
    _name(configurations, _keys_by_priority(configurations), [])
    _keep_labels_apart(configurations)
    return configurations, problems


def _merge(known: list[Configuration], sweep: Sweep, jobs: list[Job]) -> None:
    reason = None
    for configuration in known:
        conflicts = {job.manifest["seed"]: configuration._conflict(job) for job in jobs}
        shared = [conflict for seed, conflict in conflicts.items() if seed in configuration.jobs]
        # Equal predictions under a shared seed show that other versions changed nothing.
        reason = next(filter(None, shared or conflicts.values()), None)
        if reason is None:
            configuration.jobs = {job.manifest["seed"]: job for job in jobs} | configuration.jobs
            configuration.jobs = dict(sorted(configuration.jobs.items()))
            return
    known.append(Configuration(sweep, dict(sorted((job.manifest["seed"], job) for job in jobs)), apart=reason))


def differing_keys(configurations: list[Configuration]) -> list[str]:
    keys = dict.fromkeys(key for each in configurations for key in each.settings)
    return [key for key in keys if len({each.settings.get(key) for each in configurations}) > 1]


def _keys_by_priority(configurations: list[Configuration]) -> list[str]:
    """What was typed comes before what followed from it, and a group before its keys."""
    typed = {key for each in configurations for key in each.typed_keys}
    groups = ["dataset", "model"]

    def priority(key: str) -> tuple[bool, int, bool]:
        group = key.split(".")[0]
        return (key not in typed | set(groups), groups.index(group) if group in groups else len(groups), "." in key)

    return sorted(differing_keys(configurations), key=priority)


def _name(alike: list[Configuration], keys: list[str], parts: list[tuple[str, str]]) -> None:
    """Split by each key in turn; a key enters a name only if it still tells something apart."""
    for position, key in enumerate(keys):
        by_value: dict[str, list[Configuration]] = defaultdict(list)
        for each in alike:
            by_value[each.settings.get(key, ABSENT)].append(each)
        if len(by_value) > 1:
            for value, members in by_value.items():
                _name(members, keys[position + 1 :], parts if value == ABSENT else [*parts, (key, value)])
            return
    for number, each in enumerate(alike, start=1):
        name = " ".join(f"{key}={value}" for key, value in parts) or f"model={each.choices['model']}"
        each.distinctions = settings_in_words(parts, each.data["label"], each.choices["selector"], each.names)
        # Such as "Random forest (10 predictors)".
        label = f"{each.model_name} ({'; '.join(each.distinctions)})" if each.distinctions else each.model_name
        run = f" (run {number})" if len(alike) > 1 else ""
        each.name, each.label = name + run, each.names.get(name, label) + run


def _keep_labels_apart(configurations: list[Configuration]) -> None:
    uses = Counter(each.label for each in configurations)
    for each in configurations:
        each.label = each.label if uses[each.label] == 1 else f"{each.label} [{each.name}]"
