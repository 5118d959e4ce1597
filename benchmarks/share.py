"""Samples a case with py-spy, and prints the share of its CPU time that the libraries' fitting takes.

python -m benchmarks.share main "scale, 1,740"    the cases of benchmarks/speed.py whose names start so
"""

import re
import shlex
import subprocess
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from benchmarks.cases import CASES, Inside
from benchmarks.speed import ENVIRONMENT, ROOT, baseline, hwad

# A library's own fit, or the loops in which hwad calls the tree builder and XGBoost directly.
FITTING = re.compile(r"\.fit(_transform)? \((?!hwad/)|ForestFitter\._grow |BoostingFitter\.fit ")
# The search for a booster's depth is hwad's own.
OWN = re.compile(r"\.get_dump ")


def fitting_share(case):
    if isinstance(case, Inside):
        arguments = ["-m", "benchmarks.inside", *case.arguments.split(), "alone"]
    else:
        for step in case.needs:
            step(hwad, baseline)
        arguments = [str(ROOT / "run.py"), *shlex.split(case.command)]
    sampler = ["py-spy", "record", "--subprocesses", "--nonblocking", "--format", "raw", "--output", "stacks.txt"]
    subprocess.run([*sampler, "--", sys.executable, *arguments], capture_output=True, env=ENVIRONMENT)
    # A sample that is read while its process runs on can be garbled.
    samples = re.findall(r"^(.*) (\d+)$", Path("stacks.txt").read_text(errors="replace"), re.MULTILINE)
    fitting = sum(int(count) for stack, count in samples if FITTING.search(stack) and not OWN.search(stack))
    return fitting / sum(int(count) for _, count in samples)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        for name, case in CASES.items():
            if name.startswith(tuple(sys.argv[1:])):
                print(f"| {name} | {fitting_share(case):.0%} |", flush=True)
