"""`hwad.evaluate`: the evaluation from Python, without Hydra."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from hwad.data.advice import in_python
from hwad.data.dataset import Dataset
from hwad.data.describe import people_sentence
from hwad.data.screening import screened
from hwad.data.table import load_table
from hwad.errors import HwadError, unconverged_sentence
from hwad.evaluation.experiment import Experiment, Task
from hwad.models.base import Model
from hwad.results.records import Records
from hwad.settings import LOADER_OPTIONS, Protocol, Tuner, explained
from hwad.stats.metrics import METRICS, THRESHOLD_METRICS

# Worker processes take about this long to start, so less work than this stays in the caller's process.
POOL_START_SECONDS = 4.0


@dataclass
class Evaluation:
    """The tables that a sweep writes as folds.csv, predictions.csv, permutations.csv and learning_curve.csv."""

    folds: pd.DataFrame
    predictions: pd.DataFrame
    permutations: pd.DataFrame
    learning_curve: pd.DataFrame
    # With an explainer: the arrays of shap.npz, by seed.
    shap: dict[int, dict[str, np.ndarray]]
    notes: tuple[str, ...]
    # How many people the rows were taken to be.
    people: int

    @property
    def summary(self) -> pd.DataFrame:
        present = [name for name in (*METRICS, *THRESHOLD_METRICS) if name in self.folds]
        by_kind = self.folds.groupby("evaluation", sort=False)
        table = by_kind[present].agg(["mean", "std"])
        table.columns = [f"{metric}_{'sd' if kind == 'std' else kind}" for metric, kind in table.columns]
        counts = by_kind.size().to_frame("n_folds").assign(n_people=self.people)
        return pd.concat([counts, table], axis=1)


def evaluate(
    estimator: Any,
    data: Dataset | pd.DataFrame | np.ndarray,
    y: Any = None,
    *,
    grid: Mapping[str, Sequence[Any]] | None = None,
    seeds: int | Iterable[int] = 42,
    groups: Any = None,
    positive: Any = None,
    tuner: Tuner | None = None,
    workers: int | None = None,
    **protocol: Any,
) -> Evaluation:
    """Evaluate any scikit-learn classifier on a Dataset, or on predictors `data` with labels `y`.

    `protocol` takes the fields of hwad.Protocol, such as `calibration=hwad.Calibration("sigmoid")`, and a table's
    options, such as `drop=["notes"]` or `accept=["label-copy"]`.
    """
    table = {key: protocol.pop(key) for key in LOADER_OPTIONS if key in protocol}
    with explained("", [*Protocol.__dataclass_fields__, *LOADER_OPTIONS]):
        options = Protocol(**protocol)
    seeds = list(dict.fromkeys(seeds)) if isinstance(seeds, Iterable) else [seeds]
    if not seeds or not all(isinstance(seed, Integral) and 0 <= seed < 2**32 for seed in seeds):
        raise HwadError("`seeds` must be one or more whole numbers from 0, as in seeds=range(42, 52).")
    seeds = list(map(int, seeds))
    try:
        if not isinstance(data, Dataset):
            data = _dataset_of(data, y, groups, positive=positive, **table)
        elif any(given is not None for given in (y, groups, positive)):
            raise HwadError("A Dataset holds its labels, groups and positive class. Set them in hwad.load_table.")
        else:
            data = screened(data, **table)
        experiment = Experiment(data, Model(type(estimator).__name__, estimator, grid or {}, tuner), options)
        tasks = {seed: experiment.tasks(seed) for seed in seeds}
    except HwadError as error:
        raise in_python(error) from None
    finished = iter(_run_all([task for each in tasks.values() for task in each], workers or cpu_count()))
    by_seed = {seed: Records.joined([next(finished) for _ in each]) for seed, each in tasks.items()}
    records, dataset = Records.joined(by_seed.values()), experiment.dataset
    people = len(dataset.first_rows)
    notes = [people_sentence(len(dataset.y), people), *dataset.notes, experiment.own_splits]
    if unconverged := sum(fold["unconverged_fits"] for fold in records.folds):
        notes.append(unconverged_sentence(unconverged, experiment.model.name))
    return Evaluation(
        pd.DataFrame(records.folds),
        records.predictions(dataset),
        pd.DataFrame(records.permutations),
        pd.DataFrame(records.learning_curve),
        {seed: each.shap_arrays(dataset) for seed, each in by_seed.items() if each.explanations},
        tuple(filter(None, notes)),
        people,
    )


def _dataset_of(data: Any, y: Any, groups: Any, **options: Any) -> Dataset:
    data = data.toarray() if hasattr(data, "toarray") else data
    if np.ndim(data) != 2:
        raise HwadError("`data` must be a DataFrame, a 2-D array or a Dataset. To read a file, use hwad.load_table.")
    X, columns = pd.DataFrame(data), {}
    for name, values in [("y", y), *[("groups", groups)] * (groups is not None)]:
        if values is None or np.size(values) != len(X):
            raise HwadError(f"`{name}` needs one entry for each of the {len(X)} rows.")
        if isinstance(values, pd.Series | pd.DataFrame) and isinstance(data, pd.DataFrame):
            if not values.index.equals(X.index):
                raise HwadError(f"`{name}` has another index than `data`. Align them, or pass a NumPy array.")
            if name == "y" and getattr(values, "name", None) in X.columns and X[values.name].equals(values):
                raise HwadError(f"The label '{values.name}' is also a column of `data`. Drop it there.")
        columns[f"({name})"] = np.ravel(values)
    if groups is not None:
        if options.keys() >= {"group", "id"}:
            raise HwadError("`groups`, `group` and `id` all say who is who. Give two at most.")
        options["id" if "group" in options else "group"] = "(groups)"
    return replace(load_table(X.assign(**columns), "(y)", **options), name="data")


def _run(task: Task) -> Records:
    return task.run(None, lambda: None)


def _run_all(tasks: list[Task], workers: int) -> list[Records]:
    done: list[Records] = []
    with threadpool_limits(1):
        while len(done) < len(tasks):
            started = time.perf_counter()
            done.append(_run(tasks[len(done)]))
            left = len(tasks) - len(done)
            if workers > 1 and left > 1 and (time.perf_counter() - started) * left > POOL_START_SECONDS:
                return done + Parallel(workers, inner_max_num_threads=1, backend="loky")(
                    delayed(_run)(task) for task in tasks[len(done) :]
                )
    return done
