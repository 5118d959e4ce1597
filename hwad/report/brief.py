"""A comparison in a few paragraphs and one table, for a terminal or a notebook."""

import io
from dataclasses import dataclass
from html import escape

import pandas as pd
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from hwad.report.cautions import cautions
from hwad.report.cells import number
from hwad.report.comparison import Comparison
from hwad.report.names import EVALUATIONS, label_without
from hwad.report.verdict import verdicts
from hwad.report.words import dataset_sentence, evaluation_name, score

MOST_ROWS, MOST_VERDICTS = 24, 4
# Plain text is laid out for the first of these widths, and long names may stretch it to the second.
USUAL_WIDTH, WIDEST = 140, 240
WORDS = ("Model", "Evaluation")


@dataclass
class Brief:
    tables: list[str]
    scores: pd.DataFrame
    footnotes: list[str]
    verdicts: list[str]
    cautions: list[str]

    @classmethod
    def of(cls, comparison: Comparison) -> Brief:
        results, rows = comparison.results[:MOST_ROWS], []
        interval = "" if all(each.untested for each in results) else " (95% CI)"
        for result in results:
            design = EVALUATIONS.get(result.description["evaluation"], "")
            row = {"Model": label_without(result.label, design), "Evaluation": evaluation_name(result)}
            row[result.metric(result.scoring).label + interval] = str(score(result, result.scoring))
            for name in result.outcome.report.terminal_metrics(result.outcome):
                if name in result.scores and name != result.scoring:
                    row[result.metric(name).label] = number(result.mean(name), result.digits)
            rows.append(row)
        scores, footnotes = pd.DataFrame(rows).fillna(""), []
        if scores["Evaluation"].nunique() == 1:
            footnotes.append(f"Evaluation: {scores.pop('Evaluation')[0]}.")
        if more := len(comparison.results) - len(results):
            footnotes.append(f"summary.csv has {more} more.")
        tables = [" ".join([dataset_sentence(data), *notes]) for data, notes in comparison.datasets]
        return cls(tables, scores, footnotes, verdicts(comparison.families, MOST_VERDICTS), cautions(comparison))

    def _table(self, columns: list[str]) -> Table:
        """Users' names go in as `Text`, so that none is read as markup."""
        table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True, header_style="bold")
        for name in columns:
            is_words = name in WORDS
            table.add_column(Text(name), justify="left" if is_words else "right", no_wrap=not is_words, overflow="fold")
        for position, row in enumerate(self.scores[columns].to_numpy()):
            table.add_row(*map(Text, row), style="cyan" if position == 0 else None)
        return table

    def scores_within(self, width: int) -> list[Table]:
        """The scores that do not fit beside the models' names continue in another table."""
        widths = {name: 2 + max(map(len, [name, *self.scores[name]])) for name in self.scores}
        words = [name for name in widths if name in WORDS]
        # Long names may wrap, but numbers never.
        room = width - min(sum(widths[name] for name in words), width // 2)
        parts: list[list[str]] = []
        for name in (name for name in widths if name not in WORDS):
            if not parts or sum(widths[each] for each in [*parts[-1], name]) > room:
                parts.append([])
            parts[-1].append(name)
        return [self._table([*words, *part]) for part in parts]

    @property
    def scores_text(self) -> str:
        """Without colour, and with no row wrapped."""
        console = Console(file=(text := io.StringIO()), width=WIDEST, force_jupyter=False, color_system=None)
        for position, table in enumerate(self.scores_within(USUAL_WIDTH)):
            if position:
                console.line()
            console.print(table)
        return "\n".join([*(line.rstrip().replace("─", "-") for line in text.getvalue().splitlines()), *self.footnotes])

    def html(self) -> str:
        """The verdict comes first, since it says whether the scores can be believed."""
        opening = [f"<p><strong>{escape(line)}</strong></p>" for text in self.verdicts for line in text.split("\n")]
        rest = [f"<p>{escape(text)}</p>" for text in (*self.footnotes, *self.cautions, *self.tables)]
        return "\n".join([*opening, self.scores.to_html(index=False), *rest])
