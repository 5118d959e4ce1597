"""Times hwad beside its plain equivalent, as whole processes from cold on the same cores, and prints a table.

python -m benchmarks.speed              every case; one to two hours on two cores
python -m benchmarks.speed main adni    the cases whose names start so, in that order
"""

import json
import os
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.cases import CASES, Against, Inside, saved_models
from hwad import load_model
from hwad.data.dataset import outcome_of

ROOT = Path(__file__).parents[1]
ENVIRONMENT = os.environ | {"PYTHONPATH": os.pathsep.join([str(ROOT), os.environ.get("PYTHONPATH", "")])}
# An installed package has its modules compiled, as the baseline's libraries do.
ENVIRONMENT.pop("PYTHONDONTWRITEBYTECODE", None)
# These cases need a library that holds scikit-learn back, and so an environment of their own.
LIBRARIES = {"smote": "imblearn", "progression": "sksurv"}


# A child inherits its parent's peak memory, so a small process in between does the measuring.
METER = """
import resource, subprocess, sys, time
started = time.perf_counter()
code = subprocess.call(sys.argv[1:])
print(time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(code)
"""


def measure(arguments, check=True):
    """Seconds, the largest resident memory of any one process in MB, and the output."""
    done = subprocess.run(
        [sys.executable, "-c", METER, sys.executable, *arguments], capture_output=True, text=True, env=ENVIRONMENT
    )
    if check and done.returncode:
        sys.exit(f"{shlex.join(arguments)} failed:\n{done.stderr[-2000:]}")
    *output, figures = done.stdout.splitlines()
    return *map(float, figures.split()), "\n".join(output)


def hwad(command, check=True):
    return measure([str(ROOT / "run.py"), *shlex.split(command)], check)


def baseline(function, **options):
    return measure(["-m", "benchmarks.plain", function, json.dumps(options)])


def prediction_files(output):
    folder = Path(output.split("Results: ")[1].splitlines()[0])
    return sorted(folder.glob("*/predictions.csv"), key=lambda path: int(path.parent.name.split("_")[0]))


def largest_difference(output, uses_saved_model):
    """Between hwad's and the baseline's probabilities of the last class, job by job."""
    expected = pd.read_csv("plain.csv")["p"].to_numpy()
    files = prediction_files(output) if "Results: " in output else [Path("out.csv")]
    found = pd.concat(map(pd.read_csv, files))
    if "risk" in found:
        # Another library's model, so the scores are compared and not the risks.
        outcome = outcome_of(json.loads(files[0].with_name("manifest.json").read_bytes()))
        ours, theirs = (outcome.predictions_in(each) for each in (found, found.assign(risk=expected)))
        return "Brier {:.4f} against {:.4f}".format(
            *(outcome.fold_scores(each, {})["brier"] for each in (ours, theirs))
        )
    found = found.filter(regex="^p_|^predicted$").select_dtypes("number").iloc[:, -1].to_numpy()
    if not len(expected):
        return ""
    if uses_saved_model:
        # It keeps its risks away from 0 and 1, which the baseline does not.
        limit = load_model("rf.hwad").trained.risk_limit
        expected = expected.clip(limit, 1 - limit)
    difference = np.abs(found - expected).max()
    return f"{difference:.0e}" if difference else "identical"


def against_itself(case):
    (ours, memory, output), *others = map(hwad, (case.command, *case.others))
    found = sorted(path.read_bytes() for path in prediction_files(output))
    expected = sorted(path.read_bytes() for *_, each in others for path in prediction_files(each))
    return ours, sum(seconds for seconds, *_ in others), memory, "identical" if found == expected else "DIFFERENT"


def run(case):
    if isinstance(case, Inside):
        _, memory, output = measure(["-m", "benchmarks.inside", *case.arguments.split()])
        ours, theirs, remark = json.loads(output.splitlines()[-1])
        return ours, theirs, None if theirs else memory, remark
    for step in case.needs:
        step(hwad, baseline)
    if isinstance(case, Against):
        return against_itself(case)
    ours, memory, output = hwad(case.command, check=not case.fails)
    if case.plain is None:
        return ours, None, memory, ""
    return ours, baseline(case.plain, **case.options)[0], memory, largest_difference(output, saved_models in case.needs)


def main(prefixes):
    print("| Case | hwad (s) | Baseline (s) | Ratio | Peak (MB) | Results |\n|---|--:|--:|--:|--:|---|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name in dict.fromkeys(name for prefix in prefixes or [""] for name in CASES if name.startswith(prefix)):
            if (library := LIBRARIES.get(name.partition(",")[0])) and not find_spec(library):
                print(f"| {name} | | | | | not run: {library} is not installed |", flush=True)
                continue
            ours, theirs, memory, remark = run(CASES[name])
            compared = f"{theirs:.1f} | {theirs / ours:.1f}x" if theirs else " | "
            print(f"| {name} | {ours:.1f} | {compared} | {f'{memory:.0f}' if memory else ''} | {remark} |", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
