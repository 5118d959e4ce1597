"""Follow-ups and designs that would give a confident and wrong risk."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge, RidgeClassifier
from sklearn.model_selection import PredefinedSplit
from xgboost import XGBRegressor

import hwad
from hwad.leaks.guard import guarded
from hwad.studies.ageing import synthetic_ageing_table

AGEING = synthetic_ageing_table(300).drop(columns="memory_after_3_years")
DEMENTIA = hwad.Progression("dementia", 6, "death")


def ageing(table=AGEING, outcome=DEMENTIA, **options):
    return hwad.load_table(table, "status", time="years", outcome=outcome, **options)


def noise(seed):
    random = np.random.default_rng([15, seed])
    return AGEING[["status", "years"]].assign(a=random.normal(size=300), b=random.normal(size=300))


@pytest.mark.parametrize("digits", [0, 3])
def test_an_age_at_the_last_contact_stops_the_run(digits):
    table = AGEING.assign(last=(AGEING["age"] + AGEING["years"]).round(digits))
    with pytest.raises(hwad.HwadError, match="The follow-up time is last less age"):
        guarded(ageing(table))
    assert "age" in guarded(ageing(table, drop="last")).X


def test_so_does_paquids_age_at_dementia(real):
    first = pd.read_csv(real("paquid_visits.csv")).drop_duplicates("ID").eval("time = agedem - age").query("time > 0")
    with pytest.raises(hwad.HwadError, match="agedem less age"):
        guarded(hwad.load_table(first, "dem", time="time", outcome=hwad.Progression(1, 10)))


@pytest.mark.parametrize("name", ["duration", "Year"])
def test_another_time_is_a_predictor_once_the_follow_up_is_declared(name):
    assert name in guarded(ageing(AGEING.assign(**{name: np.random.default_rng(0).integers(1, 9, 300)}))).X


def test_a_held_out_part_that_barely_reaches_the_horizon_is_refused():
    reached = AGEING["years"] >= 6
    held_out = (~reached & (AGEING.index % 2 == 0)) | (AGEING.index == reached.idxmax())
    with pytest.raises(hwad.HwadError, match=r"1 row reached it.* held-out rows"):
        hwad.evaluate(hwad.Cox(), ageing(), cv=PredefinedSplit(np.where(held_out, 0, -1)))


def test_risks_never_run_against_the_hazard_ratios():
    flat = 0
    for seed in range(6):
        model = hwad.fit(hwad.Cox(), ageing(table := noise(seed)), workers=1)
        own = model.trained.tuned.fitted.risk(model.trained.tuned.transform(ageing(table).rows))
        risk = model.predict(table)["risk"].to_numpy()[np.argsort(own)]
        assert (np.diff(risk) >= -1e-12).all()
        flat += np.ptp(risk) == 0
    assert flat


def test_blanks_for_everyone_without_an_event_are_not_filtered_away():
    quiet = AGEING["status"] == "censored"
    with pytest.raises(hwad.HwadError, match=r"until the last contact\.$"):
        ageing(AGEING.assign(years=AGEING["years"].mask(quiet)))
    with pytest.raises(hwad.HwadError, match="empty for everyone without an event"):
        ageing(AGEING.assign(status=AGEING["status"].mask(quiet)))


def test_a_status_has_one_role():
    with pytest.raises(hwad.HwadError, match="Give it one role"):
        ageing(outcome=hwad.Progression("dementia", 6, "death", ["censored", "death"]))


def test_a_margin_serves_with_a_single_death():
    deaths = AGEING["status"] == "death"
    first = AGEING["years"][deaths].idxmin()
    table = AGEING.assign(status=AGEING["status"].mask(deaths & (AGEING.index != first), "censored"))
    assert hwad.evaluate(RidgeClassifier(), ageing(table), workers=1).summary["roc_auc_mean"].iloc[0] > 0.6


def test_the_network_of_a_hold_out_is_saved(process, tmp_path):
    """In a process of its own, since workers cannot be forked from one that has run TensorFlow."""
    network = "model=fnn model.tuner.trials=1 model.tuner.executions=1 model.max_epochs=2"
    running = process(
        f"dataset=ageing_synthetic outcome=progression {network} cv=holdout cv.nested=false hydra.run.dir=s"
    )
    error = running.communicate()[1]
    assert running.returncode == 0, error
    assert next(tmp_path.glob("s/0_*/network.keras")).stat().st_size > 1000


def test_what_cannot_serve_a_score_is_explained():
    table = noise(0)[["a", "b"]]
    with pytest.raises(hwad.HwadError, match="Choose one of: rmse"):
        hwad.evaluate(Ridge(), table[["a"]], table["b"], scoring="roc_auc")
    with pytest.raises(hwad.HwadError, match="XGBoost makes no splits"):
        hwad.evaluate(XGBRegressor(), table[["a"]], table["b"] / 1e4)
    with pytest.raises(hwad.HwadError, match=r"hwad\.Progression"):
        hwad.evaluate(hwad.Cox(), table, ageing().y)
