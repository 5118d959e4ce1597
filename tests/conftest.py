import os

# Before NumPy loads: the tests already run on every core.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")

import contextlib
import gc
import io
import shlex
import signal
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from hwad.cli.main import run
from hwad.sweep.pool import Pool
from tests import cohorts

# As hwad's own entry point does. Composing configs makes many objects, and each collection visits every library.
gc.set_threshold(50_000, 20, 20)
ROOT = Path(__file__).parents[1]
os.environ["HWAD_DATA"] = str(Path(os.environ.get("HWAD_DATA") or ROOT.parent / "shared" / "data").absolute())
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


# The files whose tests are about processes. Forking for each small run would take longer than the others' fits.
FORKING = {"test_sweeps", "test_hydra", "test_slurm", "test_checkpoints", "test_shared_work", "test_platforms"}
DRAWING = {"report", "outcomes", "explain"}


@pytest.fixture(autouse=True)
def only_the_work_that_is_tested(request, monkeypatch):
    """Drawing takes most of a small run's time, and half of that goes to the PDF files."""
    if request.path.stem not in FORKING:
        for module in ("execution", "fitting", "reports"):
            monkeypatch.setattr(f"hwad.cli.{module}.own_pool", lambda _: Pool(1))
    if request.node.get_closest_marker("draws") or request.path.stem == "test_presentation":
        return
    monkeypatch.setattr("hwad.report.page.FORMATS", ("svg",))
    if request.path.parent.name not in DRAWING and request.path.stem != "test_docs":
        monkeypatch.setattr("hwad.report.page._save_figures", lambda *_: None)


@pytest.fixture
def eager_workers(monkeypatch):
    """Fresh workers join at once, however short the work is."""
    monkeypatch.setattr("hwad.sweep.fresh.START_SECONDS", 0)
    monkeypatch.setattr("hwad.sweep.fresh.HANDOVER_SECONDS", 0)


@pytest.fixture(scope="session")
def real():
    """The path of a real table. Asking for it first also keeps hwad from downloading DARWIN."""

    def find(name):
        path = Path(os.environ["HWAD_DATA"], name)
        if not path.exists():
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the real table {name} is not in HWAD_DATA")
        return path

    return find


def _words(command):
    return shlex.split(command) if isinstance(command, str) else [str(word) for word in command]


def call(command, folder):
    """Runs a command line in this process, and finds the folder that it made."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.chdir(folder), contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        if absl := sys.modules.get("absl.logging"):
            # Hydra closes earlier log handlers, and this one of TensorFlow's would take pytest's stream with it.
            absl.get_absl_handler().python_handler.stream = sys.__stderr__
        code = run(_words(command))
    results = [line.removeprefix("Results: ") for line in out.getvalue().splitlines() if line.startswith("Results: ")]
    text = " ".join(out.getvalue().split())
    return SimpleNamespace(code=code, out=text, err=err.getvalue(), folder=Path(results[0]) if results else None)


@pytest.fixture
def cli(tmp_path):
    def succeed(command, code=0):
        result = call(command, tmp_path)
        assert result.code == code, result.err
        return result

    return succeed


@pytest.fixture
def process(tmp_path):
    """Starts run.py in a process group of its own, as a shell does."""

    def start(command, **options):
        arguments = [sys.executable, ROOT / "run.py", *_words(command)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        # A suite that runs in the background ignores Ctrl-C, and its children would inherit that.
        signal.signal(signal.SIGINT, signal.default_int_handler)
        return subprocess.Popen(arguments, cwd=tmp_path, start_new_session=True, **pipes, **options)

    return start


@pytest.fixture
def table(tmp_path):
    """The overrides for a small synthetic table in the test's folder."""
    cohorts.frame().to_csv(tmp_path / "cohort.csv", index=False)
    return "dataset=table dataset.path=cohort.csv dataset.target=y"
