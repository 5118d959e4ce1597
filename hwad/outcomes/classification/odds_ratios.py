"""The odds ratios of linear models, with their spread across folds."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Table
from hwad.report.comparison import Comparison
from hwad.report.result import Result
from hwad.report.words import row_start

MOST_RESULTS = 4


def coefficient_blocks(comparison: Comparison) -> Iterator[Block]:
    linear = [each for each in comparison.results if each.is_main and each.has("coefficients.csv")]
    if rows := [row for each in linear[:MOST_RESULTS] for row in _rows(each)]:
        caption = (
            "Odds ratios for one unit more of a predictor, with the others held fixed: the median, lowest and "
            "highest over"
            " the folds whose model has it. They come from the penalised model before calibration, so they are "
            "shrunken,"
            " and their range is no confidence interval."
        )
        yield Table("odds_ratios", caption, rows, shown=12)


def _rows(result: Result) -> Iterator[dict[str, Any]]:
    stored = result.stored("coefficients.csv")
    summary = stored.groupby(["label", "term"], sort=False)["coefficient"].agg(["median", "min", "max", "size"])
    for (label, term), row in summary.sort_values("size", ascending=False, kind="stable").iterrows():
        with np.errstate(over="ignore"):
            # Enough digits to show the effect of a small unit, such as a millisecond.
            digits = int(np.clip(2 - np.log10(abs(row["median"]) or 1), 3, 12)) + 1
            ratios = {
                name: f"{np.exp(row[key]):.{digits}g}"
                for name, key in (("Odds ratio", "median"), ("Lowest", "min"), ("Highest", "max"))
            }
        odds = f"{label} against {result.outcome.classes[0]}"
        yield row_start(result) | {"Odds of": odds, "Predictor": term} | ratios | {"Folds": int(row["size"])}
