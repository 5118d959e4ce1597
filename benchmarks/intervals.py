"""Coverage of the 95% intervals and the rate of false verdicts, on synthetic cohorts whose truth is known.

python -m benchmarks.intervals [COHORTS]
"""

import sys
from itertools import product

import pandas as pd
from joblib import Parallel, delayed

from tests.held_out import Design, coverage

# Five folds need five cases, which 20 people at a prevalence of 10% do not have.
DESIGNS = [
    Design(*each)
    for each in product([20, 50, 174, 500], [0.6, 0.8, 0.97], [0.5, 0.1], [False, True])
    if each[0] * each[2] >= 5
]


def main(cohorts=500):
    rows = []
    for design, found in zip(DESIGNS, Parallel(-1)(delayed(coverage)(each, cohorts) for each in DESIGNS), strict=True):
        for seeds, (covered, different, width, (plain_width, plain_covered)) in found.items():
            scores = {"coverage": covered, "false verdicts": different, "width": width}
            rows.append(
                design._asdict()
                | {"seeds": seeds}
                | scores
                | {"folds' width": plain_width, "folds' coverage": plain_covered}
            )
    table = pd.DataFrame(rows)
    print(table.round(3).to_string(index=False))
    worst = {
        "coverage": "min",
        "false verdicts": "max",
        "width": "mean",
        "folds' width": "mean",
        "folds' coverage": "min",
    }
    for keys in (["seeds", "people"], ["seeds"]):
        print(table.groupby(keys).agg(worst).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
