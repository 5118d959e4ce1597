"""What a release saved must open, whole, in every later one. Never regenerate these synthetic fixtures."""

import json
import re
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from sklearn.tree._tree import Tree

import hwad
from hwad.deploy.parts import parts_of
from hwad.results.versions import installed

FORMAT_1 = Path(__file__).parent / "fixtures" / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")
FORMAT_3 = FORMAT_1.with_name("format_3")
# Models of format 3, each saved under the versions that its name gives. write.py made them.
LIBRARIES = FORMAT_1.with_name("libraries")
SWEEPS = [FORMAT_1 / "sweep", FORMAT_2 / "sweep", FORMAT_3 / "sweep", FORMAT_3 / "sweep_of_scores"]


@pytest.mark.parametrize("folder", SWEEPS, ids=lambda folder: f"{folder.parent.name} {folder.name}")
def test_a_stored_sweep_gives_its_stored_summaries(folder, cli):
    result = cli(["compare", folder])
    assert "These figures lack" not in result.out
    for path in folder.glob("*.csv"):
        stored = pd.read_csv(path)
        found = pd.read_csv(result.folder / path.name)[stored.columns]
        # Intervals and tests are computed anew, by the current method.
        computed = stored.columns[stored.columns.str.contains(r"ci_(?:low|high)$|^p$|^p_holm$")]
        pd.testing.assert_frame_equal(found.drop(columns=computed), stored.drop(columns=computed))
        assert (found[computed].notna() >= stored[computed].notna()).all(axis=None)


def test_a_stored_sweep_keeps_its_evidence_and_its_methods(cli, tmp_path):
    result = cli(["compare", FORMAT_1 / "sweep"])
    assert (
        "of equal ones, the highest was taken. Held-out rows were explained"
        in (result.folder / "methods.txt").read_text()
    )
    assert {"permutation_test.csv", "learning_curve.csv", "subgroups.csv"} <= {
        each.name for each in result.folder.glob("tables/*")
    }
    cli(["waterfall", FORMAT_1 / "sweep" / "0_lr", "1", "--out", "one.png"])
    assert (tmp_path / "one.png").exists()


def test_a_partial_sweep_of_format_1_resumes_with_its_own_defaults(cli, tmp_path, monkeypatch):
    # `resume` sets the sweep's own data folder, which must not outlast this test.
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    folder = shutil.copytree(FORMAT_1 / "sweep", tmp_path / "sweep")
    versions = json.loads((folder / "sweep.json").read_text())["jobs"][0]["versions"]
    for file in (folder / "sweep.json", *folder.glob("*/manifest.json")):
        text = file.read_text().replace("/study", str(FORMAT_1))
        # A sweep resumes only under the versions with which it began.
        for name, version in versions.items():
            text = text.replace(f'"{name}": "{version}"', f'"{name}": "{installed(name)}"')
        file.write_text(text)
    shutil.rmtree(folder / "0_lr")
    cli("resume sweep +hydra.job.env_set.ALONE=1")
    again = cli("--config-path sweep/0_lr/.hydra").folder
    for each in (folder, again):
        found, stored = (pd.read_csv(one / "0_lr" / "predictions.csv") for one in (each, FORMAT_1 / "sweep"))
        pd.testing.assert_frame_equal(found, stored, atol=1e-9)


def test_a_stored_model_keeps_its_checks(cli, tmp_path):
    model, table = FORMAT_1 / "boosting.hwad", pd.read_csv(FORMAT_1 / "visits.csv", dtype={"subject": str})
    assert "also in training" in cli(["validate", model, FORMAT_1 / "visits.csv"], code=2).err
    table.assign(x0=table["x0"] + 1).to_csv(tmp_path / "later.csv", index=False)
    assert "48 of 48 rows have the 'subject' of a training" in cli(["validate", model, "later.csv"], code=2).err


def test_a_model_of_format_2_knows_rounded_rows_and_other_spellings_of_an_id(cli, tmp_path):
    model, table = FORMAT_2 / "forest.hwad", pd.read_csv(FORMAT_2 / "synthetic.csv")
    table.drop(columns="subject").round(2).to_csv(tmp_path / "rounded.csv", index=False)
    assert "Every row of rounded.csv is left out" in cli(["validate", model, "rounded.csv"], code=2).err
    table.assign(m0x=table["m0x"] + 1).to_csv(tmp_path / "later.csv", index=False)
    assert "60 of 60 rows have the 'subject' of a training" in cli(["validate", model, "later.csv"], code=2).err


@pytest.mark.parametrize(
    "model",
    [
        *(FORMAT_1 / f"{name}.hwad" for name in ("stacking", "auto", "boosting")),
        pytest.param(FORMAT_1 / "fnn.hwad", marks=pytest.mark.xdist_group("keras")),
        FORMAT_2 / "forest.hwad",
        *(FORMAT_3 / f"{name}.hwad" for name in ("cox", "hazards", "score")),
        *(LIBRARIES / f"trees_sklearn_{version}.hwad" for version in ("1.9", "1.10")),
    ],
    ids=lambda model: model.stem,
)
def test_a_stored_model_gives_its_stored_predictions(model):
    assert_stored_predictions(model)


def assert_stored_predictions(model, trusted=()):
    found = hwad.load_model(model, trusted).predict(model.with_name("synthetic.csv"))
    stored = pd.read_csv(
        model.with_suffix(".csv"), dtype={"id": str, "decision": str, "flag": str}, keep_default_na=False
    )
    pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "library", "misreading", "needed"),
    [
        ("calibrated", "scikit-learn", r"1\.10\.", "1.9.1"),
        ("categories", "scikit-learn", r"1\.9\.", "1.10.0"),
        ("dropout", "xgboost", r"3\.[23]\.", "3.4.1"),
    ],
)
def test_a_model_that_another_library_would_misread_names_its_version(name, library, misreading, needed):
    model, trusted = LIBRARIES / f"{name}.hwad", ["sklearn.utils.validation.check_array"]
    if re.match(misreading, installed(library)):
        with pytest.raises(hwad.HwadError, match=f"does not open under .*{library} {misreading}.*{library}=={needed}"):
            hwad.load_model(model, trusted)
    else:
        assert_stored_predictions(model, trusted)


def changed_copy(model, path, change):
    with zipfile.ZipFile(model) as source, zipfile.ZipFile(path, "w") as target:
        for name in source.namelist():
            target.writestr(name, change(name, source.read(name)))
    return path


@pytest.mark.parametrize(
    ("saved", "message"), [("1.2.0", "where scikit-learn==1.2.0 is"), (installed("scikit-learn"), "is damaged")]
)
def test_a_failure_is_put_down_to_the_version_only_if_that_differs(saved, message, tmp_path):
    def change(name, content):
        if name == "model.json":
            about = json.loads(content)
            about["entry"]["versions"] = {"scikit-learn": saved}
            return json.dumps(about)
        return b"unreadable" if name == "fitted.skops" else content

    with pytest.raises(hwad.HwadError, match=message):
        hwad.load_model(changed_copy(FORMAT_3 / "cox.hwad", tmp_path / "m", change))


@pytest.mark.parametrize("version", ["1.9", "1.10"])
def test_a_broken_link_is_damage_under_any_version(version, tmp_path):
    model = hwad.load_model(LIBRARIES / f"trees_sklearn_{version}.hwad")
    tree = next(part for part in parts_of(model.trained) if isinstance(part, Tree) and part.node_count > 1)
    state = tree.__getstate__()
    state["nodes"]["right_child"][0] = 10**7
    tree.__setstate__(state)
    model.save(tmp_path / "m")
    with pytest.raises(hwad.HwadError, match=r"is damaged.*links to a node"):
        hwad.load_model(tmp_path / "m")
