import numpy as np
import pytest
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.svm import SVC

import hwad
from tests import cohorts

TABLE = cohorts.frame()
X, Y = TABLE.drop(columns="y"), TABLE["y"]


@pytest.mark.parametrize("labels", [(1, 2), (1, 0), ("CN", "AD")])
def test_class_weights_apply_to_the_label_that_they_name(labels):
    model = LogisticRegression(class_weight={labels[0]: 1000})
    found = hwad.evaluate(model, X, np.array(labels)[Y], positive=labels[1], calibration=hwad.Calibration("none"))
    assert (found.predictions["predicted"] == str(labels[0])).mean() > 0.9


def test_other_classifiers_run():
    assert hwad.evaluate(StackingClassifier([("gnb", GaussianNB())]), X, Y).folds["roc_auc"].mean() > 0.8
    assert (
        len(hwad.evaluate(MultinomialNB(), X.abs(), TABLE[["y"]], preprocessing=hwad.Preprocessing(scale="none")).folds)
        == 5
    )


@pytest.mark.parametrize(
    ("estimator", "data", "y", "options", "message"),
    [
        (GaussianNB(), TABLE, Y, {}, "also a column"),
        (GaussianNB(), X, Y[::-1], {}, "another index"),
        (GaussianNB(), X, Y[:5], {}, "one entry"),
        (GaussianNB(), "cohort.csv", Y, {}, "load_table"),
        (GaussianNB(), X, Y + 1, {}, "Add positive=1"),
        (GaussianNB(), X, Y, {"seeds": "42"}, "whole numbers"),
        (GaussianNB(), X, Y, {"calibraton": None}, "Did you mean 'calibration'"),
        (GaussianNB(), X, Y, {"cv": "nested"}, "CrossValidation"),
        (LinearRegression(), X, Y, {}, "only 2 values"),
        (LinearRegression(), X, Y, {"outcome": "classification"}, "not a scikit-learn classifier"),
        (SVC(decision_function_shape="ovo"), X, np.arange(90) % 4, {}, "one score for each class"),
        (CalibratedClassifierCV(LogisticRegressionCV()), X, Y, {"groups": np.arange(90) // 2}, "keep people whole"),
    ],
)
def test_slips_are_explained(estimator, data, y, options, message):
    with pytest.raises(hwad.HwadError, match=message):
        hwad.evaluate(estimator, data, y, **options)
