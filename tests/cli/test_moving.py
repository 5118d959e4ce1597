"""A sweep resumes after its files have moved."""

import os
import shutil

import pytest

from hwad.results.sweep import load_sweep
from hwad.studies.adni.synthetic import synthetic_adni_table
from tests import cohorts
from tests.cli.test_sweeps import predictions
from tests.conftest import call


@pytest.fixture(autouse=True)
def _without_reports(monkeypatch):
    monkeypatch.setattr("hwad.cli.reports.write_report", lambda *_: None)
    # `resume` sets the sweep's own data folder, which must not outlast a test.
    monkeypatch.setenv("HWAD_DATA", os.environ["HWAD_DATA"])


@pytest.fixture
def old(tmp_path):
    (folder := tmp_path / "old" / "mine" / "model").mkdir(parents=True)
    (folder / "own.yaml").write_text("_target_: sklearn.naive_bayes.GaussianNB\n")
    for name, seed in (("a", 0), ("b", 1)):
        table = cohorts.frame(seed=seed)
        table.insert(0, "id", [f"{name}{row}" for row in range(len(table))])
        table.to_csv(tmp_path / "old" / f"{name}.csv", index=False)
        table[["id"]].assign(volume=table.iloc[:, 2] ** 2).to_csv(tmp_path / "old" / f"mri_{name}.csv", index=False)
    return tmp_path / "old"


def unfinish(sweep):
    """Removes the last job, and returns the predictions of all."""
    whole = predictions(sweep)
    shutil.rmtree(sweep / max(whole))
    return whole


def test_each_missing_file_is_asked_for_and_the_new_places_are_remembered(cli, old, tmp_path):
    tables = "dataset.path=old/a.csv dataset.join=[old/mri_a.csv] cv=external cv.path=old/b.csv cv.join=[old/mri_b.csv]"
    cli(f"-m -cd old/mine dataset=table dataset.target=y {tables} model=own seed=1,2 hydra.sweep.dir=old/s")
    whole, new = unfinish(old / "s"), old.rename(tmp_path / "it's né")
    command, plan = ["resume", new / "s"], (new / "s" / "sweep.json").read_bytes()
    for asked, answer in [
        ("--config-dir", f"--config-dir={new}/mine"),
        ("dataset.path=NEW", f"dataset.path={new.name}/a.csv"),
        ("dataset.join=[NEW", f'dataset.join=["{new.name}/mri_a.csv"]'),
        ("cv.path=NEW", f"cv.path={new.name}/b.csv"),
        ("cv.join=[NEW", f'cv.join=["{new}/mri_b.csv"]'),
    ]:
        assert asked in cli(command, code=2).err
        command.append(answer)
    assert (new / "s" / "sweep.json").read_bytes() == plan
    cli(command)
    assert predictions(new / "s") == whole
    assert len({repr(job.manifest["config"]) for job in load_sweep(new / "s").jobs}) == 1
    assert "0 of 2 jobs are left" in cli(["resume", new / "s"]).err


def test_a_sweep_over_tables_takes_them_in_their_order_and_no_others(cli, old, tmp_path):
    command = "-m dataset=table dataset.path=old/a.csv,old/b.csv dataset.target=y model=gnb cv.outer_folds=2 seed=1,2"
    whole = unfinish(cli(f"{command} hydra.sweep.dir=s").folder)
    old.rename(tmp_path / "new")
    assert "another table" in cli("resume s dataset.path=new/b.csv,new/a.csv", code=2).err
    assert "cannot change 'dataset.target=x0'" in cli("resume s dataset.target=x0", code=2).err
    assert predictions(cli("resume s dataset.path=new/a.csv,new/b.csv").folder) == whole


def test_a_project_that_moved_as_a_whole_resumes_from_its_new_folder(old, tmp_path):
    (old / "table.yaml").write_text("path: a.csv\ntarget: y\njoin: [mri_a.csv]\n")
    whole = unfinish(call("-cd mine dataset=table.yaml model=own cv.outer_folds=2 hydra.run.dir=s", old).folder)
    new = old.rename(tmp_path / "new")
    assert "dataset=NEW" in call("resume new/s -cd new/mine", tmp_path).err
    assert predictions(call("resume s", new).folder) == whole


def test_a_study_that_lay_in_the_data_folder_is_found_in_another(cli, tmp_path, monkeypatch):
    (data := tmp_path / "data").mkdir()
    synthetic_adni_table(150).to_csv(data / "ADNIMERGE.csv", index=False)
    monkeypatch.setenv("HWAD_DATA", str(data))
    whole = unfinish(cli("dataset=adni model=gnb cv.outer_folds=2 hydra.run.dir=s").folder)
    data.rename(tmp_path / "adni")
    assert "dataset.path" in cli("resume s", code=2).err
    assert predictions(cli("resume s dataset.path=adni").folder) == whole


def test_a_change_in_a_column_that_only_gives_the_folds_stops_a_resume(cli, table, tmp_path):
    def with_folds(count):
        cohorts.frame().assign(part=[f"part {row % count}" for row in range(90)]).to_csv(
            tmp_path / "cohort.csv", index=False
        )

    with_folds(3)
    folder = cli(f"{table} model=gnb cv=predefined cv.column=part").folder
    (folder / "0_gnb" / "manifest.json").unlink()
    with_folds(2)
    assert "changed since the sweep began" in cli(["resume", folder], code=2).err
