"""One model under one protocol on one dataset, cut into tasks that can run in any order and process."""

import json
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hwad.data.dataset import Dataset
from hwad.errors import HwadError
from hwad.evaluation.controls import permuted_labels, smaller_training_part, with_confounders
from hwad.evaluation.splits import Split, can_train, outer_splits
from hwad.evaluation.trained import Trained
from hwad.evaluation.training import Procedure, fitting_context
from hwad.explain.values import explain, summarise_background
from hwad.leaks.guard import guarded
from hwad.models.base import Model
from hwad.models.network import Network, require_keras
from hwad.models.own_splits import own_splits_sentence
from hwad.results.records import HeldOut, Records
from hwad.selection.tasks import check_selector
from hwad.settings import Protocol
from hwad.stats.metrics import metrics, threshold_metrics


@dataclass(frozen=True)
class Task:
    """Runs with a folder for its checkpoints and a function to call after each tuner trial."""

    run: Callable[[Path | None, Callable[[], None]], Records]
    # Its share of the progress bar, of which the tuner's trials report themselves.
    folds: int = 1
    trials: int = 0


class Experiment:
    def __init__(self, dataset: Dataset, model: Model, protocol: Protocol) -> None:
        self.given = guarded(dataset)
        self.model, self.protocol = model.for_classes(self.given.classes), protocol
        self.dataset = with_confounders(self.given, protocol.confounders)
        # A sentence for the methods, if the estimator can part a person's rows by itself.
        self.own_splits = None if self.given.groups is None else own_splits_sentence(model, len(self.given.y))
        estimator = model.estimator
        if isinstance(estimator, Network):
            require_keras()
        elif model.tuner is not None:
            raise HwadError(f"Model '{model.name}' has a tuner, which only the network takes. Give it a grid.")
        # A stack without a final estimator gets a logistic regression only when it is fitted.
        if not hasattr(estimator, "predict_proba") and getattr(estimator, "final_estimator", True) is not None:
            if not hasattr(estimator, "decision_function"):
                raise HwadError(f"Model '{model.name}' gives neither probabilities nor scores. Choose one that does.")
            if protocol.calibration.method == "none":
                raise HwadError(f"Model '{model.name}' gives no probabilities of its own. Use calibration=sigmoid.")
        evidence = protocol.evidence
        if protocol.cv.scheme == "same_cohort" and (
            protocol.explainer.method != "none" or evidence.permutations or evidence.learning_curve
        ):
            raise HwadError("cv=same_cohort holds no rows out, so it takes no explainer or evidence. Use cv=nested.")
        check_selector(protocol.selector, self.dataset.schema)

    def splits(self, seed: int) -> list[Split]:
        splits = outer_splits(self.dataset, self.protocol.cv, seed)
        frozen = self.model.tuner is not None and self.protocol.cv.scheme == "holdout"
        return [
            replace(each, evaluation="frozen_cv") if frozen and each.evaluation == "nested" else each for each in splits
        ]

    def _main_splits(self, seed: int) -> list[Split]:
        return [split for split in self.splits(seed) if split.evaluation == self.protocol.cv.scheme]

    def tasks(self, seed: int) -> list[Task]:
        splits, main, evidence = self.splits(seed), self._main_splits(seed), self.protocol.evidence
        trials = self.model.tuner.trials if self.model.tuner else 0
        # Frozen and same-cohort folds need what was chosen before them, so they run as one task.
        chained = splits[-1].evaluation in {"frozen_cv", "same_cohort"}
        tasks = [
            Task(
                partial(self._evaluate, batch, seed),
                len(batch),
                trials * sum(s.evaluation != "frozen_cv" for s in batch),
            )
            for batch in ([splits] if chained else [[split] for split in splits])
        ]
        for share in evidence.learning_curve:
            tasks += [Task(partial(self._learn, split, share, seed)) for split in main]
        return tasks + [
            Task(partial(self._permute, number, seed), len(main)) for number in range(evidence.permutations)
        ]

    def procedure(self, seed: int) -> Procedure:
        return Procedure(self.model, self.protocol, self.dataset.schema, seed)

    def _evaluate(self, splits: list[Split], seed: int, folder: Path | None, tick: Callable[[], None]) -> Records:
        rows, records = self.dataset.rows, Records()
        procedure = replace(self.procedure(seed), tick=tick)
        groups, frozen = None, None
        with fitting_context() as unconverged:
            if splits[0].evaluation == "same_cohort":
                groups = procedure.choose_groups(rows)
            for split in splits:
                explained = self.protocol.explainer.method != "none" and split.evaluation == self.protocol.cv.scheme
                saved = isinstance(self.model.estimator, Network) and split.evaluation == "holdout"
                trials_file = folder and folder / f"trials_{split.evaluation}_{split.fold}.json"
                started = time.perf_counter()
                trained = procedure.train(rows.take(split.train), explained or saved, groups, frozen, trials_file)
                self._record(records, trained, split, seed, time.perf_counter() - started)
                records.folds[-1]["unconverged_fits"] = len(unconverged)
                if explained:
                    records.explanations.append(self._explain(trained, split, seed))
                if saved and trained.tuned:
                    records.files["network.keras"] = trained.tuned.fitted.keras_file()
                unconverged.clear()
                if split.evaluation == "holdout":
                    groups, frozen = trained.groups, trained.params
        return records

    def _record(self, records: Records, trained: Trained, split: Split, seed: int, seconds: float) -> None:
        test = self.dataset.rows.take(split.test)
        started = time.perf_counter()
        proba = trained.predict_proba(test.X)
        inference = time.perf_counter() - started
        predicted = trained.decide(proba)
        fold = _fold_key(split, seed) | metrics(test.y, proba, predicted)
        if trained.threshold is not None:
            fold |= {"threshold": trained.threshold, **threshold_metrics(test.y, proba[:, 1], trained.threshold)}
        fold |= {
            "train_seconds": seconds,
            "inference_ms": 1000 * inference / len(test.y),
            "params": json.dumps(trained.params, default=_plain),
            "selected_groups": json.dumps(trained.groups or []),
            "selected_features": json.dumps(trained.features),
        }
        records.folds.append(fold)
        records.held_out.append(HeldOut(split.evaluation, seed, split.fold, split.test, proba, predicted))

    def _explain(self, trained: Trained, split: Split, seed: int) -> dict[str, Any]:
        assert trained.tuned is not None
        X, options, tuned = self.dataset.rows.X, self.protocol.explainer, trained.tuned
        most = max(1, options.max_rows // len(self._main_splits(seed)))
        chosen = np.sort(np.random.default_rng(seed).permutation(split.test)[:most])
        background = summarise_background(tuned.fitted, tuned.transform(X[split.train]), options.background)
        found = explain(tuned.fitted, tuned.transform, background, X[chosen], options.samples, seed)
        return found | {"row": chosen, "fold": np.full(len(chosen), split.fold), "data": X[chosen]}

    def _score(self, dataset: Dataset, split: Split, seed: int) -> dict[str, float]:
        rows = dataset.rows
        with fitting_context():
            trained = self.procedure(seed).train(rows.take(split.train))
            proba = trained.predict_proba(rows.X[split.test])
        return metrics(rows.y[split.test], proba, trained.decide(proba))

    def _learn(self, split: Split, share: float, seed: int, *_: Any) -> Records:
        smaller = replace(split, train=smaller_training_part(self.dataset.rows, split.train, share, seed))
        possible = can_train(self.dataset, smaller.train, self.protocol.cv, seed)
        scores = self._score(self.dataset, smaller, seed) if possible else {}
        return Records(learning_curve=[_fold_key(smaller, seed) | {"share": share} | scores])

    def _permute(self, number: int, seed: int, *_: Any) -> Records:
        scheme, scoring = self.protocol.cv.scheme, self.protocol.scoring
        sites = self.dataset.sites if scheme == "leave_site_out" else None
        shuffled = replace(self.dataset, y=permuted_labels(self.dataset.rows, sites, number))
        # Uncached: each shuffled table is used once.
        splits = [
            each for each in outer_splits.__wrapped__(shuffled, self.protocol.cv, seed) if each.evaluation == scheme
        ]
        score = np.nanmean([self._score(shuffled, split, seed)[scoring] for split in splits])
        return Records(permutations=[{"evaluation": scheme, "seed": seed, "permutation": number, scoring: score}])


def _fold_key(split: Split, seed: int) -> dict[str, Any]:
    site = {} if split.site is None else {"site": split.site}
    key = {"evaluation": split.evaluation, "seed": seed, "fold": split.fold}
    return key | site | {"n_train": len(split.train), "n_test": len(split.test)}


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else repr(value)
