"""Scores a saved model on another labelled cohort, and stores the result as a sweep of one job."""

from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np

from hwad.audit.run import audit_record
from hwad.data.cells import Cells
from hwad.data.columns import Columns, sort_columns
from hwad.data.dataset import Dataset, folded
from hwad.data.describe import participants_table
from hwad.data.filters import matching_rows
from hwad.data.ids import row_ids
from hwad.data.options import TableOptions
from hwad.data.people.find import presume_people
from hwad.data.reading.files import table_name
from hwad.data.table import as_screened
from hwad.deploy.model import SavedModel
from hwad.deploy.overlap import in_training, people_in, unchecked
from hwad.deploy.reader import Reader
from hwad.errors import HwadError, listed
from hwad.evaluation.trained import plain_predictions
from hwad.results.job import finished_job
from hwad.results.records import HeldOut, Records
from hwad.results.sweep import Sweep
from hwad.results.versions import installed
from hwad.stats.held_out import Predictions
from hwad.stats.privacy import PRESUMED_ROWS
from hwad.studies import study_named


def external_cohort(
    model: Reader,
    cells: Cells,
    target: str | None,
    where: str | None,
    shared_ids: str | None,
    join: Any = (),
    wanted: Collection[str] = (),
) -> Dataset:
    """The labelled rows that the model has not seen, with those of the `wanted` covariates that the table has."""
    reading = model.about["reading"]
    if target:
        usual, given = reading.get("recipe", reading)["target"], cells.find(target)
        others = [name for name in cells.columns if folded(name) in {folded(usual), folded(given)}]
        cells = cells.without(others).with_columns(
            {usual: cells.columns[given]}, [usual] if given in cells.categorical else []
        )
    cells = model.read(cells, join, scored=True)
    target, notes = cells.find(reading["target"]), [*cells.notes]
    deployment, outcome = model.outcome.deployment, model.outcome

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
    for reason, rule in deployment.row_rules(model, cells, target):
        cells = keep(rule(cells), reason)
    cells = keep(
        ~in_training(model, cells, list(_columns(model, cells, target).identifiers), shared_ids), "also in training"
    )
    notes += unchecked(model, cells)
    y = deployment.labels_in(model, cells, target)
    deployment.check_cohort(model, cells.source, y, np.arange(len(y)))
    predicts = outcome if outcome.stored else None
    frame, ids = model.predictors(cells), row_ids(cells, next(iter(model.id_columns(cells)), None))
    X, people = model.schema.encode(frame), people_in(model, cells)
    people.join_copies(X)
    if not study.names_people:
        unscreened = Dataset(cells.source, frame, y, outcome.classes, ids, predicts=predicts)
        presume_people(people, unscreened, cells, _columns(model, cells, target))
    deployment.check_cohort(model, cells.source, y, people.codes)
    notes += [*people.notes, *model.doubts([model.inspect(frame, X)])]
    sites = model.needed_sites(cells)
    notes += model.new_sites(sites)
    sites = model.sites(cells) if sites is None else sites
    if serious := model.about["serious_findings"]:
        notes.append(f"The audit of the training table found: {listed(each['code'] for each in serious)}.")
    synthetic = model.about["data"]["synthetic"]
    notes += ["The model was trained on synthetic data."] * synthetic
    name, classes = table_name(cells.source), outcome.classes
    cohort = Dataset(
        name,
        frame,
        y,
        classes,
        ids,
        people.groups,
        sites,
        synthetic=synthetic,
        notes=tuple(notes),
        reading={key: reading[key] for key in ("target", "time", "unchanged", "at_index_visit") if key in reading},
        predicts=predicts,
    )
    covariates = _columns(model, cells, target).covariates if wanted else {}
    covariates = {
        name: values for name in wanted for other, values in covariates.items() if folded(other) == folded(name)
    }
    return as_screened(replace(cohort, feature_groups=model.schema.feature_groups, covariates=covariates))


def _columns(model: Reader, cells: Cells, target: str) -> Columns:
    """The model's predictors, and what kind each other column is."""
    predictors = [cells.find(name) for name in model.schema.columns]
    categorical = [cells.find(name) for name in model.schema.categories]
    others = set(cells.columns) - {target, *predictors}
    options = TableOptions(target, drop=tuple(others), keep=tuple(predictors), categorical=tuple(categorical))
    return sort_columns(cells, target, options, None)


def validation(model: SavedModel, cohort: Dataset, prevalence: float | None, command: str) -> Sweep:
    """A finished sweep of one job, in memory."""
    trained, trained_as, frame = model.trained, model.about["entry"], cohort.X
    rows = replace(cohort.rows, X=model.schema.encode(frame), schema=model.schema)
    output = model.output(rows)
    predictions = Predictions(np.arange(len(output)), cohort.y, output, trained.decide(output))
    fold: dict[str, Any] = {"evaluation": "external", "seed": trained_as["seed"], "fold": 0, "n_test": len(output)}
    records = Records(
        [fold | model.outcome.fold_scores(predictions, trained.learned)],
        [HeldOut("external", fold["seed"], 0, predictions)],
    )
    for role, plain in plain_predictions(trained, cohort, predictions.row).items():
        scores = model.outcome.fold_scores(plain, {})
        records.rivals[role] = Records([fold | scores], [HeldOut("external", fold["seed"], 0, plain)])
    training_rows = model.about["data"].get("rows")
    details = model.outcome.deployment.validation_details(model, predictions, prevalence) | {
        "incomparable": model.incomparable(frame, rows.X),
        "training_rows": training_rows,
        "flagged": int((model.inspect(frame, rows.X).flags != "").sum()),
        "shift": model.reference.shift(frame, model.schema, cohort.people, training_rows or PRESUMED_ROWS)[:200],
    }
    entry = trained_as | {"index": 0, "folder": "0_external", "overrides": [], "data_digest": cohort.digest}
    entry |= {"versions": {name: installed(name) for name in trained_as["versions"]}, "validation": details}
    # Named for the cohort that was scored, so that `compare` tells validations apart.
    entry["config"] = trained_as["config"] | {"dataset": {"cohort": cohort.name, "prevalence": prevalence}}
    sweep = Sweep.planned([entry], [cohort], command)
    sweep.audits[cohort.digest] = audit_record(cohort)
    sweep.jobs.append(finished_job(entry, cohort, records, participants_table(cohort, None)))
    return sweep
