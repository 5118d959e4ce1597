"""What benchmarks/speed.py times. Slow presets are cut to a part that keeps each fit at its full size."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from hwad.data.location import data_folder
from hwad.studies.darwin.synthetic import synthetic_darwin_table
from tests import cohorts, plain
from tests.known_outcomes import FollowUps

DARWIN = str(data_folder().absolute() / "darwin.csv")
SEEDS = list(range(42, 52))
CATEGORICAL = ["PTGENDER", "PTEDUCAT", "PTETHCAT", "PTRACCAT", "PTMARRY", "APOE4"]
CSF = ["ABETA_bl", "TAU_bl", "PTAU_bl"]


@dataclass
class Case:
    """A command line, and the function of benchmarks/plain.py that does the same."""

    command: str
    plain: str | None = None
    options: dict = field(default_factory=dict)
    # Untimed steps that make the inputs.
    needs: tuple = ()
    fails: bool = False


@dataclass
class Against:
    """A command line, and as its baseline `others` of hwad's own that together give the same predictions."""

    command: str
    others: tuple
    needs: tuple = ()


@dataclass
class Inside:
    """A function of benchmarks/inside.py with its arguments."""

    arguments: str


def made(path, command):
    return lambda hwad, _: Path(path).exists() or hwad(command)


def exported(path, dataset):
    return made(path, f"export {dataset} --out {path}")


def handwriting(path, rows):
    """Synthetic rows with DARWIN's columns, which no tuning has seen."""
    return lambda *_: synthetic_darwin_table(max(rows, 20), seed=7)[:rows].to_csv(
        path, index=False, float_format="%.7g"
    )


def wide(*_):
    table = cohorts.frame(174, 4500).rename(columns={"y": "class"})
    table.assign(**{"class": table["class"].map({0: "H", 1: "P"}), "ID": range(174)}).to_csv("wide.csv", index=False)


def imbalanced(*_):
    table = cohorts.frame(1000, 120, signal=0.8, seed=7)
    table = table[(table["y"] == 0) | (table.index % 5 == 0)]
    labelled = table.drop(columns="y").assign(**{"class": table["y"].map({0: "H", 1: "P"}), "ID": table.index})
    labelled.to_csv("imbalanced.csv", index=False)


def with_sites(*_):
    table = cohorts.frame(5000, 100, signal=0.8, seed=7)
    sites = np.random.default_rng(7).integers(12, size=len(table))
    table.iloc[:, :100] += sites[:, None] / 12
    table.assign(site=sites).to_csv("sites.csv", index=False, float_format="%.5g")


def saved_models(hwad, baseline):
    if not Path("rf.hwad").exists():
        hwad("fit --out rf.hwad model=rf")
        baseline("fit", table=DARWIN, model="rf", out="rf.joblib")


def sweep(command, models, seeds=(42,), tables=(DARWIN,), needs=(), **options):
    return Case(command, "sweep", {"tables": tables, "models": models, "seeds": seeds, **options}, needs)


def adni(preset, models, participants=2399, extra="", **options):
    dataset = f"dataset=adni_synthetic dataset.participants={participants} {extra}"
    tables = [f"adni_{participants}_{each}_{bool(extra)}.csv" for each in ("true", "false")]
    needs = [
        exported(path, f"{dataset} dataset.cognition={each}")
        for path, each in zip(tables, ("true", "false"), strict=True)
    ]
    command = f"-m {preset} {dataset} dataset.cognition=true,false model={','.join(models)} cv.nested=false"
    return Case(
        command, "adni", {"tables": tables, "models": models, "categorical": CATEGORICAL} | options, tuple(needs)
    )


def selecting(selector, **options):
    models = ["lr", "svm", "knn", "gnb"]
    command = f"-m selector={selector} model={','.join(models)} seed=42..43"
    return Case(
        command, "selectors", {"table": DARWIN, "selector": selector, "models": models, "seeds": SEEDS[:2]} | options
    )


def scores(*_):
    table = cohorts.frame(200, 120, seed=7).drop(columns="y")
    table["x119"] = table.iloc[:, :8].sum(axis=1) + 2 * table["x119"]
    table.rename(columns={"x119": "score"}).to_csv("scores.csv", index=False)


def regression(model):
    return Case(
        f"-m dataset=table dataset.path=scores.csv dataset.target=score outcome=regression model={model} "
        "selector.k=[10,30,90] seed=42..46",
        "regression",
        {"table": "scores.csv", "model": model, "seeds": SEEDS[:5], "sizes": [10, 30, 90]},
        (scores,),
    )


def follow_ups(*_):
    """Without competing events, which scikit-survival does not have."""
    paquid = pd.read_csv(Path(DARWIN).with_name("paquid_events.csv"))
    paquid.replace({"status": {2: 0}}).to_csv("paquid.csv", index=False)
    X, y, _ = FollowUps(600, 1.5, 0.5).draw(600, np.random.default_rng(7))
    pd.DataFrame(X).add_prefix("m").assign(time=10 * y["time"], status=y["status"] % 2).to_csv(
        "follow_up.csv", index=False
    )


def survival(model, path, seeds):
    return Case(
        f"-m dataset=table dataset.path={path} dataset.target=status dataset.time=time outcome=progression "
        f"outcome.event=1 outcome.horizon=10 selector=none model={model} seed=42..{41 + seeds}",
        "survival",
        {"table": path, "model": model, "seeds": SEEDS[:seeds], "horizon": 10},
        (follow_ups,),
    )


def using_model(command, rows):
    function, table = command.split()[0], f"new_{rows}.csv"
    return Case(
        command.format(table),
        function,
        {"model": "rf.joblib", "table": table},
        (saved_models, handwriting(table, rows)),
    )


def plain_table(rows):
    return lambda *_: cohorts.frame(rows, 100, signal=0.8, seed=7).to_csv(
        f"{rows}.csv", index=False, float_format="%.5g"
    )


def on_every_core(command, needs=()):
    return Against(f"{command} cv=holdout cv.nested=false", (f"{command} cv=holdout cv.nested=false workers=1",), needs)


def sharing(command, key, values):
    return Against(f"-m {command} {key}={','.join(values)}", tuple(f"-m {command} {key}={each}" for each in values))


def table(path):
    return f"-m dataset=table dataset.path={path} dataset.target=class calibration=isotonic"


SPACE = {"max_depth": [2, 4, 8], "max_features": [2, 5, 10], "min_samples_leaf": [1, 2, 4, 8]}
EIGHTY = made("eighty", "experiment=darwin_models hydra.sweep.dir=eighty")
EXPLAINED = made("explained", "model=rf explainer=shap hydra.run.dir=explained")
CASES = {
    "main": sweep("-m model=rf,xgb seed=42..51", ["rf", "xgb"], SEEDS),
    "darwin_models, 10 seeds": sweep("experiment=darwin_models hydra.sweep.dir=eighty", plain.EIGHT, SEEDS),
    "nestkit, rf and xgb, 2 seeds": Case(
        "-m model=rf,xgb seed=42..43", "peer", {"table": DARWIN, "models": ["rf", "xgb"], "seeds": SEEDS[:2]}
    ),
    "one gnb job": sweep("model=gnb", ["gnb"]),
    "rf alone, 10 seeds": Case("-m model=rf seed=42..51"),
    "auto alone, 10 seeds": Case("-m model=auto seed=42..51"),
    "darwin_taskwise, task 7": sweep("experiment=darwin_taskwise selector.tasks=7", plain.EIGHT, tasks=[[7]]),
    "darwin_task_selection, nested, 2 folds": Case(
        "experiment=darwin_task_selection selector=gfs_sr selector.budget=7 cv=nested cv.outer_folds=2",
        "task_selection",
        {"table": DARWIN, "budget": 7, "outer": 2},
    ),
    "darwin_transfer": sweep(
        "experiment=darwin_transfer", ["lr", "svm", "rf", "xgb"], tasks=[[2, 5, 9, 10, 19, 21, 24], None]
    ),
    "darwin_shap": sweep("experiment=darwin_shap", ["rf", "xgb"], sizes=[[30, 60, 90], ["all"]], explain=True),
    "darwin_integrity, realigned, svm and et": sweep(
        "-m dataset=darwin_realigned model=svm,et",
        ["svm", "et"],
        tables=["realigned.csv"],
        needs=(exported("realigned.csv", "dataset=darwin_realigned"),),
    ),
    "selector, mutual_info": selecting("mutual_info"),
    "selector, mutual_info, against memory=": selecting("mutual_info", cached=True),
    "selector, lasso": selecting("lasso"),
    "selector, rfe": selecting("rfe"),
    "selector, mrmr": selecting("mrmr"),
    "selector, pca": selecting("pca", sizes=[2, 5, 10, 20]),
    "random search, rf, 10 trials": Case(
        "model=rf selector.k=30 search=random search.trials=10 "
        + " ".join(f"'++model.grid.{key}={values}'" for key, values in SPACE.items()),
        "random_search",
        {"table": DARWIN, "model": "rf", "seeds": [42], "space": SPACE, "trials": 10},
    ),
    "smote, lr and rf, 600 x 120": Case(
        f"{table('imbalanced.csv')} resampling=smote selector.k=[30,60,90] model=lr,rf",
        "smote",
        {"table": "imbalanced.csv", "models": ["lr", "rf"], "seeds": [42]},
        (imbalanced,),
    ),
    "permutations, lr, 20": Case(
        "model=lr evidence.permutations=20", "permutations", {"table": DARWIN, "model": "lr", "count": 20}
    ),
    "regression, rf, 200 x 119": regression("rf"),
    "regression, xgb, 200 x 119": regression("xgb"),
    "progression, cox, PAQUID": survival("cox", "paquid.csv", 10),
    "progression, cox, 600 x 10": survival("cox", "follow_up.csv", 10),
    "progression, rf, PAQUID": survival("rf", "paquid.csv", 1),
    "progression, rf, 600 x 10": survival("rf", "follow_up.csv", 2),
    "adni hold-out, rf": adni("", ["rf"]),
    "adni_paper hold-out, lr and svm, 800 people": adni(
        "experiment=adni_paper",
        ["lr", "svm"],
        800,
        "dataset.csf=categories",
        categorical=CATEGORICAL + CSF,
        scoring="accuracy",
    ),
    "adni_shap, lr and svm, 300 people": adni("experiment=adni_shap", ["lr", "svm"], 300, explain=True),
    "tuner, 3 trials of 5 executions": Inside("tuner 3"),
    "kernel SHAP, svm, DARWIN": Inside("kernel_shap svm darwin 20"),
    "kernel SHAP, svm, synthetic ADNI": Inside("kernel_shap svm adni 4"),
    "kernel SHAP, fnn, DARWIN": Inside("kernel_shap fnn darwin 8"),
    "kernel SHAP, fnn, synthetic ADNI": Inside("kernel_shap fnn adni 8"),
    "python, lr, 100 x 30": Inside("evaluate lr 100 30 1"),
    "python, rf, 300 x 60": Inside("evaluate rf 300 60 1"),
    "python, xgb, 3,000 x 100": Inside("evaluate xgb 3000 100 1"),
    "fit, rf": Case("fit --out timed.hwad model=rf", "fit", {"table": DARWIN, "model": "rf", "out": "timed.joblib"}),
    "predict, 1 row": using_model("predict rf.hwad {} --out out.csv --overwrite", 1),
    "predict, 100,000 rows": using_model("predict rf.hwad {} --out out.csv --overwrite", 100_000),
    "validate, 500 rows": using_model("validate rf.hwad {}", 500),
    "optuna, rf, 10 trials": Case("model=rf search=optuna search.trials=10 ++model.grid.min_samples_leaf=[1,2,4,8]"),
    "learning curve and baseline, rf": Case(
        "dataset=clinic_synthetic model=rf evidence.learning_curve=[0.25,0.5,0.75] evidence.baseline=[age,sex]"
    ),
    "combat, 12 sites left out, lr, 5,000 x 100": Case(
        "dataset=table dataset.path=sites.csv dataset.target=y dataset.site=site model=lr harmonisation=combat "
        "cv=leave_site_out",
        needs=(with_sites,),
    ),
    "compare, 80 jobs": Case("compare eighty", needs=(EIGHTY,)),
    "resume, 80 finished jobs": Case("resume eighty", needs=(EIGHTY,)),
    "audit command": Case("audit"),
    "export": Case("export dataset=darwin_realigned --out exported.csv"),
    "waterfall": Case("waterfall explained id_1 --out one.pdf", needs=(EXPLAINED,)),
    "help": Case("--help"),
    "config error": Case("cv.outer_fold=3", fails=True),
    "scale, 1,740 x 450, rf and xgb": sweep(
        f"{table('tall.csv')} model=rf,xgb", ["rf", "xgb"], tables=["tall.csv"], needs=(handwriting("tall.csv", 1740),)
    ),
    "scale, 174 x 4,500, rf and xgb": sweep(
        f"{table('wide.csv')} model=rf,xgb", ["rf", "xgb"], tables=["wide.csv"], needs=(wide,)
    ),
    "scale, 2,400 ADNI people, lr hold-out": Case(
        "dataset=adni_synthetic dataset.participants=2400 model=lr cv.nested=false"
    ),
    "scale, 24,000 ADNI people, lr hold-out": Case(
        "dataset=adni_synthetic dataset.participants=24000 model=lr cv.nested=false"
    ),
    **{
        f"scale, auto, {rows:,} x 100": Case(
            f"dataset=table dataset.path={rows}.csv dataset.target=y model=auto", needs=(plain_table(rows),)
        )
        for rows in (2000, 20_000)
    },
    "cores, hold-out, rf, synthetic ADNI": on_every_core("dataset=adni_synthetic model=rf"),
    "cores, hold-out, svm, synthetic ADNI": on_every_core("dataset=adni_synthetic model=svm"),
    "cores, hold-out, xgb, 20,000 x 100": on_every_core(
        "dataset=table dataset.path=20000.csv dataset.target=y model=xgb", (plain_table(20_000),)
    ),
    "cores, hold-out from Python, rf, synthetic ADNI": Inside("holdout rf"),
    "cores, network search, 40 trials": on_every_core("dataset=adni_synthetic model=fnn model.tuner.trials=40"),
    "sharing, three calibrations": sharing("model=rf,xgb seed=42..46", "calibration", ["isotonic", "sigmoid", "none"]),
    "scale, 80 gnb jobs": Case("-m model=gnb seed=1..80"),
    "scale, 800 gnb jobs": Case("-m model=gnb seed=1..800"),
    "audit, DARWIN": Inside("audit_darwin"),
    "audit, 5,000 x 100": Inside("audit 5000 100"),
    "audit, 50,000 x 100": Inside("audit 50000 100"),
    "audit, 200 x 2,000": Inside("audit 200 2000"),
    "audit, 200 x 20,000": Inside("audit 200 20000"),
    "full search, 100 trials of 5, both tables": Case(
        "-m dataset=adni_synthetic dataset.cognition=true,false model=fnn"
    ),
}
