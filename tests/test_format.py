"""What a release saved must open, whole, in every later one. Never regenerate these synthetic fixtures."""

from pathlib import Path

import pandas as pd
import pytest

import hwad

FIXTURES = Path(__file__).parent / "fixtures" / "format_1"


def test_a_stored_sweep_gives_its_stored_summaries(cli, tmp_path):
    result = cli(["compare", FIXTURES / "sweep"])
    assert "These figures lack" not in result.out
    for name in ("summary.csv", "pairwise.csv", "importance.csv"):
        stored = pd.read_csv(FIXTURES / "sweep" / name)
        found = pd.read_csv(result.folder / name)[stored.columns]
        # Intervals and tests are computed anew, by the current method.
        computed = stored.columns[stored.columns.str.contains(r"ci_(?:low|high)$|^p$|^p_holm$")]
        pd.testing.assert_frame_equal(found.drop(columns=computed), stored.drop(columns=computed))
        assert found[computed].notna().all(axis=None)
    assert {"permutation_test.csv", "learning_curve.csv", "subgroups.csv"} <= {
        each.name for each in result.folder.glob("tables/*")
    }
    cli(["waterfall", FIXTURES / "sweep" / "0_lr", "1", "--out", "one.png"])
    assert (tmp_path / "one.png").exists()


def test_a_stored_model_keeps_its_checks(cli, tmp_path):
    model, table = FIXTURES / "boosting.hwad", pd.read_csv(FIXTURES / "visits.csv", dtype={"subject": str})
    assert "also in training" in cli(["validate", model, FIXTURES / "visits.csv"], code=2).err
    table.assign(x0=table["x0"] + 1).to_csv(tmp_path / "later.csv", index=False)
    assert "48 of 48 rows have the 'subject' of a training" in cli(["validate", model, "later.csv"], code=2).err


@pytest.mark.parametrize(
    "name", ["stacking", "auto", "boosting", pytest.param("fnn", marks=pytest.mark.xdist_group("keras"))]
)
def test_a_stored_model_gives_its_stored_predictions(name):
    found = hwad.load_model(FIXTURES / f"{name}.hwad").predict(FIXTURES / "synthetic.csv")
    stored = pd.read_csv(
        FIXTURES / f"{name}.csv", dtype={"id": str, "decision": str, "flag": str}, keep_default_na=False
    )
    pd.testing.assert_frame_equal(found[stored.columns], stored, check_dtype=False, atol=1e-6)
