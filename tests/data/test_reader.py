"""A table as people save it gives the clean table's Dataset, or an error that names the place."""

import re

import numpy as np
import pandas as pd
import pytest

import hwad
from hwad import HwadError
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


def test_size_limits_are_refused(tmp_path):
    with (path := tmp_path / "big.csv").open("wb") as file:
        file.truncate(2**30 + 1)
    with pytest.raises(HwadError, match="limit of 1 GiB"):
        hwad.load_table(path, "y")
    path.write_text("a,y\n" + "1,0\n" * 200_001)
    with pytest.raises(HwadError, match="200,000 rows"):
        hwad.load_table(path, "y")
