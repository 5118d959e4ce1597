"""Writes a comparison's files: the CSV summaries, the tables, the figures and the page that holds them."""

import base64
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import jinja2

import hwad
from hwad.report.blocks import Block, Figure, Table
from hwad.report.canvas import render
from hwad.report.cautions import cautions, figure_stamp, travelling_warning
from hwad.report.comparison import MOST_FAMILIES, MOST_OVERLAID, Comparison
from hwad.report.importance import Explained, explained_results, importance_table
from hwad.report.latex import latex
from hwad.report.methods import paragraphs
from hwad.report.references import cited_in
from hwad.report.sections import (
    coefficients,
    data,
    differences,
    evidence,
    explanations,
    overview,
    panels,
    performance,
    provenance,
    publication,
    tasks,
    tuning,
)
from hwad.report.verdict import verdicts
from hwad.report.words import dataset_sentence
from hwad.results.files import write_bytes, write_csv, write_text

REPORT = "report.html"
FORMATS = ("svg", "pdf")
MOST_PAGE_ROWS, MOST_PRINTED_ROWS = 500, 60
MOST_VERDICTS, MOST_TABLES, PIXELS_PER_INCH = 8, 4, 112
Sections = dict[str, list[Block]]
RunAll = Callable[[Sequence[Callable[[], Any]]], list[Any]]


def write_report(comparison: Comparison, folder: Path, run_all: RunAll, title: str | None = None) -> None:
    """`run_all` calls some functions, perhaps side by side, and returns their results."""
    write_csv(folder / "summary.csv", comparison.summary())
    write_csv(folder / "pairwise.csv", comparison.pairwise())
    explained = explained_results(comparison)
    if explained:
        write_csv(folder / "importance.csv", importance_table([each.profile for each in explained]))
    first = overview.figure(comparison)
    sections, details = _sections(comparison, sorted(explained, key=lambda each: comparison.results.index(each.result)))
    everything = [first, *(block for part in (sections, details) for blocks in part.values() for block in blocks)]
    figures = [each for each in everything if isinstance(each, Figure)]
    tables = [each for each in everything if isinstance(each, Table)]
    _number(figures)
    _number(tables)
    _save_figures(figures, folder, figure_stamp(comparison), run_all)
    _save_tables(tables, folder, comparison)
    write_text(folder / "methods.txt", _methods_text(comparison))

    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
    )
    page = templates.get_template("page.html").render(
        title=title or overview.title(comparison),
        question=overview.question(comparison),
        people=[dataset_sentence(each.data) for each in comparison.by_table[:MOST_TABLES]],
        verdicts=verdicts(comparison.families, MOST_VERDICTS),
        overview=first,
        cautions=cautions(comparison),
        sections=sections,
        details=details,
        most_rows=MOST_PAGE_ROWS,
        most_printed=MOST_PRINTED_ROWS,
        version=hwad.__version__,
    )
    write_text(folder / REPORT, page)


def _sections(comparison: Comparison, explained: list[Explained]) -> tuple[Sections, Sections]:
    """Those that are open, and those that are folded away."""
    reports = dict.fromkeys(result.outcome.report for result in comparison.results)
    builders = {
        "Performance": performance.blocks(comparison),
        "Added value": chain(panels.added_value_blocks(comparison), differences.contrast_blocks(comparison)),
        "Predictions": chain(_which_are_drawn(comparison), *(each.prediction_figures(comparison) for each in reports)),
        "Panels": panels.blocks(comparison),
        "Tasks": tasks.blocks(comparison),
        "Coefficients": coefficients.blocks(comparison),
        "Explanations": explanations.blocks(explained),
        "Further evidence": evidence.blocks(comparison),
        "Participants": data.blocks(comparison, explained),
        "Methods": publication.blocks(comparison),
    }
    sections: Sections = {}
    details: Sections = {"Differences between the models": list(differences.blocks(comparison))}
    for heading, blocks in builders.items():
        for block in blocks:
            if isinstance(block, Figure | Table) and block.detail:
                details.setdefault(f"More on the {heading.lower()}", []).append(block)
            else:
                sections.setdefault(heading, []).append(block)
    details |= {"Tuning": list(tuning.blocks(comparison)), "Provenance": list(provenance.blocks(comparison))}
    return sections, {heading: blocks for heading, blocks in details.items() if blocks}


def _which_are_drawn(comparison: Comparison) -> Iterator[str]:
    main = [family.results for family in comparison.families if family.results[0].is_main]
    if len(main) > MOST_FAMILIES or any(len(each) > MOST_OVERLAID for each in main):
        yield f"The figures show up to {MOST_OVERLAID} leading models. To see others, compare a sweep of those alone."


def _number(blocks: Sequence[Figure | Table]) -> None:
    """A name that comes again gets a number too, so that each has a file of its own."""
    seen: Counter[str] = Counter()
    for position, block in enumerate(blocks, start=1):
        seen[block.name] += 1
        block.number = position
        if seen[block.name] > 1:
            block.name += f"_{seen[block.name]}"


def _methods_text(comparison: Comparison) -> str:
    results = [each for each in comparison.results if each.is_main]
    text = "\n\n".join("\n".join([f"{each.label} [{each.name}]", *paragraphs(each)]) for each in results)
    return "\n".join([text, "", "References", *cited_in(text), ""])


def _save_tables(tables: Sequence[Table], folder: Path, comparison: Comparison) -> None:
    warning = travelling_warning(comparison)
    for table in tables:
        table.digits, numbers = comparison.digits, table.as_numbers()
        if comparison.synthetic:
            table.caption, numbers = f"{table.caption} Synthetic data.", numbers.assign(synthetic=True)
        write_csv(folder / "tables" / f"{table.name}.csv", numbers)
        write_text(folder / "tables" / f"{table.name}.tex", latex(table, warning))


def _save_figures(figures: Sequence[Figure], folder: Path, stamp: str, run_all: RunAll) -> None:
    rendered = run_all([partial(render, figure.draw, FORMATS, stamp) for figure in figures])
    for figure, (files, inches) in zip(figures, rendered, strict=True):
        for extension, content in zip(FORMATS, files, strict=True):
            write_bytes(folder / "figures" / f"{figure.name}.{extension}", content)
        figure.source = f"data:image/svg+xml;base64,{base64.b64encode(files[0]).decode()}"
        figure.width = round(inches * PIXELS_PER_INCH)
