"""What differs between operating systems, and between versions of Python and of the libraries."""

import signal
import subprocess
import sys
import threading
import warnings
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import hwad
from hwad.cli.main import run
from hwad.sweep.pool import Pool
from tests import cohorts

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks, which these tests compare with")


@pytest.fixture(autouse=True)
def no_figures(monkeypatch):
    monkeypatch.setattr("hwad.report.page._save_figures", lambda *_: None)


def test_spawned_workers_give_the_results_of_forked_ones(cli, table, tmp_path):
    command = f"{table} model=rf model.grid={{n_estimators:[5],max_depth:[2,4]}} workers=2".split()
    forked = cli(command).folder / "0_rf"
    script = Path(__file__).with_name("without_fork.py")
    done = subprocess.run(
        [sys.executable, script, *command, "hydra.run.dir=typed"], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "Warning" not in done.stderr
    for interface in ("typed", "python"):
        (found,) = (tmp_path / interface).glob("*/predictions.csv")
        pd.testing.assert_frame_equal(pd.read_csv(found), pd.read_csv(forked / "predictions.csv"), check_exact=True)
    (log,) = (tmp_path / "typed").glob("*/*.log")
    assert len(log.read_text().splitlines()) == len((forked / log.name).read_text().splitlines()) > 0


def test_forking_beside_an_idle_thread_gives_no_warning():
    stop = threading.Event()
    threading.Thread(target=stop.wait, daemon=True).start()
    with warnings.catch_warnings(record=True, action="always") as caught:
        assert Pool(1, fork=True).run_all([lambda: 7]) == [7]
    stop.set()
    assert caught == []


def test_a_closed_pipe_needs_no_sigpipe(monkeypatch, tmp_path):
    def closed(_):
        raise BrokenPipeError

    expected = 128 + signal.SIGPIPE
    monkeypatch.delattr(signal, "SIGPIPE")
    monkeypatch.setattr("hwad.cli.main.parse_arguments", closed)
    with (tmp_path / "out").open("w") as out, redirect_stdout(out):
        assert run([]) == expected


def test_a_grid_of_c_gives_no_warning_and_the_stock_predictions(cli, table):
    with warnings.catch_warnings(record=True, action="always") as caught:
        found = cli(f"{table} model=lr model.grid.C=[0.02] selector=none calibration=none workers=1")
        hwad.fit(LogisticRegression(), cohorts.dataset(), grid={"C": [0.1, 1]}, selector=hwad.Lasso(2), cv=2, workers=1)
    assert [each.message for each in caught if issubclass(each.category, DeprecationWarning | FutureWarning)] == []
    fold = pd.read_csv(found.folder / "0_lr" / "predictions.csv").query("fold == 0")
    X, y = cohorts.frame().drop(columns="y"), cohorts.frame()["y"]
    penalty = {"alpha": 50} if "alpha" in LogisticRegression().get_params() else {"C": 0.02}
    stock = make_pipeline(StandardScaler(), LogisticRegression(**penalty)).fit(X.drop(fold["row"]), y.drop(fold["row"]))
    np.testing.assert_allclose(fold["p_1"], stock.predict_proba(X.loc[fold["row"]])[:, 1], atol=1e-9)


def test_smote_without_its_library_names_the_extra(cli, table, monkeypatch):
    for module in ("imblearn", "imblearn.over_sampling"):
        monkeypatch.setitem(sys.modules, module, None)
    assert 'pip install ".[smote]"' in cli(f"{table} resampling=smote", code=2).err


def test_compare_and_predict_begin_before_scikit_learn_is_imported():
    script = "import sys, hwad.cli.reports, hwad.cli.models; sys.exit('sklearn' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], cwd=Path(__file__).parents[1]).returncode == 0
