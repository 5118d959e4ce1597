"""Scores a saved model on another labelled cohort, and stores the result as a sweep of one job."""

from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np

from hwad.audit.run import audit_record
from hwad.data.cells import Cells
from hwad.data.columns import Columns, sort_columns
from hwad.data.dataset import Dataset, folded
from hwad.data.describe import describe, participants_table
from hwad.data.filters import matching_rows
from hwad.data.ids import row_ids
from hwad.data.options import TableOptions
from hwad.data.people.find import presume_people
from hwad.data.table import as_screened
from hwad.deploy.model import SavedModel
from hwad.deploy.overlap import in_training, people_in, unchecked
from hwad.errors import HwadError, listed
from hwad.results.files import FORMAT_VERSION, write_json
from hwad.results.job import write_job
from hwad.results.records import HeldOut, Records
from hwad.results.sweep import DATASETS, PLAN, library_versions, write_audit
from hwad.stats.metrics import metrics, threshold_metrics
from hwad.stats.privacy import FEWEST_PEOPLE, enough
from hwad.studies import study_named


def external_cohort(
    model: SavedModel, cells: Cells, target: str | None, where: str | None, shared_ids: str | None
) -> Dataset:
    """The labelled rows that the model has not seen."""
    reading, notes = model.about["reading"], [*cells.notes]
    target = cells.find(target or reading["target"])
    # A class's own name counts as a label too, unless it is a number, which may be another label of the source.
    codes = {folded(name): code for code, name in enumerate(model.classes) if not name.lstrip("-").isdigit()}
    codes |= {label: model.classes.index(name) for label, name in reading["classes"].items()}

    def keep(rows: np.ndarray, reason: str) -> Cells:
        if not rows.any():
            raise HwadError(
                f"Every row of {cells.source} is left out: {reason}. Validation needs other, labelled rows."
            )
        if not rows.all():
            notes.append(f"{(~rows).sum():,} of {len(rows):,} rows left out: {reason}.")
        return cells.take(rows)

    if where:
        cells = keep(matching_rows(cells, where), "outside --where")
    study = study_named(reading.get("study"))
    for reason, rule in study.row_rules(cells):
        cells = keep(rule(cells), reason)
    cells = keep(np.array([label is not None for label in cells.labels(target)]), "no label")
    labels = cells.labels(target)
    if unknown := sorted({label for label in labels if folded(label) not in codes}):
        if model.about["entry"]["config"]["dataset"].get("classes") is None:
            raise HwadError(
                f"'{target}' has labels that the model does not know: {listed(unknown)}. Use: {listed(model.classes)}."
            )
        cells = keep(~np.isin(labels, unknown), f"a label that training left out ({listed(unknown)})")
    cells = keep(
        ~in_training(model, cells, list(_columns(model, cells, target).identifiers), shared_ids), "also in training"
    )
    notes += unchecked(model, cells)
    y = np.array([codes[folded(label)] for label in cells.labels(target)])
    if len(set(y)) < 2:
        raise HwadError(f"The rows left in {cells.source} have one class. Validation needs at least two.")
    frame, ids = model.predictors(cells), row_ids(cells, next(iter(model.id_columns(cells)), None))
    X, people = model.schema.encode(frame), people_in(model, cells)
    people.join_copies(X)
    if not study.names_people:
        unscreened = Dataset(cells.source, frame, y, tuple(model.classes), ids)
        presume_people(people, unscreened, cells, _columns(model, cells, target))
    if sum(enough(people.codes[y == code]) for code in set(y)) < 2:
        raise HwadError(
            f"Too few rows of {cells.source} are left. Validation needs two classes of {FEWEST_PEOPLE} people or more."
        )
    notes += [*people.notes, *model.doubts(frame, X, model.flags(frame, X))]
    if serious := model.about["serious_findings"]:
        notes.append(f"The audit of the training table found: {listed(each['code'] for each in serious)}.")
    synthetic = model.about["data"]["synthetic"]
    notes += ["The model was trained on synthetic data."] * synthetic
    name, classes = Path(cells.source).stem, tuple(model.classes)
    cohort = Dataset(name, frame, y, classes, ids, people.groups, synthetic=synthetic, notes=tuple(notes))
    return as_screened(replace(cohort, feature_groups=model.schema.feature_groups))


def _columns(model: SavedModel, cells: Cells, target: str) -> Columns:
    """The model's predictors, and what kind each other column is."""
    predictors = [cells.find(name) for name in model.schema.columns]
    categorical = [cells.find(name) for name in model.schema.categories]
    others = set(cells.columns) - {target, *predictors}
    options = TableOptions(target, drop=tuple(others), keep=tuple(predictors), categorical=tuple(categorical))
    return sort_columns(cells, target, options, None)


@dataclass
class Validation:
    model: SavedModel
    cohort: Dataset
    prevalence: float | None

    def save(self, folder: Path, command: str) -> None:
        model, cohort = self.model, self.cohort
        X, y = model.schema.encode(cohort.X), cohort.y
        proba = model.probabilities(X)
        predicted, threshold, trained_as = (model.trained.decide(proba), model.trained.threshold, model.about["entry"])
        fold: dict[str, Any] = {"evaluation": "external", "seed": trained_as["seed"], "fold": 0, "n_test": len(y)}
        fold |= metrics(y, proba, predicted)
        if threshold is not None:
            fold |= {"threshold": threshold, **threshold_metrics(y, proba[:, 1], threshold)}
        records = Records([fold], [HeldOut("external", fold["seed"], 0, np.arange(len(y)), proba, predicted)])
        entry = trained_as | {"index": 0, "folder": "0_external", "overrides": [], "data_digest": cohort.digest}
        entry |= {"versions": library_versions(trained_as["config"]), "validation": self._details(X, proba)}
        # Named for the cohort that was scored, so that `compare` tells validations apart.
        entry["config"] = trained_as["config"] | {"dataset": {"cohort": cohort.name, "prevalence": self.prevalence}}
        write_job(folder / entry["folder"], entry, cohort, records, participants_table(cohort, None))
        write_json(folder / DATASETS, {cohort.digest: describe(cohort)})
        write_audit(folder, [audit_record(cohort, [])])
        created = datetime.now().astimezone().isoformat(timespec="seconds")
        write_json(
            folder / PLAN, {"format_version": FORMAT_VERSION, "command": command, "created": created, "jobs": [entry]}
        )

    def _details(self, X: np.ndarray, proba: np.ndarray) -> dict[str, Any]:
        model, frame, y = self.model, self.cohort.X, self.cohort.y
        sets = proba >= model.cutoffs
        return {
            "prevalence": self.prevalence or float((y == 1).mean()),
            "coverage": model.about["coverage"],
            "conformal": [
                {"Class": name, "Rows": int((y == code).sum()), "Coverage": float(sets[y == code, code].mean())}
                | {"Mean set size": float(sets[y == code].sum(axis=1).mean())}
                for code, name in enumerate(model.classes)
                if code in y
            ],
            "incomparable": model.incomparable(frame, X),
            "flagged": int((model.flags(frame, X) != "").sum()),
            "shift": model.reference.shift(frame, model.schema)[:200],
        }
