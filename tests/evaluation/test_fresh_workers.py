"""The workers that Python callers get, and the command line where it cannot fork."""

import importlib
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import types
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import psutil
import pytest
import sklearn
from sklearn.naive_bayes import GaussianNB

from hwad.sharing import packed, restored
from hwad.sweep.pool import session_pool
from tests.cli.test_sweeps import wait_for


def have_ended(workers):
    return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers)


def after_file(path):
    wait_for(path.exists)
    return os.getpid()


def test_short_work_starts_no_process():
    assert dict(session_pool(2).results([os.getpid] * 4)) == dict.fromkeys(range(4), os.getpid())


def test_workers_join_while_the_callers_first_piece_runs_and_end_with_their_pool(eager_workers, tmp_path):
    # The first piece can only end if the second runs beside it.
    work = [partial(after_file, tmp_path / "second"), (tmp_path / "second").touch, *[os.getpid] * 6]
    pool = session_pool(2)
    found = list(pool.results(work))
    assert sorted(position for position, _ in found) == list(range(8))
    assert dict(found)[0] == os.getpid()
    workers = [psutil.Process(pid) for position, pid in found if position > 1]
    assert os.getpid() not in [each.pid for each in workers]
    del pool
    wait_for(partial(have_ended, workers))


class CannotBeLoaded:
    def __getstate__(self):
        return True

    def __call__(self):
        return os.getpid()

    def __setstate__(self, state):
        raise ImportError("no such module in the worker")


def test_work_that_cannot_be_pickled_or_loaded_stays_in_the_callers_process(eager_workers):
    lock, slow = threading.Lock(), partial(time.sleep, 0.1)
    locked = lambda: lock and os.getpid()  # noqa: E731
    assert dict(session_pool(2).results([locked] * 4)) == dict.fromkeys(range(4), os.getpid())
    found = dict(session_pool(2).results([slow, os.getpid, locked, CannotBeLoaded()]))
    assert [found[position] == os.getpid() for position in (1, 2, 3)] == [False, True, True]


@pytest.mark.parametrize(
    ("failing", "error"), [(partial(int, "x"), ValueError), (partial(os._exit, 1), BrokenProcessPool)]
)
def test_a_failure_ends_the_other_workers_and_leaves_the_pool_usable(failing, error, eager_workers):
    before, pool = set(multiprocessing.active_children()), session_pool(2)
    with pytest.raises(error):
        list(pool.results([partial(time.sleep, 0.1), partial(time.sleep, 600), failing]))
    assert set(multiprocessing.active_children()) <= before
    assert dict(pool.results([int, int])) == {0: 0, 1: 0}


class TakesTwo(Exception):
    def __init__(self, first, second):
        super().__init__(first)


def fail_oddly():
    raise TakesTwo(threading.Lock(), 2)


def test_an_error_that_cannot_be_pickled_is_raised_as_itself(eager_workers):
    with pytest.raises(TakesTwo):
        list(session_pool(2).results([partial(time.sleep, 0.1), fail_oddly, int]))


OWN_MODULE = """
import os
SCALE = 1

class Scaled:
    def __call__(self):
        return SCALE, os.getpid()

def importing_late():
    try:
        from own_scales import SCALE
    except ImportError:
        SCALE = 0
    return SCALE

def rescale(scale):
    global SCALE
    SCALE = scale
"""


@pytest.fixture
def own(tmp_path, monkeypatch):
    """A module that differs from its file, in a folder that looks like one of installed libraries."""
    (folder := tmp_path / "my-packages").mkdir()
    (folder / "other-1.0.dist-info").mkdir()
    (path := folder / "own_scales.py").write_text(OWN_MODULE)
    monkeypatch.syspath_prepend(folder)
    monkeypatch.setitem(sys.modules, "own_scales", own := importlib.import_module("own_scales"))
    own.SCALE = 2
    path.write_text(OWN_MODULE.replace("SCALE = 1", "SCALE = 30"))
    return own


def test_unless_workers_are_asked_for_they_get_only_the_libraries_code(eager_workers, own, monkeypatch):
    monkeypatch.setattr("hwad.sweep.pool.available_cores", lambda: 2)
    found = dict(session_pool(None).results([partial(time.sleep, 0.1), os.getpid, own.Scaled(), lambda: os.getpid()]))
    assert found[1] != os.getpid()
    assert (found[2], found[3]) == ((2, os.getpid()), os.getpid())


def test_code_that_a_copy_would_change_stays_in_the_callers_process(eager_workers, own, monkeypatch):
    def through_the_module():
        own.rescale(5)
        return own.SCALE

    monkeypatch.setattr(GaussianNB, "__call__", lambda _: "patched", raising=False)
    work = [partial(time.sleep, 0.1), os.getpid, through_the_module, partial(callable, GaussianNB())]
    found = dict(session_pool(2).results(work))
    assert found[1] != os.getpid()
    assert (found[2], found[3]) == (5, True)


def test_workers_run_a_users_module_as_the_session_has_it(eager_workers, own):
    work = [partial(time.sleep, 0.1), own.Scaled(), own.importing_late, partial(restored, packed(own.Scaled()))]
    with sklearn.config_context(working_memory=7):
        found = dict(session_pool(2).results([*work, sklearn.get_config]))
    (scale, worker), late, by_name = found[1], found[2], found[3]
    assert (scale, late, by_name, found[4]["working_memory"]) == (2, 2, None, 7)
    assert worker != os.getpid()


def test_sharing_a_notebooks_class_leaves_it_tied_to_the_notebooks_variables(monkeypatch):
    notebook = types.ModuleType("__main__")
    exec(OWN_MODULE, vars(notebook))
    monkeypatch.setitem(sys.modules, "__main__", notebook)
    shared = restored(packed(notebook.Scaled()))
    notebook.SCALE = 2
    assert shared()[0] == notebook.Scaled()()[0] == 2


def test_a_daemon_works_alone(eager_workers, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert dict(session_pool(2).results([partial(time.sleep, 0.1), os.getpid, os.getpid]))[2] == os.getpid()


def test_workers_end_with_a_killed_caller():
    script = (
        "import os, time; from hwad.sweep import fresh, pool; fresh.START_SECONDS = 0\n"
        "work = [lambda: time.sleep(0.2), os.getpid, os.getpid, lambda: time.sleep(60)]\n"
        "for position, pid in pool.session_pool(2).results(work): pid and print(pid, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as caller:
        workers = [psutil.Process(int(caller.stdout.readline())) for _ in range(2)]
        caller.kill()
    wait_for(partial(have_ended, workers))
    assert caller.pid not in [each.pid for each in workers]


def test_ctrl_c_cannot_break_a_workers_start(eager_workers):
    before = set(multiprocessing.active_children())

    def interrupt_the_workers():
        wait_for(lambda: set(multiprocessing.active_children()) - before)
        for worker in set(multiprocessing.active_children()) - before:
            os.kill(worker.pid, signal.SIGINT)

    assert dict(session_pool(2).results([interrupt_the_workers, os.getpid, int]))[1] != os.getpid()
