"""The advice for an unknown option, key, flag or command: a wish's route, or else its spelling."""

import re
import shlex
from collections.abc import Collection, Mapping

from hwad.cli import descriptions, wishes
from hwad.errors import intended, listed

TABLE_NAME = re.compile(r".+\.(csv|tsv|txt|xlsx?|ods|parquet|sav|dta|sas7bdat|xpt|rds|rda)(\.gz)?", re.IGNORECASE)


def _folded(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _look_up(name: str, table: Mapping[str, str]) -> str | None:
    for names, entry in table.items():
        if _folded(name) in map(_folded, names.split()):
            return entry
    return None


def _with_value(route: str, value: str) -> str:
    return route.replace("VALUE", shlex.quote(value)) if value else route


def _spelling(word: str, known: Collection[str]) -> str:
    match = intended(word, known)
    return f"Did you mean '{match}'?" if match else f"Choose from: {listed(known, 16)}."


def table_route(text: str) -> str | None:
    """For a table's file that is given where something else belongs."""
    return _with_value(wishes.TABLE_FILE, text) if TABLE_NAME.fullmatch(text) else None


def option_route(group: str, value: str) -> str | None:
    if group == "dataset" and (route := table_route(value)):
        return route
    if re.fullmatch(r"[\d.]+([_-]?folds?)?", value) and group in wishes.NUMBERS:
        return wishes.NUMBERS[group]
    if value.lower() in {"false", "no", "off"} and "none" in descriptions.options_of(group):
        return f"Write `{group}=none`."
    # A class's name, such as RandomForestClassifier, asks for the same as random_forest.
    name = re.sub("(Classifier|Regressor)$", "", value)
    if name != value and name.lower() in descriptions.options_of(group):
        return f"Write `{group}={name.lower()}`."
    return _look_up(name, wishes.OPTIONS.get(group, {}))


def option_advice(group: str, value: str, options: Collection[str]) -> str:
    if route := option_route(group, value):
        return route
    if intended(value, options) or group == "outcome" or group not in descriptions.groups():
        return _spelling(value, options)
    return f"{_spelling(value, options)} Or add your own as {group}/NAME.yaml under --config-dir."


def _choice(group: str, value: str) -> str:
    """How to ask for the value in the group that was meant."""
    options = descriptions.options_of(group)
    if route := option_route(group, value):
        return route
    if option := intended(value, options):
        return f"Write `{group}={option}`."
    if group == "scoring" and value:
        # Any scikit-learn scorer will do, so the options are not all there is.
        return f"Write `scoring={shlex.quote(value)}`."
    return f"Write {group}=OPTION, with one of: {listed(options, 16)}."


def key_route(key: str, value: str) -> str | None:
    if group := _look_up(key, wishes.GROUP_NAMES):
        return _choice(group, value)
    route = _look_up(key, wishes.KEYS)
    return route and _with_value(route, value)


def flag_route(flag: str, value: str) -> str | None:
    """For a setting that is written as a flag, such as --model rf."""
    key = flag.lstrip("-").replace("-", "_")
    if key in descriptions.groups():
        return _choice(key, value)
    if key in descriptions.settings() or key.partition(".")[0] in descriptions.groups():
        return key_route(key, value) or _with_value(f"Write `{key}=VALUE`.", value)
    return key_route(key, value)


def command_advice(word: str, commands: Collection[str]) -> str:
    return _look_up(word, wishes.COMMANDS) or _spelling(word, commands)
