"""A fixed, quick model with which the audit measures what a defect is worth."""

from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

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


def probe_score(
    dataset: Dataset, X: pd.DataFrame | None = None, within_sites: bool = False, of_bands: bool = False
) -> float | None:
    """The cross-validated AUC of a forest on the best columns of `X`, or for a score its R².

    None if the classes are too small.
    """
    if X is not None:
        dataset = replace(dataset, X=X, feature_groups={}, confounders=())
    sampled, scores, count = sample_rows(len(dataset.y), MOST_ROWS), [], len(dataset.outcome.band_names)
    labels = dataset.bands if of_bands else dataset.rows.labels
    rows, people, bands = replace(dataset.rows, y=labels).take(sampled), dataset.people[sampled], dataset.bands[sampled]
    sites = dataset.sites[sampled] if within_sites and dataset.sites is not None else np.zeros(len(sampled))
    if not dataset.X.notna().any(axis=None) or any(len(set(people[bands == code])) < FOLDS for code in range(count)):
        return None
    # A second seed steadies the estimate where there are few rows.
    for seed in SEEDS if len(rows.y) < 400 else SEEDS[:1]:
        for train, test in stratified_folds(rows, FOLDS, seed):
            if len(set(bands[test])) == len(set(bands[train])) == count:
                stage = Stage(rows.take(train), rows.take(test)).after([Preprocessing(), Anova((COLUMNS,)), Scaling()])
                scores.append(_fold_score(stage, sites[test], seed))
    return round(float(np.nanmean(scores)), 4) if np.isfinite(scores).any() else None


def _fold_score(stage: Stage, sites: np.ndarray, seed: int) -> float:
    X, y = stage.validation.X, stage.validation.y
    if not stage.rows.continuous:
        forest = fit(RandomForestClassifier(TREES, max_depth=10, random_state=seed), stage.rows)
        return auc_within(y, forest.predict_proba(X), sites)
    forest = fit(RandomForestRegressor(TREES, max_features=1 / 3, min_samples_leaf=5, random_state=seed), stage.rows)
    both = pd.DataFrame({"observed": y, "error": y - forest.predict(X)})
    # Each site's own level counts for nothing.
    squares = ((both - both.groupby(sites).transform("mean")) ** 2).sum()
    return 1 - squares["error"] / squares["observed"] if squares["observed"] else np.nan


def _with_gaps_hidden(X: pd.DataFrame) -> pd.DataFrame:
    """Each empty cell gets a value drawn from its column, so that no model can tell that it was empty."""
    random, X = np.random.default_rng(0), X.copy()
    for name in X.columns[X.isna().any() & X.notna().any()]:
        empty = X[name].isna()
        X.loc[empty, name] = random.choice(X[name].dropna().to_numpy(), empty.sum())
    return X


def _repaired_score(dataset: Dataset, repairs: list[Repair]) -> float | None:
    """Of several repairs that give other values, the first counts."""
    X = next((each.X for each in repairs if each.X is not None), dataset.X)
    X = X.drop(columns=[name for each in repairs for name in each.dropped])
    X = _with_gaps_hidden(X) if any(each.hide_gaps for each in repairs) else X
    return probe_score(dataset, X, any(each.within_sites for each in repairs))


def measure_repairs(dataset: Dataset, findings: list[Finding]) -> None:
    """Adds to each finding the probe's AUC as given and after its repair, and after all serious ones together."""
    if not any(each.repair for each in findings) or (before := probe_score(dataset)) is None:
        return
    serious: list[tuple[float, Repair, Finding]] = []
    for finding in findings:
        if finding.repair and (after := _repaired_score(dataset, [finding.repair])) is not None:
            score = "R²" if dataset.rows.continuous else "ROC-AUC"
            effect = (
                f"A standard random forest's {score} is {before:.3f} as given and {after:.3f} {finding.repair.words}."
            )
            finding.effect = " ".join(filter(None, [finding.effect, effect]))
            finding.auc |= {"as_given": before, "changed": after}
            if finding.severity == "serious":
                serious.append((after, finding.repair, finding))
    repairs = [repair for _, repair, _ in sorted(serious, key=lambda each: each[0])]
    if len(repairs) > 1 and any(each.X is None for each in repairs) and (after := _repaired_score(dataset, repairs)):
        for _, _, finding in serious:
            finding.auc["all_changed"] = after
