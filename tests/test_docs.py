"""The manual's commands and code run, and print the figures that it quotes. tests/manual.py has the conventions."""

import re

import pandas as pd
import pytest

import hwad
from tests import manual
from tests.manual import PAGES, ROOT

# These share a process with the other tests of SHAP, which is slow to import.
EXPLAINING = {"papers", "how-to", "extending"}


@pytest.fixture
def data(real):
    """The folder of the real tables, once each is known to be there."""
    (folder,) = {real(name).parent for name in manual.REAL_TABLES}
    return folder


@pytest.mark.parametrize(
    "page",
    [
        pytest.param(page, id=page.stem, marks=[pytest.mark.xdist_group("shap")] if page.stem in EXPLAINING else [])
        for page in PAGES
        if manual.runs_something(page)
    ],
)
def test_a_page_runs_and_prints_its_figures(page, data, tmp_path):
    for quote in manual.follow(page, tmp_path, data):
        assert quote.block["text"].strip(), "An output block is empty. Run `python -m tests.manual --update`."
        assert not quote.wrong_figures, f"See `python -m tests.manual --update`. The output is now:\n{quote.printed}"


@pytest.mark.parametrize(
    ("quoted", "wrong"),
    [
        ("Of 1,200 rows: AUC 0.861 (0.769 to 0.920), gain -0.012", []),
        ("In other words and fewer digits, 1200 rows of apoe4 give 0.86", []),
        ("AUC 0.862 (0.769 to 0.920)", ["0.862"]),
        ("AUC 0.861 (0.920 to 0.769)", ["0.769"]),
        ("gain 0.012", ["0.012"]),
        ("Of 1,201 rows, 1 is left", ["1,201", "1"]),
    ],
)
def test_figures_are_checked_and_words_are_not(quoted, wrong):
    assert manual.figures_not_in(quoted, "1,200 rows. ROC-AUC 0.861 (0.769 to 0.920), a gain of -0.012.") == wrong


def test_a_stale_quote_is_found_and_rewritten(data, tmp_path):
    page = tmp_path / "page.md"
    text = "```python\nprint('Left out\\n\\nAUC', 3 / 4)\n```\n\n```text 2\n{}\n```\n\nProse.\n\n```text\n7\n```\n"
    page.write_text(text.format("AUC 0.70"))
    quotes = manual.follow(page, tmp_path, data)
    assert [quote.wrong_figures for quote in quotes] == [["0.70"]]
    assert manual.with_printed(page.read_text(), quotes) == text.format("AUC 0.75")


def row_of(page, model):
    row = next(line for line in (ROOT / "docs" / page).read_text().splitlines() if f"(`{model}`) |" in line)
    return row.split("|")[2:-1]


def test_the_quickest_row_of_the_darwin_tables(cli, real):
    """The tables' other rows take minutes."""
    real("darwin.csv")
    folder = cli("-m dataset=darwin,darwin_realigned model=gnb seed=42..51").folder
    summary = pd.read_csv(folder / "summary.csv").sort_values("roc_auc_mean", ascending=False)
    ours = summary[["roc_auc_mean", "accuracy_mean", "brier_mean"]].iloc[0].tolist()
    assert not manual.figures_not_in(" ".join(row_of("papers.md", "gnb")[::2]), str(ours))
    both = summary[["roc_auc_mean", "roc_auc_ci_low", "roc_auc_ci_high"]].to_numpy().tolist()
    assert not manual.figures_not_in(" ".join(row_of("darwin-integrity.md", "gnb")), str(both))


def test_the_readme_links_to_every_page_of_the_site():
    """`mkdocs build --strict` checks the links between the pages."""
    links = set(re.findall(r"\]\((?!https?:)([^)#]+)", (ROOT / "README.md").read_text()))
    assert [link for link in links if not (ROOT / link).exists()] == []
    assert {f"docs/{page.name}" for page in PAGES if page.stem not in {"README", "index"}} <= links


def test_the_site_has_every_public_name_and_loads_nothing_from_elsewhere(tmp_path):
    from mkdocs.commands.build import build
    from mkdocs.config import load_config

    build(load_config(str(ROOT / "mkdocs.yml"), site_dir=str(tmp_path)))
    reference = (tmp_path / "api.html").read_text()
    assert [name for name in hwad.__all__ if not re.search(rf'id="hwad[\w.]*\.{name}"', reference)] == []
    outside = re.compile(r"""(?:\bsrc=|<link[^>]*href=|url\(|@import )["']?(?:https?:)?//""")
    assert [
        file.name
        for file in tmp_path.rglob("*")
        if file.suffix in {".html", ".css"} and outside.search(file.read_text())
    ] == []
