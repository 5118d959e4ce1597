"""The coefficients of linear models, or their odds or hazard ratios, with their spread across folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Table
from hwad.report.cells import Cell
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.report.words import row_start

MOST_RESULTS = 4


def blocks(comparison: Comparison) -> Iterator[Block]:
    linear = [each for each in comparison.results if each.is_main and each.has("coefficients.csv")]
    for report in dict.fromkeys(each.outcome.report for each in linear):
        alike = [each for each in linear if each.outcome.report is report][:MOST_RESULTS]
        over_folds = any(len(each.folds) > 1 for each in alike)
        caption = f"{report.COEFFICIENT}s for one unit more of a predictor, with the others held fixed"
        if over_folds:
            caption += (
                ": the median, lowest and highest over the folds whose model has it, and the median for one standard "
                "deviation more. Their range is no confidence interval."
            )
        else:
            caption += ", and for one standard deviation more."
        caption += " They come from the model before any calibration, and any penalty shrinks them."
        if any(each.config.get("confounders", {}).get("use") == "adjust" for each in alike):
            caption += " Confounders that were adjusted for are no part of the model, and have no row."
        name = f"{report.COEFFICIENT}s".lower().replace(" ", "_")
        leads = any(family.results[0] in alike for family in comparison.families)
        table = Table(name, caption, (row for each in alike for row in _rows(each)), shown=12, detail=not leads)
        if not over_folds:
            table.data = table.data.drop(columns=["Lowest", "Highest", "Folds"])
        yield table


def _plain(coefficient: float) -> Cell:
    return Cell(f"{coefficient:.4g}" if np.isfinite(coefficient) else "", {"": coefficient})


def _ratio(coefficient: float) -> Cell:
    """With enough digits to show the effect of a small unit, such as a millisecond."""
    digits = int(np.clip(2 - np.log10(abs(np.nan_to_num(coefficient)) or 1), 3, 12)) + 1
    with np.errstate(over="ignore"):
        ratio = float(np.exp(coefficient))
    return Cell("" if np.isnan(ratio) else f"{ratio:.{digits}g}", {"": ratio})


def _rows(result: Result) -> Iterator[dict[str, Any]]:
    report, stored = result.outcome.report, result.stored("coefficients.csv")
    written = _ratio if report.COEFFICIENT.endswith("ratio") else _plain
    by_term = stored.groupby(["label", "term"], sort=False)
    summary = by_term["coefficient"].agg(["median", "min", "max", "size"])
    summary["by_sd"] = summary["median"] * by_term["sd"].first().astype(float)
    titles = {report.COEFFICIENT: "median", "Lowest": "min", "Highest": "max", "For one SD": "by_sd"}
    for (label, term), row in summary.sort_values("size", ascending=False, kind="stable").iterrows():
        values = {title: written(row[key]) for title, key in titles.items()}
        start = row_start(result) | report.coefficient_of(result, label) | {"Predictor": term}
        yield start | values | {"Folds": int(row["size"])}
