"""Runs a command and the same study from Python as on Windows: with spawned workers, and no Unix-only calls."""

import multiprocessing
import os
import signal
import sys
from types import SimpleNamespace
from unittest import mock

import joblib
from joblib.externals.loky.backend.context import set_start_method

if __name__ == "__main__":
    del os.fork, os.killpg, signal.SIGPIPE
    from sklearn.ensemble import RandomForestClassifier

    import hwad
    from hwad.cli.main import run
    from hwad.sweep import pool

    set_start_method("spawn")
    pool.sys, pool.START_SECONDS = SimpleNamespace(platform="win32"), 0
    with mock.patch("joblib.Parallel", wraps=joblib.Parallel) as parallel, mock.patch("hwad.report.page._save_figures"):
        data = hwad.load_table("cohort.csv", "y")
        found = hwad.evaluate(RandomForestClassifier(5), data, grid={"max_depth": [2, 4]}, workers=2)
        found.save("python")
        assert run(sys.argv[1:]) == 0
    assert parallel.call_count == 2
    assert {type(each).__name__ for each in multiprocessing.active_children()} == {"SpawnProcess"}
