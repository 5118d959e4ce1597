"""Summaries of a dataset that a report can show without the table: its cohort table and its subgroups."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, digest_of
from hwad.errors import HwadError

DEMOGRAPHIC = re.compile(r"(pt)?(sex|gender)|male|female|age([\W_].*)?", re.IGNORECASE)
MOST_LEVELS, MOST_DESCRIBED = 12, 40


def demographics(dataset: Dataset) -> list[str]:
    return [name for name in dataset.column_names if DEMOGRAPHIC.fullmatch(name)]


def _as_levels(column: pd.Series, most_numbers: int) -> pd.Series | None:
    """Text as it is, a few distinct numbers as text, and None for a measurement."""
    if column.dtype != "float64":
        return column
    return column.map("{:g}".format, na_action="ignore") if column.nunique() <= most_numbers else None


def subgroups(dataset: Dataset, names: Sequence[str] | None) -> dict[str, np.ndarray]:
    """Each row's level in each subgroup column. Measurements such as age are cut into thirds."""
    found = {} if dataset.sites is None or names is not None else {"site": dataset.sites}
    for name in demographics(dataset) if names is None else names:
        column = dataset.column(name)
        levels = _as_levels(column, 5)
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


def cohort_table(dataset: Dataset) -> tuple[list[list[str]], list[list[int]]]:
    """Rows of [variable, all, each class..., missing], and the number of people behind each cell.

    A wide table shows only its first predictors.
    """
    parts = [
        np.ones(len(dataset.y), dtype=bool),
        *(dataset.strata == code for code in range(len(dataset.classes))),
    ]

    def people(described: np.ndarray, missing: np.ndarray) -> list[int]:
        return [len(np.unique(dataset.people[rows])) for rows in (*(described & part for part in parts), missing)]

    table, counts = [["Rows", *(str(part.sum()) for part in parts), ""]], [people(parts[0], ~parts[0])]
    predictors = dataset.X.columns[: MOST_DESCRIBED if dataset.X.shape[1] <= MOST_DESCRIBED else 10]
    columns = {name: pd.Series(values) for name, values in dataset.measures.items()}
    columns |= {name: dataset.column(name) for name in [*demographics(dataset), *predictors]}
    for name, column in columns.items():
        levels, missing = _as_levels(column, 2), column.isna().to_numpy()
        if levels is None:
            quartiles = (column[part].quantile([0.5, 0.25, 0.75]) for part in parts)
            cells = ["" if each.isna().any() else "{:.4g} [{:.4g}, {:.4g}]".format(*each) for each in quartiles]
            table.append([name, *cells, str(missing.sum())])
            counts.append(people(~missing, missing))
        elif levels.nunique() <= MOST_LEVELS:
            for level in sorted(levels.dropna().unique()):
                having = (levels == level).to_numpy()
                cells = [f"{having[part].sum()} ({having[part].mean():.0%})" for part in parts]
                table.append([f"{name}: {level}", *cells, str(missing.sum())])
                counts.append(people(having, missing))
    return table, counts


def people_sentence(rows: int, people: int) -> str:
    if people == rows:
        return "Each row is taken as another person."
    return f"The rows are taken as those of {people:,} people."


def describe(dataset: Dataset) -> dict[str, Any]:
    X = dataset.rows.X
    # By the name's own digest, so that two wide tables sample the same columns.
    sampled = sorted(dataset.column_names, key=digest_of)[:500]
    cohort, cohort_people = cohort_table(dataset)
    return {
        "name": dataset.name,
        "synthetic": dataset.synthetic,
        "study": dataset.study,
        "rows": len(X),
        "classes": list(dataset.classes),
        "class_counts": np.bincount(dataset.strata)[: len(dataset.classes)].tolist(),
        "outcome": dataset.outcome.stored,
        "target": dataset.reading.get("target"),
        **dataset.outcome.labels().described(dataset),
        "participants": len(dataset.first_rows),
        "predictors": X.shape[1],
        "missing_share": float(dataset.X.isna().to_numpy().mean()),
        "flow": dataset.flow,
        "feature_groups": dataset.feature_groups,
        "feature_types": dataset.feature_types,
        "cohort": cohort,
        "cohort_people": cohort_people,
        # To tell other people from other columns when two tables have the same IDs and labels.
        "column_digests": {name: digest_of(dataset.column(name).to_numpy())[:8] for name in sampled},
        "id_columns": list(dataset.person_keys),
        "has_ids": bool(dataset.reading.get("id")),
    }
