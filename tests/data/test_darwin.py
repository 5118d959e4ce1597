import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

import hwad
from hwad.audit.probe import probe_score
from hwad.studies.darwin.realign import realigned, task_blocks
from hwad.studies.darwin.synthetic import synthetic_darwin_table
from tests import cohorts


@pytest.fixture
def server(monkeypatch):
    """A loopback server whose `content` is the zip's data.csv."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            host.requests += 1
            with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
                archive.writestr("data.csv", host.content or b"")
            self.send_response(200 if host.content else 404)
            self.end_headers()
            self.wfile.write(body.getvalue())

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.requests, host.url = 0, f"http://127.0.0.1:{host.server_port}/darwin.zip"
        threading.Thread(target=host.serve_forever, daemon=True).start()
        yield host
        host.shutdown()


def test_the_table_is_downloaded_once_and_credited(server, real, tmp_path, monkeypatch):
    server.content = real("darwin.csv").read_bytes()
    monkeypatch.setenv("HWAD_DATA", str(tmp_path / "cache"))
    first, second = hwad.load_darwin(url=server.url), hwad.load_darwin(url=server.url)
    assert (server.requests, first.digest, first.X.shape) == (1, second.digest, (174, 450))
    assert "Cilia" in first.notes[0]


@pytest.mark.parametrize("other_table", [False, True])
def test_a_failed_or_wrong_download_names_three_remedies_and_leaves_nothing(other_table, server, tmp_path, monkeypatch):
    server.content = synthetic_darwin_table().to_csv(index=False) if other_table else None
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    with pytest.raises(hwad.HwadError, match=r"Place the file.*dataset.path.*darwin_synthetic"):
        hwad.load_darwin(url=server.url)
    assert not list(tmp_path.iterdir())


def test_a_copy_is_recognised_by_its_values(real, tmp_path):
    table = pd.read_csv(real("darwin.csv"))
    table.to_csv(tmp_path / "r.csv", sep=";", decimal=",")
    assert hwad.load_darwin(tmp_path / "r.csv").study == "darwin"
    table.assign(air_time1=0).to_csv(tmp_path / "other.csv")
    assert hwad.load_darwin(tmp_path / "other.csv").study is None


def test_the_synthetic_table_is_seeded_personal_and_of_realistic_difficulty():
    data = hwad.load_darwin_synthetic()
    assert data.synthetic
    assert data.digest == hwad.load_darwin_synthetic().digest != hwad.load_darwin_synthetic(seed=1).digest
    assert (data.X["total_time7"] == data.X["air_time7"] + data.X["paper_time7"]).all()
    assert 0.3 < cohorts.pressure_correlation(data, 0) < 0.7
    assert 0.8 < probe_score(data) < 0.95


@pytest.mark.parametrize("seed", [1, 2])
@pytest.mark.parametrize("shape", ["gaussian", "skewed", "heavy-tailed", "rounded"])
def test_realignment_returns_blocks_to_their_owners(shape, seed):
    broken, undamaged, source = cohorts.damaged(cohorts.task_cohort(shape, seed), seed)
    repaired = realigned(broken)
    assert cohorts.share_returned(repaired, source) >= 0.95
    assert probe_score(repaired) == pytest.approx(probe_score(undamaged), abs=0.02)


def test_an_undamaged_cohort_is_left_as_it_is():
    cohort = cohorts.task_cohort("skewed", 0)
    with_gaps = cohorts.damaged(cohort, 0)[1]
    assert realigned(cohort) is cohort
    assert realigned(with_gaps) is with_gaps


def test_realignment_restores_correlation_in_darwin_and_invents_none(real):
    data = hwad.load_darwin(real("darwin.csv"))
    repaired = realigned(data)
    assert repaired.X.isna().sum().sum() == 177 * 18
    assert not set(repaired.ids) & set(data.ids)
    blocks, random = task_blocks(data)[0], np.random.default_rng(0)
    for code in (0, 1):
        for task in range(25):
            blocks[data.y == code, task] = random.permutation(blocks[data.y == code, task])
    shuffled = realigned(cohorts.with_blocks(data, blocks))
    for code in (0, 1):
        assert cohorts.pressure_correlation(repaired, code) > cohorts.pressure_correlation(data, code) + 0.25
        assert abs(cohorts.pressure_correlation(shuffled, code)) < 0.08
