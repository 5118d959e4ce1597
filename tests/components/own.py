"""Components as a researcher would write them. They import nothing from hwad."""

import logging
from pathlib import Path

import numpy as np
from hydra.experimental.callback import Callback
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.naive_bayes import GaussianNB


class Platt:
    """A calibrator that is no scikit-learn estimator: a straight line on the scores, cut to 0.01 and 0.99."""

    def fit(self, scores, y):
        self.line = np.polyfit(np.ravel(scores), y, 1)

    def predict_proba(self, scores):
        return np.polyval(self.line, np.ravel(scores)).clip(0.01, 0.99)


class MedianRisk:
    def fit(self, risk, y):
        self.threshold_ = np.median(risk)


class Coefficients:
    """Each column's distance from its training mean, times its coefficient."""

    unit = "log-odds"

    def fit(self, model, X):
        self.weights, self.mean = model.coef_[0], X.mean(axis=0)

    def explain(self, X):
        return (X - self.mean) * self.weights


class CentreBySite(TransformerMixin, BaseEstimator):
    def fit(self, X, y, sites):
        logging.getLogger(__name__).info("centring %s", ",".join(X.columns))
        self.means_ = {site: rows.to_numpy().mean(axis=0) for site, rows in X.groupby(sites)}
        return self

    def transform(self, X, sites):
        return X - np.array([self.means_.get(site, np.zeros(X.shape[1])) for site in sites])


class Strangers(TransformerMixin, BaseEstimator):
    """Fails if it is fitted on a part of a person whom it is later asked about."""

    def fit(self, X, y, people):
        self.rows_ = {(person, *row) for person, row in zip(people, X.to_numpy().tolist(), strict=True)}
        return self

    def transform(self, X, people):
        known = {row[0] for row in self.rows_}
        for person, row in zip(people, X.to_numpy().tolist(), strict=True):
            assert (person, *row) in self.rows_ or person not in known
        return X


class Repeating(BaseEstimator):
    """A sampler that adds copies of random rows."""

    _sampling_type = "over-sampling"

    def __init__(self, share=0.5, random_state=None):
        self.share, self.random_state = share, random_state

    def fit_resample(self, X, y):
        copied = np.random.default_rng(self.random_state).choice(len(y), int(self.share * len(y)))
        rows = np.concatenate([np.arange(len(y)), copied])
        return X.take(rows, axis=0), y.take(rows)


# The overrides that put it in the place of SMOTE, whose library is optional.
REPEATING = f"resampling=smote resampling._target_={__name__}.Repeating ~resampling.k_neighbors"


class Noting(GaussianNB):
    def __init__(self, note=None):
        super().__init__()
        self.note = note

    def fit(self, X, y):
        Path(self.note).touch()
        return super().fit(X, y)


class Diary(Callback):
    def __init__(self, path):
        self.path = Path(path)

    def write(self, line):
        with self.path.open("a") as file:
            print(line, file=file)

    def on_multirun_start(self, config, **_):
        self.write("sweep starts")

    def on_multirun_end(self, config, **_):
        self.write(f"sweep ends, report: {Path(config.hydra.sweep.dir, 'report.html').exists()}")

    def on_run_end(self, config, job_return, **_):
        self.write(f"run ends {job_return.status.name}")

    def on_job_start(self, config, **_):
        self.write(f"{config.seed} starts, done: {Path(config.hydra.runtime.output_dir, 'folds.csv').exists()}")

    def on_job_end(self, config, job_return, **_):
        self.write(f"{config.seed} ends {job_return.return_value:.6f}")
