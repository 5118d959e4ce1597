"""Times hwad beside its plain equivalent, as whole processes from cold on the same cores, and prints a table.

python -m benchmarks.speed              every case; about an hour and a half on two cores
python -m benchmarks.speed main adni    the cases whose names start so
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import chdir
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import CASES, Inside

ROOT = Path(__file__).parents[1]


def measure(arguments, check=True):
    """Seconds, the largest resident memory of any one process in MB, and the output."""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])}
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = subprocess.Popen([sys.executable, *arguments], stdout=out, stderr=errors, env=environment)
        # wait4 reports the peak of the process and of every worker that it waited for.
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        out.seek(0), errors.seek(0)
        if check and status:
            sys.exit(f"{shlex.join(arguments)} failed:\n{errors.read()[-2000:]}")
        return seconds, usage.ru_maxrss / 1024, out.read()


def hwad(command, check=True):
    return measure([str(ROOT / "run.py"), *shlex.split(command)], check)


def baseline(function, **options):
    return measure(["-m", "benchmarks.plain", function, json.dumps(options)])


def largest_difference(output):
    """Between hwad's and the baseline's probabilities of the last class, job by job."""
    expected = pd.read_csv("plain.csv")["p"].to_numpy()
    if "Results: " in output:
        folder = Path(output.split("Results: ")[1].splitlines()[0])
        files = sorted(folder.glob("*/predictions.csv"), key=lambda path: int(path.parent.name.split("_")[0]))
    else:
        files = [Path("out.csv")]
    found = np.concatenate([pd.read_csv(path).filter(regex="^p_").iloc[:, -1] for path in files])
    return f"differ by {np.abs(found - expected).max():.0e}" if len(expected) else ""


def run(case):
    if isinstance(case, Inside):
        _, memory, output = measure(["-m", "benchmarks.inside", *case.arguments.split()])
        ours, theirs, remark = json.loads(output.splitlines()[-1])
        return ours, theirs, None if theirs else memory, remark
    for step in case.needs:
        step(hwad, baseline)
    ours, memory, output = hwad(case.command, check=not case.fails)
    if case.plain is None:
        return ours, None, memory, ""
    return ours, baseline(case.plain, **case.options)[0], memory, largest_difference(output)


def main(prefixes):
    print("| Case | hwad (s) | Baseline (s) | Ratio | Peak (MB) | Results |\n|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, case in CASES.items():
            if name.startswith(tuple(prefixes) or ""):
                ours, theirs, memory, remark = run(case)
                compared = f"{theirs:.1f} | {theirs / ours:.1f}x" if theirs else " | "
                print(
                    f"| {name} | {ours:.1f} | {compared} | {f'{memory:.0f}' if memory else ''} | {remark} |", flush=True
                )


if __name__ == "__main__":
    main(sys.argv[1:])
