"""Columns that are not what they seem, and samples too small for the method."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import qr

from hwad.audit.probe import sample_rows
from hwad.data.advice import option
from hwad.data.dataset import Dataset, digest_of
from hwad.data.scores import CODES, missing_code
from hwad.errors import counted, listed
from hwad.leaks.finding import Finding, Repair
from hwad.stats.privacy import enough

MOST_JOINT_COLUMNS = 300
EVENTS_PER_PREDICTOR, EVENTS_FOR_ISOTONIC, FEWEST_EVENTS = 10, 100, 20


def codes_as_values(dataset: Dataset) -> Iterator[Finding]:
    """A usual code for 'missing' that stands far from every other value of a measurement."""
    X, found = dataset.rows.X, {}
    suspects = np.isin(np.fmin.reduce(X), CODES) | np.isin(np.fmax.reduce(X), CODES)
    for name, column in zip(dataset.X.columns[suspects], X.T[suspects], strict=True):
        if name not in dataset.schema.categories and (code := missing_code(column)) is not None:
            found[name] = {"code": code, "rows": int((column == code).sum())}
            if not enough(dataset.people[column == code]):
                found[name]["few"] = True
    if found:
        blanked = dataset.X.copy()
        for name, each in found.items():
            blanked[name] = blanked[name].mask(blanked[name] == each["code"])
        name = max(found, key=lambda name: found[name]["rows"])
        # A few cells cannot move the probe by more than its own noise.
        common = found[name]["rows"] >= len(X) / 50
        # If it is no code, it is the extreme value of a few people, which a report must not show.
        shown = listed(
            f"an extreme of {name}" if "few" in each else f"{name} = {each['code']} ({each['rows']} of {len(X)} rows)"
            for name, each in found.items()
        )
        example = option("missing_values", {name: [found[name]["code"]]})
        remedy = (
            "list them in dataset.missing_values; audit.json has the values"
            if "few" in found[name]
            else f"say so, as in {example}"
        )
        yield Finding(
            "codes-as-values",
            "warning",
            f"These look like codes for a missing value: {shown}.",
            f"If they are, {remedy}.",
            found,
            Repair("with them set to missing", blanked) if common else None,
        )


def constant_columns(dataset: Dataset) -> Iterator[Finding]:
    X = dataset.rows.X
    if names := list(dataset.X.columns[~(np.fmax.reduce(X) > np.fmin.reduce(X))]):
        yield Finding(
            "constant-columns",
            "note",
            f"The values never differ in {counted(len(names), 'column')}: {listed(names)}.",
            "They carry nothing; name them in dataset.drop.",
            {"columns": names},
        )


def _dependent(block: np.ndarray) -> np.ndarray:
    """The columns that are exact linear combinations of the others."""
    block = block[np.isfinite(block).all(axis=1)]
    # With no more rows than columns, some are always dependent.
    if len(block) < block.shape[1] + 10 or not (varying := np.flatnonzero(np.ptp(block, axis=0) > 0)).size:
        return np.array([], dtype=int)
    centred = block[:, varying] - block[:, varying].mean(axis=0)
    triangle, order = qr(centred / np.linalg.norm(centred, axis=0), mode="r", pivoting=True)
    return varying[order[np.abs(np.diagonal(triangle)) < 1e-7]]


def linear_dependence(dataset: Dataset) -> Iterator[Finding]:
    X, names = dataset.rows.X[sample_rows(len(dataset.y), 2000)], dataset.X.columns
    usable = ~names.isin(dataset.schema.categories) & (np.isfinite(X).mean(axis=0) > 0.8)
    usable &= np.fmax.reduce(X) > np.fmin.reduce(X)
    sets = [np.flatnonzero(usable)]
    if len(sets[0]) > min(MOST_JOINT_COLUMNS, len(X) - 10):
        sets = [each[usable[each]] for each in map(names.get_indexer, dataset.feature_groups.values())]
    found = {int(each[column]) for each in sets if len(each) <= MOST_JOINT_COLUMNS for column in _dependent(X[:, each])}
    if len(sets) != 1:
        first: dict[str, int] = {}
        twins = [
            (first.setdefault(digest_of(X[:, column]), column), column) for column in np.flatnonzero(usable).tolist()
        ]
        found |= {int(column) for original, column in twins if original != column and original not in found}
    if dependent := list(names[sorted(found)]):
        yield Finding(
            "linear-dependence",
            "note",
            f"{len(dependent)} columns are exact linear combinations of others: {listed(dependent, 4)}.",
            "Scores are unaffected, but importance is shared among such columns; read it by feature type.",
            {"columns": dependent},
        )


def few_events(dataset: Dataset, isotonic: bool) -> Iterator[Finding]:
    events, name = min(
        (len(set(dataset.people[dataset.strata == code])), name)
        for code, name in enumerate(dataset.outcome.strata_names)
    )
    reasons = {
        "for a stable estimate": events < FEWEST_EVENTS,
        f"for {dataset.X.shape[1]} predictors": events < EVENTS_PER_PREDICTOR * dataset.X.shape[1],
        "for isotonic calibration": isotonic and events < EVENTS_FOR_ISOTONIC,
    }
    if applying := [reason for reason, applies in reasons.items() if applies]:
        calibration = " and calibration=sigmoid" if isotonic else ""
        yield Finding(
            "few-events",
            "warning" if events < FEWEST_EVENTS else "note",
            f"{dataset.outcome.smallest_stratum.format(name)} has {counted(events, 'participant')}: few "
            f"{' and '.join(applying)}.",
            f"Report the intervals, and prefer few predictors{calibration}.",
            {"events": events, "predictors": dataset.X.shape[1]},
        )
