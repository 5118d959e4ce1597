"""ComBat (Johnson, Li and Rabinovic 2007), fitted on training rows and applied to any other."""

import numpy as np
from pydantic.dataclasses import dataclass

from hwad.data.dataset import Dataset, Rows, find_name, folded
from hwad.data.scores import distinct_counts
from hwad.errors import HwadError, listed
from hwad.settings import CHECKED, Names
from hwad.steps.preprocessing import FEWEST_VALUES_TO_ADJUST
from hwad.steps.step import Step

# A smaller site cannot show its own mean and spread.
FEWEST_ROWS = 5
TOLERANCE, MOST_ROUNDS = 1e-8, 1000


def _shrunk(standardised: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One site's shift and variance in each column, drawn towards those of its other columns by empirical Bayes."""
    size, means, variances = len(standardised), standardised.mean(axis=0), standardised.var(axis=0, ddof=1)
    if len(means) < 2 or not variances.var():
        return means, np.where(variances > 0, variances, 1)
    centre, width, level, spread = means.mean(), means.var(ddof=1), variances.mean(), variances.var(ddof=1)
    shape, scale = (2 * spread + level**2) / spread, (level * spread + level**3) / spread
    shift, variance = means, variances
    for _ in range(MOST_ROUNDS):
        earlier = np.concatenate([shift, variance])
        shift = (width * size * means + variance * centre) / (width * size + variance)
        squares = (size - 1) * variances + size * (means - shift) ** 2
        variance = (squares / 2 + scale) / (size / 2 + shape - 1)
        if np.abs(np.concatenate([shift, variance]) - earlier).max() < TOLERANCE:
            break
    return shift, variance


@dataclass(config=CHECKED)
class Combat(Step):
    """Removes each site's shift and scale from the measurements.

    A site that training did not have, or had fewer than five rows of, is left as it is. So are categories and columns
    of at most ten values, whose adjusted values would give the site away.

    Parameters
    ----------
    preserve : list of str
        Predictors, such as age, whose linear effects are kept apart from the sites'.

    Examples
    --------
    >>> sites = np.arange(200) % 2
    >>> shifted = cohort.iloc[:, :6].add(5 * sites, axis=0)
    >>> bool(hwad.Combat().fit(shifted, sites=sites).transform(shifted, sites=sites).std(axis=0).max() < 1.5)
    True
    """

    preserve: Names = ()

    def check(self, dataset: Dataset) -> None:
        if folded(dataset.reading.get("target", "")) in map(folded, self.preserve):
            raise HwadError(
                "ComBat cannot preserve the label: adjusting a held-out row would need its label, which leaks. "
                "Take it out of harmonisation.preserve."
            )
        for name in self.preserve:
            find_name(name, dataset.X.columns.difference(dataset.confounders), "predictor to preserve")

    def learn(self, rows: Rows) -> Rows:
        assert rows.sites is not None
        preserved = np.isin([folded(name) for name in rows.schema.origins], [folded(name) for name in self.preserve])
        names, counts = np.unique(rows.sites, return_counts=True)
        self.sites_, self.covariates_ = names[counts >= FEWEST_ROWS].tolist(), np.flatnonzero(preserved)
        known = rows.take(np.isin(rows.sites, self.sites_)) if len(self.sites_) > 1 else rows
        measured = ~preserved & (distinct_counts(np.sort(known.X, axis=0)) >= FEWEST_VALUES_TO_ADJUST)
        self.columns_ = np.flatnonzero(measured & (len(self.sites_) > 1))
        if len(self.columns_):
            self._estimate(known)
        return rows.with_columns(self.apply(rows), rows.schema)

    def _estimate(self, rows: Rows) -> None:
        X, members = rows.X[:, self.columns_], np.column_stack([rows.sites == site for site in self.sites_])
        centre = rows.X[:, self.covariates_].mean(axis=0)
        design = np.hstack([members, rows.X[:, self.covariates_] - centre])
        coefficients = np.linalg.lstsq(design, X)[0]
        by_site, slopes = np.split(coefficients, [len(self.sites_)])
        level = members.mean(axis=0) @ by_site - centre @ slopes
        spread = np.sqrt(np.mean((X - design @ coefficients) ** 2, axis=0))
        # A column that the sites and covariates explain fully has only rounding left.
        spread = np.maximum(spread, 1e-8 * X.std(axis=0))
        standardised = (X - level - rows.X[:, self.covariates_] @ slopes) / spread
        shifts, variances = np.array([_shrunk(standardised[each]) for each in members.T]).swapaxes(0, 1)
        self.level_, self.slopes_, self.shifts_, self.scales_ = level, slopes, shifts * spread, np.sqrt(variances)

    def apply(self, rows: Rows) -> np.ndarray:
        X = rows.X.copy()
        for position, site in enumerate(self.sites_ if len(self.columns_) else ()):
            here = np.flatnonzero(rows.sites == site)
            expected = self.level_ + X[np.ix_(here, self.covariates_)] @ self.slopes_
            cells = np.ix_(here, self.columns_)
            X[cells] = expected + (X[cells] - expected - self.shifts_[position]) / self.scales_[position]
        return X

    def needs(self) -> set[str]:
        return {"sites"}

    def describe(self) -> str:
        preserved = f", preserving {listed(self.preserve)}" if self.preserve else ""
        return (
            "Measurements were harmonised between sites by ComBat (Johnson et al. 2007), fitted on the training "
            f"rows{preserved}. A site that"
            " training did not have was left as it was."
        )
