"""The tables behind the results: the audit, the participant flow and the cohort."""

from collections.abc import Iterator

import pandas as pd

from hwad.data.dataset import outcome_of
from hwad.errors import listed
from hwad.report.blocks import Block, Heading, Table
from hwad.report.cohort import shareable_cohort, shareable_flow
from hwad.report.comparison import Comparison
from hwad.report.redaction import without_small_counts
from hwad.report.words import dataset_name, dataset_sentence
from hwad.stats.privacy import FEWEST_PEOPLE


def blocks(comparison: Comparison) -> Iterator[Block]:
    for configuration, (data, notes) in zip(comparison.by_table, comparison.datasets, strict=True):
        yield Heading(f"{dataset_name(data)}, {data['predictors']:,} predictors")
        yield " ".join([dataset_sentence(data), *map(without_small_counts, notes)])
        if findings := configuration.findings:
            rows = (
                {"Severity": each["severity"], "Check": each["code"]}
                | {"Finding": " ".join(filter(None, [each["summary"], each["effect"]])), "Remedy": each["remedy"]}
                for each in findings
            )
            yield Table("audit", "The audit's findings. The table was evaluated as given.", rows)
        elif configuration.manifest["data_digest"] in configuration.sweep.audits:
            yield "The audit found nothing."
        classes = [outcome_of(data).column_title(name) for name in data["classes"]]
        if len(data["flow"]) > 2:
            caption = "Participant flow: the rows in the file, those that each step removed, and those left."
            yield Table("flow", caption, pd.DataFrame(shareable_flow(data), columns=["Step", "Rows", *classes]))
        if data["feature_groups"] and not data["feature_types"]:
            rows = (
                {"Group": name, "Variables": len(each), "Names": listed(each, 20)}
                for name, each in data["feature_groups"].items()
            )
            yield Table("feature_groups", "The variables in each modality or feature group.", rows)
        cohort = pd.DataFrame(shareable_cohort(data), columns=["Variable", "All", *classes, "Missing"])
        yield Table(
            "cohort",
            "The cohort: median [IQR] or count (share). A wide table shows its first ten predictors. Figures for "
            f"fewer than {FEWEST_PEOPLE} people are left out, with those that would give them away.",
            cohort,
            shown=12,
        )
