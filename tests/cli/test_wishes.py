import re
import shlex
from importlib.util import find_spec

import numpy as np
import pytest
from sklearn.metrics import get_scorer_names

from hwad.cli import descriptions, wishes
from hwad.cli.arguments import COMMANDS, parse_arguments
from hwad.cli.build import Builder, build_protocol
from hwad.cli.commands import request_of
from hwad.cli.plan import make_plan
from hwad.cli.routes import _folded
from tests import cohorts
from tests.conftest import call

TABLES = [*wishes.OPTIONS.values(), wishes.NUMBERS, wishes.KEYS, wishes.COMMANDS]
ROUTES = sorted({route for table in TABLES for route in table.values()})
OWN_FILE = re.compile(r"ave (\{.*\}) as (mine/\S+\.yaml), and add `([^`]+)`")
OWN_FILES = [match.groups() for route in ROUTES if (match := OWN_FILE.search(route))]
TYPED = sorted({each for route in ROUTES for each in re.findall("`([^`]+)`", route) if "--config-dir" not in each})
SUBCOMMANDS = [each for each in TYPED if each.split()[0] in COMMANDS]
FLAGS = [each for each in TYPED if each.startswith("--")]
OVERRIDES = [each for each in TYPED if each not in SUBCOMMANDS + FLAGS]
# What a user would put in place of a placeholder, by key.
FILLED = {
    "dataset.path": "cohort.csv",
    "dataset.group": "person",
    "dataset.site": "site",
    "dataset.date": "seen",
    "dataset.time": "years",
    "dataset.drop": "[age]",
    "confounders.columns": "[age]",
    "selector.always": "[age]",
    "cv.test_size": "0.3",
}


def write_table(file, seed=0):
    table = cohorts.frame(seed=seed)
    random, rows = np.random.default_rng(seed), np.arange(len(table))
    table = table.assign(
        age=random.normal(70, 5, len(rows)),
        sex=random.choice(["f", "m"], len(rows)),
        site=random.choice(["a", "b"], len(rows)),
        seen=[f"{year}-01-15" for year in random.integers(2000, 2020, len(rows))],
        years=random.uniform(0.5, 6, len(rows)),
        score=table["x1"] + random.normal(size=len(rows)),
        status=random.choice([0, 1, 1, 2], len(rows)),
        person=[f"p{100 * seed + each}" for each in random.permutation(rows)],
    )
    table.loc[::15, "x2"] = np.nan
    table.to_csv(file, index=False)


def completed(typed):
    """The words of a route with its placeholders filled, and with a table and a quick model where it names none."""
    defaults = {"dataset": "table", "dataset.path": "cohort.csv", "dataset.target": "y", "model": "lr"}
    if "outcome=regression" in typed:
        defaults["dataset.target"] = "score"
    if "outcome=progression" in typed:
        defaults |= {"dataset.time": "years", "outcome.event": "1", "outcome.horizon": "3"}
    if "outcome.competing" in typed:
        defaults["dataset.target"] = "status"
    words = []
    for word in shlex.split(typed):
        key, _, value = word.partition("=")
        is_placeholder = value in {"N", "VALUE", "FILE", "COLUMN"}
        words.append(f"{key}={(FILLED | defaults).get(key, 3)}" if is_placeholder else word)
    if re.search("dataset=(?!table)", typed):
        return words
    keys = {word.partition("=")[0] for word in words}
    return words + [f"{key}={value}" for key, value in defaults.items() if key not in keys]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wishes")
    write_table(folder / "cohort.csv")
    return folder


@pytest.mark.parametrize("typed", OVERRIDES)
def test_a_route_of_overrides_builds_its_experiment(typed, folder, monkeypatch):
    for option, library in {"fnn": "keras_tuner", "optuna": "optuna", "smote": "imblearn"}.items():
        if option in typed:
            pytest.importorskip(library)
    monkeypatch.chdir(folder)
    job = make_plan(request_of(parse_arguments(completed(typed)))).jobs[0]
    if job.choices["dataset"] == "adni":
        assert build_protocol(job.config)  # Its table is not ours to ship.
    else:
        assert Builder().experiment(job.config, job.choices)


@pytest.mark.parametrize(("content", "file", "typed"), OWN_FILES, ids=[file for _, file, _ in OWN_FILES])
def test_a_route_through_a_file_of_your_own_runs(content, file, typed, cli, tmp_path):
    if not find_spec(package := re.search(r"_target_: (\w+)", content)[1]):
        pytest.skip(f"{package} is not installed")
    write_table(tmp_path / "cohort.csv")
    (tmp_path / file).parent.mkdir(parents=True)
    (tmp_path / file).write_text(content)
    quick = ["model.grid={}", "workers=1", "cv.inner_folds=2"]
    quick += [] if "cv=" in typed else ["cv=holdout", "cv.nested=false"]
    quick += [] if "selector=" in typed else ["selector=none"]
    assert (cli(completed(typed) + quick).folder / "report.html").exists()


def test_a_route_that_is_a_command_runs(folder):
    sweep = call([*completed("explainer=shap"), "workers=1"], folder).folder
    assert call(completed("fit --out saved.hwad workers=1"), folder).code == 0
    write_table(folder / "others.csv", seed=1)
    job = next(sweep.glob("0_*"))
    filled = {"SWEEP": sweep, "JOB": job, "ID": "p1", "MODEL": "saved.hwad", "FILE": "others.csv"}
    for typed in SUBCOMMANDS:
        for earlier in folder.glob("model.hwad*"):
            earlier.unlink()
        words = completed(typed) if typed.startswith(("fit", "audit")) else typed.split()
        result = call([filled.get(word, word) for word in words], folder)
        assert result.code == 0, f"{typed}: {result.err}"


@pytest.mark.parametrize("typed", FLAGS)
def test_a_route_that_is_a_flag_answers(typed, process):
    running = process(typed)
    assert running.communicate()[0]
    assert running.returncode == 0


def test_no_wish_is_listed_twice_or_has_the_name_of_something_real():
    real = {group: list(descriptions.options_of(group)) for group in wishes.OPTIONS}
    real["scoring"] += get_scorer_names()
    tables = [(table, real[group]) for group, table in wishes.OPTIONS.items()]
    tables += [(wishes.COMMANDS, COMMANDS), (wishes.KEYS | wishes.GROUP_NAMES, descriptions.groups())]
    for table, taken in tables:
        names = [_folded(name) for names in table for name in names.split()]
        assert [name for name in names if names.count(name) > 1 or name in map(_folded, taken)] == []
    assert set(wishes.GROUP_NAMES.values()) <= set(descriptions.groups())


@pytest.mark.parametrize(
    ("typed", "route"),
    [
        ("model=lightgbm", "lightgbm.LGBMClassifier"),
        ("model=random_forest", "`model=rf`"),
        ("model=RandomForestClassifier", "`model=rf`"),
        ("model=XGBClassifier", "`model=xgb`"),
        ("model=cnn", "no networks for images"),
        ("model=tabpfn", "add your own as model/NAME.yaml"),
        ("outcome=survival", "outcome=progression"),
        ("cv=10", "cv.outer_folds=N"),
        ("cv=null", "cannot be null"),
        ("cv.n_splits=10", "cv.outer_folds=10"),
        ("calibration=false", "`calibration=none`"),
        ("harmonization=combat", "`harmonisation=combat`"),
        ("n_jobs=4", "workers=N"),
        ("+random_state=1", "`seed=1`"),
        ("metric=f1", "`scoring=f1`"),
        ("scoring=AUC", "`scoring=roc_auc`"),
        ("imputer=mice", "IterativeImputer"),
        ("'dataset=my cohort.csv'", "dataset=table dataset.path='my cohort.csv'"),
        ("audit my.xlsx", "dataset.path=my.xlsx"),
        ("target=dx", "dataset.target=dx"),
        ("model.C=3", "+model.C=VALUE"),
        ("report=pdf", "report.html"),
        ("--model logistic", "`model=lr`"),
        ("--seed=1", "`seed=1`"),
        ("--gpu", "no GPU"),
        ("report", "compare SWEEP"),
        ("cross-validate", "needs no command"),
    ],
)
def test_a_wish_gets_its_route_in_one_line_and_no_spelling(typed, route, cli):
    error = cli(typed, code=2).err
    assert route in error
    assert "Did you mean" not in error
    assert error.count("\n") == 1


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("model=svn", "svm"),
        ("model=xbg", "xgb"),
        ("model=RF", "rf"),
        ("cv=hold-out", "holdout"),
        ("cv.outer=3", "cv.outer_folds"),
        ("dataset.grup=a", "dataset.group"),
        ("compair", "compare"),
    ],
)
def test_a_typo_keeps_its_spelling_suggestion(typed, meant, cli):
    assert f"Did you mean '{meant}'?" in cli(typed, code=2).err


@pytest.mark.parametrize("typed", ["model=isolation_forest", "import", "cv=leave_site_out cv.outer_folds=3"])
def test_another_word_is_not_taken_for_a_typo(typed, cli):
    assert "Did you mean" not in cli(typed, code=2).err
