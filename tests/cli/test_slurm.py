"""Sweeps on a mock cluster whose arrays hold two tasks. benchmarks/slurm.py tries the same on a real one."""

import os
import signal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hwad.cli.composing import Request
from hwad.cli.execution import Execution
from hwad.cli.plan import make_plan
from hwad.results.sweep import load_sweep
from hwad.sweep.packing import even_parts, packed
from tests.cli.mock_slurm import MockSlurm
from tests.cli.test_sweeps import predictions, wait_for
from tests.components import own

QUICK = "model=gnb cv.outer_folds=2"
CUED = f"{QUICK} model._target_=tests.cli.slow_model.Cued"
SLURM = "hydra/launcher=slurm hydra.sweep.dir=s"


@pytest.fixture
def slurm(tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.cli.reports.write_report", lambda *_: None)
    # `launch` extends it.
    monkeypatch.setenv("PYTHONPATH", "")
    return MockSlurm(tmp_path / "slurm", monkeypatch)


def interrupt():
    raise KeyboardInterrupt


def test_ended_tasks_fail_with_their_cause_and_resume_submits_only_what_is_not_queued(cli, table, slurm, tmp_path):
    def end_two():
        slurm.tasks["1_0"].state, slurm.tasks["1_1"].state = "TIMEOUT", None

    command, silent = f"-m {table} {QUICK} seed=1..4", slurm.folder / "silent"
    slurm.events = [end_two, silent.touch, silent.unlink, lambda: slurm.tasks["2_0"].run(), interrupt]
    error = cli(f"{command} {SLURM} jobs_per_task=1 hydra.launcher.array_parallelism=2", code=130).err
    assert [task.option("array") for task in slurm.tasks.values()] == ["0-1%1"] * 4
    assert slurm.tasks["2_0"].cores_of_srun() == "5"
    assert error.count("Still waiting") == 1
    timed_out, cancelled, waiting = (problem.reason for problem in load_sweep(tmp_path / "s").problems)
    assert "failed: Slurm task 1_0 reached its time limit" in timed_out
    assert "failed: Slurm task 1_1 was cancelled" in cancelled
    assert waiting == "not finished"

    silent.touch()
    assert "may still be queued" in cli("resume s", code=2).err
    silent.unlink()
    (tmp_path / "s").rename(tmp_path / "moved")
    assert "scancel 2" in cli("resume moved", code=2).err
    (tmp_path / "moved").rename(tmp_path / "s")

    # The table stays for the task that is queued, and the new ones read it from another place.
    (tmp_path / "copy.csv").write_bytes((tmp_path / "cohort.csv").read_bytes())
    slurm.events = [lambda: slurm.tasks["2_1"].run(), lambda: (tmp_path / "cohort.csv").rename(tmp_path / "away.csv")]
    error = cli("resume s jobs_per_task=2 dataset.path=copy.csv").err
    assert "Slurm still has 1 of them" in error
    assert "Submitted 2 jobs as 1 Slurm task" in error
    (tmp_path / "away.csv").rename(tmp_path / "cohort.csv")
    assert predictions(tmp_path / "s") == predictions(cli(command).folder)


def test_a_cancelled_task_keeps_its_finished_jobs_and_starts_no_other(cli, table, slurm, tmp_path):
    def cancel():
        process = slurm.tasks["1"].start()
        wait_for((tmp_path / "s" / "1_seed-2" / ".lock").exists)
        process.terminate()
        process.join(60)
        (tmp_path / "wait").unlink()
        slurm.tasks["1"].state = "CANCELLED"

    (tmp_path / "wait").touch()
    slurm.events = [cancel]
    result = cli(f"-m {table} {CUED} seed=1..3 {SLURM}", code=1)
    assert "Jobs 1_seed-2, 2_seed-3 failed: Slurm task 1 was cancelled" in result.err
    assert "lack 2 jobs" in result.out
    assert list(predictions(tmp_path / "s")) == ["0_seed-1"]


def test_a_refused_array_and_a_job_that_cannot_start_are_both_reported(cli, table, slurm, tmp_path):
    (slurm.folder / "refuse2").touch()
    slurm.events = [(tmp_path / "cohort.csv").unlink]
    error = cli(f"-m {table} {QUICK} seed=1..3 {SLURM} jobs_per_task=1", code=1).err
    assert "Slurm refused 2 tasks" in error
    assert "Job 0_seed-1 failed: HwadError: There is no file" in error


def test_a_single_run_outlasts_the_warning_of_its_time_limit_and_ends_with_its_callback(cli, table, slurm, tmp_path):
    def warn():
        process = slurm.tasks["1"].start()
        wait_for((tmp_path / "s" / "0_gnb" / ".lock").exists)
        os.kill(process.pid, signal.SIGUSR2)
        (tmp_path / "wait").unlink()
        process.join(60)
        slurm.tasks["1"].state = "COMPLETED"

    (tmp_path / "wait").touch()
    slurm.events = [warn]
    callback = f"+hydra.callbacks.diary._target_={own.__name__}.Diary +hydra.callbacks.diary.path=diary"
    cli(f"{table} {CUED} seed=2 {SLURM} hydra.launcher.timeout_min=1 {callback}")
    assert (tmp_path / "diary").read_text().splitlines()[-1] == "run ends COMPLETED"


def test_only_short_jobs_are_packed_unless_the_user_says(table, tmp_path):
    overrides = [*table.split(), "model=lr", "search=random", "search.trials=2,50000", "seed=1..11"]
    jobs = Execution(make_plan(Request(overrides, True, cwd=str(tmp_path)))).jobs
    assert [len(pack) for pack in packed(jobs, None)] == [1] * 11 + [5, 6]
    assert [len(pack) for pack in packed(jobs, 11)] == [11, 11]


@given(st.integers(0, 50), st.integers(1, 12))
def test_parts_hold_every_item_once_and_none_is_too_long(count, most):
    parts = even_parts(range(count), most)
    assert [item for part in parts for item in part] == list(range(count))
    assert all(0 < len(part) <= most for part in parts)
    assert (len(parts) - 1) * most < count or not parts
