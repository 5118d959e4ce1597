"""Tables for the guards: clean ones of many shapes, and synthetic noise in which people repeat."""

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import datasets

CLEAN_TABLES = {"ad_csf": "Class", "dermatology": "class", "heart_4sites": "num", "paquid_events": "status"}
CLEAN_TABLES |= {"darwin": "class", "breast_cancer": "target", "diabetes": "target"}
ID_FORMS = (
    "{row}",
    "S{row:04d}",
    "sub-{row:03d}",
    "{site:03d}_S_{gappy:04d}",
    "{label}_{within:03d}",
    "C{site}-{at_site}",
    "{site}{at_site:03d}",
    "{lot}",
    "scan_{gappy}_T1.nii.gz",
)
MEASURES = (
    lambda z: z.round(4),
    lambda z: (300 + 60 * z).round(1),
    lambda z: np.exp(z).round(2),
    lambda z: (70 + 8 * z).round(),
    lambda z: (27 + 3 * z).round().clip(0, 30),
    lambda z: (1100 + 400 * z).round().clip(200, 1700),
    lambda z: (1.5e6 + 1.5e5 * z).round(),
    lambda z: (z + 1).round().clip(0, 3),
    lambda z: np.where(z > 0.5, "yes", "no"),
    lambda z: np.array(["E2E3", "E3E3", "E3E4", "E4E4"])[np.digitize(z, [-1.2, 0.3, 1.5])],
)


def clean_table(name, find):
    """A real table without repeated people, and its target. `find` gives a file's path."""
    if name in {"breast_cancer", "diabetes"}:
        table = getattr(datasets, f"load_{name}")(as_frame=True).frame
        return table.assign(target=table["target"] > 140) if name == "diabetes" else table, "target"
    # As a predictor of a class, PAQUID's follow-up time is a leak.
    return pd.read_csv(find(f"{name}.csv")).drop(columns="time", errors="ignore"), CLEAN_TABLES[name]


def clean_cohort(seed):
    """One row for each person, with correlated measures, site effects, strong markers, gaps and any sorting."""
    random = np.random.default_rng([11, seed])
    rows = int(np.exp(random.uniform(np.log(30), np.log(2500))))
    width = int(np.exp(random.uniform(np.log(3), np.log(150))))
    classes = random.choice([2, 2, 2, 3, 5]) if rows >= 100 else 2
    shares = random.dirichlet(np.full(classes, 4))
    y = random.permutation(
        np.append(np.repeat(np.arange(classes), 6), random.choice(classes, rows - 6 * classes, p=shares))
    )
    site = np.sort(random.integers(random.choice([1, 3, 8]), size=rows)) + 1
    factors = random.normal(size=(rows, 3)) + random.uniform(0, 2) * y[:, None] / (classes - 1) * [1, 0, 0]
    loadings = random.normal(size=(3, width)) * random.uniform(0, 1.5)
    z = (
        factors @ loadings
        + random.normal(size=(rows, width))
        + random.uniform(0, 0.5) * random.normal(size=(9, width))[site]
    )
    z = (z - z.mean(axis=0)) / z.std(axis=0)
    kinds = random.choice(len(MEASURES), random.integers(1, 6))
    table = pd.DataFrame({f"m{column}x": MEASURES[random.choice(kinds)](z[:, column]) for column in range(width)})
    if random.random() < 0.3:
        table["marker"] = (random.normal(size=rows) + random.uniform(2, 5) * y).round(random.integers(1, 4))
    if random.random() < 0.3:
        table["total"] = table.select_dtypes("number").iloc[:, :4].sum(axis=1).round(4)
    if random.random() < 0.5:
        gaps = random.random(table.shape) < random.uniform(0, 0.25) * expit(random.normal(size=(rows, 1)))
        numbers = table.select_dtypes("number").columns
        table = table.mask(gaps)
        # Filled in without regard to the class, which is no leak of the label.
        table = table.fillna(table[numbers].mean().round(3)) if random.random() < 0.3 else table
    table = table.copy()
    table["dx"] = np.array(["CN", "AD", "MCI", "FTD", "DLB"])[y]
    if site.max() > 1 and random.random() < 0.6:
        table["site"] = site
    if random.random() < 0.3:
        table["seen"] = (pd.Timestamp("2018-01-01") + pd.to_timedelta(random.integers(0, 700, rows), "D")).astype(str)
    order = random.choice(["as drawn", "shuffled", "class", "column", "two columns"])
    keys = {"class": ["dx"], "column": random.choice(table.columns, 1), "two columns": random.choice(table.columns, 2)}
    if order == "shuffled":
        table = table.iloc[random.permutation(rows)]
    elif order in keys:
        table = table.sort_values(list(dict.fromkeys(keys[order])), kind="stable")
    if random.random() < 0.7:
        table[random.choice(["ID", "subject", "code"])] = _unique_ids(random, table["dx"], site[table.index])
    return table.reset_index(drop=True)


def _unique_ids(random, labels, site):
    rows, form = len(labels), random.choice(ID_FORMS)
    parts = pd.DataFrame({"label": labels.to_numpy(), "site": site, "row": np.arange(rows) + 1})
    parts["gappy"], parts["lot"] = random.integers(1, 4, rows).cumsum(), random.choice(10**6, rows, replace=False)
    parts["within"], parts["at_site"] = (parts.groupby(key).cumcount() + 1 for key in ("label", "site"))
    return [form.format(**each) for each in parts.to_dict("records")]


def visits(counts, seed=0, columns=10, spread=0.15, converters=0.0):
    """People who resemble themselves, with a label drawn by lot, so that the right AUC is 0.5.

    Returns the table in the order of the people, each row's person, and its visit from 1.
    """
    random = np.random.default_rng([12, seed])
    who = np.repeat(np.arange(len(counts)), counts)
    visit = pd.Series(who).groupby(who).cumcount().to_numpy() + 1
    values = random.normal(size=(len(counts), columns))[who] + spread * random.normal(size=(len(who), columns))
    ill = random.permutation(np.arange(len(counts)) % 2)[who].astype(bool)
    ill |= (random.random(len(counts)) < converters)[who] & (visit > 1) & (visit == np.asarray(counts)[who])
    table = pd.DataFrame(values.round(3), columns=[f"m{column}x" for column in range(columns)])
    return table.assign(dx=np.where(ill, "AD", "CN")), who, visit


def clinic(rows=120, seed=0, signal=0.0):
    """A memory clinic's table with one row for each person. Without signal the right AUC is 0.5."""
    random = np.random.default_rng([13, seed])
    ill = random.permutation(np.arange(rows) % 2)
    return pd.DataFrame(
        {
            "subject": [f"S{seed}{row:04d}" for row in range(rows)],
            "age": random.integers(55, 90, rows),
            "sex": random.choice(["F", "M"], rows),
            "tau": (random.normal(300, 60, rows) + 60 * signal * ill).round(1),
            "abeta": (random.normal(1000, 200, rows) - 150 * signal * ill).round(1),
            "hippo": random.normal(3.5, 0.4, rows).round(3),
            "dx": np.where(ill, "AD", "CN"),
        }
    )
