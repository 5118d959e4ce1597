import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from hwad.cli.arguments import GROUPS
from hwad.cli.build import build_protocol
from hwad.cli.composing import Request
from hwad.cli.plan import make_plan
from hwad.settings import CONFIG_FOLDER
from tests import cohorts
from tests.components.own import REPEATING

SYNTHETIC = "dataset=darwin_synthetic"


def jobs(command):
    return make_plan(Request(command.split(), multirun=True)).jobs


def test_ranges_are_inclusive_for_any_integer_key():
    assert [(job.choices["model"], job.seed) for job in jobs("model=rf,xgb seed=42..44")] == [
        (model, seed) for model in ("rf", "xgb") for seed in (42, 43, 44)
    ]
    assert [job.config["cv"]["outer_folds"] for job in jobs("cv.outer_folds=2..3,7")] == [2, 3, 7]
    assert jobs("selector=tasks selector.tasks=[1..3,9]")[0].config["selector"]["tasks"] == [1, 2, 3, 9]
    assert [job.seed for job in jobs("seed=range(1,3)")] == [1, 2]


def test_a_dataset_brings_its_study_and_the_command_line_wins():
    darwin, adni, changed = (
        jobs(each)[0] for each in ("model=rf", "dataset=adni model=rf", "dataset=adni cv=nested model.max_depth=3")
    )
    assert darwin.config["model"]["grid"] == {"max_depth": [None, 12]}
    assert [adni.choices[key] for key in ("cv", "calibration", "preprocessing")] == ["holdout", "sigmoid", "knn"]
    assert adni.config["model"]["grid"]["max_depth"] == [None, 10]
    assert (changed.choices["cv"], changed.config["model"]["max_depth"]) == ("nested", 3)
    assert "max_depth" not in changed.config["model"]["grid"]


@pytest.mark.parametrize(
    ("preset", "count"),
    {
        "darwin_models": 80,
        "darwin_models seed=1 model=lr,gnb": 2,
        "darwin_taskwise": 200,
        "darwin_task_selection": 13,
        "darwin_transfer": 8,
        "darwin_shap": 4,
        "darwin_integrity": 164,
        "adni_paper dataset=adni_synthetic": 8,
        "adni_shap": 8,
    }.items(),
)
def test_presets_hold_their_papers_jobs(preset, count):
    assert len(jobs(f"experiment={preset}")) == count


def test_every_option_composes_into_a_valid_protocol():
    required = {"table": "dataset.path=a dataset.target=b", "tasks": "selector.tasks=1"}
    required |= {"predefined": "cv.column=a", "external": "cv.path=a"}
    required |= dict.fromkeys(["adjust", "only"], "confounders.columns=age")
    # test_samplers.py runs SMOTE itself.
    required["smote"] = REPEATING.removeprefix("resampling=smote")
    for group in GROUPS:
        for file in (CONFIG_FOLDER / group).glob("*.yaml"):
            job = jobs(f"{group}={file.stem} {required.get(file.stem, '')}")[0]
            assert build_protocol(job.config).inner_folds == 3


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("model=rff", "Did you mean 'rf'"),
        ("modle=rf", "Did you mean 'model'"),
        ("cv.outer_fold=3", "Did you mean 'cv.outer_folds'"),
        ("outer_folds=3", "Did you mean 'cv.outer_folds'"),
        ("model.n_estimator=3", "Did you mean 'model.n_estimators'"),
        ("model=xgb +model.max_dept=3", "Did you mean 'max_depth'"),
        ("model.grid.max_dept=[3]", "Did you mean 'max_depth'"),
        ("model.n_estimators=-3", "n_estimators"),
        ("model=xgb model.n_estimators=many", "must be a number"),
        ("model.grid.max_depth=[]", "at least one value"),
        ("model=lr model.C=3 model.grid.C=[1,2]", "model.grid searches it"),
        ("model=fnn +model.dropout=0.3", "model.tuner searches it"),
        ("+calibraton.method=none", "Did you mean 'calibration'"),
        ("dataset.target=dx", "Add dataset=table"),
        ("cv.outer_folds=1", "greater than or equal to 2"),
        ("threshold.min=80", "less than or equal to 1"),
        ("scoring=roc_auk", "Did you mean 'roc_auc'"),
        ("-m seed=51..42", "reversed"),
        ("seed=1..3", "Add -m"),
        ("seed=-1", "whole number"),
        ("-m seed=1..999999", "limit of 20,000"),
        ("seed=1 seed=2", "twice"),
        ("selector=tasks", "selector.tasks is required"),
        ("selector=tasks selector.tasks=[26]", "no feature group '26'"),
        ("selector=gfs_sr selector.budget=30", "25 feature groups"),
        ("model=svm calibration=none", "calibration=sigmoid"),
        ("cv=leave_site_out", "dataset.site"),
        ("--frobnicate", "--help"),
    ],
)
def test_bad_settings_get_one_line_and_leave_nothing(command, message, cli, tmp_path):
    error = cli(f"{SYNTHETIC} {command}", code=2).err
    assert message in error
    assert error.count("\n") == 1
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", ["données (1).csv", "a [b], c=d & #'.csv", "2024", "${x}.csv", "~/認知.csv"])
def test_paths_work_as_typed(name, cli, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    cohorts.frame().rename(columns={"y": "état (0/1)", "x2": "F0 (Hz)"}).to_csv(tmp_path / Path(name).name, index=False)
    result = cli(
        ["audit", "dataset=table", f"dataset.path={name}", "dataset.target=état (0/1)", "dataset.drop=[F0 (Hz),x3]"]
    )
    assert "90 rows (0: 45, 1: 45), 4 predictors" in result.out


@pytest.mark.parametrize("typed", ["[tau [pg/mL],x3]", "['tau [pg/mL]',x3]", "[x3, tau [pg/mL]]"])
def test_a_name_with_brackets_works_in_a_list(typed, cli, table, tmp_path):
    cohorts.frame().rename(columns={"x2": "tau [pg/mL]"}).to_csv(tmp_path / "cohort.csv", index=False)
    assert "4 predictors" in cli(["audit", *table.split(), f"dataset.drop={typed}"]).out


def test_users_add_models_and_tables_from_their_own_files(cli, table, tmp_path):
    (models := tmp_path / "mine" / "model").mkdir(parents=True)
    (models / "tree.yaml").write_text(
        "_target_: sklearn.tree.DecisionTreeClassifier\nrandom_state: ${seed}\ngrid: {max_depth: [1, 2]}\n"
    )
    (tmp_path / "mine" / "cohort.yaml").write_text("path: ../cohort.csv\ntarget: y\ndrop: [x5]\n")
    result = cli("--config-dir mine model=tree -m dataset=mine/cohort.yaml seed=1..2")
    assert "5 predictors" in result.out
    (summary,) = pd.read_csv(result.folder / "summary.csv").itertuples()
    assert (summary.configuration, summary.evaluation, summary.n_folds) == ("model=tree", "nested", 10)
    assert "max_depth" in json.loads((result.folder / "sweep.json").read_text())["jobs"][0]["config"]["model"]["grid"]
    (models / "tree.yaml").rename(models / "rf.yaml")
    assert "Rename it" in cli(f"--config-dir mine {table}", code=2).err


def test_an_options_file_keeps_words_as_words_and_refuses_a_repeated_key(cli, tmp_path):
    table = cohorts.frame()
    table.assign(y=table["y"].map({0: "no", 1: "yes"})).to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "t.yaml").write_text("path: t.csv\ntarget: y\npositive: no\nid: null\n")
    assert "positive class is no" in cli("audit dataset=t.yaml").out
    (tmp_path / "t.yaml").write_text("path: t.csv\ntarget: y\ndrop: [x1]\ndrop: [x2]\n")
    assert "'drop' twice" in cli("audit dataset=t.yaml", code=2).err


def test_the_network_names_its_extra_before_any_job(cli, monkeypatch, tmp_path):
    monkeypatch.setattr("hwad.models.network.find_spec", lambda _: None)
    assert 'pip install ".[fnn]"' in cli(f"-m {SYNTHETIC} model=lr,fnn", code=2).err
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["cv.outer_fold=3"], {"numpy"}), ([SYNTHETIC, "model=gnb"], {"tensorflow", "keras", "shap", "xgboost"})],
)
def test_only_the_needed_libraries_are_imported(arguments, unwanted, tmp_path):
    script = f"import sys; from hwad.cli.main import run; run({arguments}); print(*sys.modules)"
    script = f"import sys; sys.path.insert(0, {str(CONFIG_FOLDER.parent)!r}); {script}"
    modules = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout
    assert "hydra" in modules.split()
    assert not unwanted & set(modules.split())


def test_help_lists_groups_and_examples_that_compose(process):
    text = process("--help").communicate()[0]
    assert all(word in text for word in [*GROUPS, "stacking", "darwin_models", "compare"])
    for example in text.split("examples:")[1].strip().splitlines():
        assert jobs(" ".join(word for word in example.split() if "=" in word))
