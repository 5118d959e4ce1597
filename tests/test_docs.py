"""The manual's commands and code run: the tutorial as written, and the rest at a small size."""

import contextlib
import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from hwad.cli.plan import make_plan
from hwad.studies.adni.synthetic import synthetic_adni_table
from tests import cohorts

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(\w+) ?(\S*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SMALL = {"n_estimators": 3, "max_iter": 5, "trees": 2, "budget": 1, "outer_folds": 2, "samples": 300}


def follow(page, cli, folder):
    """Saves the page's files and runs its blocks in order. Returns what the commands printed."""
    printed = []
    for language, name, text in BLOCK.findall(page.read_text()):
        if name:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
        elif language == "python":
            with contextlib.chdir(folder):
                exec(text, {})
        elif language == "sh":
            printed += [cli(line.removeprefix("python run.py ")).out for line in text.splitlines()]
    return printed


def test_the_tutorial(cli, real, tmp_path):
    shutil.copy(real("heart_4sites.csv"), tmp_path)
    printed = " ".join(follow(ROOT / "docs" / "tutorial.md", cli, tmp_path))
    assert "626 of 920 rows left out: also in training" in printed
    assert pd.read_csv(tmp_path / "runs" / "external" / "summary.csv")["roc_auc_mean"][0] > 0.8
    assert "serious defects" in (tmp_path / "heart.hwad.card.md").read_text()


def shrink(config):
    for key, value in config.items():
        if key == "grid":
            config[key] = {
                name: [SMALL.get(name, values[0])] if isinstance(values, list) else values
                for name, values in value.items()
            }
        elif isinstance(value, dict):
            shrink(value)
        elif key in SMALL or (key == "permutations" and value):
            config[key] = SMALL.get(key, 2)


def small_plan(*arguments):
    """A few of the command's jobs, on this machine. The network has tests of its own."""
    plan = make_plan(*arguments)
    jobs = [job for job in plan.jobs if job.choices["model"] != "fnn"]
    plan.jobs = [jobs[index] for index in sorted({0, min(1, len(jobs) - 1), len(jobs) // 2, len(jobs) - 1})]
    plan.master.hydra.runtime.choices["hydra/launcher"] = "basic"
    for job in plan.jobs:
        shrink(job.config)
    return plan


@pytest.mark.xdist_group("shap")
@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if "```sh" in page.read_text() and page.stem != "tutorial"],
    ids=lambda page: page.stem,
)
def test_the_other_pages(page, cli, real, tmp_path, monkeypatch):
    for name in (
        "darwin.csv",
        "ad_csf.csv",
        "dermatology.csv",
        "heart_4sites.csv",
        "parkinsons.csv",
        "paquid_events.csv",
        "paquid_visits.csv",
        "parkinsons_updrs.tsv",
    ):
        shutil.copy(real(name), tmp_path)
    synthetic_adni_table(150).to_csv(tmp_path / "ADNIMERGE.csv", index=False)
    for seed, name in enumerate(["cohort", "new"]):
        table = cohorts.frame(seed=seed).assign(
            age=np.arange(90) % 30 + 55, education=np.arange(90) % 12, sex=["f", "m"] * 45
        )
        table.rename(columns={"y": "diagnosis"}).to_csv(tmp_path / f"{name}.csv", index=False)
    pd.read_csv(tmp_path / "cohort.csv").to_excel(tmp_path / "cohort.xlsx", index=False)
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    for module in ("commands", "execution"):
        monkeypatch.setattr(f"hwad.cli.{module}.make_plan", small_plan)
    if page.stem != "papers":
        monkeypatch.setattr("hwad.report.page._save_figures", lambda *_: None)
    assert all(follow(page, cli, tmp_path))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []
