"""Things that predict the label for the wrong reason."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from hwad.audit.probe import MOST_ROWS, probe_score
from hwad.data.advice import option
from hwad.data.dataset import Dataset
from hwad.data.people.values import ordered_codes
from hwad.errors import listed
from hwad.leaks.finding import Finding, Repair
from hwad.leaks.label_copies import measure_agreement

GIVES_AWAY, FOLLOWS_A_MEASURE = 0.85, 0.9
SERIOUS_AUC = 0.6
DEFINING = re.compile(
    r"(^|[\W_])(cdr(sb|sum|glob\w*)?|mmse|ldeltotal|logical[\W_]?memory|mpacc\w*)($|[\W_])", re.IGNORECASE
)


def _agreement(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """For each column: how often neighbours in its order share a class, from 0 (chance) to 1."""
    # Shuffled first, so that tied values do not inherit the file's order.
    shuffle = np.random.default_rng(0).permutation(len(y))
    ordered = y[shuffle].astype(np.int8)[np.argsort(values[shuffle], axis=0, kind="stable")]
    shares = np.bincount(y) / len(y)
    changes = (ordered[1:] != ordered[:-1]).sum(axis=0) - (len(shares) - 1)
    return 1 - changes / (len(y) * (1 - shares @ shares) - (len(shares) - 1))


def label_in_column(dataset: Dataset) -> Iterator[Finding]:
    agreement = _agreement(dataset.rows.X, dataset.bands)
    for values in dataset.measures.values():
        # A marker's correlation with a score seldom reaches 0.9, and that of a part of the score often does.
        correlation = measure_agreement(dataset, values)[1]
        agreement = np.maximum(agreement, np.where(correlation >= FOLLOWS_A_MEASURE, correlation, 0))
    # Among a handful of rows some column sorts the classes by chance.
    if np.bincount(dataset.bands).min() >= 10 and (names := list(dataset.X.columns[agreement >= GIVES_AWAY])):
        yield Finding(
            "label-in-column",
            "serious",
            f"A single column gives the label away: {listed(names)}.",
            f"If it was derived from the label or recorded after it, add {option('drop', names)}.",
            {"agreement": dict(zip(names, agreement[agreement >= GIVES_AWAY].round(3).tolist(), strict=True))},
            Repair("without it", dropped=names),
        )


def label_in_order(dataset: Dataset) -> Iterator[Finding]:
    orders = {"the row order": np.arange(len(dataset.y))}
    if dataset.reading.get("id"):
        orders["the ID"] = ordered_codes(dataset.ids)
    # One row per participant, or their own repeats would look like an order.
    first = dataset.first_rows
    if len(set(dataset.bands[first])) < len(dataset.outcome.band_names) or len(first) < 5 * len(
        dataset.outcome.band_names
    ):
        return
    agreement = _agreement(np.column_stack(list(orders.values()))[first], dataset.bands[first])
    if found := {
        name: round(float(each), 3) for name, each in zip(orders, agreement, strict=True) if each >= GIVES_AWAY
    }:
        yield Finding(
            "label-in-order",
            "note",
            f"The label follows {' and '.join(found)}. hwad shuffles its folds and predicts from neither.",
            "Keep IDs and row numbers out of the predictors, and check that the classes were not measured in batches.",
            {"agreement": found},
        )


def _predicts_label(
    dataset: Dataset, X: pd.DataFrame, code: str, what: str, remedy: str, repair: Repair
) -> Iterator[Finding]:
    score = probe_score(dataset, X, of_bands=True)
    people = len(dataset.first_rows)
    shares = np.bincount(dataset.bands) / len(dataset.y)
    # The standard error of an AUC when there is no signal.
    error = np.sqrt(np.mean(1 / (12 * min(people, MOST_ROWS) * shares * (1 - shares))))
    if score is not None and score > max(0.55, 0.5 + 3.5 * error):
        yield Finding(
            code,
            "serious" if score >= SERIOUS_AUC else "warning",
            f"{what} alone predicts the label.",
            remedy,
            {"columns": list(X.columns[:50])},
            repair if score >= SERIOUS_AUC else None,
            f"That alone gives an AUC of {score:.3f}{' for its upper half' if dataset.rows.continuous else ''}.",
            {"alone": score},
        )


def missingness_predicts_label(dataset: Dataset) -> Iterator[Finding]:
    missing = dataset.X.isna()
    missing = missing.loc[:, missing.any() & ~missing.all()].astype(float)
    if missing.shape[1]:
        remedy = (
            "Imputed cells can carry this into a model. Find out why they are missing, and evaluate within one site or"
            " phase."
        )
        what, repair = "The pattern of missing cells", Repair("with that pattern hidden", hide_gaps=True)
        yield from _predicts_label(dataset, missing, "missingness-predicts-label", what, remedy, repair)


def site_predicts_label(dataset: Dataset) -> Iterator[Finding]:
    if dataset.sites is not None:
        remedy = (
            "A model can learn the site instead of the disease. Read the results by site, or use cv=leave_site_out."
        )
        sites = pd.DataFrame({"site": dataset.sites})
        repair = Repair("among people of the same site", within_sites=True)
        yield from _predicts_label(dataset, sites, "site-predicts-label", "The site or study phase", remedy, repair)


def defining_predictors(dataset: Dataset) -> Iterator[Finding]:
    # They are fair predictors of a later event or of another score.
    if dataset.outcome.can_be_a_diagnosis and (names := [name for name in dataset.X.columns if DEFINING.search(name)]):
        yield Finding(
            "defining-predictors",
            "serious",
            f"Scores that define a clinical diagnosis are among the predictors: {listed(names)}.",
            f"If the label is that diagnosis, the model repeats the rule. Leave them out with {option('drop', names)}.",
            {"columns": names},
            Repair("without them", dropped=names),
        )
