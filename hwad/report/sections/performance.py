"""The tables of scores."""

from collections.abc import Iterator

from hwad.report.blocks import Block, Table
from hwad.report.cells import quartiles
from hwad.report.comparison import Comparison
from hwad.report.curves import about
from hwad.report.family import Family
from hwad.report.result import Result
from hwad.report.sections.subgroups import site_table
from hwad.report.words import row_start, score


def blocks(comparison: Comparison) -> Iterator[Block]:
    for family in comparison.families:
        start = about(family, len(comparison.families) > 1)
        for table in _family(family):
            table.caption = start + table.caption
            yield table
    if rows := [row_start(each) | beside for each in comparison.results if (beside := _beside_the_paper(each))]:
        caption = "Our means beside the paper's. It does not give all its seeds, so small differences are expected."
        if any("ECE" in row for row in rows):
            caption += " On folds this small, the calibration error (ECE) mostly measures their size."
        yield Table("published", caption, rows)


def _beside_the_paper(result: Result) -> dict[str, float]:
    row: dict[str, float] = {}
    for metric, value in result.study.published(result).items():
        row |= {(label := result.metric(metric).label): result.mean(metric), f"{label} in the paper": value}
    return row


def _family(family: Family) -> Iterator[Table]:
    results, first = family.results, family.results[0]
    labels, report = {name: first.metric(name).label for name in family.shown}, first.outcome.report
    kind = "Scores of the held-out people"
    if len(first.scored_parts) > 1 and not first.is_pooled:
        kind = "Mean scores over the held-out folds"
    if not first.holds_out:
        kind = "Scores of the people who also guided the selection"
    rows = (
        row_start(each) | {label: score(each, name) for name, label in labels.items()}
        for each in (*results, *first.rivals.values())
    )
    intervals = "" if first.untested else " with their 95% confidence intervals"
    yield Table("performance", f"{kind}{intervals}, {report.how_scored(first)}.", rows, shown=12)
    if first.by_site:
        yield site_table(results, family.shown)
    yield from report.performance_tables(results)
    if not first.is_external:
        rows = (
            row_start(each)
            | {"Folds": len(each.folds), "Training (s)": quartiles(each.folds["train_seconds"].to_numpy())}
            | {"Prediction (ms per row)": quartiles(each.folds["inference_ms"].to_numpy())}
            for each in results
        )
        caption = "The time for one fold on one core, as the median with its quartiles. Training includes the search."
        yield Table("timing", caption, rows, detail=True)
