"""A file past a limit is refused before it is loaded, and one within the limits is not."""

import gzip
import struct
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyreadstat
import pytest
import rdata
from sklearn.linear_model import LogisticRegression

import hwad
from hwad.data.reading.files import read_cells

FIXTURES = Path(__file__).parents[1] / "fixtures" / "formats"
SMALL = pd.DataFrame({"a": np.arange(40) % 7 / 2, "b": np.arange(40) % 5 / 4, "dx": [0, 1] * 20})
LONG = pd.DataFrame({"a": np.full(200_100, 0.5), "dx": 1})


@pytest.fixture
def never_loads(monkeypatch):
    def loading(*_, **__):
        raise AssertionError("The file was loaded.")

    for loader in (
        "charset_normalizer.from_bytes",
        "pandas.read_parquet",
        "hwad.data.reading.files.cells_of_frame",
    ):
        monkeypatch.setattr(loader, loading)
    monkeypatch.setattr("rdata.parser.parse_data", loading)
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


def ods(path, extra):
    """SMALL, followed by the `extra` rows. Each is its repeats, and the repeats of an empty and of a filled cell."""

    def cell(value, repeats=1):
        content = "" if value is None else f' office:value-type="string" office:string-value="{value}"'
        return f'<table:table-cell{content} table:number-columns-repeated="{repeats}"/>' if repeats else ""

    rows = [(1, "".join(map(cell, row))) for row in [list(SMALL), *SMALL.to_numpy()]]
    rows += [(repeats, cell(None, empty) + cell(1, full) + cell(None, 9000)) for repeats, empty, full in extra]
    table = "".join(f'<table:table-row table:number-rows-repeated="{n}">{row}</table:table-row>' for n, row in rows)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="data">{table}</table:table>')
    return path


def xlsb(path, extra):
    """SMALL, and in the `extra` row and column a cell of the given record type: 1 is empty, and 5 a number."""

    def record(kind, content=b""):
        return bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7]) + bytes([len(content)]) + content

    def text(value):
        return struct.pack("<I", len(value)) + value.encode("utf-16-le")

    def cell(row, column, kind, content):
        return record(0, struct.pack("<I13x", row)) + record(kind, struct.pack("<I4x", column) + content)

    cells = [cell(0, column, 6, text(name)) for column, name in enumerate(SMALL)]
    cells += [cell(row + 1, column, 5, struct.pack("<d", x)) for (row, column), x in np.ndenumerate(SMALL.to_numpy())]
    sheet = [record(129), record(148, bytes(16)), record(145), *cells, cell(*extra, bytes(8)), record(146), record(130)]
    with zipfile.ZipFile(path, "w") as archive:
        link = '<Relationships><Relationship Id="r" Target="worksheets/sheet1.bin"/></Relationships>'
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr(
            "xl/workbook.bin", record(156, bytes(8) + text("r") + text("data")) + record(144) + record(132)
        )
        archive.writestr("xl/worksheets/sheet1.bin", b"".join(sheet))
    return path


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda at: ods(at / "t.ods", [(1_048_000, 1, 0), (1, 51, 1)]), "row 1,048,042 and column AZ, past"),
        (lambda at: ods(at / "t.ods", [(90_000, 0, 702)]), "row 90,041 and column ZZ, past"),
        (lambda at: ods(at / "t.ods", [(200_100, 0, 3)]), "limit of 200,000 rows"),
        (lambda at: xlsb(at / "t.xlsb", (4999, 16383, 5)), "row 5,000 and column XFD, past"),
        (lambda at: xlsb(at / "t.xlsb", (200_100, 0, 5)), "limit of 200,000 rows"),
        # SMALL and one more cell, as the xlwt package writes them.
        (lambda _: FIXTURES / "stray.xls", "row 65,536 and column IV, past"),
        (lambda _: FIXTURES / "long.rda", "limit of 200,000 rows"),
        (lambda _: FIXTURES / "sequence.rda", "limit of 100,000,000 cells"),
    ],
)
def test_a_small_file_that_stands_for_a_huge_table(write, message, tmp_path, monkeypatch, never_loads):
    monkeypatch.setattr("hwad.data.reading.extents.BLOCK_BYTES", 37)
    with pytest.raises(hwad.HwadError, match=message):
        hwad.load_table(write(tmp_path), "dx")


def test_the_empty_cells_that_pad_a_sheet_do_not_count(tmp_path):
    clean = hwad.load_table(SMALL, "dx", independent=True)
    for path in (ods(tmp_path / "t.ods", [(1_048_000, 1, 0)]), xlsb(tmp_path / "t.xlsb", (1_048_575, 51, 1))):
        pd.testing.assert_frame_equal(hwad.load_table(path, "dx", independent=True).X, clean.X)


def test_the_sheets_of_a_workbook_count_together(tmp_path, never_loads):
    book = openpyxl.Workbook()
    for name in "ab":
        book.create_sheet(name)["ZZ20000"] = 1
    book.save(tmp_path / "t.xlsx")
    with pytest.raises(hwad.HwadError, match="past a workbook's limit"):
        hwad.load_table(tmp_path / "t.xlsx", "dx")


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2", "xz"])
def test_an_r_file_with_too_many_rows(compression, tmp_path, never_loads):
    rdata.write_rds(tmp_path / "t.rds", SMALL, compression=compression)
    with pytest.raises(hwad.HwadError, match="limit of 39 rows"):
        read_cells(tmp_path / "t.rds", most_rows=39)


@pytest.mark.parametrize("form", ["xdr", "ascii"])
def test_an_r_file_that_unpacks_past_the_limit(form, tmp_path, monkeypatch, never_loads):
    monkeypatch.setattr("hwad.data.reading.limits.MAX_FILE_BYTES", 5000)
    rdata.write_rds(tmp_path / "t.rds", LONG[:2000], file_format=form)
    with pytest.raises(hwad.HwadError, match=r"Unpacked, t\.rds is larger than the limit"):
        hwad.load_table(tmp_path / "t.rds", "dx")


def test_a_gzipped_file_with_too_many_rows(tmp_path, never_loads):
    (tmp_path / "t.csv.gz").write_bytes(gzip.compress(b"a,dx\n" + b"0.12345678901234567890,1\n" * 200_100))
    with pytest.raises(hwad.HwadError, match="limit of 200,000 rows"):
        hwad.load_table(tmp_path / "t.csv.gz", "dx")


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
