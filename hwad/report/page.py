"""Writes a comparison's files: the CSV summaries, the tables, the figures and the page that holds them."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import jinja2

import hwad
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import render
from hwad.report.comparison import Comparison
from hwad.report.importance import explained_results, importance_table
from hwad.report.methods import methods
from hwad.report.sections import (
    coefficients,
    data,
    differences,
    evidence,
    explanations,
    panels,
    performance,
    provenance,
    publication,
    tasks,
    tuning,
)
from hwad.report.words import cautions, dataset_name, figure_stamp, travelling_warning, verdicts
from hwad.results.files import write_bytes, write_csv, write_text

REPORT = "report.html"
FORMATS = ("svg", "pdf")
MOST_PAGE_ROWS, MOST_VERDICTS, PIXELS_PER_INCH = 500, 8, 112
RunAll = Callable[[Sequence[Callable[[], Any]]], list[Any]]


def write_report(comparison: Comparison, folder: Path, run_all: RunAll) -> None:
    """`run_all` calls some functions, perhaps side by side, and returns their results."""
    write_csv(folder / "summary.csv", comparison.summary())
    write_csv(folder / "pairwise.csv", comparison.pairwise())
    explained = explained_results(comparison)
    if explained:
        write_csv(folder / "importance.csv", importance_table([each.profile for each in explained]))
    reports = dict.fromkeys(result.outcome.report for result in comparison.results)
    builders = {
        "Performance": performance.blocks(comparison),
        "Differences": differences.blocks(comparison),
        "Added value": panels.added_value_blocks(comparison),
        "Panels": panels.blocks(comparison),
        "Tasks": tasks.blocks(comparison),
        "Predictions": (block for report in reports for block in report.prediction_figures(comparison)),
        "Tuning": tuning.blocks(comparison),
        "Coefficients": coefficients.blocks(comparison),
        "Explanations": explanations.blocks(explained),
        "Further evidence": evidence.blocks(comparison),
        "Data": data.blocks(comparison),
        "Methods": publication.blocks(comparison),
        "Provenance": provenance.blocks(comparison),
    }
    sections = {title: blocks for title, builder in builders.items() if (blocks := list(builder))}
    everything = [block for blocks in sections.values() for block in blocks]
    _number_repeated_names(everything)
    warning, stamp = travelling_warning(comparison), figure_stamp(comparison)
    _save_figures([each for each in everything if isinstance(each, Figure)], folder, stamp, run_all)
    for table in (each for each in everything if isinstance(each, Table)):
        table.digits = comparison.digits
        table.caption += " Synthetic data." * comparison.synthetic
        write_csv(
            folder / "tables" / f"{table.name}.csv",
            table.data.assign(synthetic=True) if comparison.synthetic else table.data,
        )
        write_text(folder / "tables" / f"{table.name}.tex", table.latex(warning))
    paragraphs = (f"{each.name}\n{' '.join(methods(each).values())}\n" for each in comparison.results if each.is_main)
    write_text(folder / "methods.txt", "\n".join(paragraphs))

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        title=", ".join(dict.fromkeys(dataset_name(each.data) for each in comparison.by_table)),
        verdicts=verdicts(comparison.families, MOST_VERDICTS),
        cautions=cautions(comparison),
        sections=sections,
        most_rows=MOST_PAGE_ROWS,
        version=hwad.__version__,
    )
    write_text(folder / REPORT, page)


def _number_repeated_names(blocks: list[Block]) -> None:
    seen: Counter[tuple[type, str]] = Counter()
    for block in blocks:
        if isinstance(block, Figure | Table):
            seen[key := (type(block), block.name)] += 1
            block.name += f"_{seen[key]}" * (seen[key] > 1)


def _save_figures(figures: list[Figure], folder: Path, stamp: str, run_all: RunAll) -> None:
    rendered = run_all([partial(render, figure.draw, FORMATS, stamp) for figure in figures])
    for figure, (files, inches) in zip(figures, rendered, strict=True):
        for extension, content in zip(FORMATS, files, strict=True):
            write_bytes(folder / "figures" / f"{figure.name}.{extension}", content)
        figure.source = f"data:image/svg+xml;base64,{base64.b64encode(files[0]).decode()}"
        figure.width = round(inches * PIXELS_PER_INCH)
