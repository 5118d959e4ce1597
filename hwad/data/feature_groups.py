"""Feature groups: tasks in DARWIN, modalities in ADNI, column patterns in any table."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase

from hwad.data.dataset import folded
from hwad.errors import HwadError, suggestion

Groups = dict[str, list[str]]


def matching_columns(patterns: Sequence[str], columns: Sequence[str], option: str) -> list[str]:
    """The columns that the names or wildcard patterns select, in the table's order."""
    keys = {name: folded(name) for name in columns}
    chosen: set[str] = set()
    for pattern in patterns:
        if pattern in keys:
            chosen.add(pattern)
            continue
        wanted = folded(pattern)
        matches = [name for name, key in keys.items() if key == wanted]
        matches = matches or [name for name, key in keys.items() if fnmatchcase(key, wanted)]
        if not matches:
            raise HwadError(f"{option}: no column matches '{pattern}'. {suggestion(pattern, columns)}")
        chosen.update(matches)
    return [name for name in columns if name in chosen]


def declared_groups(patterns: Mapping[str, Sequence[str]], columns: Sequence[str]) -> Groups:
    groups = {name: matching_columns(each, columns, "dataset.feature_groups") for name, each in patterns.items()}
    owners: dict[str, str] = {}
    for group, members in groups.items():
        for name in members:
            if owners.setdefault(name, group) != group:
                raise HwadError(f"'{name}' is in the feature groups '{owners[name]}' and '{group}'. Give it one.")
    return groups


def numbered_groups(columns: Sequence[str]) -> tuple[Groups, Groups]:
    """Groups and feature types of columns named `<feature><task>`, where every task has the same features."""
    by_task: dict[int, dict[str, str]] = defaultdict(dict)
    for name in columns:
        if match := re.fullmatch(r"(.*\D)(\d+)", name):
            by_task[int(match[2])][match[1]] = name
    fullest: dict[str, str] = max(by_task.values(), key=len, default={})
    kinds = list(fullest)
    tasks = {str(task): by_task[task] for task in sorted(by_task) if set(by_task[task]) == set(kinds)}
    if len(tasks) < 2 or len(kinds) < 3 or len(tasks) * len(kinds) < len(columns) / 2:
        return {}, {}
    groups = {task: [names[kind] for kind in kinds] for task, names in tasks.items()}
    return groups, {kind: [names[kind] for names in tasks.values()] for kind in kinds}


def groups_by_table(first: str, joined: Groups, columns: Sequence[str]) -> Groups:
    """One for the first table, and one for each table that was joined to it."""
    elsewhere = {name for names in joined.values() for name in names}
    groups = {f"{first} (first)" if first in joined else first: [name for name in columns if name not in elsewhere]}
    groups |= {table: [name for name in columns if name in set(names)] for table, names in joined.items()}
    return {table: names for table, names in groups.items() if names}
