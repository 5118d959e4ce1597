"""A table that is read and predicted in tiny blocks, from the disk, gives what it gives in one piece."""

import errno
import io
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

import hwad
from hwad.data.reading.files import read_cells

ROWS = 36
MEASURES = ["a", "b", "c"]


def cohort(rng, rows):
    table = pd.DataFrame(rng.normal(5, 1, (rows, 3)).round(3), columns=MEASURES)
    table.insert(0, "ID", [f"P{number:03}" for number in range(rows)])
    return table.assign(sex=rng.choice(["Féminin", "Male"], rows), volume=rng.integers(1000, 9000, rows))


@pytest.fixture(scope="module")
def models():
    rng = np.random.default_rng(0)
    table = cohort(rng, 90)
    score = table["a"] + rng.normal(size=len(table))
    quick = {"cv": hwad.NestedCV(2, 2), "workers": 1}

    def loaded(rows, **options):
        return hwad.load_table(rows, "y", id="ID", missing_values=[-9], **options)

    classes = table.assign(y=(score > 5).astype(int))
    visits = pd.concat([classes.assign(month=0), classes.assign(month=12, a=table["a"] + 1)])
    followed = classes.assign(years=rng.uniform(1, 9, len(table)))
    return {
        "classification": hwad.fit(LogisticRegression(), loaded(classes), **quick),
        "regression": hwad.fit(LinearRegression(), loaded(table.assign(y=score), outcome="regression"), **quick),
        "progression": hwad.fit(
            hwad.Cox(), loaded(followed, time="years", outcome=hwad.Progression(event=1, horizon=5)), **quick
        ),
        "visits": hwad.fit(LogisticRegression(), loaded(visits, visit_time="month", index_visit="first"), **quick),
    }


@pytest.fixture
def in_tiny_blocks(monkeypatch):
    def run(function, rng):
        with monkeypatch.context() as patch:
            patch.setattr("hwad.data.shelf.MOST_BYTES_IN_MEMORY", 0)
            patch.setattr("hwad.data.reading.text.BLOCK_CHARACTERS", int(rng.integers(1, 300)))
            patch.setattr("hwad.deploy.blocks.BLOCK_CELLS", int(rng.integers(20, 80)))
            return function()

    return run


# Each is a column, and cells that change how its other cells or the whole table are read.
ODD_CELLS = [
    ("a", ["", "NA", "-9", "-9.0", "?", "none"]),
    ("b", ["500"]),
    ("volume", ["1,234"]),
    ("volume", ["1,234", "1,234.5"]),
    ("sex", ["MALE", " male ", "féminin", "other", "", "+", "-"]),
    ("ID", ["P001", "", "\ufeffP7", "Mean"]),
    ("note", ['said "no"', "two\nlines", "one\r\n\r\nmore", '"\n"']),
]
FAULTS = [("a", "refused"), ("c", "inf"), ("c", "1e39"), ("b", "5%"), ("b", "4,5"), ("sex", "#REF!")]


def untidy(rng, with_visits):
    table = cohort(rng, ROWS).assign(note="none")
    if with_visits:
        table = table.assign(ID=rng.permutation(np.arange(ROWS) // 3), month=rng.permutation(ROWS))
    table["c"] *= rng.choice([1, 1, 100])
    table = table.astype(str)
    if rng.random() < 0.3:
        table[MEASURES] = table[MEASURES].replace(r"\.", ",", regex=True)
    # Empty throughout, or in all but its last rows.
    table.loc[: rng.choice([-1, -1, ROWS - 3, ROWS]), "b"] = ""
    for name, cells in ODD_CELLS:
        if rng.random() < 0.5:
            table.loc[rng.choice(ROWS, len(cells), replace=False), name] = cells
    for name, cell in FAULTS:
        if rng.random() < 0.06:
            table.loc[rng.integers(ROWS), name] = cell
    return table


def saved(table, rng):
    delimiter, ending = str(rng.choice([",", ";", "\t"])), str(rng.choice(["\n", "\r\n"]))
    rows = [
        table[row : row + 1].to_csv(index=False, header=not row, sep=delimiter, lineterminator=ending)
        for row in range(ROWS)
    ]
    extras = {"": 0.5, delimiter * 3: 0.5, "A footnote": 0.5, f"1{delimiter}2": 0.1, '"open': 0.1, "5'10\" tall": 0.3}
    for extra, chance in extras.items():
        if rng.random() < chance:
            rows.insert(rng.integers(1, ROWS), extra + ending)
    return "".join([f"A title{ending}", *rows]).encode(rng.choice(["utf-8", "utf-8-sig", "utf-16"]))


def result_of(model, source):
    try:
        return model.predict(source)
    except hwad.HwadError as error:
        return str(error)


@pytest.mark.parametrize("kind", ["classification", "regression", "progression", "visits"])
def test_nothing_depends_on_where_a_block_ends(kind, models, in_tiny_blocks, tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.deploy.reader.MOST_COMPARED", 15)
    rng, refused = np.random.default_rng(list(models).index(kind)), []
    for trial in range(14):
        source = table = untidy(rng, kind == "visits")
        if trial % 4:
            (source := tmp_path / "t.csv").write_bytes(saved(table, rng))
        whole = result_of(models[kind], source)
        in_blocks = in_tiny_blocks(lambda source=source: result_of(models[kind], source), rng)
        refused.append(isinstance(whole, str))
        if refused[-1]:
            assert in_blocks == whole
        else:
            pd.testing.assert_frame_equal(in_blocks, whole, rtol=1e-12, atol=1e-12)
            assert in_blocks.attrs == whole.attrs
    assert set(refused) == {True, False}


@pytest.mark.parametrize("seed", range(4))
def test_blocks_hold_the_cells_that_were_written(seed, in_tiny_blocks, tmp_path):
    rng = np.random.default_rng(seed)
    cells = ["x" + "".join(rng.choice(['"', "\n", "\r\n", "é", " ", "y"], rng.integers(6))) for _ in range(120)]
    table = pd.DataFrame(np.reshape(cells, (-1, 3)), columns=MEASURES)
    table.to_csv(tmp_path / "t.csv", index=False)
    found = in_tiny_blocks(lambda: read_cells(tmp_path / "t.csv", MEASURES), rng)
    assert {name: column.to_pylist() for name, column in found.columns.items()} == table.to_dict("list")
    assert found.lines.tolist() == list(range(2, 42))


def test_a_bad_cell_in_the_last_block_leaves_no_output(models, cli, in_tiny_blocks, tmp_path):
    rng = np.random.default_rng(0)
    models["regression"].save(tmp_path / "m.hwad")
    table = cohort(rng, ROWS).astype(str)
    table.loc[ROWS - 1, "c"] = "refused"
    table.to_csv(tmp_path / "t.csv", index=False)
    (tmp_path / "out.csv").write_text("earlier")
    before = set(tmp_path.iterdir())
    run = in_tiny_blocks(lambda: cli("predict m.hwad t.csv --out out.csv --overwrite", code=2), rng)
    assert f"row {ROWS + 1}, column 'c': 'refused' is not a number" in run.err
    assert (set(tmp_path.iterdir()), (tmp_path / "out.csv").read_text()) == (before, "earlier")


def test_the_encoding_is_found_however_late_it_shows(tmp_path, monkeypatch):
    monkeypatch.setattr("hwad.data.reading.text.SAMPLE_BYTES", 64)
    for encoding in ("utf-8", "cp1252", "utf-16"):
        for shift in range(3):
            text = "a,sex\n" + "1,Male\n" * 17 + "2," + "x" * shift + "Féminin été\n"
            (tmp_path / "t.csv").write_bytes(text.encode(encoding))
            assert read_cells(tmp_path / "t.csv", ["a"]).text("sex")[-1] == "x" * shift + "Féminin été"
    (tmp_path / "t.csv").write_bytes(text.encode() * 3 + text.encode("cp1252"))
    with pytest.raises(hwad.HwadError, match="mixes several text encodings"):
        read_cells(tmp_path / "t.csv", ["a"])


def test_a_full_temporary_folder_is_named(in_tiny_blocks, tmp_path, monkeypatch):
    class Full(io.BytesIO):
        def write(self, _):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr("tempfile.TemporaryFile", lambda **_: io.BufferedRandom(Full()))
    (tmp_path / "t.csv").write_text("a,b\n1,2\n")
    with pytest.raises(hwad.HwadError, match=re.escape("(No space left on device). Free some, or set TMPDIR")):
        in_tiny_blocks(lambda: read_cells(tmp_path / "t.csv"), np.random.default_rng(0))
