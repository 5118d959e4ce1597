"""Sweeps from start to report: their files, launchers, failures and resumption."""

import errno
import json
import os
import signal
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

from hwad.results import versions
from tests import cohorts


def predictions(folder):
    return {path.parent.name: path.read_bytes() for path in folder.glob("*/predictions.csv")}


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.draws
def test_a_sweep_writes_the_documented_files_whatever_the_workers(cli, table):
    command = f"-m {table} model=rf,xgb model.n_estimators=10 seed=1..2"
    one, two = (cli(f"{command} workers={count}") for count in (1, 2))
    assert predictions(one.folder) == predictions(two.folder)
    assert len(predictions(one.folder)) == 4
    assert "Warning" not in one.err
    for name in (
        "pairwise.csv",
        "audit.json",
        "report.html",
        "figures/roc.pdf",
        "tables/performance.tex",
        "methods.txt",
    ):
        assert (one.folder / name).stat().st_size
    job = one.folder / "0_rf-seed-1"
    assert "seed: 1" in (job / ".hydra" / "config.yaml").read_text()
    assert json.loads((job / "manifest.json").read_text())["status"] == "complete"
    assert {"id", "seed", "fold", "label", "evaluation", "p_0", "p_1"} <= set(pd.read_csv(job / "predictions.csv"))
    folds = pd.concat(pd.read_csv(path) for path in one.folder.glob("*_rf-*/folds.csv"))
    row = pd.read_csv(one.folder / "summary.csv").set_index("model").loc["rf"]
    assert (row["n_folds"], row["roc_auc_mean"], row["ece_sd"]) == pytest.approx(
        (10, folds["roc_auc"].mean(), folds["ece"].std())
    )
    assert "already holds files" in cli(f"{command} hydra.sweep.dir={one.folder}", code=2).err
    assert predictions(one.folder) == predictions(two.folder)


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_other_launchers_give_the_same_predictions_and_a_report(launcher, cli, process, table, tmp_path):
    command = f"-m {table} model=rf model.n_estimators=10 seed=1..2"
    running = process(f"{command} hydra/launcher={launcher} 'hydra.sweep.dir=résumé (1)'")
    error = running.communicate()[1]
    assert running.returncode == 0, error
    assert predictions(tmp_path / "résumé (1)") == predictions(cli(command).folder)
    assert (tmp_path / "résumé (1)" / "report.html").exists()


@pytest.fixture
def cued(table, tmp_path):
    (tmp_path / "mine" / "model").mkdir(parents=True)
    (tmp_path / "mine" / "model" / "cued.yaml").write_text("_target_: tests.cli.slow_model.Cued\n")
    return f"-m --config-dir mine {table} model=cued seed=1..3 workers=2"


def test_a_failing_job_is_reported_while_the_others_finish(cli, cued, tmp_path):
    (tmp_path / "fail").touch()
    result = cli(cued, code=1)
    assert "Job 1_seed-2 failed: RuntimeError: failed on cue" in result.err
    assert "Traceback" in (result.folder / "1_seed-2" / "error.txt").read_text()
    assert "lack 1 job:" in result.out
    assert pd.read_csv(result.folder / "summary.csv")[["n_folds", "n_missing_jobs"]].values.tolist() == [[10, 1]]
    (tmp_path / "fail").unlink()
    cli(["resume", result.folder])
    assert len(predictions(result.folder)) == 3
    assert not (result.folder / "1_seed-2" / "error.txt").exists()


def test_a_killed_local_task_does_not_end_the_wait_for_the_others(cli, cued, tmp_path, monkeypatch):
    # Or submitit's patience with slow disks would hide an early end.
    monkeypatch.setattr("submitit.Job._results_timeout_s", 0)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    (tmp_path / "kill").touch()
    result = cli(f"{cued.replace('1..3', '1..2')} hydra/launcher=submitit_local", code=1)
    assert [path.parent.name for path in result.folder.glob("*/predictions.csv")] == ["1_seed-2"]
    assert "1 of 2 jobs failed or did not finish" in result.err
    assert "Its task was killed" in result.out


@pytest.mark.parametrize("ending", ["ctrl-c", "time limit", "kill -9", "killed worker"])
def test_an_interrupted_sweep_resumes_to_the_same_predictions(ending, cli, process, cued, tmp_path):
    unbroken, folder = predictions(cli(cued).folder), tmp_path / "sweep"
    (tmp_path / "wait").touch()
    running = process(f"{cued} hydra.sweep.dir=sweep")
    wait_for((first := folder / "0_seed-1" / "manifest.json").exists)
    workers, written = psutil.Process(running.pid).children(), first.stat().st_mtime_ns
    if ending == "ctrl-c":
        assert "Another process" in cli("resume sweep", code=2).err
        os.killpg(running.pid, signal.SIGINT)
    else:
        {"time limit": running.terminate, "kill -9": running.kill, "killed worker": workers[0].kill}[ending]()
    error = running.communicate(timeout=60)[1]
    wait_for(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers))
    assert running.returncode != 0
    assert "Traceback" not in error
    assert ending == "kill -9" or f"resume {folder}" in error
    (tmp_path / "wait").unlink()
    assert "2 of 3 jobs are left" in cli("resume sweep").err
    assert predictions(folder) == unbroken
    assert first.stat().st_mtime_ns == written


def test_a_full_disk_loses_nothing_finished(cli, cued, tmp_path, monkeypatch):
    from hwad.results import job

    def write_until_full(path, content, write=job.write_bytes):
        if path.parent.name == "2_seed-3" and path.name == "predictions.csv":
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    with monkeypatch.context() as patched:
        patched.setattr(job, "write_bytes", write_until_full)
        error = cli(f"{cued} hydra.sweep.dir=sweep", code=1).err
    assert "No space left" in error
    assert "resume" in error
    assert predictions(cli("resume sweep").folder) == predictions(cli(cued).folder)


def test_resume_refuses_changed_data_config_or_versions(cli, cued, tmp_path, monkeypatch):
    cli(f"{cued} hydra.sweep.dir=sweep")
    with monkeypatch.context() as patched:
        patched.setattr(versions, "installed", lambda _: "0.1")
        assert "began with hwad" in cli("resume sweep", code=2).err
    cohorts.frame(seed=1).to_csv(tmp_path / "cohort.csv", index=False)
    assert "data of 'cohort' changed" in cli("resume sweep", code=2).err
    with (tmp_path / "mine" / "model" / "cued.yaml").open("a") as file:
        file.write("random_state: 5\n")
    assert "model.random_state was None and is 5" in cli("resume sweep", code=2).err


def test_the_network_is_tuned_once_for_a_hold_out_and_then_frozen(process, tmp_path):
    small = (
        "dataset.participants=150 model.tuner.trials=2 model.tuner.executions=1 model.tuner.layers=[1,1]"
        " model.max_epochs=3"
    )
    shap = "explainer=shap explainer.max_rows=2 explainer.samples=200"
    running = process(
        f"fit --out net dataset=adni_synthetic model=fnn cv.outer_folds=2 selector=none {small} {shap} hydra.run.dir=s"
    )
    error = running.communicate()[1]
    assert running.returncode == 0, error
    assert "tensorflow" not in error.lower()
    folds = pd.read_csv(tmp_path / "s" / "0_fnn" / "folds.csv")
    assert folds["evaluation"].tolist() == ["holdout", "frozen_cv", "frozen_cv"]
    assert folds["params"].nunique() == 1
    assert [path.name for path in (tmp_path / "s" / "0_fnn").glob("trials*")] == ["trials_holdout_0.json"]
    assert (tmp_path / "s" / "0_fnn" / "network.keras").exists()
    assert "synthetic" in (tmp_path / "net.card.md").read_text()
