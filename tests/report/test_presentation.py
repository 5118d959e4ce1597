"""A report reads like a paper's results, and its tables can be pasted into one."""

import html
import io
import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rich.console import Console
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import hwad
from hwad.report.blocks import Table
from hwad.report.brief import Brief
from hwad.report.cells import estimate, p_clause
from hwad.report.comparison import Comparison
from hwad.report.latex import latex
from hwad.report.references import REFERENCES
from hwad.results.sweep import load_sweep
from hwad.wording import MODELS, in_prose
from tests import cohorts
from tests.conftest import call

HOSTILE = ["*a & b_c%", "[#1] $x^{", "\\input{x} ~`<|>", "Aβ42 ≥ 5 µg", "Łódź\n\nþ", "患者 🙂", "\x07"]
CITATION = re.compile(r"[A-Z][a-z]+(?: et al\.| and [A-Z][a-z]+)? (?:19|20)\d\d")


def page_of(folder):
    return html.unescape(re.sub(r"base64,[^\"]*", "", (folder / "report.html").read_text()))


def figure_of(folder, name):
    return html.unescape((folder / "figures" / f"{name}.svg").read_text())


@pytest.fixture(scope="module")
def nine(tmp_path_factory):
    """Nine configurations on a wide table, in which the predictors that matter come last."""
    folder = tmp_path_factory.mktemp("nine")
    frame = cohorts.frame(120, 24)
    frame = frame[frame.columns[::-1]].assign(y=np.where(frame["y"], "AD", "CN"), age=np.arange(120) % 30 + 55.0)
    frame.loc[:6, "y"] = None
    frame.to_csv(folder / "cohort.csv", index=False)
    table = "dataset=table dataset.path=cohort.csv dataset.target=y"
    models = "model=gnb,lr,knn model.grid={} selector.k=3,4,6 selector.always=[x9] evidence.baseline=[x12]"
    words = "report.title=Memory report.question=Which report.names.AD=Dementia report.names.knn=MyNeighbours"
    result = call(f"-m {table} {models} {words}", folder)
    assert result.code == 0, result.err
    return result


def test_the_config_gives_the_title_and_names(nine):
    page = page_of(nine.folder)
    assert all(text in page for text in ("<title>Memory</title>", "<h1>Memory</h1>", "<dd>Which</dd>", "Dementia: "))
    assert ("MyNeighbours (3 predictors)" in page, "myNeighbours" in page) == (True, False)
    assert not re.search(r"(leads|with|of|for) (Naive|Logistic)", page)
    assert "model=knn selector.k=3" in pd.read_csv(nine.folder / "summary.csv")["configuration"].tolist()


def test_compare_renames_and_says_when_a_name_fits_nothing(cli):
    sweep = Path(__file__).parents[1] / "fixtures" / "format_1" / "sweep"
    result = cli(["compare", sweep, "--title", "<Ours>", "--name", "rf=Our Forest", "--name", "lrr=Line"])
    assert "<h1>&lt;Ours&gt;</h1>" in (result.folder / "report.html").read_text()
    assert "Our Forest" in figure_of(result.folder, "overview")
    assert "Nothing in these results is called 'lrr'. Did you mean 'lr'?" in result.out
    assert "called 'rf'" not in result.out
    assert "KEY=NAME" in cli(["compare", sweep, "--name", "rf"], code=2).err


def test_figures_and_tables_are_numbered_in_order_and_each_has_a_file(nine):
    page = page_of(nine.folder)
    for kind, files in (("Figure", "figures/*.pdf"), ("Table", "tables/*.csv")):
        numbers = list(map(int, re.findall(rf"<b>{kind} (\d+)\.</b>", page)))
        assert numbers == list(range(1, len(list(nine.folder.glob(files))) + 1))


def test_the_first_figure_has_every_model_and_the_curves_have_eight(nine):
    labels = pd.read_csv(nine.folder / "tables" / "performance.csv")["Model"].tolist()
    assert (len(labels), labels[-1]) == (10, "x12 alone")
    assert all(label in figure_of(nine.folder, "overview") for label in labels)
    for name in ("roc", "calibration", "decision"):
        assert [label in figure_of(nine.folder, name) for label in labels[:9]] == [True] * 8 + [False]


def test_the_flow_diagram_shows_who_was_left_out(nine):
    diagram = figure_of(nine.folder, "flow")
    assert all(words in diagram for words in ("In the file: 120 rows", "7 left out: no label", "Evaluated: 113 rows"))


def test_the_cohort_table_shows_demographics_forced_and_leading_predictors(nine):
    shown = pd.read_csv(nine.folder / "tables" / "cohort.csv")["Variable"].tolist()
    assert (shown[:2], set(shown[2:4]), set(shown[4:6])) == (["Rows", "age"], {"x9", "x12"}, {"x0", "x1"})
    assert len(shown) == 12


def test_csv_tables_hold_numbers_as_numbers(nine):
    for path in nine.folder.glob("tables/*.csv"):
        texts = pd.read_csv(path).drop(columns=["Item", "Seeds"], errors="ignore").select_dtypes(exclude="number")
        cells = texts.stack().dropna().astype(str)
        assert cells[cells.str.fullmatch(r"'.*|[-<>\d.]+( [(\[±].*)?")].tolist() == [], path
    performance = pd.read_csv(nine.folder / "tables" / "performance.csv")[:9]
    summary = pd.read_csv(nine.folder / "summary.csv")
    expected = summary[["roc_auc_mean", "roc_auc_ci_low", "roc_auc_ci_high"]].to_numpy()
    np.testing.assert_allclose(performance[["ROC-AUC", "ROC-AUC low", "ROC-AUC high"]], expected)


def test_the_methods_are_prose_with_a_reference_for_each_citation(nine):
    text, references = (nine.folder / "methods.txt").read_text().split("\nReferences\n")
    prose = " ".join(line for line in text.splitlines() if line.endswith("."))
    assert re.findall(r"[=\[\]{}_]|null|None", prose) == []
    assert {REFERENCES[each] for each in CITATION.findall(prose)} == set(references.splitlines())
    assert {paper for _, paper in MODELS.values() if paper} <= REFERENCES.keys()
    forest = {"_target_": "sklearn.ensemble.RandomForestClassifier", "n_estimators": 9, "max_depth": None}
    assert (
        in_prose(forest) == "a random forest (RandomForestClassifier; Breiman 2001; 9 trees, maximum depth unlimited)"
    )


def test_the_terminal_table_is_plain_in_a_pipe_and_reads_no_name_as_markup(cli, table):
    out = cli([*table.split(), "model=gnb", "report.names.gnb='[bold]Mine :smile:'"]).out
    assert re.search(
        r"Model ROC-AUC \(95% CI\) Accuracy .* \[bold\]Mine :smile: 0\.\d{3} \(0\.\d{3} to 0\.\d{3}\)", out
    )
    assert "\x1b" not in out


def test_a_narrow_terminal_gets_every_score_whole(nine):
    brief = Brief.of(Comparison([load_sweep(nine.folder)]))
    console = Console(width=50, record=True, file=io.StringIO())
    console.print(*(tables := brief.scores_within(50)))
    text = console.export_text()
    assert len(tables) > 1
    assert [each for each in [*brief.scores, *brief.scores.iloc[0, 1:]] if each not in text] == []


def test_a_p_value_is_never_shown_as_zero_or_one():
    assert list(map(p_clause, (0.0004, 0.05, 0.9996))) == ["p < 0.001", "p = 0.050", "p > 0.99"]


def test_an_adjusted_confounder_has_no_odds_ratio(tmp_path):
    table = cohorts.frame(150, 3).assign(sex=["f", "f", "m"] * 50)
    adjusted = hwad.Confounders("adjust", ["sex", "x2"])
    found = hwad.evaluate(LogisticRegression(), hwad.load_table(table, "y"), selector=None, confounders=adjusted)
    folder = found.save(tmp_path / "out").parent
    assert pd.read_csv(folder / "tables" / "odds_ratios.csv")["Predictor"].tolist() == ["x0", "x1"]
    assert "Confounders that were adjusted for" in page_of(folder)


def test_no_small_count_of_a_follow_up_follows_by_subtraction(tmp_path):
    table = cohorts.frame(200, 3).drop(columns="y").assign(status=[1] * 23 + [2] * 2 + [0] * 175)
    table["x0"] += table["status"] == 1
    table["years"] = np.where(table["status"], np.linspace(0.1, 39, 200), 6)
    outcome = hwad.Progression(event=1, competing=2, horizon=5)
    found = hwad.evaluate(GaussianNB(), hwad.load_table(table, "status", time="years", outcome=outcome))
    folder = found.save(tmp_path / "out").parent
    page = page_of(folder)
    assert "23 with the event by 5 years" in page
    assert "Of those without the event, <5 had a competing event and >4 were still followed." in page
    at_risk = [int(each) for each in re.findall(r">(\d\d+)</text>", figure_of(folder, "incidence"))]
    assert (len(at_risk), {each % 10 for each in at_risk}) == (15, {0})


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_the_latex_tables_compile_and_fit_their_pages(nine, tmp_path):
    rows = ({HOSTILE[0]: name, HOSTILE[1]: estimate(0.5, 0.25, 0.75)} for name in HOSTILE * 30)
    tables = [latex(Table("hostile", " ".join(HOSTILE), rows), HOSTILE[2])]
    tables += [path.read_text() for path in nine.folder.glob("tables/*.tex")]
    start = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    (tmp_path / "all.tex").write_text("\n\\clearpage\n".join([start, *tables, r"\end{document}"]), encoding="utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "all.tex"]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace", timeout=120)
    assert done.returncode == 0, done.stdout[-2000:]
    assert "Float too large" not in done.stdout
