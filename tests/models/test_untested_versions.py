"""Under a library version that hwad has not met, a shortcut proves itself or steps aside."""

import logging
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVC
from xgboost import XGBClassifier

from hwad.data.dataset import Rows
from hwad.models.base import Fitter
from hwad.models.shortcuts import proof
from hwad.models.shortcuts.boosting import BOOSTERS, BoostingFitter
from hwad.models.shortcuts.fitting import SHORTCUTS, fit
from hwad.models.shortcuts.forest import FORESTS, ForestFitter
from hwad.models.shortcuts.svm import RbfMargins

ROWS = Rows(np.random.default_rng(0).normal(size=(40, 3)), np.arange(40) % 2)
ALL = list(dict.fromkeys([*SHORTCUTS.values(), BOOSTERS]))


@pytest.fixture(autouse=True)
def nothing_checked_yet(caplog):
    caplog.set_level(logging.INFO, "hwad")
    proof._fault.cache_clear()
    proof._report.cache_clear()
    yield
    proof._fault.cache_clear()


@pytest.mark.parametrize("shortcut", ALL, ids=lambda each: each.name)
def test_an_exact_shortcut_stays_and_the_log_says_so_once(shortcut, caplog):
    untested = replace(shortcut, version="99.0")
    assert [type(untested.fitter_for(ROWS)) for _ in range(2)] == [shortcut.fitter] * 2
    (line,) = (each for each in caplog.messages if f"{shortcut.library} 99.0" in each)
    assert f"{shortcut.name} equalled the stock class" in line


@pytest.mark.parametrize("shortcut", ALL, ids=lambda each: each.name)
def test_no_example_falls_back_on_the_stock_class(shortcut, monkeypatch):
    stock_fit, fitters = Fitter.fit, set()
    monkeypatch.setattr(Fitter, "fit", lambda self, model: fitters.add(type(self)) or stock_fit(self, model))
    replace(shortcut, version="99.0").fitter_for(ROWS)
    assert fitters == {Fitter}


def test_an_svms_margins_check_themselves_too(caplog, monkeypatch):
    stock = SVC().fit(ROWS.X, ROWS.y)
    monkeypatch.setitem(proof.TESTED, "scikit-learn", set())
    assert RbfMargins.of(stock) is not None
    assert "SVMs equalled the stock class" in caplog.text
    proof._fault.cache_clear()
    monkeypatch.setattr(RbfMargins, "_squares", lambda _, X: np.zeros(len(X)))
    assert RbfMargins.of(stock) is None
    assert "SVMs gave other predictions" in caplog.text


def test_a_tested_version_is_not_checked(caplog):
    tested = replace(FORESTS, version="1.9.1", examples=lambda: pytest.fail("the shortcut was checked"))
    assert type(tested.fitter_for(ROWS)) is ForestFitter
    assert caplog.messages == []


def test_a_shortcut_that_differs_steps_aside(caplog, monkeypatch):
    monkeypatch.setattr("hwad.models.shortcuts.forest._splitter_draws", lambda seed, count: [1] * count)
    assert type(replace(FORESTS, version="99.0").fitter_for(ROWS)) is Fitter
    (record,) = caplog.records
    assert record.levelname == "WARNING"
    assert "forests gave other predictions" in record.message


def test_a_shortcut_that_fails_leaves_the_stock_model(caplog, monkeypatch):
    monkeypatch.setitem(proof.TESTED, "xgboost", set())
    monkeypatch.delattr(BoostingFitter, "_matrix")
    assert type(fit(XGBClassifier(n_estimators=2), ROWS)) is XGBClassifier
    assert "boosters failed with AttributeError" in caplog.text
