"""A file past a limit is refused before it is loaded, and one within the limits is not."""

import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
from sklearn.linear_model import LogisticRegression

import hwad
from hwad.data.reading.files import read_cells

SMALL = pd.DataFrame({"a": np.arange(40) % 7 / 2, "b": np.arange(40) % 5 / 4, "dx": [0, 1] * 20})
LONG = pd.DataFrame({"a": np.full(200_100, 0.5), "dx": 1})


@pytest.fixture
def never_loads(monkeypatch):
    def loading(*_, **__):
        raise AssertionError("The file was loaded.")

    for loader in ("charset_normalizer.from_bytes", "pandas.read_parquet", "hwad.data.reading.files.cells_of_frame"):
        monkeypatch.setattr(loader, loading)
    monkeypatch.setattr("hwad.data.reading.workbook.CalamineWorkbook", None)


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r", "cp1252"), ("\r\n", "utf-16")])
def test_a_text_file_with_too_many_rows(ending, encoding, tmp_path, never_loads):
    (tmp_path / "t.csv").write_bytes((f"a,dx{ending}" + f"0.12345678901234567890,1{ending}" * 200_100).encode(encoding))
    with pytest.raises(hwad.HwadError, match="limit of 200,000 rows"):
        hwad.load_table(tmp_path / "t.csv", "dx")


@pytest.mark.parametrize("name", ["t.parquet", "t.sav"])
def test_a_packed_file_with_too_many_rows(name, tmp_path, never_loads):
    LONG.to_parquet(tmp_path / name) if name == "t.parquet" else pyreadstat.write_sav(LONG, str(tmp_path / name))
    with pytest.raises(hwad.HwadError, match="limit of 200,000 rows"):
        hwad.load_table(tmp_path / name, "dx")


def workbook(path, cell, **attributes):
    SMALL.to_excel(path, index=False)
    book = openpyxl.load_workbook(path)
    for name, value in attributes.items():
        setattr(book.active[cell], name, value)
    book.save(path)
    return path


@pytest.mark.parametrize("cell", ["AZ1048576", "XFD5000"])
def test_a_stray_cell_far_from_the_table(cell, tmp_path, never_loads):
    with pytest.raises(hwad.HwadError, match=f"column {cell.rstrip('0123456789')}, past a workbook's limit"):
        hwad.load_table(workbook(tmp_path / "t.xlsx", cell, value="x"), "dx")


def test_a_sheet_with_too_many_rows(tmp_path, never_loads):
    with pytest.raises(hwad.HwadError, match="limit of 200,000 rows"):
        hwad.load_table(workbook(tmp_path / "t.xlsx", "A200100", value=1), "dx")


def test_a_workbook_that_unpacks_past_the_limit(tmp_path, monkeypatch, never_loads):
    monkeypatch.setattr("hwad.data.reading.limits.MAX_FILE_BYTES", 100_000)
    with zipfile.ZipFile(tmp_path / "t.ods", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("content.xml", "<row/>" * 50_000)
    with pytest.raises(hwad.HwadError, match=r"Unpacked, t\.ods is larger than the limit"):
        hwad.load_table(tmp_path / "t.ods", "dx")


def test_formatted_cells_empty_rows_and_lines_within_a_cell_do_not_count(tmp_path):
    clean = hwad.load_table(SMALL, "dx", independent=True)
    noted = SMALL.assign(note="a line\n" * 6000)
    (tmp_path / "t.csv").write_text(noted.to_csv(index=False) + ",,,\n" * 1_048_000)
    for path, drop in (
        (tmp_path / "t.csv", ["note"]),
        (workbook(tmp_path / "t.xlsx", "AZ1048576", number_format="0.0"), []),
    ):
        pd.testing.assert_frame_equal(hwad.load_table(path, "dx", drop=drop, independent=True).X, clean.X)


def test_a_table_to_predict_may_be_longer(tmp_path):
    LONG.to_parquet(tmp_path / "t.parquet")
    assert len(read_cells(tmp_path / "t.parquet")) == len(LONG)


def test_a_grid_is_counted_before_it_is_listed():
    grid = {"C": list(range(1, 1000)), "max_iter": list(range(1, 1000)), "tol": np.logspace(-6, -1, 99)}
    with pytest.raises(hwad.HwadError, match="98,802,099 combinations"):
        hwad.evaluate(LogisticRegression(), hwad.load_table(SMALL, "dx", independent=True), grid=grid)
