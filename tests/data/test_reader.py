"""A table as people save it gives the clean table's Dataset, or an error that names the place."""

import gc
import re

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import pytest

import hwad
from hwad import HwadError
from hwad.data.reading.files import read_cells
from hwad.data.reading.frames import cells_of_frame
from tests import cohorts


def clean():
    table = cohorts.frame(40, 3).assign(sex=["Féminin", "Male"] * 20, volume=np.arange(40) % 7 * 1000.5 + 1200)
    table.insert(0, "ID", [f"{number:03}" for number in range(40)])
    table.loc[3, "x1"] = np.nan
    return table.assign(y=np.where(table["y"], "AD", "Control"))


def csv(**options):
    return clean().to_csv(**{"index": False} | options)


SAVED = {
    "semicolons and decimal commas": lambda: csv(sep=";", decimal=",").encode(),
    "tabs": lambda: csv(sep="\t").encode(),
    "byte-order mark and CRLF": lambda: csv(lineterminator="\r\n").encode("utf-8-sig"),
    "Windows encoding": lambda: csv().encode("cp1252"),
    "UTF-16": lambda: csv(sep="\t").encode("utf-16"),
    "title rows": lambda: ("Memory clinic, 2024\n,,,,,,\n\n" + csv()).encode(),
    "empty rows and a footnote": lambda: (csv().replace("\n005", "\n\n,,,,,,\n005") + "\nSource: clinic\n").encode(),
    "stray spaces": lambda: csv().replace(",", " , ").encode(),
    "letter case": lambda: csv().replace(",y,", ",Y,").replace("AD", "ad", 2).replace("Male", "MALE", 1).encode(),
    "question marks": lambda: csv(na_rep="?").encode(),
    "pandas row names": lambda: csv(index=True).encode(),
    "R write.csv": lambda: csv(index=True, na_rep="NA", quoting=2).encode(),
    "R write.table": lambda: csv(index=True, index_label=False).encode(),
    "spaces": lambda: csv(sep=" ").encode(),
    "spaces that line the columns up": lambda: clean().to_string(index=False).encode(),
    "R write.table with spaces": lambda: csv(sep=" ", index=True, index_label=False, na_rep="NA", quoting=2).encode(),
    "summary rows": lambda: (
        csv() + "Min,-2,-2,-2,Control,,1200\nMax,3,3,3,AD,,7203\nMean (all),0,0,0,,,4e3\n"
    ).encode(),
    "trailing delimiters": lambda: csv().replace("\n", ",\n").encode(),
    "thousands": lambda: clean().assign(volume=clean()["volume"].map("{:,}".format)).to_csv(index=False).encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_text_forms_give_the_clean_result(form, tmp_path):
    (path := tmp_path / "t.csv").write_bytes(SAVED[form]())
    assert hwad.load_table(path, "y").digest == hwad.load_table(clean(), "y").digest


def test_workbooks_and_parquet_give_the_clean_result(tmp_path):
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        pd.DataFrame({"about": ["notes"], "by": ["the clinic"]}).to_excel(book, sheet_name="read me")
        clean().to_excel(book, sheet_name="data", index=False, startrow=2, startcol=1)
    clean().to_parquet(tmp_path / "t.parquet")
    expected = hwad.load_table(clean(), "y")
    assert expected.ids[7] == "007"
    assert {hwad.load_table(tmp_path / name, "y").digest for name in ("t.xlsx", "t.parquet")} == {expected.digest}


def edited_workbook(path, edit):
    clean().to_excel(path, index=False, startrow=1)
    book = openpyxl.load_workbook(path)
    book.active["A1"] = "A title across the table"
    book.active.merge_cells("A1:G1")
    edit(book.active)
    book.save(path)
    return path


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda sheet: sheet.cell(7, 4, "#DIV/0!"), "row 7, column 'x2': '#DIV/0!' is a spreadsheet error"),
        (lambda sheet: sheet.cell(7, 4, "=B7/C7"), "row 7, column 'x2': the formula has no stored result"),
        (lambda sheet: sheet.merge_cells("D6:D8"), "row 7, column 'x2': the cell is merged"),
    ],
)
def test_cells_that_only_look_empty_are_named(edit, message, tmp_path):
    path = edited_workbook(tmp_path / "t.xlsx", edit)
    with pytest.raises(HwadError, match=re.escape(message)):
        hwad.load_table(path, "y")
    assert hwad.load_table(path, "y", drop=["x2"]).digest == hwad.load_table(clean(), "y", drop=["x2"]).digest


def test_people_named_like_a_statistic_are_no_summary_rows():
    names = ["Min", *(first + last for first in "abcdefg" for last in "uvwxyz")][:39]
    for last in ("Max", "SD", "total"):
        assert len(hwad.load_table(clean().assign(ID=[*names, last]), "y").y) == 40


def test_frames_and_parquet_files_keep_their_types(tmp_path):
    table = clean().assign(
        apoe=pd.Categorical([0, 1, 2, 1] * 10),
        region=pd.Categorical(["NA", "EU"] * 20),
        stage=["1", "2", "3", "2", None] * 8,
        single=clean()["x0"].astype("float32"),
        counted=pd.array([1, None, 3, 4] * 10, "Int64"),
        raw=[b"a", b"\xff"] * 20,
        waited=pd.to_timedelta(np.arange(40) % 5 * 36, "h"),
    )
    table.to_parquet(tmp_path / "t.parquet")
    for source in (table, tmp_path / "t.parquet"):
        data = hwad.load_table(source, "y")
        assert set(data.schema.categories) == {"sex", "apoe", "region", "stage", "raw"}
        assert set(data.X["region"]) == {"NA", "EU"}
        np.testing.assert_array_equal(data.X["single"], table["single"])
        np.testing.assert_array_equal(data.X[["counted", "waited"]][:2], [[1, 0], [np.nan, 1.5]])


@pytest.mark.parametrize(
    "indexed",
    [
        lambda table: table,
        lambda table: table.set_index("code"),
        lambda table: table.set_index("code", drop=False),
        lambda table: table.set_index(["code", "x1"]).rename_axis([None, None]),
        lambda table: table.set_axis(pd.period_range("2019-10", periods=40, freq="M", name="seen")),
        lambda table: table.sample(frac=1, random_state=0),
    ],
)
def test_a_parquet_file_that_is_read_in_parts_gives_the_cells_of_its_frame(indexed, tmp_path, monkeypatch):
    extra = {"apoe": pd.Categorical([0, 1, 2, 1] * 10), "x0.next": [1.5, None] * 20, "code": np.arange(40) + 7}
    table = indexed(clean().assign(**extra))
    table.to_parquet(tmp_path / "t.parquet", row_group_size=15)
    expected = cells_of_frame(table, "t.parquet")
    monkeypatch.setattr("hwad.data.shelf.MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("hwad.data.reading.parquet.CELLS_AT_ONCE", 2 * len(table))
    found = read_cells(tmp_path / "t.parquet")
    assert (list(found.columns), found.categorical) == (list(expected.columns), expected.categorical)
    for name in found.columns:
        np.testing.assert_array_equal(found.values(name), expected.values(name))


def test_a_large_parquet_file_opens_without_its_index_and_with_nested_columns(tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.data.shelf.MOST_BYTES_IN_MEMORY", 0)
    monkeypatch.setattr("hwad.data.reading.parquet.CELLS_AT_ONCE", 1)
    frame = clean().assign(s=[{"x": 1}] * 40, **{"s.x": 2.0}).set_axis(pd.Index(list(map(str, range(40))), name="who"))
    whole = pyarrow.Table.from_pandas(frame)
    for table in (whole, whole.drop_columns("who")):
        pyarrow.parquet.write_table(table, tmp_path / "t.parquet")
        found = read_cells(tmp_path / "t.parquet")
        assert set(found.columns) == set(table.column_names)
        assert found.numbers("s.x").tolist() == [2] * 40


def with_cell(value):
    table = clean().astype(object)
    table.loc[5, "x2"] = value
    return table.to_csv(index=False)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (lambda: with_cell("refused"), "row 7, column 'x2': 'refused' is not a number"),
        (lambda: with_cell("<0.5"), "row 7, column 'x2'"),
        (lambda: with_cell("inf"), "row 7, column 'x2': 'inf' is infinite"),
        (lambda: with_cell("0,5"), "row 7, column 'x2': '0,5' has a decimal comma"),
        (lambda: with_cell(1e300), "beyond 1e38"),
        (lambda: csv().replace("x1", "x0"), "two columns are named 'x0'"),
        (lambda: csv().replace("x1", ""), "column 3 has values but no name"),
        (lambda: csv().replace("\n005,", "\n005,1,"), "row 7: 8 cells"),
        (lambda: "a;y\n" + "".join(f"1,{200 + row};{row % 2}\n" for row in range(20)), "dataset.decimal"),
        (lambda: csv().replace("\n030", '\n"030'), "row 32: a cell opens a quotation mark"),
        (lambda: clean().assign(x2=clean()["x2"].astype(str) + " pg/ml").to_csv(), "column 'x2'"),
        (lambda: clean().assign(x2=clean()["x2"].where(clean().index < 15, "not done")).to_csv(), "'not done'"),
        (lambda: with_cell("#DIV/0!"), "row 7, column 'x2': '#DIV/0!' is a spreadsheet error"),
        (lambda: csv().replace("Male", "#REF!", 1), "row 3, column 'sex': '#REF!' is a spreadsheet error"),
        (lambda: clean().assign(a=0, b=0).to_csv(index=False, header=False), "has no header"),
        (lambda: "", "is empty"),
        (lambda: "a,y\n", "no rows"),
        (lambda: "\0\1\2" * 50, "not a text table"),
        (lambda: csv().replace(",y,", ",yy,"), "Did you mean 'yy'"),
    ],
)
def test_what_is_ambiguous_or_broken_is_named(text, message, tmp_path):
    (path := tmp_path / "t.csv").write_text(text(), encoding="utf-8")
    with pytest.raises(HwadError, match=re.escape(message)):
        hwad.load_table(path, "y")


@pytest.mark.parametrize("name", ["t.xlsx", "t.parquet"])
def test_a_file_of_another_kind_is_refused(name, tmp_path):
    (path := tmp_path / name).write_text(csv())
    with pytest.raises(HwadError, match="Cannot read"):
        hwad.load_table(path, "y")


def test_arrow_reads_from_memory_of_its_own(tmp_path, monkeypatch):
    """If one of its threads lets go of a Python buffer while the interpreter exits, the process aborts."""
    held, read_csv = [], pyarrow.csv.read_csv

    def reading(source, *options):
        held.append((pyarrow.total_allocated_bytes() - before, source.size()))
        return read_csv(source, *options)

    monkeypatch.setattr(pyarrow.csv, "read_csv", reading)
    (tmp_path / "t.csv").write_text("a,b\n" + "1,2\n" * 1000)
    gc.collect()
    before = pyarrow.total_allocated_bytes()
    read_cells(tmp_path / "t.csv")
    ((allocated, size),) = held
    assert allocated >= size >= 4000


def test_size_limits_are_refused(tmp_path):
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(HwadError, match="limit of 1 GiB"):
        hwad.load_table(path, "y")
    path.write_text("a,y\n" + "1,0\n" * 200_001)
    with pytest.raises(HwadError, match="200,000 rows"):
        hwad.load_table(path, "y")


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_an_open_quote_swallows_no_rows_under_any_line_end(end, tmp_path):
    rows = [f"{number},{number % 2},fine" for number in range(30)]
    rows[20] = '20,0,"5 feet'
    (tmp_path / "t.csv").write_bytes(end.join(["x,y,note", *rows, ""]).encode())
    with pytest.raises(HwadError, match="row 22: a cell opens a quotation mark"):
        read_cells(tmp_path / "t.csv", ["y"])


@pytest.mark.parametrize("encodings", [("utf-8", "cp1252"), ("cp1252", "utf-8")])
def test_files_of_two_encodings_that_were_joined_are_refused(encodings, tmp_path):
    rows = "".join(f"{number},{number % 2},féminin\n" for number in range(10))
    (tmp_path / "t.csv").write_bytes(b"x,y,sex\n" + b"".join(map(rows.encode, encodings)))
    with pytest.raises(HwadError, match="mixes several text encodings"):
        read_cells(tmp_path / "t.csv", ["y"])
