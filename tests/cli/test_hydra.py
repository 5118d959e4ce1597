"""What a Hydra user expects to work."""

import json
import os

import pandas as pd
import pytest
import yaml
from hydra import compose
from hypothesis import given
from hypothesis import strategies as st
from omegaconf import OmegaConf

from hwad.cli.composing import Request, apply, without_hydra
from hwad.cli.overrides import override_text
from hwad.cli.plan import make_plan
from tests import cohorts
from tests.components import own

QUICK = "model=gnb cv.outer_folds=2"


@pytest.fixture(autouse=True)
def _without_figures(monkeypatch):
    monkeypatch.setattr("hwad.report.page._save_figures", lambda *_: None)


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("model=xgb --info defaults", "model/xgb"),
        ("--hydra-help", "Flags"),
        ("--info searchpath", "pkg://hydra.conf"),
        ("hydra/launcher=slurm --cfg hydra", "cpus_per_task: 5"),
        ("--cfg job --package selector", "k: ${study.k}"),
        ("--cfg job --package selector --resolve", "k: - 30 - 60 - 90"),
        ("-m model=rf,lr seed=3..5 model.max_depth=4 --cfg job -p model", "grid: {} max_depth: 4"),
        ("dataset=table --cfg all", "target: ???"),
    ],
)
def test_hydra_answers_questions_and_runs_nothing(command, shown, cli, tmp_path):
    assert shown in cli(command).out
    assert not list(tmp_path.iterdir())


def test_tab_completion(process):
    assert "hydra_bash_completion" in process("-sc install=bash").communicate()[0]
    for line, word in (("model=x", "model=xgb"), ("cv.out", "cv.outer_folds=")):
        environment = os.environ | {"COMP_LINE": f"python run.py {line}"}
        assert process("-sc query=bash", env=environment).communicate()[0].split() == [word]


def test_globs_and_the_search_path_find_options(tmp_path):
    save(tmp_path / "model" / "lda.yaml", "_target_: sklearn.discriminant_analysis.LinearDiscriminantAnalysis")
    plan = make_plan(Request([f"hydra.searchpath=[file://{tmp_path}]", "model=glob([l*,s*],exclude=st*)"], True))
    assert [job.choices["model"] for job in plan.jobs] == ["lda", "lr", "search_forest", "svm"]


def test_another_primary_config(cli, table, tmp_path):
    text = "defaults: [config, override dataset: table, override model: gnb, _self_]\nseed: 7\n"
    save(tmp_path / "mine" / "study_a.yaml", text + "dataset: {path: cohort.csv, target: y}\n")
    for flag in ("--config-dir", "--config-path"):
        folder = cli(f"{flag} mine --config-name study_a cv.outer_folds=2").folder
        assert pd.read_csv(folder / "0_gnb" / "folds.csv")["seed"].tolist() == [7, 7]
    (folder / "0_gnb" / "manifest.json").unlink()
    assert "1 of 1 jobs are left" in cli(["resume", folder]).err


@pytest.mark.parametrize("launcher", ["basic", "joblib"])
def test_values_that_differ_by_job_are_resolved_for_each_and_their_seeds_are_pooled(launcher, process, table, tmp_path):
    save(
        tmp_path / "mine" / "model" / "own.yaml",
        f"_target_: {own.__name__}.Noting\nnote: ${{hydra:runtime.output_dir}}/s${{seed}}.txt",
    )
    running = process(
        f"-m -cd mine {table} model=own cv.outer_folds=2 seed=1..2 hydra.sweep.dir=s hydra/launcher={launcher}"
    )
    assert "own reaches ROC-AUC" in " ".join(running.communicate()[0].split())
    (summary,) = pd.read_csv(tmp_path / "s" / "summary.csv").itertuples()
    assert (summary.configuration, summary.evaluation, summary.n_folds) == ("model=own", "nested", 4)
    assert sorted(str(each.relative_to(tmp_path)) for each in tmp_path.rglob("s?.txt")) == [
        "s/0_seed-1/s1.txt",
        "s/1_seed-2/s2.txt",
    ]


def test_the_seed_can_choose_the_table(cli, tmp_path):
    for seed in (1, 2):
        cohorts.frame(60 + seed).to_csv(tmp_path / f"t{seed}.csv", index=False)
    out = cli(f"-m dataset=table 'dataset.path=t${{seed}}.csv' dataset.target=y {QUICK} seed=1,2").out
    assert "t1: 61 rows" in out
    assert "t2: 62 rows" in out


def test_a_jobs_own_hydra_folder_reruns_that_job_alone(cli, table, tmp_path, monkeypatch):
    save(tmp_path / "mine" / "experiment" / "two.yaml", "# @package _global_\nsweep: [{model: 'gnb,lr', seed: 1..2}]")
    job = cli(f"-cd mine {table} experiment=two model.C=3 cv.outer_folds=2").folder / "3_lr-seed-2"
    stored = yaml.safe_load((job / ".hydra" / "hydra.yaml").read_text())["hydra"]
    assert (stored["job"]["num"], stored["runtime"]["output_dir"], "launcher" in stored) == (3, str(job), True)
    assert (job / "hwad.log").read_text().count("nested fold") == 2
    again = cli(["--config-path", job / ".hydra", "--config-name", "config", "hydra.run.dir=again"]).folder
    assert again.name == "again"
    assert [each["folder"] for each in json.loads((again / "sweep.json").read_text())["jobs"]] == ["0_lr"]
    typed = cli(["-cd", "mine", *yaml.safe_load((job / ".hydra" / "overrides.yaml").read_text())]).folder
    for folder in (again, typed):
        assert (folder / "0_lr" / "predictions.csv").read_bytes() == (job / "predictions.csv").read_bytes()
    assert "--config-path" in cli(["--config-dir", job / ".hydra"], code=2).err


def test_the_folders_name_can_hold_the_typed_values(cli, table):
    assert cli(f"{table} {QUICK} seed=7 'hydra.run.dir=${{dataset.target}}_${{seed}}'").folder.name == "y_7"
    assert cli(f"{table} 'hydra.run.dir=${{nope}}'", code=2).err.count("\n") == 1


def test_callbacks_surround_each_job_and_the_sweep(cli, table, tmp_path):
    callback = f"+hydra.callbacks.diary._target_={own.__name__}.Diary +hydra.callbacks.diary.path=diary"
    folder = cli(f"-m {table} {QUICK} seed=1,2 {callback}").folder
    first, second = (pd.read_csv(each)["roc_auc"].mean() for each in sorted(folder.glob("*/folds.csv")))
    jobs = ["1 starts, done: False", f"1 ends {first:.6f}", "2 starts, done: False", f"2 ends {second:.6f}"]
    assert (tmp_path / "diary").read_text().splitlines() == ["sweep starts", *jobs, "sweep ends, report: True"]
    cli(f"{table} {QUICK} {callback} hydra.job.chdir=true")
    assert (tmp_path / "diary").read_text().splitlines()[-1] == "run ends COMPLETED"


@pytest.mark.parametrize(
    "typed",
    [
        ["model=rf", "model.max_depth=3", "+model.min_samples_leaf=2"],
        ["model=knn", "model.grid={p:[1,2]}", "~threshold.ties"],
        [
            "dataset=adni",
            "dataset.classes={é:[CN],'no':[AD]}",
            "dataset.missing_values.tau (pg)=-9",
            "dataset.positive=true",
        ],
    ],
)
def test_plain_hydra_composes_the_same_job_from_its_overrides(typed):
    (job,) = make_plan(Request(typed)).jobs
    composed = without_hydra(compose("config", job.plain), resolve=True)
    assert {key: composed[key] for key in job.config} == job.config


PIECES = st.sampled_from([*"a1 é認'\"\\,:[]{}=()$~", "true", "null"])
TEXT = st.lists(PIECES, min_size=1, max_size=5).map("".join).filter(lambda text: "${" not in text)


@given(st.one_of(TEXT, st.dictionaries(TEXT, st.lists(TEXT, max_size=2), max_size=2)))
def test_any_text_reaches_the_config_as_it_was_typed(value):
    apply(cfg := OmegaConf.create({"key": None}), [override_text("", "key", value)])
    assert OmegaConf.to_container(cfg, resolve=True)["key"] == value


def test_a_config_that_is_not_utf_8_is_shown_by_its_line(cli, table, tmp_path):
    (tmp_path / "mine" / "model").mkdir(parents=True)
    (tmp_path / "mine" / "model" / "old.yaml").write_text("# Le modèle\n_target_: sklearn.svm.SVC", encoding="cp1252")
    error = cli(f"--config-dir mine {table} model=old", code=2).err
    assert "# Le mod" in error
    assert "Save it as UTF-8" in error
