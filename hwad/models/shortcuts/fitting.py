"""Picks the fastest exact fitter for an estimator, also for the members of an ensemble."""

from typing import Any

import joblib
import numpy as np
import sklearn
from sklearn.ensemble import (
    ExtraTreesClassifier,
    ExtraTreesRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    StackingClassifier,
)
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.svm import SVC

from hwad.data.dataset import Rows
from hwad.data.splits import stratified_folds
from hwad.models.base import Fitter, ProbabilityModel, response
from hwad.models.portfolio import Average, Portfolio
from hwad.models.shortcuts.forest import FORESTS
from hwad.models.shortcuts.members import sharing_members, with_shared_members
from hwad.models.shortcuts.perceptron import PERCEPTRONS
from hwad.models.shortcuts.proof import Shortcut


def fitter_for(estimator: Any, rows: Rows) -> Fitter:
    """Exact types only: a user's subclass may fit differently."""
    kind = type(estimator)
    if kind.__module__ == "xgboost.sklearn" and kind.__name__ in {"XGBClassifier", "XGBRegressor"}:
        from hwad.models.shortcuts.boosting import BOOSTERS

        return with_shared_members(BOOSTERS.fitter_for(rows))
    if kind is Portfolio:
        return PortfolioFitter(rows)
    return with_shared_members(SHORTCUTS[kind].fitter_for(rows)) if kind in SHORTCUTS else Fitter(rows)


def fit(estimator: Any, rows: Rows) -> Any:
    return fitter_for(estimator, rows).fit(estimator)


def _member_scores(members: list[Any], X: np.ndarray) -> np.ndarray:
    return np.hstack([response(member, X, prefer="predict_proba") for member in members])


class Stack(ProbabilityModel):
    def __init__(self, members: list[Any], final: Any) -> None:
        self.members, self.final = members, final

    def predict_proba(self, X: np.ndarray) -> np.ndarray:
        return self.final.predict_proba(_member_scores(self.members, X))

    def decision_function(self, X: np.ndarray) -> np.ndarray:
        return self.final.decision_function(_member_scores(self.members, X))


class StackingFitter(Fitter):
    def fit(self, estimator: Any) -> Any:
        members = [member for _, member in estimator.estimators if member != "drop"]
        covered = (
            isinstance(estimator.cv, int)
            and estimator.stack_method == "auto"
            and not estimator.passthrough
            and all(hasattr(estimator.final_estimator, method) for method in ("decision_function", "predict_proba"))
        )
        rows = self.rows
        folds = stratified_folds(rows, estimator.cv, None) if covered else []
        # The stock class knows how to pad the scores of a fold that lacks a class.
        if not covered or any(np.unique(rows.y[train]).size <= rows.y.max() for train, _ in folds):
            return super().fit(estimator)
        # No other job fits on the stack's own folds.
        with sharing_members(frozenset()):
            scores = np.vstack(
                [
                    _member_scores([fit(member, rows.take(train)) for member in members], rows.X[test])
                    for train, test in folds
                ]
            )
        in_row_order = scores[np.argsort(np.concatenate([test for _, test in folds]))]
        final = fit(estimator.final_estimator, Rows(in_row_order, rows.y, rows.people))
        return Stack([fit(member, rows) for member in members], final)


class PortfolioFitter(Fitter):
    """Candidates that differ only in their weights share the fitted members."""

    def __init__(self, rows: Rows) -> None:
        super().__init__(rows)
        self._fitted: dict[str, Any] = {}

    def fit(self, estimator: Any) -> Any:
        members, weights = [], []
        for member, weight in estimator.weighted_members():
            key = joblib.hash(member)
            if key not in self._fitted:
                self._fitted[key] = fit(member, self.rows)
            members.append(self._fitted[key])
            weights.append(weight)
        return Average(members, weights)


def _stacks() -> list[list[Any]]:
    return [[StackingClassifier([("gnb", GaussianNB()), ("svm", SVC())], LogisticRegression(), cv=2)]]


SHORTCUTS: dict[type, Shortcut] = {
    RandomForestClassifier: FORESTS,
    ExtraTreesClassifier: FORESTS,
    RandomForestRegressor: FORESTS,
    ExtraTreesRegressor: FORESTS,
    MLPClassifier: PERCEPTRONS,
    StackingClassifier: Shortcut("stacking", "scikit-learn", sklearn.__version__, StackingFitter, _stacks),
}
