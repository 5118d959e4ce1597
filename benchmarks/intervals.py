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


WORST = {"coverage": "min", "false verdicts": "max", "width": "mean", "folds' coverage": "min", "folds' width": "mean"}


def main(cohorts=500):
    found = Parallel(-1)(delayed(coverage)(each, cohorts) for each in DESIGNS)
    table = pd.concat(found, keys=[tuple(each) for each in DESIGNS], names=Design._fields)
    print(table.round(3).to_string())
    print(table.xs("roc_auc", level="metric").groupby(["seeds", "people"]).agg(WORST).round(3).to_string())
    print(table.groupby(["seeds", "metric"]).agg(WORST).round(3).to_string())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
