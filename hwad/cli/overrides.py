"""`key=value` arguments: Hydra's grammar, plus inclusive ranges and text that works as typed."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import yaml
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import OmegaConf

from hwad.cli.routes import table_route
from hwad.errors import HwadError

MAX_JOBS = 20_000
RANGE = re.compile(r"(?<![^,\[ ])(-?\d+)\.\.(-?\d+)(?![^,\] ])")
# A name in a list that has brackets of its own, such as tau [pg/mL].
BRACKETED_NAME = r"(?:[^][,'\"]|\[[^][]*\])+"
# Keys whose value is one piece of text, and those among them in which a comma can separate sweep values.
WHOLE_TEXT = {
    "dataset.where",
    "dataset.index_visit",
    "cv.where",
    "dataset.group_pattern",
    "exploratory",
    "report.title",
    "report.question",
    "hydra.run.dir",
    "hydra.sweep.dir",
}
# Those that can also take a mapping or a list.
COLLECTIONS = {"dataset.where": "{", "dataset.group": "["}
NAMES = {
    f"dataset.{name}"
    for name in ("path", "target", "id", "group", "site", "date", "time", "visit_time", "sheet", "positive")
}
NAMES |= {"cv.path", "cv.column", "cv.cutoff", "cv.target"}


@dataclass(frozen=True)
class Axis:
    """One override. `prefix` is Hydra's '+', '++' or '~'; several values make a sweep."""

    key: str
    values: tuple[Any, ...]
    prefix: str = ""


def parse_override(argument: str, multirun: bool) -> Axis:
    match = re.fullmatch(r"(\+\+|\+|~)?([^=]+)(?:=(.*))?", argument, re.DOTALL)
    if not match or (match[3] is None and match[1] != "~"):
        remedy = table_route(argument) or "Write key=value, and put quotes around a value with spaces."
        raise HwadError(f"Cannot read '{argument}'. {remedy}")
    prefix, key, text = match[1] or "", match[2], match[3] or ""
    if key in WHOLE_TEXT | NAMES and text != "null" and not text.startswith(COLLECTIONS.get(key, ())):
        values = _texts(key, text, multirun)
    else:
        values = _parsed(key, RANGE.sub(_spelled_out, text))
    if not values:
        raise HwadError(f"'{argument}' holds no value. Put the lower number first.")
    if (len(values) > 1 or isinstance(values[0], Glob)) and not multirun:
        raise HwadError(f"'{argument}' has several values. Add -m to sweep over them, or write a list as {key}=[a,b].")
    return Axis(key, tuple(values), prefix)


def _spelled_out(match: re.Match[str]) -> str:
    first, last = int(match[1]), int(match[2])
    if first > last:
        raise HwadError(f"The range {match[0]} is reversed. Write {last}..{first}.")
    if last - first >= MAX_JOBS:
        raise HwadError(f"The range {match[0]} exceeds the limit of {MAX_JOBS:,} jobs. Shorten it.")
    return ",".join(map(str, range(first, last + 1)))


def _texts(key: str, text: str, multirun: bool) -> list[str]:
    quoted = r"'[^']*'|\"[^\"]*\""
    if re.fullmatch(rf"({quoted})(,({quoted}))*", text):
        parts = [part[1:-1] for part in re.findall(quoted, text)]
    elif multirun and key in NAMES and not (key.endswith(".path") and Path(text).expanduser().is_file()):
        parts = re.split(r",(?![^{]*})", text)
    else:
        parts = [text]
    # A file that is really named ${x} is no interpolation.
    return [part.replace("${", r"\${") if key.endswith(".path") and Path(part).is_file() else part for part in parts]


def _parsed(key: str, text: str) -> list[Any]:
    try:
        override = OverridesParser.create().parse_override(f"key={text}")
    except HydraException:
        return _parsed_leniently(key, text)
    if not override.is_sweep_override():
        return [override.value()]
    if isinstance(override._value, Glob):
        return [override._value]
    if not override.is_choice_sweep() and not override.is_range_sweep():
        raise HwadError(
            f"{key}={text} needs an optimising sweeper, which would tune on held-out rows. List the values."
        )
    values = []
    for value in override.sweep_iterator():
        values.append(Override._convert_value(value))
        if len(values) > MAX_JOBS:
            raise HwadError(f"{key}={text} exceeds the limit of {MAX_JOBS:,} jobs. Shorten it.")
    return values


def _parsed_leniently(key: str, text: str) -> list[Any]:
    """Hydra refuses accents, brackets and the like unless they are quoted. YAML reads the same lists."""
    if not text.startswith(("[", "{")):
        return list(text.split(","))
    # Text is kept as it is typed: YAML would read `no` as false and 010 as 8.
    spaced = re.sub(r"([{,][^{}\[\],:]+):", r"\1: ", text) if re.search(r"(^|[\[,])\s*\{", text) else text
    try:
        return [yaml.load(re.sub(r"(?<=[\[,])\?(?=[],])", "'?'", spaced), yaml.BaseLoader)]
    except yaml.YAMLError:
        if re.fullmatch(rf"\[{BRACKETED_NAME}(,{BRACKETED_NAME})*\]", text):
            return [[name.strip() for name in re.findall(BRACKETED_NAME, text[1:-1])]]
        raise HwadError(
            f"Cannot read the value of {key}. Write a list as [a,b] and a mapping as {{a:[1,2]}}, and put single quotes"
            f" around a name with brackets or commas, as in \"{key}=['tau [pg/mL]']\"."
        ) from None


def override_text(prefix: str, key: str, value: Any) -> str:
    """The override as it could be typed."""
    return f"{prefix}{key}" if prefix == "~" else f"{prefix}{key}={value_text(value)}"


def _mapping(text: str) -> Any:
    return OmegaConf.create(json.loads(unquote(text)))


OmegaConf.register_new_resolver("mapping", _mapping, replace=True)


def _is_bare(text: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z_/][\w./-]*", text, re.ASCII)) and text.lower() not in {
        "true",
        "false",
        "null",
        "inf",
        "nan",
    }


def _has_bare_keys(value: Any) -> bool:
    if isinstance(value, dict):
        return all(not isinstance(key, str) or all(map(_is_bare, key.split(" "))) for key in value) and _has_bare_keys(
            list(value.values())
        )
    return not isinstance(value, list) or all(map(_has_bare_keys, value))


def value_text(value: Any) -> str:
    """In Hydra's own grammar."""
    if not _has_bare_keys(value):
        # That grammar cannot quote a key, so a resolver reads the mapping instead.
        value = f"${{mapping:{quote(json.dumps(value), safe='').replace('~', '%7E')}}}"
    if isinstance(value, list):
        return f"[{','.join(map(value_text, value))}]"
    if isinstance(value, dict):
        return "{" + ",".join(f"{key}:{value_text(each)}" for key, each in value.items()) + "}"
    if isinstance(value, str):
        return value if _is_bare(value) else QuotedString(value, Quote.single).with_quotes()
    return "null" if value is None else str(value).lower()
