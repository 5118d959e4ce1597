"""How often the guards stop a clean table, how often they miss repeated people, and how long they take.

python -m benchmarks.guards [false_stops] [sorted_tables] [misses] [timing]
"""

import sys
import time
import warnings
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.neighbors import KNeighborsClassifier

import hwad
from hwad.data import table as table_module
from hwad.data.location import data_folder
from hwad.leaks.guard import guarded, stopping_findings
from tests import cohorts, simulated


def stop(make_table, target):
    """The start of the message, or None."""
    with warnings.catch_warnings(action="ignore"):
        try:
            guarded(hwad.load_table(make_table(), target))
        except hwad.HwadError as error:
            return str(error)[:22]
    return None


def false_stops(first=10_000, count=2000):
    """The tests and the choice of thresholds use other seeds."""
    seeds = range(first, first + count)
    stops = Parallel(-1)(delayed(stop)(lambda seed=seed: simulated.clean_cohort(seed), "dx") for seed in seeds)
    causes = Counter(filter(None, stops))
    print(f"{causes.total()} of {count} clean cohorts stopped ({causes.total() / count:.2%}): {dict(causes)}")


def sorted_tables():
    for name in simulated.CLEAN_TABLES:
        table, target = simulated.clean_table(name, lambda file: data_folder() / file)
        stops = Parallel(-1)(
            delayed(stop)(lambda table=table, column=column: table.sort_values(column, kind="stable"), target)
            for column in table
        )
        print(f"{name}: {sum(map(bool, stops))} stops when sorted by each of {len(stops)} columns")


def _noise_with_lost_ids(seed):
    random = np.random.default_rng([2, seed])
    people, trace = random.choice([20, 50, 200]), random.choice(["order", "blocks", "counter", "code", "part of an ID"])
    counts = random.integers(1, random.integers(3, 9), people)
    shape = random.choice([4, 12, 60]), random.choice([0.1, 0.3, 0.6, 1]), random.choice([0, 0.3])
    table, who, visit = simulated.visits(counts, seed, *shape)
    columns = {"counter": 6 * (visit - 1), "code": random.choice(10**5, people, replace=False)[who]}
    columns["part of an ID"] = [f"P{person}_{number}.wav" for person, number in zip(who, visit, strict=True)]
    if trace in columns:
        table = table.assign(zq=columns[trace]).sample(frac=1, random_state=seed)
    elif trace == "blocks":
        table = table.iloc[np.lexsort((who, visit))]
    try:
        found = hwad.evaluate(KNeighborsClassifier(1), hwad.load_table(table.reset_index(drop=True), "dx"), workers=1)
    except hwad.HwadError:
        return people, trace, np.nan
    return people, trace, found.folds["roc_auc"].mean()


def misses(count=1500):
    """Noise with repeated people and one trace of them. A miss runs and scores an AUC above 0.7."""
    rows = Parallel(-1)(delayed(_noise_with_lost_ids)(seed) for seed in range(count))
    found = pd.DataFrame(rows, columns=["people", "trace", "auc"])
    print(f"{count} tables; the share that is missed:")
    print(found.assign(missed=found["auc"] > 0.7).pivot_table("missed", "trace", "people").round(3).to_string())


def timing():
    tables = {"DARWIN": (pd.read_csv(data_folder() / "darwin.csv"), "class")}
    for rows, columns in [(2000, 100), (20_000, 100), (200_000, 100), (200, 20_000)]:
        table = cohorts.frame(rows, columns).round(2).assign(ID=[f"S{row}_a" for row in range(rows)])
        tables[f"{rows:,} x {columns:,}"] = table, "y"
    for name, (table, target) in tables.items():
        with patch.object(table_module, "find_people", wraps=table_module.find_people) as spy:
            data = hwad.load_table(table, target)
        started = time.perf_counter()
        table_module.find_people(*spy.call_args.args)
        stopping_findings(data)
        print(f"{name}: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    for name in sys.argv[1:] or ["false_stops", "sorted_tables", "misses", "timing"]:
        globals()[name]()
