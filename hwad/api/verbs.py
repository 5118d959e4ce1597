"""`evaluate`, `compare` and `fit`."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import fields, replace
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, is_regressor

from hwad.api.evaluation import Evaluation
from hwad.components import config_of
from hwad.data.advice import in_python
from hwad.data.dataset import Dataset
from hwad.data.screening import screened
from hwad.data.table import load_table
from hwad.errors import HwadError, suggestion
from hwad.evaluation.checks import check_annotations
from hwad.evaluation.experiment import Experiment
from hwad.evaluation.protocol import GROUPS, STEP_GROUPS, Protocol
from hwad.evaluation.spare_cores import helped_by
from hwad.models.base import Model
from hwad.models.network import DenseNetwork
from hwad.results.sweep import Sweep, check_any_finished, job_folder_name, load_sweep
from hwad.settings import LOADER_OPTIONS, Tuner
from hwad.sweep.jobs import PlannedJob, audits_of, slow_warnings
from hwad.sweep.pool import Pool, session_pool
from hwad.sweep.runner import run_in_memory

if TYPE_CHECKING:
    from hwad.deploy.model import SavedModel


def evaluate(estimator: Any, data: Any, y: Any = None, *, workers: int | None = None, **options: Any) -> Evaluation:
    """Evaluates one or several scikit-learn models by nested cross-validation.

    Parameters
    ----------
    estimator : estimator, or dict of them by name
        A classifier, a regressor, or for progression a classifier or `Cox`.
    data : Dataset, DataFrame or array
        What `load_table` returns, or the predictors alone.
    y : array, optional
        The labels, unless `data` is a Dataset.
    workers : int, optional
        The number of processes. The default is one for each core, or only this one if a part is your own code.
    **options
        Any of these keywords.

        - `grid` has the values to tune. Keys such as `selector__alpha` belong to a step, and the others to the model.
          With several models, each model's own grid stands under its name.
        - `seeds` is one seed or a list of them. The default is 42.
        - `groups` gives each row's person, unless `data` is a Dataset.
        - `tuner` is the `Tuner` for a `Network`.
        - The fields of `Protocol`, such as `selector`, `cv` or `scoring`, change the procedure.
        - The options of `load_table`, such as `positive` or `drop`, describe the table.

    Examples
    --------
    >>> models = {"lr": LogisticRegression(), "gnb": GaussianNB()}
    >>> result = hwad.evaluate(models, hwad.load_table(cohort, "diagnosis"), grid={"lr": {"C": [0.1, 1]}}, seeds=[1, 2])
    >>> result.summary["n_folds"].tolist()
    [10, 10]
    """
    return _run(_planned(estimator, data, y, **options), session_pool(workers))


def compare(*results: Evaluation | str | Path) -> Evaluation:
    """Compares evaluations and sweep folders, without refitting. Those on the same people and folds are tested.

    Parameters
    ----------
    *results : Evaluation or path
        Results of `evaluate`, or the folders of sweeps.

    Examples
    --------
    >>> data = hwad.load_table(cohort, "diagnosis")
    >>> both = hwad.compare(*(hwad.evaluate(GaussianNB(), data, selector=hwad.Anova(k)) for k in (1, 3)))
    >>> both.pairwise["test"].tolist()
    ['corrected t-test']
    """
    if not results or not all(isinstance(each, Evaluation | str | Path) for each in results):
        raise HwadError("`compare` takes results of `evaluate` or sweep folders, as in compare(first, second).")
    sweeps = [
        one
        for each in results
        for one in (each.comparison.sweeps if isinstance(each, Evaluation) else [load_sweep(each)])
    ]
    check_any_finished(sweeps)
    return Evaluation(sweeps)


def fit(
    estimator: Any,
    data: Any,
    y: Any = None,
    *,
    coverage: float = 0.9,
    intended_use: str | None = None,
    workers: int | None = None,
    **options: Any,
) -> "SavedModel":  # noqa: UP037 (inspect.signature must work on a public name)
    """Evaluates a model, then trains it on all rows. The model's card holds the estimate.

    Parameters
    ----------
    estimator : estimator
        The one model to train.
    coverage : float
        The share of people whose conformal set or interval should hold the truth.
    intended_use : str, optional
        Your own statement for the model's card.
    **options
        These, `data`, `y` and `workers` are as in `evaluate`. With several seeds, the estimate uses all of them and
        the model the first.

    Examples
    --------
    >>> model = hwad.fit(LogisticRegression(), hwad.load_table(cohort, "diagnosis"), grid={"C": [0.1, 1]})
    >>> model.save("lr.hwad")
    """
    from hwad.deploy.training import check_savable, train_final

    if isinstance(estimator, Mapping):
        raise HwadError("`fit` trains one model. Choose one of these.")
    jobs = _planned(estimator, data, y, **options)
    check_savable(jobs[0].experiment, coverage)
    pool = session_pool(workers)
    results = _run(jobs, pool).comparison.results
    with helped_by(pool):
        return train_final(jobs[0].experiment, results, coverage, intended_use)


def _run(jobs: list[PlannedJob], pool: Pool) -> Evaluation:
    datasets = [job.experiment.given for job in jobs]
    sweep = Sweep.planned([job.entry for job in jobs], datasets, command="")
    for warning in slow_warnings(jobs):
        warnings.warn(warning, stacklevel=3)
    sweep.jobs = run_in_memory(jobs, pool)
    return Evaluation([sweep], audits_of(jobs))


def _planned(
    estimator: Any,
    data: Any,
    y: Any,
    grid: Any = None,
    seeds: Any = 42,
    groups: Any = None,
    tuner: Tuner | None = None,
    **protocol: Any,
) -> list[PlannedJob]:
    table = {key: value for key in (*LOADER_OPTIONS, "outcome") if (value := protocol.pop(key, None)) is not None}
    known = [each.name for each in fields(Protocol) if each.name != "step_grid"]
    for key in protocol.keys() - set(known):
        raise HwadError(f"Unknown key '{key}'. {suggestion(key, [*known, *LOADER_OPTIONS, 'grid', 'seeds', 'groups'])}")
    seeds = list(dict.fromkeys(seeds)) if isinstance(seeds, Iterable) else [seeds]
    if not seeds or not all(isinstance(seed, Integral) and 0 <= int(seed) < 2**32 for seed in seeds):
        raise HwadError("`seeds` must be one or more whole numbers from 0, as in seeds=range(42, 52).")
    try:
        if not isinstance(data, Dataset):
            estimators = estimator.values() if isinstance(estimator, Mapping) else [estimator]
            if estimators and all(isinstance(each, BaseEstimator) and is_regressor(each) for each in estimators):
                table.setdefault("outcome", "regression")
            data = _dataset_of(data, y, groups, **table)
        elif y is not None or groups is not None or table.keys() & {"positive", "outcome", "time"}:
            raise HwadError(
                "A Dataset holds its labels, groups, outcome and positive class. Set them in hwad.load_table."
            )
        else:
            data = screened(data, **table)
        jobs: list[PlannedJob] = []
        for model, step_grid in _models(estimator, grid or {}, tuner):
            experiment = Experiment(
                data, model, Protocol(**data.outcome.training.DEFAULTS | protocol, step_grid=step_grid)
            )
            given = {"config": _config(model, experiment), "choices": {"dataset": data.name, "model": model.name}}
            for seed in map(int, seeds):
                folder = job_folder_name(len(jobs), f"{model.name} seed {seed}")
                jobs.append(PlannedJob.of(len(jobs), folder, experiment, seed=seed, overrides=[], **given))
        return jobs
    except HwadError as error:
        raise in_python(error) from None


def _models(estimator: Any, grid: Any, tuner: Tuner | None) -> list[tuple[Model, dict[str, Any]]]:
    """Each model with the grid of the steps before it."""
    several = isinstance(estimator, Mapping)
    estimators = estimator if several else {type(estimator).__name__: estimator}
    if not estimators or not isinstance(grid, Mapping):
        raise HwadError("Give at least one model, and a grid that maps parameters to lists, as in {'C': [1, 10]}.")
    shared = {key: values for key, values in grid.items() if not several or key not in estimators}
    models = []
    for name, each in estimators.items():
        own = shared | dict(grid.get(name, {}) if several else {})
        check_annotations([each])
        # A pipeline's own step can have a config group's name.
        params = each.get_params() if hasattr(each, "get_params") and not isinstance(each, type) else {}
        steps = {key: own.pop(key) for key in list(own) if key not in params and key.partition("__")[0] in STEP_GROUPS}
        models.append(
            (Model(str(name), each, own, tuner if not several or isinstance(each, DenseNetwork) else None), steps)
        )
    return models


def _config(model: Model, experiment: Experiment) -> dict[str, Any]:
    """What a config file would say, by which a comparison tells configurations apart."""
    protocol = experiment.protocol
    config = {name: config_of(getattr(protocol, name)) or {} for name in (*GROUPS, "confounders", "evidence")}
    for group in STEP_GROUPS:
        config[group] |= {"grid": config_of(protocol.grid_of(group))}
    config["selector"] |= {"always": list(protocol.always)}
    config["cv"] |= {"inner_folds": protocol.inner_folds}
    config["model"] = config_of(model.estimator) | {"grid": config_of(model.grid), "tuner": config_of(model.tuner)}
    config["outcome"] = {
        key: config_of(each) for key, each in (experiment.outcome.stored or {}).items() if key != "kind"
    }
    return config | {"dataset": {}, "scoring": config_of(protocol.scoring), "decision": protocol.decision}


def _dataset_of(data: Any, y: Any, groups: Any, **options: Any) -> Dataset:
    data = data.toarray() if hasattr(data, "toarray") else data
    if np.ndim(data) != 2:
        raise HwadError("`data` must be a DataFrame, a 2-D array or a Dataset. To read a file, use hwad.load_table.")
    if getattr(getattr(y, "dtype", None), "names", None):
        raise HwadError(
            "For a status and a follow-up time, put both into the table and use "
            'hwad.load_table(table, "status", time="time", outcome=hwad.Progression(event, horizon)).'
        )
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
