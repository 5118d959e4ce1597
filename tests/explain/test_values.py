import numpy as np
import pytest
from sklearn.base import clone
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.svm import SVC
from xgboost import XGBClassifier

import hwad
from hwad.evaluation.trained import Member
from hwad.explain.by_source import Explanations
from hwad.models.shortcuts.fitting import fit
from hwad.models.shortcuts.svm import RbfMargins
from hwad.steps.preprocessing import Scaling
from hwad.steps.step import Stage
from tests import cohorts

pytestmark = pytest.mark.xdist_group("shap")
MODELS = {
    "rf": RandomForestClassifier(10, class_weight="balanced", random_state=0),
    "stock et": ExtraTreesClassifier(5, max_leaf_nodes=9, random_state=0),
    "xgb": XGBClassifier(n_estimators=10),
    "lr": LogisticRegression(),
    "svm": SVC(),
    "one-vs-rest svm": OneVsRestClassifier(SVC()),
    "gnb": GaussianNB(),
}


def explained(name, classes):
    data = cohorts.dataset(columns=14, classes=classes, rows=130)
    training, held_out = data.rows.take(np.arange(10, 130)), data.rows.take(np.arange(4))
    stage = Stage(training, held_out).after([hwad.Preprocessing(), Scaling()])
    member = Member(stage.transform, fit(MODELS[name], stage.rows))
    found = Explanations(hwad.Explainer(samples=200, random_state=0), member).fit(training).of(held_out)
    return found, clone(MODELS[name]).fit(stage.rows.X, stage.rows.y), stage.rows.X, stage.validation.X


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", MODELS)
def test_values_add_up_to_the_models_output(name, classes):
    found, stock, _, inputs = explained(name, classes)
    if name == "xgb":
        output = stock.predict(inputs, output_margin=True)
    else:
        output = stock.predict_proba(inputs) if found["unit"] == "probability" else stock.decision_function(inputs)
    output = output.reshape(4, -1)[:, -found["values"].shape[2] :]
    np.testing.assert_allclose(found["base"] + found["values"].sum(axis=1), output, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("name", ["rf", "xgb", "lr", "one-vs-rest svm"])
def test_values_equal_the_stock_explainers(name, classes):
    import shap

    found, stock, training, inputs = explained(name, classes)
    if name == "lr":
        expected = shap.LinearExplainer(stock, shap.maskers.Independent(training, len(training))).shap_values(inputs)
    elif name in {"rf", "xgb"}:
        expected = shap.TreeExplainer(stock).shap_values(inputs)
    else:
        explainer = shap.KernelExplainer(stock.decision_function, shap.kmeans(training, 10))
        np.random.seed(0)
        expected = explainer.shap_values(inputs, nsamples=200, l1_reg=0, silent=True)
        assert RbfMargins.of(stock) is not None
        assert (found["values"] != 0).all()
    np.testing.assert_allclose(
        found["values"], expected.reshape(4, 14, -1)[:, :, -found["values"].shape[2] :], atol=1e-5
    )


@pytest.mark.parametrize("name", ["rf", "lr"])
def test_planted_signals_keep_their_names(name):
    table = cohorts.frame(200, 20, signal=0).assign(x0=np.nan)
    colour = np.where(np.random.default_rng(1).random(200) < 0.8, np.array(["red", "blue"])[table["y"]], "grey")
    table = table.assign(x13=table["x13"] + 2 * table["y"])
    table.insert(3, "colour", colour)
    found = hwad.evaluate(
        MODELS[name], hwad.load_table(table, "y"), selector=hwad.Anova(6), explainer=hwad.Explainer(), workers=1
    )
    stored = found.shap[42]
    importance = dict(zip(stored["features"], np.abs(stored["values"]).mean(axis=(0, 2)), strict=True))
    assert found.folds["selected_features"].nunique() > 1
    assert set(sorted(importance, key=importance.get)[-2:]) == {"x13", "colour"}
    assert importance["x0"] == 0
    assert sorted(stored["row"]) == list(range(200))
    np.testing.assert_allclose(stored["base"] + stored["values"].sum(axis=1), stored["output"], atol=1e-5)
