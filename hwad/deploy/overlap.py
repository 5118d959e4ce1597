"""Finds a saved model's training rows and people in another table."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.ids import id_keys, id_parts, row_ids
from hwad.data.people.find import People
from hwad.errors import HwadError, listed

if TYPE_CHECKING:
    from hwad.deploy.reader import Reader

ID_BEGINNINGS = (None, r"(.+)[-_./ ]", r"^(\D*\d+)")


def _id_columns(model: Reader, cells: Cells) -> list[tuple[str, str]]:
    """Each training column that named people, with its column in this table, or else with those named like an ID."""
    spelled = {folded(name): name for name in cells.columns}
    remembered = model.fingerprints.people
    others = [name for name in model.id_columns(cells) if folded(name) not in map(folded, remembered)]
    pairs = []
    for trained in remembered:
        pairs += [(trained, here) for here in ([spelled[folded(trained)]] if folded(trained) in spelled else others)]
    return pairs


def _spellings(model: Reader, cells: Cells, identifiers: list[str]) -> Iterator[tuple[str, str, list[str]]]:
    """Each training column, with a column here and the IDs in it that may be that column's."""
    patterns, paired = model.about["reading"]["id_patterns"], _id_columns(model, cells)
    for trained, here in paired:
        yield trained, here, id_parts(row_ids(cells, here), patterns.get(trained))
    # An ID may also stand under another name, or begin a longer one. Mere numbers would match by chance.
    for here in dict.fromkeys([*(here for _, here in paired), *identifiers]):
        ids = row_ids(cells, here)
        for pattern in ID_BEGINNINGS:
            parts = [part if re.search(r"[^\W\d]", part) else "" for part in id_parts(ids, pattern)]
            yield from ((trained, here, parts) for trained in model.fingerprints.people if any(parts))


def people_in(model: Reader, cells: Cells) -> People:
    """The table's own people, by the columns that training used and by those that are named for a person."""
    people, patterns = People(np.arange(len(cells))), model.about["reading"]["id_patterns"]
    columns = {here: patterns.get(trained) for trained, here in _id_columns(model, cells)}
    for name, pattern in (dict.fromkeys(model.id_columns(cells)[:1]) | columns).items():
        people.join_by(name, id_keys(row_ids(cells, name), pattern), part=bool(pattern))
    return people


def in_training(model: Reader, cells: Cells, identifiers: list[str], shared_ids: str | None) -> np.ndarray:
    seen = model.fingerprints.has_rows(model.schema.encode(model.predictors(cells)))
    people = people_in(model, cells).codes
    # Someone with one row in training is no stranger in their other rows.
    seen = np.isin(people, people[seen])
    if shared_ids == "keep":
        return seen
    for trained, here, parts in _spellings(model, cells, identifiers):
        same_id = model.fingerprints.has_people(trained, parts) & ~seen
        if same_id.any() and shared_ids is None:
            raise HwadError(
                f"{same_id.sum()} of {len(cells)} rows have the '{here}' of a training participant but other values, "
                f"first in row {cells.lines[same_id.argmax()]}. Add `--shared-ids drop` if they are the same people, "
                "or `--shared-ids keep` if the two cohorts merely number their participants alike."
            )
        seen |= np.isin(people, people[same_id])
    return seen


def unchecked(model: Reader, cells: Cells) -> list[str]:
    """Notes on the overlap that could not be looked for."""
    notes = []
    if not len(model.fingerprints.rows):
        notes.append("Training rows cannot be recognised: these columns are so coarse that different people match.")
    matched = {trained for trained, _ in _id_columns(model, cells)}
    if absent := [f"'{name}'" for name in model.fingerprints.people if name not in matched]:
        notes.append(f"Without {listed(absent)}, other visits of the training people cannot be recognised.")
    return notes
