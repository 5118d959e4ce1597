"""Times the joining of ten synthetic tables of visits, each of ten measures, beside pandas' merge_asof.

python -m benchmarks.joins
"""

import multiprocessing
import resource
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

import hwad


def write(folder, visits):
    random = np.random.default_rng(0)
    who, visit = np.divmod(np.arange(visits), 5)
    seen = pd.Timestamp("2005-01-01") + pd.to_timedelta(random.integers(0, 4000, visits // 5)[who] + 365 * visit, "D")
    ill = visit >= random.integers(1, 12, visits // 5)[who]
    pd.DataFrame({"subject": who, "seen": seen, "dx": np.where(ill, "AD", "MCI")}).to_csv(folder / "0.csv", index=False)
    for number in range(1, 11):
        table = pd.DataFrame(random.normal(size=(visits, 10)).round(4)).add_prefix(f"t{number}m")
        table = table.assign(subject=who, done=seen + pd.to_timedelta(random.integers(-100, 100, visits), "D"))
        table.sample(frac=1).to_csv(folder / f"{number}.csv", index=False)


def with_hwad(folder):
    join, outcome = [folder / f"{number}.csv" for number in range(1, 11)], hwad.Progression("AD", 3)
    hwad.load_table(folder / "0.csv", "dx", visit_time="seen", join=join, window=90, outcome=outcome)


def with_pandas(folder):
    """The joins alone, with no checks and no outcome."""
    table = pd.read_csv(folder / "0.csv", parse_dates=["seen"]).sort_values("seen")
    for number in range(1, 11):
        other = pd.read_csv(folder / f"{number}.csv", parse_dates=["done"]).rename(columns={"done": "seen"})
        options = {"on": "seen", "by": "subject", "direction": "nearest", "tolerance": pd.Timedelta(days=90)}
        table = pd.merge_asof(table, other.sort_values("seen"), **options)


def measured(function, folder):
    assert hwad.load_table  # Its import is not timed, as pandas' is not.
    started = time.perf_counter()
    function(folder)
    return time.perf_counter() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def main():
    print("| Visits in each table | hwad (s) | Peak (MB) | pandas (s) |\n|--:|--:|--:|--:|")
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for visits in (25_000, 50_000, 100_000, 200_000):
            with tempfile.TemporaryDirectory() as folder:
                pool.apply(write, (Path(folder), visits))
                (ours, memory), (theirs, _) = (
                    pool.apply(measured, (each, Path(folder))) for each in (with_hwad, with_pandas)
                )
            print(f"| {visits:,} | {ours:.1f} | {memory:.0f} | {theirs:.1f} |", flush=True)


if __name__ == "__main__":
    main()
