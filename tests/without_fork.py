"""Runs a command and the same study from Python as on Windows: with spawned workers, and no Unix-only calls."""

import multiprocessing
import os
import signal
import sys
from types import SimpleNamespace
from unittest import mock

from joblib.externals import loky
from joblib.externals.loky.backend.context import set_start_method

if __name__ == "__main__":
    del os.fork, os.killpg, signal.SIGPIPE
    from sklearn.ensemble import RandomForestClassifier

    import hwad
    from hwad.cli.main import run
    from hwad.sweep import fresh, pool

    set_start_method("spawn")
    pool.sys, fresh.START_SECONDS, fresh.HANDOVER_SECONDS = SimpleNamespace(platform="win32"), 0, 0
    executors = []

    def kept(*arguments, start=loky.ProcessPoolExecutor, **options):
        executors.append(start(*arguments, **options))
        return executors[-1]

    with mock.patch.object(loky, "ProcessPoolExecutor", kept), mock.patch("hwad.report.page._save_figures"):
        data = hwad.load_table("cohort.csv", "y")
        found = hwad.evaluate(RandomForestClassifier(5), data, grid={"max_depth": [2, 4]}, workers=2)
        found.save("python")
        assert run(sys.argv[1:]) == 0
    assert len(executors) == 2
    assert {type(each).__name__ for each in multiprocessing.active_children()} == {"SpawnProcess"}
