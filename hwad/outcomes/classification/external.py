"""What only an external cohort can show: predictive values and conformal coverage."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from hwad.report.blocks import Block, Table
from hwad.report.cells import estimate
from hwad.report.result import Result
from hwad.report.words import row_start
from hwad.stats.curves import predictive_values


def external_blocks(result: Result) -> Iterator[Block]:
    validation = result.configuration.manifest["validation"]
    if len(result.outcome.classes) == 2 and not result.small_strata:
        caption = (
            f"Predictive values at a prevalence of {validation['prevalence']:.1%}, with the intervals that follow from"
            " those of sensitivity and specificity."
        )
        yield Table("predictive_values", caption, _predictive_values(result, validation["prevalence"]))
    caption = (
        "A conformal set holds the classes that the model cannot rule out for a person. It should cover the true "
        f"class {validation['coverage']:.0%} of the time, but need not in a cohort unlike the training one."
    )
    small = [result.outcome.classes[code] for code in result.withheld_strata]
    if rows := [
        row_start(result) | row | {"Class": result.configuration.named(row["Class"])}
        for row in validation["conformal"]
        if row["Class"] not in small
    ]:
        yield Table("conformal", caption, rows)


def _predictive_values(result: Result, prevalence: float) -> Iterator[dict[str, Any]]:
    for label, prefix in (("a risk of 0.5", ""), ("the stored one", "threshold_")):
        if f"{prefix}sensitivity" in result.scores:
            # Both values rise with the sensitivity and with the specificity.
            sensitivity, specificity = (
                np.array([result.mean(name), *result.interval(name)])
                for name in (f"{prefix}sensitivity", f"{prefix}specificity")
            )
            positive, negative = (estimate(*each) for each in predictive_values(sensitivity, specificity, prevalence))
            yield row_start(result) | {
                "Threshold": label,
                "Positive predictive value": positive,
                "Negative predictive value": negative,
            }
