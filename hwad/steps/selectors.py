"""Selectors that keep k columns. Each ranks the columns once, and that ranking serves every k."""

from collections.abc import Sequence
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import Field
from pydantic.dataclasses import dataclass
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.feature_selection import f_oneway, f_regression, mutual_info_classif, mutual_info_regression
from sklearn.linear_model import ElasticNet, LogisticRegression, Ridge
from sklearn.preprocessing import StandardScaler

from hwad.components import asks_for
from hwad.data.dataset import Rows, Schema
from hwad.settings import CHECKED, Count, Share
from hwad.sharing import remembered
from hwad.steps.sized import Ranked, Sized, Sizes
from hwad.steps.step import NoColumns

# As in SelectFromModel, and as is usual for mRMR.
SMALLEST_COEFFICIENT, SMALLEST_CORRELATION = 1e-5, 1e-3


def _highest(scores: np.ndarray, k: int) -> np.ndarray:
    """With ties and undefined scores placed as SelectKBest does."""
    return np.argsort(np.where(np.isnan(scores), np.finfo(float).min, scores), kind="mergesort")[-k:]


def _f_scores(rows: Rows) -> np.ndarray:
    if "anova" not in rows.memo:
        with np.errstate(all="ignore"):
            classes = (rows.X[rows.labels == code] for code in np.unique(rows.labels))
            rows.memo["anova"] = (f_regression(rows.X, rows.y) if rows.continuous else f_oneway(*classes))[0]
    return rows.memo["anova"]


def _standardised(rows: Rows) -> np.ndarray:
    return StandardScaler().fit_transform(rows.X)


@dataclass(config=CHECKED)
class Anova(Ranked):
    """Keeps the k columns with the highest F statistic.

    Parameters
    ----------
    k : int, "all" or "auto", or a list of them
        Several values are tuned with the model.

    Examples
    --------
    >>> hwad.Anova([10, 30])
    Anova(k=(10, 30))
    """

    k: Sizes = ("auto",)
    does: ClassVar = "The k columns with the highest {statistic} were kept"

    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        return np.arange(k) if k == rows.X.shape[1] else _highest(_f_scores(rows), k)

    def describe(self, continuous: bool = False) -> str:
        return "" if self.k == ("all",) else super().describe(continuous)


@dataclass(config=CHECKED)
class MutualInfo(Ranked):
    """Keeps the k columns that share the most information with the label.

    Parameters
    ----------
    k : as in `Anova`
    neighbours : int
        For the nearest-neighbour estimate of that information.
    random_state : int, optional

    Examples
    --------
    >>> list(hwad.MutualInfo(2, random_state=0).fit(cohort.iloc[:, :6], cohort["diagnosis"]).get_feature_names_out())
    ['x0', 'x1']
    """

    k: Sizes = ("auto",)
    neighbours: Count = 3
    random_state: int | None = None
    does: ClassVar = "The k columns with the highest mutual information with the label were kept"

    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        if k == rows.X.shape[1]:
            return np.arange(k)
        options: dict[str, Any] = {"n_neighbors": self.neighbours, "random_state": self.random_state}
        estimate = mutual_info_regression if rows.continuous else mutual_info_classif
        return _highest(remembered(rows, ("information", options), lambda: estimate(rows.X, rows.labels, **options)), k)


@dataclass(config=CHECKED)
class Lasso(Ranked):
    """Keeps up to k columns with the largest coefficients in a sparse logistic regression on standardised columns.

    For a score it is a linear regression of the standardised score.

    Parameters
    ----------
    k : as in `Anova`
    C : float
        The inverse of the penalty's strength.
    l1_ratio : float
        1 is the lasso, and less is an elastic net.
    random_state : int, optional

    Examples
    --------
    >>> list(hwad.Lasso(2, l1_ratio=0.5).fit(cohort.iloc[:, :6], cohort["diagnosis"]).get_feature_names_out())
    ['x0', 'x1']
    """

    k: Sizes = ("auto",)
    C: Annotated[float, Field(gt=0)] = 1.0
    l1_ratio: Annotated[float, Field(gt=0, le=1)] = 1.0
    random_state: int | None = None
    does: ClassVar = (
        "Up to k columns with the largest non-zero coefficients in a sparse {model} regression on standardised columns"
        " were kept"
    )

    def _sizes(self, rows: Rows) -> np.ndarray:
        if rows.continuous:
            # The same balance of loss and penalty as C strikes in a logistic regression.
            model = ElasticNet(1 / (self.C * len(rows.y)), l1_ratio=self.l1_ratio)
            return np.abs(model.fit(_standardised(rows), rows.y / (rows.y.std() or 1)).coef_)
        # liblinear is far quicker, but has neither the elastic net nor more than two classes.
        solver = "liblinear" if self.l1_ratio == 1 and len(np.unique(rows.labels)) == 2 else "saga"
        # scikit-learn 1.10 replaces C by its inverse.
        penalty = {"alpha": 1 / self.C} if "alpha" in asks_for(LogisticRegression) else {"C": self.C}
        model = LogisticRegression(
            **penalty, l1_ratio=self.l1_ratio, solver=solver, max_iter=1000, random_state=self.random_state
        )
        return np.abs(model.fit(_standardised(rows), rows.labels).coef_).sum(axis=0)

    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        sizes = remembered(rows, ("lasso", self.C, self.l1_ratio, self.random_state), lambda: self._sizes(rows))
        kept = np.argsort(-sizes, kind="mergesort")[:k]
        if not len(kept := kept[sizes[kept] >= SMALLEST_COEFFICIENT]):
            raise NoColumns("The lasso kept no column in a training fold. Give selector.grid.C larger values.")
        return kept

    def describe(self, continuous: bool = False, tuned: Sequence[str] = ()) -> str:
        fixed = [f"{name} was {getattr(self, name):g}" for name in ("C", "l1_ratio") if name not in tuned]
        kept = super().describe(continuous)
        return f"{kept} Its {' and '.join(fixed)}." if fixed else kept


@dataclass(config=CHECKED)
class Rfe(Ranked):
    """Recursive feature elimination with a logistic regression on standardised columns, or for a score a ridge.

    Parameters
    ----------
    k : as in `Anova`
    step : int or float
        The number, or the share of all the columns, that each round removes.

    Examples
    --------
    >>> list(hwad.Rfe(2).fit(cohort.iloc[:, :6], cohort["diagnosis"]).get_feature_names_out())
    ['x0', 'x1']
    """

    k: Sizes = ("auto",)
    step: Count | Share = 0.05
    does: ClassVar = (
        "Recursive elimination by a {model} regression on standardised columns, in steps of {step}, kept k columns"
    )

    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        return (
            np.arange(k)
            if k == rows.X.shape[1]
            else remembered(rows, ("rfe", self.step), lambda: self._order(rows))[-k:]
        )

    def _order(self, rows: Rows) -> np.ndarray:
        """As they are eliminated. Runs for different k share every round but their last, which removes fewer."""
        X, left, removed = _standardised(rows), np.arange(rows.X.shape[1]), []
        step = int(self.step) if self.step >= 1 else max(1, int(self.step * len(left)))
        while len(left) > 1:
            model = (Ridge() if rows.continuous else LogisticRegression(max_iter=1000)).fit(X[:, left], rows.labels)
            weakest = left[np.argsort(np.square(np.atleast_2d(model.coef_)).sum(axis=0), kind="stable")][:step]
            removed.append(weakest)
            left = np.setdiff1d(left, weakest)
        return np.concatenate([*removed, left])


@dataclass(config=CHECKED)
class Mrmr(Ranked):
    """Minimum redundancy and maximum relevance, in its FCQ form.

    Each next column has the highest F statistic over its mean absolute correlation with the chosen ones.

    Parameters
    ----------
    k : as in `Anova`

    Examples
    --------
    >>> table = cohort.iloc[:, :6].assign(twin=cohort["x0"] + 0.1 * cohort["x5"])
    >>> "x1" in hwad.Mrmr(2).fit(table, cohort["diagnosis"]).get_feature_names_out()
    True
    """

    k: Sizes = ("auto",)
    does: ClassVar = (
        "k columns were chosen by minimum redundancy and maximum relevance ({statistic} over mean correlation)"
    )

    def strongest(self, rows: Rows, k: int) -> np.ndarray:
        if k == rows.X.shape[1]:
            return np.arange(k)
        if len(rows.memo.get("mrmr", ())) < k:
            X, relevance = _standardised(rows), np.nan_to_num(_f_scores(rows), posinf=1e300)
            chosen, correlations = [int(relevance.argmax())], np.zeros(X.shape[1])
            while len(chosen) < k:
                correlations += np.abs(X[:, chosen[-1]] @ X / len(X)).clip(SMALLEST_CORRELATION)
                scores = relevance / (correlations / len(chosen))
                scores[chosen] = -1
                chosen.append(int(scores.argmax()))
            rows.memo["mrmr"] = np.array(chosen)
        return rows.memo["mrmr"][:k]


@dataclass(config=CHECKED)
class Pca(Sized):
    """Replaces the standardised columns by their first k principal components.

    Parameters
    ----------
    k : as in `Anova`
        It is held below the number of training rows.

    Examples
    --------
    >>> hwad.Pca(3).fit_transform(cohort.iloc[:, :6]).shape
    (200, 3)
    """

    k: Sizes = (2, 5, 10, 20)
    does: ClassVar = "The standardised columns were replaced by their first k principal components"

    def learn(self, rows: Rows) -> Rows:
        def decomposed() -> tuple[np.ndarray, np.ndarray]:
            scaler = StandardScaler().fit(rows.X)
            pca = PCA(svd_solver="full").fit(scaler.transform(rows.X))
            # Components without variance are rounding, which a later scaling would blow up.
            varying = pca.explained_variance_ > 1e-12 * pca.explained_variance_[0]
            return scaler.mean_, (pca.components_[varying] / scaler.scale_).T

        self.mean_, axes = remembered(rows, "pca", decomposed)
        self.axes_ = axes[:, : self.size(rows.X.shape[1])].copy()
        names = tuple(f"pc{number + 1}" for number in range(self.axes_.shape[1]))
        return rows.with_columns(self.apply(rows), Schema(names, {}, sources=("",) * len(names)))

    def apply(self, rows: Rows) -> np.ndarray:
        return (rows.X - self.mean_) @ self.axes_

    def lineage(self, inputs: int) -> sparse.csr_array:
        return sparse.csr_array(np.ones((self.axes_.shape[1], inputs), dtype=bool))
