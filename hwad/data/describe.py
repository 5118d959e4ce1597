"""Summaries of a dataset that a report can show without the table: its cohort table and its subgroups."""

import re
from collections.abc import Collection, Sequence
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, digest_of, folded
from hwad.errors import HwadError

DEMOGRAPHIC = re.compile(r"(pt)?(sex|gender)|male|female|age([\W_].*)?", re.IGNORECASE)
MOST_LEVELS, MOST_RANKED = 12, 1000
# A column of up to this many different numbers, such as a count of alleles, is described by its levels.
MOST_CODES = 5
# Which predictors matter shows only later, so many are described.
FEWEST_DESCRIBED, MOST_DESCRIBED, DESCRIBED_CELLS = 40, 500, 2_000_000


def demographics(dataset: Dataset) -> list[str]:
    return [name for name in dataset.column_names if DEMOGRAPHIC.fullmatch(name)]


def _as_levels(column: pd.Series) -> pd.Series | None:
    """Text as it is, a few distinct numbers as text, and None for a measurement."""
    if column.dtype != "float64":
        return column
    return column.map("{:g}".format, na_action="ignore") if column.nunique() <= MOST_CODES else None


def subgroups(dataset: Dataset, names: Sequence[str] | None) -> dict[str, np.ndarray]:
    """Each row's level in each subgroup column. Measurements such as age are cut into thirds."""
    found = {} if dataset.sites is None or names is not None else {"site": dataset.sites}
    for name in demographics(dataset) if names is None else names:
        column = dataset.column(name)
        levels = _as_levels(column)
        if levels is None:
            thirds = pd.qcut(column, 3, duplicates="drop")
            levels = column.groupby(thirds).transform(lambda band: f"{band.min():.4g} to {band.max():.4g}")
        if levels.nunique() <= len(levels) / 3:
            found[str(column.name)] = levels.astype(object).fillna("(unknown)").to_numpy()
        elif names is not None:
            raise HwadError(f"'{name}' has {levels.nunique()} levels, too many for evidence.subgroups. Remove it.")
    return found


def participants_table(dataset: Dataset, subgroup_names: Sequence[str] | None) -> pd.DataFrame:
    rows = np.arange(len(dataset.y))
    columns = {"row": rows, "id": dataset.ids, "group": dataset.people}
    return pd.DataFrame(
        columns | {f"subgroup_{name}": each for name, each in subgroups(dataset, subgroup_names).items()}
    )


def leading_predictors(dataset: Dataset) -> list[str]:
    """Every predictor, by how far the classes' mean ranks lie apart. That describes the table and fits nothing."""
    rows = np.random.default_rng(0).permutation(len(dataset.y))[:MOST_RANKED]
    ranks = pd.DataFrame(dataset.rows.X[rows]).rank(pct=True)
    apart = ranks.groupby(dataset.bands[rows]).mean().std().fillna(0) * np.sqrt(ranks.count())
    return dataset.X.columns[np.argsort(-apart.to_numpy(), kind="stable")].tolist()


def cohort_table(dataset: Dataset, names: Sequence[str]) -> dict[str, Any]:
    """Rows of [variable, all, each class..., missing], with each cell's people and each row's column."""
    parts = [np.ones(len(dataset.y), dtype=bool), *(dataset.strata == code for code in range(len(dataset.classes)))]

    def people(rows: np.ndarray) -> int:
        return int(rows.sum() if dataset.groups is None else np.count_nonzero(np.bincount(dataset.groups[rows])))

    table, counts, variables = [["Rows", *(str(part.sum()) for part in parts), ""]], [[*map(people, parts), 0]], []

    def add(variable: str, name: str, cells: list[str], described: np.ndarray, missing: np.ndarray) -> None:
        table.append([name, *cells, str(missing.sum())])
        counts.append([*(people(described & part) for part in parts), people(missing)])
        variables.append(variable)

    columns = dataset.measures | {name: dataset.column(name).to_numpy() for name in names}
    for name, values in columns.items():
        missing = pd.isna(values)
        if name in dataset.measures or (values.dtype == float and len(np.unique(values[~missing])) > MOST_CODES):
            known = (values[part & ~missing] for part in parts)
            cells = [
                "{:.4g} [{:.4g}, {:.4g}]".format(*np.quantile(each, [0.5, 0.25, 0.75])) if len(each) else ""
                for each in known
            ]
            add(name, name, cells, ~missing, missing)
        elif len(levels := sorted(set(values[~missing]))) <= MOST_LEVELS:
            for level, having in ((level, values == level) for level in levels):
                cells = [f"{having[part].sum()} ({having[part].mean():.0%})" for part in parts]
                add(name, f"{name}: {f'{level:g}' if isinstance(level, float) else level}", cells, having, missing)
    return {"cohort": table, "cohort_people": counts, "cohort_variables": variables}


def people_sentence(data: dict[str, Any]) -> str:
    if data["participants"] < data["rows"]:
        return f"The rows are taken as those of {data['participants']:,} people."
    return "Each person has one row." if data.get("people_known") else "Each row is taken as another person."


def _people_in(dataset: Dataset, described: Collection[str]) -> dict[str, Any]:
    reading = dataset.reading
    return {
        "name": dataset.name,
        "rows": len(dataset.y),
        "class_counts": np.bincount(dataset.strata, minlength=len(dataset.classes))[: len(dataset.classes)].tolist(),
        **dataset.outcome.labels().described(dataset),
        "participants": len(dataset.first_rows),
        "people_known": bool(reading.get("people_declared") or reading.get("at_index_visit")),
        "flow": dataset.flow,
        **cohort_table(dataset, [name for name in dataset.column_names if folded(name) in described]),
    }


def describe(dataset: Dataset, named: Collection[str] = ()) -> dict[str, Any]:
    """`named` holds the columns that a config names, such as the baseline's."""
    X = dataset.rows.X
    # By the name's own digest, so that two wide tables sample the same columns.
    sampled = sorted(dataset.column_names, key=digest_of)[:500]
    most = int(np.clip(DESCRIBED_CELLS // len(X), FEWEST_DESCRIBED, MOST_DESCRIBED))
    leading = leading_predictors(dataset)[:most]
    described = set(map(folded, [*demographics(dataset), *leading, *named]))
    return {
        **_people_in(dataset, described),
        "cohorts": [_people_in(each, described) for each in dataset.cohorts],
        "synthetic": dataset.synthetic,
        "study": dataset.study,
        "classes": list(dataset.classes),
        "outcome": dataset.outcome.stored,
        "target": dataset.reading.get("target"),
        "predictors": X.shape[1],
        "missing_share": float(dataset.X.isna().to_numpy().mean()),
        "feature_groups": dataset.feature_groups,
        "feature_types": dataset.feature_types,
        "measures": list(dataset.measures),
        "demographics": demographics(dataset),
        "leading": leading,
        # To tell other people from other columns when two tables have the same IDs and labels.
        "column_digests": {name: digest_of(dataset.column(name).to_numpy())[:8] for name in sampled},
        "id_columns": list(dataset.person_keys),
        "has_ids": bool(dataset.reading.get("id")),
    }
