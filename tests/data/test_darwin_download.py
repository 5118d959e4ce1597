import io
import socket
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

import hwad
from hwad.studies.darwin import download


def zipped(name, content):
    with zipfile.ZipFile(body := io.BytesIO(), "w") as archive:
        archive.writestr(name, content)
    return body.getvalue()


@pytest.fixture(scope="module")
def archive(real):
    return zipped("data.csv", real("darwin.csv").read_bytes())


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HWAD_DATA", str(tmp_path))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr("pooch.core.time", SimpleNamespace(sleep=lambda _: None))


@pytest.fixture
def server():
    """A loopback server that gives its `answers` in turn: a status, a body, and how many bytes it withholds."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body, withheld = host.answers.pop(0)
            self.send_response(status)
            self.send_header("Content-Length", str(len(body) + withheld))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as host:
        host.url = f"http://127.0.0.1:{host.server_port}/darwin.zip"
        threading.Thread(target=host.serve_forever, args=(0.01,), daemon=True).start()
        yield host
        host.shutdown()


def test_a_download_that_fails_twice_still_arrives(server, archive, tmp_path):
    server.answers = [(503, b"", 0), (200, archive[:1000], 1000), (200, archive, 0)]
    assert hwad.load_darwin(url=server.url).study == "darwin"
    assert [each.name for each in tmp_path.iterdir()] == ["darwin.csv"]


@pytest.mark.parametrize(
    ("answers", "cause"),
    [
        ([(503, b"", 0)] * 3, "the server answered 503 Service Unavailable"),
        ([(200, b"PK", 100)] * 3, "the connection broke before the file was complete"),
        ([(200, b"<html>Sign in</html>", 0)], "no zip archive with data.csv"),
        ([(200, zipped("other.csv", "a"), 0)], "no zip archive with data.csv"),
        ([(200, zipped("data.csv", "a,class\n1,P\n"), 0)], "does not hold the published table"),
    ],
    ids=["busy", "cut short", "a web page", "another file", "another table"],
)
def test_a_failure_gives_its_cause_the_address_and_the_way_by_hand(answers, cause, server, cli, tmp_path):
    server.answers = list(answers)
    error = cli(f"audit dataset.url={server.url}", code=2).err
    assert cause in error
    assert server.url in error
    assert f"save its data.csv as {tmp_path / 'darwin.csv'}" in error
    assert error.count("\n") == 1
    assert not server.answers
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("listens", "cause"), [(False, "(Connection refused|timed out)"), (True, "timed out")])
def test_a_server_that_refuses_or_stays_silent_is_named_as_such(listens, cause, monkeypatch):
    monkeypatch.setattr(download, "TIMEOUT_SECONDS", 0.1)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if listens:
            port.listen()
        with pytest.raises(hwad.HwadError, match=f"darwin.zip: {cause}. Place"):
            hwad.load_darwin(url=f"http://127.0.0.1:{port.getsockname()[1]}/darwin.zip")


def test_a_folder_that_cannot_be_made_is_not_blamed_on_the_network(server, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("HWAD_DATA", str(tmp_path / "file" / "cache"))
    with pytest.raises(hwad.HwadError, match=r"Cannot save DARWIN.*Set HWAD_DATA"):
        hwad.load_darwin(url=server.url)
