import csv
import errno
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from hwad.results.files import read_csv, write_bytes, write_csv
from hwad.results.sweep import claim_folder, job_folder_name


@given(st.text(st.sampled_from("=+-@'\", \t\n01aNé$"), max_size=6))
@example("007")
@example("None")
@example("NA")
@example("=1+1")
@example("'=1+1")
@example("-1")
def test_text_reads_back_unchanged_and_is_never_a_formula(tmp_path_factory, text):
    path = tmp_path_factory.mktemp("csv") / "t.csv"
    write_csv(path, pd.DataFrame({"id": [text], "=p": [-0.1]}))
    assert read_csv(path, ["id"]).to_dict("list") == {"id": [text], "=p": [-0.1]}
    with path.open(newline="", encoding="utf-8") as file:
        header, row = csv.reader(file)
    assert header[1] == "'=p"
    assert not row[0].startswith(tuple("=+-@\t")) or row[0][1:].isdigit()


def test_a_failed_write_keeps_the_old_file_and_leaves_no_part(tmp_path, monkeypatch):
    (path := tmp_path / "kept").write_text("old")

    def fill_disk(self, content):
        self.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_disk)
    with pytest.raises(OSError, match="No space"):
        write_bytes(path, b"new")
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [("kept", "old")]


def test_sweeps_of_one_second_get_folders_of_their_own(tmp_path):
    assert len({claim_folder(tmp_path / "10-00-00", exact=False) for _ in range(3)}) == 3


@given(st.text(max_size=300))
def test_a_job_folder_stays_inside_its_sweep(label):
    name = job_folder_name(3, f"../{label}")
    assert Path(name).name == name
    assert name.isascii()
    assert len(name) <= 64
