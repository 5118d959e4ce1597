"""The workers that Python callers get, and the command line where it cannot fork."""

import multiprocessing
import os
import subprocess
import sys
import threading
import time
from concurrent.futures.process import BrokenProcessPool
from functools import partial

import psutil
import pytest

from hwad.sweep.pool import Pool
from tests.cli.test_sweeps import wait_for


def have_ended(workers):
    return not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in workers)


def after_file(path):
    wait_for(path.exists)
    return os.getpid()


def test_short_work_starts_no_process():
    assert dict(Pool(2).results([os.getpid] * 4)) == dict.fromkeys(range(4), os.getpid())


def test_workers_join_while_the_callers_first_piece_runs_and_end_with_their_pool(eager_workers, tmp_path):
    # The first piece can only end if the second runs beside it.
    work = [partial(after_file, tmp_path / "second"), (tmp_path / "second").touch, *[os.getpid] * 6]
    pool = Pool(2)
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
    assert dict(Pool(2).results([locked] * 4)) == dict.fromkeys(range(4), os.getpid())
    found = dict(Pool(2).results([slow, os.getpid, locked, CannotBeLoaded()]))
    assert [found[position] == os.getpid() for position in (1, 2, 3)] == [False, True, True]


@pytest.mark.parametrize(
    ("failing", "error"), [(partial(int, "x"), ValueError), (partial(os._exit, 1), BrokenProcessPool)]
)
def test_a_failure_ends_the_other_workers_and_leaves_the_pool_usable(failing, error, eager_workers):
    before, pool = set(multiprocessing.active_children()), Pool(2)
    with pytest.raises(error):
        list(pool.results([partial(time.sleep, 0.1), partial(time.sleep, 600), failing]))
    assert set(multiprocessing.active_children()) <= before
    assert dict(pool.results([int, int])) == {0: 0, 1: 0}


def test_a_daemon_works_alone(eager_workers, monkeypatch):
    monkeypatch.setitem(multiprocessing.current_process()._config, "daemon", True)
    assert dict(Pool(2).results([partial(time.sleep, 0.1), os.getpid, os.getpid]))[2] == os.getpid()


def test_workers_end_with_a_killed_caller():
    script = (
        "import os, time; from hwad.sweep import fresh, pool; fresh.START_SECONDS = 0\n"
        "work = [lambda: time.sleep(0.2), os.getpid, os.getpid, lambda: time.sleep(60)]\n"
        "for position, pid in pool.Pool(2).results(work): pid and print(pid, flush=True)"
    )
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as caller:
        workers = [psutil.Process(int(caller.stdout.readline())) for _ in range(2)]
        caller.kill()
    wait_for(partial(have_ended, workers))
    assert caller.pid not in [each.pid for each in workers]
