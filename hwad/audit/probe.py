"""A fixed, quick model with which the audit measures what a defect is worth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier

from hwad.data.dataset import Dataset
from hwad.data.splits import stratified_folds
from hwad.leaks.finding import Finding, Repair
from hwad.models.shortcuts.fitting import fit
from hwad.stats.metrics import auc_within
from hwad.steps.preprocessing import Preprocessing, Scaling
from hwad.steps.selectors import Anova
from hwad.steps.step import Stage

TREES, COLUMNS, FOLDS, SEEDS = 100, 90, 5, (42, 43)
MOST_ROWS = 1000


def sample_rows(size: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(size)[:most])


def probe_auc(dataset: Dataset, X: pd.DataFrame | None = None, within_sites: bool = False) -> float | None:
    """The cross-validated AUC of a forest on the best columns of `X`; None if the classes are too small."""
    if X is not None:
        dataset = replace(dataset, X=X, feature_groups={}, confounders=())
    sampled, scores = sample_rows(len(dataset.y), MOST_ROWS), []
    rows, people = replace(dataset.rows, y=dataset.strata).take(sampled), dataset.people[sampled]
    sites = dataset.sites[sampled] if within_sites and dataset.sites is not None else np.zeros(len(sampled))
    if not dataset.X.notna().any(axis=None) or any(
        len(set(people[rows.y == code])) < FOLDS for code in range(len(dataset.outcome.strata_names))
    ):
        return None
    # A second seed steadies the estimate where there are few rows.
    for seed in SEEDS if len(rows.y) < 400 else SEEDS[:1]:
        for train, test in stratified_folds(rows, FOLDS, seed):
            if len(set(rows.y[test])) == len(set(rows.y[train])) == len(dataset.outcome.strata_names):
                stage = Stage(rows.take(train), rows.take(test)).after([Preprocessing(), Anova((COLUMNS,)), Scaling()])
                forest = fit(RandomForestClassifier(TREES, max_depth=10, random_state=seed), stage.rows)
                scores.append(auc_within(rows.y[test], forest.predict_proba(stage.validation.X), sites[test]))
    return round(float(np.nanmean(scores)), 4) if np.isfinite(scores).any() else None


def _with_gaps_hidden(X: pd.DataFrame) -> pd.DataFrame:
    """Each empty cell gets a value drawn from its column, so that no model can tell that it was empty."""
    random, X = np.random.default_rng(0), X.copy()
    for name in X.columns[X.isna().any() & X.notna().any()]:
        empty = X[name].isna()
        X.loc[empty, name] = random.choice(X[name].dropna().to_numpy(), empty.sum())
    return X


def _repaired_auc(dataset: Dataset, repairs: list[Repair]) -> float | None:
    """Of several repairs that give other values, the first counts."""
    X = next((each.X for each in repairs if each.X is not None), dataset.X)
    X = X.drop(columns=[name for each in repairs for name in each.dropped])
    X = _with_gaps_hidden(X) if any(each.hide_gaps for each in repairs) else X
    return probe_auc(dataset, X, any(each.within_sites for each in repairs))


def measure_repairs(dataset: Dataset, findings: list[Finding]) -> None:
    """Adds to each finding the probe's AUC as given and after its repair, and after all serious ones together."""
    if not any(each.repair for each in findings) or (before := probe_auc(dataset)) is None:
        return
    serious: list[tuple[float, Repair, Finding]] = []
    for finding in findings:
        if finding.repair and (after := _repaired_auc(dataset, [finding.repair])) is not None:
            effect = f"A standard random forest's AUC is {before:.3f} as given and {after:.3f} {finding.repair.words}."
            finding.effect = " ".join(filter(None, [finding.effect, effect]))
            finding.auc |= {"as_given": before, "changed": after}
            if finding.severity == "serious":
                serious.append((after, finding.repair, finding))
    repairs = [repair for _, repair, _ in sorted(serious, key=lambda each: each[0])]
    if len(repairs) > 1 and any(each.X is None for each in repairs) and (after := _repaired_auc(dataset, repairs)):
        for _, _, finding in serious:
            finding.auc["all_changed"] = after
