"""A long job resumes from its finished folds. Here every fold counts as long."""

import numpy as np
import pandas as pd
import pytest

from hwad.cli.composing import Request
from hwad.cli.execution import Execution
from hwad.cli.plan import make_plan
from hwad.results import checkpoints
from hwad.results.checkpoints import CHECKPOINTS, WORTH_SECONDS, Checkpoints
from hwad.results.records import Records
from hwad.sweep.jobs import PlannedJob
from tests import cohorts


def results(job):
    """Every table and array of the job, apart from the times."""
    found = {path.name: path.read_bytes() for path in job.glob("*.csv")}
    folds = pd.read_csv(job / "folds.csv", dtype=str).drop(columns=["train_seconds", "inference_ms"])
    found.pop("baseline_folds.csv", None)
    return found | {"folds.csv": folds.to_csv()}


@pytest.fixture
def interrupted(cli, monkeypatch):
    """Runs a command until it has kept that many pieces."""
    monkeypatch.setattr("hwad.cli.reports.write_report", lambda *_: None)

    def run(command, pieces):
        def add_or_stop(self, number, records, _, add=Checkpoints.add):
            add(self, number, records, WORTH_SECONDS)
            if len(self.load()) == pieces:
                raise KeyboardInterrupt

        with monkeypatch.context() as patched:
            patched.setattr(Checkpoints, "add", add_or_stop)
            cli(f"{command} hydra.run.dir=s workers=1", code=130)

    return run


@pytest.mark.parametrize(
    ("settings", "pieces"),
    [
        ("model=lr evidence.baseline=[x0] evidence.permutations=2 evidence.learning_curve=[0.5]", 7),
        ("model=lr outcome=regression dataset.target=x0", 1),
        ("model=cox outcome=progression dataset.time=years outcome.event=1 outcome.horizon=3", 1),
    ],
)
def test_a_job_goes_on_from_its_finished_folds_to_the_same_results(settings, pieces, cli, interrupted, tmp_path):
    table = cohorts.frame(120)
    table.assign(years=np.random.default_rng(0).uniform(0.5, 8, len(table))).to_csv(tmp_path / "t.csv", index=False)
    target = "" if "dataset.target" in settings else "dataset.target=y"
    command = f"dataset=table dataset.path=t.csv {target} cv.outer_folds=2 {settings}"
    interrupted(command, pieces)
    (job,) = (tmp_path / "s").glob("0_*")
    assert "Continuing after" in cli("resume s").err
    assert results(job) == results(cli(command).folder / job.name)
    assert not (job / CHECKPOINTS).exists()


def test_only_the_missing_and_damaged_folds_are_fitted_again(cli, interrupted, table, tmp_path):
    interrupted(f"{table} model=gnb", 3)
    job = tmp_path / "s" / "0_gnb"
    (damaged := job / CHECKPOINTS / "1.bin").write_bytes(damaged.read_bytes()[:-1])
    (job / "hwad.log").unlink()
    assert "Continuing after 2 finished folds" in cli("resume s").err
    assert [f"nested fold {fold}" in (job / "hwad.log").read_text() for fold in range(5)] == [0, 1, 0, 1, 1]


def test_other_settings_data_or_versions_void_a_checkpoint(table, tmp_path):
    def job(*overrides):
        return Execution(make_plan(Request([*table.split(), "model=gnb", *overrides], cwd=str(tmp_path)))).jobs[0]

    first = job()
    Checkpoints(tmp_path, first.identity).add(0, Records(), WORTH_SECONDS)
    assert Checkpoints(tmp_path, job().identity).load() == {0: Records()}
    others = [job("seed=1"), job("calibration=none"), PlannedJob(first.entry | {"versions": {}}, first.experiment)]
    cohorts.frame(seed=1).to_csv(tmp_path / "cohort.csv", index=False)
    for other in (*others, job()):
        assert Checkpoints(tmp_path, other.identity).load() == {}


def test_short_pieces_are_written_only_once_they_add_up(tmp_path):
    kept = Checkpoints(tmp_path, str)
    for number in range(5):
        kept.add(number, Records(), WORTH_SECONDS * 0.4)
        assert list(kept.load()) == ([] if number < 2 else [0, 1, 2])


def test_values_come_back_with_their_types(tmp_path):
    values = {"a": np.float32(0.1), "b": 1, "c": float("nan"), "d": None, "e": np.str_("é"), "f": 0.1 + 0.2}
    arrays = {"values": np.ones((2, 0, 3), np.float32), "data": np.array([["a", 1]], dtype=object), "unit": "risk"}
    records = Records(folds=[values], explanations=[arrays], files={"network.keras": b"\0\xff\0"})
    Checkpoints(tmp_path, str).add(3, records, WORTH_SECONDS)
    assert repr(Checkpoints(tmp_path, str).load()) == repr({3: records})


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_job(cli, table, tmp_path, monkeypatch):
    def full(*_):
        raise OSError("No space left on device")

    monkeypatch.setattr("hwad.cli.reports.write_report", lambda *_: None)
    monkeypatch.setattr(checkpoints, "WORTH_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "write_bytes", full)
    assert (cli(f"{table} model=gnb cv.outer_folds=2").folder / "0_gnb" / "predictions.csv").exists()
