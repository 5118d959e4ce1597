"""The tables of scores."""

from collections.abc import Iterator

from hwad.report.blocks import Block, Heading, Table
from hwad.report.comparison import Comparison
from hwad.report.family import Family
from hwad.report.methods import variance_source
from hwad.report.sections.subgroups import site_table
from hwad.report.words import family_title, interval, mean_and_sd, median_and_iqr, row_start


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        yield Heading(family_title(family))
        yield from _family(family)
    rows = [
        row_start(result) | {"Metric": result.metric(metric).label, "Here": result.mean(metric), "Published": value}
        for result in comparison.results
        for metric, value in result.study.published(result).items()
    ]
    if rows:
        yield Heading("Beside the published figures")
        caption = (
            "Our means beside the paper's. The paper does not give all its seeds, so small differences are expected."
        )
        if any(row["Metric"] == "ECE" for row in rows):
            caption += (
                " ECE stands here only for the comparison, since on folds this small it mostly measures their size."
            )
        yield Table("published", caption, rows, shown=32)


def _family(family: Family) -> Iterator[Block]:
    results, first = family.results, family.results[0]
    labels, report = {name: first.metric(name).label for name in family.shown}, first.outcome.report
    kind = (
        "Scores of the pooled predictions"
        if first.is_pooled
        else "Mean ± SD over the folds"
        if len(first.folds) > 1
        else "Scores"
    )
    rows = (
        row_start(each)
        | {"Folds": len(each.folds)}
        | {label: mean_and_sd(each, name) for name, label in labels.items()}
        for each in (*results, *first.rivals.values())
    )
    yield Table("performance", f"{kind}, {report.how_scored(first)}.", rows)
    if first.by_site:
        yield site_table(results, family.shown)
    elif not first.untested:
        rows = (
            row_start(each) | {label: interval(*each.intervals[name], each.digits) for name, label in labels.items()}
            for each in results
        )
        yield Table("intervals", f"95% confidence intervals, from {variance_source(first)}.", rows)
    yield from report.performance_tables(results)
    if not first.is_external:
        yield Table(
            "timing",
            "Median [IQR] per fold, on one core. Training includes the search and calibration.",
            (
                row_start(each)
                | {"Training (s)": median_and_iqr(each.folds["train_seconds"].to_numpy())}
                | {"Inference (ms per row)": median_and_iqr(each.folds["inference_ms"].to_numpy())}
                for each in results
            ),
            folded=True,
        )
