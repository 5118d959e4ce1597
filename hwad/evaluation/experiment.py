"""One model under one protocol on one dataset, cut into pieces that can run in any order and process."""

import copy
import json
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from hwad.components import config_of, global_seed, in_words, seeded
from hwad.data.dataset import Dataset, digest_of, find_name
from hwad.data.describe import participants_table
from hwad.errors import HwadError
from hwad.evaluation.checks import check_annotations, checked_estimators
from hwad.evaluation.context import fitting_context
from hwad.evaluation.controls import Confounders, permuted_labels, smaller_training_part, with_confounders
from hwad.evaluation.cost import slow_sentence
from hwad.evaluation.protocol import Protocol
from hwad.evaluation.scoring import scorer_of
from hwad.evaluation.splits import Split, can_train, inference_of, outer_splits
from hwad.evaluation.trained import Choice, plain_predictions
from hwad.evaluation.training import Procedure
from hwad.explain.by_source import Explanations
from hwad.leaks.guard import guarded
from hwad.models.base import Model
from hwad.models.cox import Cox
from hwad.models.grids import parts_of
from hwad.models.network import DenseNetwork
from hwad.models.own_splits import own_splits_sentence
from hwad.results.records import HeldOut, Records
from hwad.results.versions import library_versions
from hwad.sharing import work_clock
from hwad.stats.held_out import Predictions, joined
from hwad.steps.preprocessing import Preprocessing

if TYPE_CHECKING:
    from hwad.outcomes import Trained

log = logging.getLogger("hwad")
MOST_EXPLAINED = 500


@dataclass(frozen=True)
class Piece:
    """Runs with a folder for its checkpoints and a function to call after each tuner trial."""

    run: Callable[[Path | None, Callable[[], None]], Records]
    # Its share of the progress bar, of which the tuner's trials report themselves.
    folds: int = 1
    trials: int = 0


@lru_cache(maxsize=16)
def _prepared(dataset: Dataset, cv: Any) -> Dataset:
    """A splitter can change the table, to take its own column out of the predictors or to add a second file."""
    return cv.prepare(dataset) if hasattr(cv, "prepare") else dataset


class Experiment:
    def __init__(self, dataset: Dataset, model: Model, protocol: Protocol) -> None:
        check_annotations([model.estimator, *protocol.components.values()])
        self.given, self.protocol = _prepared(guarded(dataset), protocol.cv), protocol
        self.dataset, self.outcome = with_confounders(self.given, protocol.confounders), self.given.outcome
        predictors = self.dataset.X.columns.difference(self.dataset.confounders)
        self.always = tuple(
            find_name(name, predictors, "predictor for selector.always called") for name in protocol.always
        )
        if isinstance(model.estimator, Cox) and not self.given.y.dtype.names:
            raise HwadError("A Cox model needs a status and a follow-up time. Add outcome=progression.")
        self.model = self.outcome.training.checked_model(self.dataset, model, protocol)
        self.scorer = scorer_of(protocol.scoring, self.outcome)
        self._as_given, self.estimators = model, checked_estimators(self.dataset, self.model, protocol)
        self.exploratory = getattr(protocol.cv, "selects_on_all_rows", False)
        # A sweep sets it for experiments whose searches are the same.
        self.search_key: str | None = None
        self.baseline = self._of_baseline() if protocol.evidence.baseline else None

    def _of_baseline(self) -> Experiment:
        """The same design, imputer, harmonisation, calibration and cuts, on the baseline's columns alone."""
        other, protocol = copy.copy(self), self.protocol
        other.dataset = with_confounders(self.given, Confounders("only", protocol.evidence.baseline))
        # A user's own preprocessing can name columns that the baseline does not have.
        own = protocol.preprocessing if isinstance(protocol.preprocessing, Preprocessing) else Preprocessing()
        grid = {f"harmonisation__{key}": values for key, values in protocol.grid_of("harmonisation").items()}
        other.protocol = replace(
            protocol,
            preprocessing=Preprocessing(own.imputer, own.neighbours),
            selector=None,
            resampling=None,
            explainer=None,
            search=protocol.search if grid else None,
            step_grid=grid,
        )
        other.model, other.always, other.baseline = self.outcome.training.baseline_model(self.outcome), (), None
        return other

    @cached_property
    def slow(self) -> str | None:
        """A warning, if it will take far longer than the table's size suggests."""
        return slow_sentence(self.dataset, self.estimators)

    @cached_property
    def participants(self) -> pd.DataFrame:
        return participants_table(self.given, self.protocol.evidence.subgroups)

    @cached_property
    def _columns_digest(self) -> str:
        """Of every column that it uses, where the table's own digest covers only the predictors."""
        tables = [each.dataset.digest for each in (self, self.baseline) if each]
        return digest_of(tables, self.participants.filter(like="subgroup_").to_numpy())

    @cached_property
    def _account(self) -> dict[str, Any]:
        model, repeated = self._as_given, self.given.groups is not None
        parts = [part for each in (*self.estimators, *self.protocol.components.values()) for part in parts_of(each)]
        description = self.protocol.describe(
            config_of(model.estimator), model.grid, model.tuner, self.given.rows.continuous
        )
        description["methods"]["outcome"] = self.outcome.training.model_sentence(model, self.given.y)
        description["methods"]["design"] = self.given.reading.get("design")
        return {
            "data_digest": self.given.digest,
            "incomparable": self.given.reading.get("incomparable", {}),
            "versions": library_versions(parts),
            # A sentence for the methods, if an estimator can part a person's rows by itself.
            "own_splits": own_splits_sentence(self.estimators, len(self.given.y)) if repeated else None,
            "description": description,
        }

    def account(self, seed: int) -> dict[str, Any]:
        """What a job's entry says about it. This makes the splits, so that bad input stops before any fit."""
        splits = self.splits(seed)
        design = {"evaluation": splits[0].evaluation, **inference_of(self.protocol.cv, splits, self.dataset)}
        if design["pooled"] and (self.protocol.evidence.permutations or self.protocol.evidence.learning_curve):
            raise HwadError("Permutations and the learning curve need folds of several people. Use cv=nested.")
        parts = [part for split in splits for part in (split.train, split.test)]
        return self._account | {
            "description": self._account["description"] | design | {"scoring": self.scorer.name},
            # Columns that are no predictors can decide the folds, the adjustment, the baseline and the subgroups.
            "design_digest": digest_of(*parts, [len(part) for part in parts], self._columns_digest),
        }

    def splits(self, seed: int) -> list[Split]:
        splits = outer_splits(self.dataset, self.protocol.cv, self.protocol.inner_folds, seed)
        # A tuner's search is too long to repeat for the folds that accompany a hold-out.
        return [
            replace(each, evaluation="frozen_cv")
            if self.model.tuner and each.evaluation != splits[0].evaluation
            else each
            for each in splits
        ]

    def _main_splits(self, seed: int) -> list[Split]:
        splits = self.splits(seed)
        return [split for split in splits if split.evaluation == splits[0].evaluation]

    def pieces(self, seed: int) -> list[Piece]:
        splits, main, evidence = self.splits(seed), self._main_splits(seed), self.protocol.evidence
        trials, pieces = self.model.tuner.trials if self.model.tuner else 0, []
        # Frozen and exploratory folds need what was chosen before them, so they run as one piece.
        chained = self.exploratory or splits[-1].evaluation == "frozen_cv"
        for batch in [splits] if chained else [[split] for split in splits]:
            searches = sum(split.evaluation != "frozen_cv" for split in batch)
            pieces.append(Piece(partial(self._evaluate, batch, seed), len(batch), trials * searches))
        pieces += [Piece(partial(self._evaluate_baseline, split, seed)) for split in main if self.baseline]
        pieces += [
            Piece(partial(self._learn, split, share, seed)) for share in evidence.learning_curve for split in main
        ]
        return pieces + [
            Piece(partial(self._permute, number, seed), len(main)) for number in range(evidence.permutations)
        ]

    def joined(self, parts: list[Records]) -> Records:
        """One job's records, from those of its pieces."""
        records = Records.joined(parts)
        records.rivals = {role: self.joined([each]) for role, each in records.rivals.items()}
        for evaluation in dict.fromkeys(each.evaluation for each in records.held_out) if self.scorer.external else ():
            pooled = joined([each.predictions for each in records.held_out if each.evaluation == evaluation])
            with fitting_context(), global_seed(records.held_out[0].seed):
                whole = self.scorer.held_out(self.outcome, self.dataset.rows.X, pooled)[self.scorer.name]
                scores = self.scorer.resampled(self.outcome, self.dataset.rows.X, pooled, self.dataset.people)
            records.resamples += [
                {"evaluation": evaluation, "seed": records.held_out[0].seed, "pooled": whole, "resampled": each}
                for each in scores
            ]
        return records

    def procedure(self, seed: int) -> Procedure:
        return Procedure(self.model, self.protocol, self.outcome, self.scorer, seed, self.always, self.search_key)

    def _evaluate(self, splits: list[Split], seed: int, folder: Path | None, tick: Callable[[], None]) -> Records:
        rows, records, main = self.dataset.rows, Records(), self._main_splits(seed)
        procedure = replace(self.procedure(seed), tick=tick)
        with fitting_context() as unconverged, global_seed(seed):
            layouts, points = procedure.layouts(rows) if self.exploratory else None, None
            for split in splits:
                is_main = split.evaluation == main[0].evaluation
                explained = is_main and self.protocol.explainer is not None
                saved = is_main and len(main) == 1 and isinstance(self.model.estimator, DenseNetwork)
                trials_file = folder and folder / f"trials_{split.evaluation}_{split.fold}.json"
                started = work_clock()
                trained, choice = procedure.train(
                    rows.take(split.train), explained or saved, layouts, points, trials_file
                )
                self._record(records, trained, choice, split, seed, work_clock() - started)
                records.folds[-1]["unconverged_fits"] = len(unconverged)
                key = {"evaluation": split.evaluation, "seed": seed, "fold": split.fold}
                records.coefficients += [
                    key | each for each in self.outcome.training.coefficients(self.outcome, trained.tuned, rows)
                ]
                for role, predictions in plain_predictions(trained, self.given, split.test).items():
                    self._record_plain(records.rivals.setdefault(role, Records()), predictions, split, seed)
                if explained:
                    records.explanations.append(self._explain(trained, split, seed))
                if saved:
                    records.files["network.keras"] = trained.tuned.fitted.keras_file()
                unconverged.clear()
                if not self.exploratory:
                    layouts, points = choice.frozen
        return records

    def _evaluate_baseline(self, split: Split, seed: int, *_: Any) -> Records:
        assert self.baseline is not None
        log.info("The baseline:")
        return Records(
            rivals={"baseline": replace(self.baseline._evaluate([split], seed, None, lambda: None), rivals={})}
        )

    def _predictions(self, trained: Trained, dataset: Dataset, test: np.ndarray) -> Predictions:
        output = trained.output(dataset.rows.take(test))
        return Predictions(test, dataset.y[test], output, trained.decide(output))

    def _scores(self, trained: Trained, predictions: Predictions) -> dict[str, float]:
        external = self.scorer.held_out(self.outcome, self.dataset.rows.X, predictions)
        return self.outcome.fold_scores(predictions, trained.learned) | external

    def _record(
        self, records: Records, trained: Trained, choice: Choice, split: Split, seed: int, seconds: float
    ) -> None:
        started = time.perf_counter()
        predictions = self._predictions(trained, self.dataset, split.test)
        inference = time.perf_counter() - started
        fold = _fold_key(split, seed) | self._scores(trained, predictions)
        fold |= {
            "train_seconds": seconds,
            "inference_ms": 1000 * inference / len(split.test),
            "n_used": len({column for each in trained.members for column in each.used_columns()}),
            "params": params_text(choice.params),
            "selected_groups": json.dumps(choice.feature_groups),
            "selected_features": json.dumps(choice.features),
        }
        records.folds.append(fold)
        records.held_out.append(HeldOut(split.evaluation, seed, split.fold, predictions))
        name = self.scorer.name
        log.info(
            "%s fold %d chose %s and scored %s %.3f", split.evaluation, split.fold, fold["params"], name, fold[name]
        )

    def _record_plain(self, records: Records, predictions: Predictions, split: Split, seed: int) -> None:
        scores = self.scorer.held_out(self.outcome, self.dataset.rows.X, predictions)
        records.folds.append(_fold_key(split, seed) | self.outcome.fold_scores(predictions, {}) | scores)
        records.held_out.append(HeldOut(split.evaluation, seed, split.fold, predictions))

    def _explain(self, trained: Trained, split: Split, seed: int) -> dict[str, Any]:
        rows, explainer = self.dataset.rows, seeded(self.protocol.explainer, seed)
        most = max(1, getattr(explainer, "max_rows", MOST_EXPLAINED) // len(self._main_splits(seed)))
        chosen = np.sort(np.random.default_rng(seed).permutation(split.test)[:most])
        found = Explanations(explainer, trained.tuned).fit(rows.take(split.train)).of(rows.take(chosen))
        return found | {"row": chosen, "fold": np.full(len(chosen), split.fold), "data": rows.X[chosen]}

    def _score(self, dataset: Dataset, split: Split, seed: int) -> dict[str, float]:
        with fitting_context(), global_seed(seed):
            trained, _ = self.procedure(seed).train(dataset.rows.take(split.train))
            scores = self._scores(trained, self._predictions(trained, dataset, split.test))
        learned = {*trained.learned, *(name for name, metric in self.outcome.metrics.items() if metric.learned)}
        return {name: score for name, score in scores.items() if name not in learned}

    def _learn(self, split: Split, share: float, seed: int, *_: Any) -> Records:
        smaller = replace(split, train=smaller_training_part(self.dataset.for_splitting, split.train, share, seed))
        possible = can_train(self.dataset, smaller.train, self.protocol.inner_folds, seed)
        scores = self._score(self.dataset, smaller, seed) if possible else {}
        return Records(learning_curve=[_fold_key(smaller, seed) | {"share": share} | scores])

    def _permute(self, number: int, seed: int, *_: Any) -> Records:
        first, name, protocol = self.splits(seed)[0], self.scorer.name, self.protocol
        sites = None if first.site is None else self.dataset.sites
        shuffled = replace(self.dataset, y=permuted_labels(self.dataset.rows, sites, number))
        # Uncached: each shuffled table is used once.
        splits = outer_splits.__wrapped__(shuffled, protocol.cv, protocol.inner_folds, seed)
        score = np.nanmean(
            [self._score(shuffled, each, seed)[name] for each in splits if each.evaluation == first.evaluation]
        )
        return Records(
            permutations=[{"evaluation": first.evaluation, "seed": seed, "permutation": number, name: score}]
        )


def _fold_key(split: Split, seed: int) -> dict[str, Any]:
    site = {} if split.site is None else {"site": split.site}
    key = {"evaluation": split.evaluation, "seed": seed, "fold": split.fold}
    return key | site | {"n_train": len(split.train), "n_test": len(split.test)}


def params_text(params: dict[str, Any]) -> str:
    return json.dumps(
        params, default=lambda value: value.item() if isinstance(value, np.generic) else in_words(config_of(value))
    )
