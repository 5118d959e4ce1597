"""Builds another cohort's table from its visits and joined tables, as training's was built."""

from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.options import Join, TableOptions
from hwad.data.visits.assembly import assembled
from hwad.data.visits.joins import name_of
from hwad.data.visits.keys import person_keys
from hwad.errors import HwadError

if TYPE_CHECKING:
    from hwad.outcomes import Outcome


def built(
    cells: Cells, join: Any, reading: dict[str, Any], predictors: Collection[str], outcome: Outcome | None
) -> Cells:
    """With the `outcome` if it is to be scored. A table that is built already, as by `export`, stays as it is."""
    recipe = reading.get("recipe", {"target": reading["target"], "id": reading["id"], "join": []})
    looks_ahead = outcome is not None and outcome.looks_ahead and "recipe" in reading
    if isinstance(join, list | tuple) and not (join or looks_ahead or recipe.get("index_visit")):
        return cells
    given = TableOptions("", join=join).join
    options = TableOptions(**recipe | {"join": _as_in_training(given, recipe["join"])})
    present = set(map(folded, cells.columns))

    def has(*names: str | None) -> bool:
        return all(folded(name) in present for name in names if name)

    if looks_ahead:
        is_built = has(reading["target"], reading.get("time"))
    elif not options.index_visit or not has(options.visit_time):
        is_built = True
    else:
        people = [options.id] if options.id else options.group_columns
        repeats = has(*people) and people and len(set(person_keys(cells, list(map(cells.find, people))))) < len(cells)
        is_built = has(*predictors) and not repeats
    # The caller then says which columns are lacking.
    lacks_tables = not has(*(name for name in predictors if not name.endswith("_slope")), *options.slopes)
    if not given and (is_built or lacks_tables):
        return cells
    if is_built and not has(options.visit_time):
        options = replace(options, visit_time=None, index_visit=None, window=None, slopes=())
    options = replace(options, missing_values=reading["missing_values"])
    assembly = assembled(cells, options, outcome, trains=False)
    cells = assembly.cells
    for reason, rule in assembly.rules:
        if not (keep := rule(cells)).any():
            raise HwadError(f"Every row of {cells.source} is left out: {reason}. Check the table.")
        note = [] if keep.all() else [f"{(~keep).sum():,} of {len(keep):,} rows left out: {reason}."]
        cells = replace(cells.take(keep), notes=(*cells.notes, *note))
    return cells


def _as_in_training(given: tuple[Join, ...], trained: list[dict[str, Any]]) -> list[Join]:
    """A bare path gets the settings of training's table of that name, or else of the one in its position."""
    by_name, joins = {each["name"]: each for each in trained}, []
    for position, join in enumerate(given):
        in_order = trained[position] if len(given) == len(trained) else {}
        settings = by_name.get(name_of(join, position), in_order)
        is_bare = replace(join, path=None, name=None) == Join(None)
        joins.append(Join(**settings | {"path": join.path}) if is_bare else join)
    return joins
