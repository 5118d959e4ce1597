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

from hwad.data.dataset import Dataset
from hwad.data.table import load_table
from hwad.errors import HwadError
from hwad.evaluation.experiment import Experiment, Task
from hwad.models.base import Model
from hwad.results.records import Records
from hwad.settings import Protocol, Tuner, explained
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

    @property
    def summary(self) -> pd.DataFrame:
        present = [name for name in (*METRICS, *THRESHOLD_METRICS) if name in self.folds]
        by_kind = self.folds.groupby("evaluation", sort=False)
        table = by_kind[present].agg(["mean", "std"])
        table.columns = [f"{metric}_{'sd' if kind == 'std' else kind}" for metric, kind in table.columns]
        return pd.concat([by_kind.size().rename("n_folds"), table], axis=1)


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

    `protocol` takes the fields of hwad.Protocol, such as `calibration=hwad.Calibration("sigmoid")`.
    """
    if not isinstance(data, Dataset):
        data = _dataset_of(data, y, groups, positive)
    elif any(given is not None for given in (y, groups, positive)):
        raise HwadError("A Dataset holds its labels, groups and positive class. Set them in hwad.load_table.")
    with explained("", Protocol):
        options = Protocol(**protocol)
    experiment = Experiment(data, Model(type(estimator).__name__, estimator, grid or {}, tuner), options)
    seeds = list(dict.fromkeys(seeds)) if isinstance(seeds, Iterable) else [seeds]
    if not seeds or not all(isinstance(seed, Integral) and 0 <= seed < 2**32 for seed in seeds):
        raise HwadError("`seeds` must be one or more whole numbers from 0, as in seeds=range(42, 52).")
    seeds = list(map(int, seeds))
    tasks = {seed: experiment.tasks(seed) for seed in seeds}
    finished = iter(_run_all([task for each in tasks.values() for task in each], workers or cpu_count()))
    by_seed = {seed: Records.joined([next(finished) for _ in each]) for seed, each in tasks.items()}
    records, dataset = Records.joined(by_seed.values()), experiment.dataset
    return Evaluation(
        pd.DataFrame(records.folds),
        records.predictions(dataset),
        pd.DataFrame(records.permutations),
        pd.DataFrame(records.learning_curve),
        {seed: each.shap_arrays(dataset) for seed, each in by_seed.items() if each.explanations},
        dataset.notes,
    )


def _dataset_of(data: Any, y: Any, groups: Any, positive: Any) -> Dataset:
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
    try:
        dataset = load_table(
            X.assign(**columns), "(y)", group=None if groups is None else "(groups)", positive=positive
        )
    except HwadError as error:
        raise HwadError(str(error).replace("dataset.positive", "positive").replace("'(y)'", "y")) from None
    return replace(dataset, name="data")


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
