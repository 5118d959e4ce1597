"""A comparison in a few paragraphs and one table, for a terminal or a notebook."""

from dataclasses import dataclass
from html import escape

import pandas as pd

from hwad.report.comparison import Comparison
from hwad.report.words import cautions, dataset_sentence, number, verdicts

MOST_ROWS, MOST_VERDICTS = 24, 4


@dataclass
class Brief:
    tables: list[str]
    scores: pd.DataFrame
    footnotes: list[str]
    verdicts: list[str]
    cautions: list[str]

    @classmethod
    def of(cls, comparison: Comparison) -> "Brief":
        results, rows = comparison.results[:MOST_ROWS], []
        for result in results:
            names = [*result.outcome.report.terminal_metrics(result.outcome), result.scoring]
            metrics = {name: result.metric(name) for name in names if name in result.scores}
            row = {"configuration": result.name, "evaluation": result.evaluation, "folds": len(result.folds)}
            rows.append(
                row
                | {each.short or each.label: number(result.mean(name), result.digits) for name, each in metrics.items()}
            )
        scores, footnotes = pd.DataFrame(rows).fillna(""), []
        if more := len(comparison.results) - len(results):
            footnotes.append(f"... and {more} more in summary.csv")
        if scores.columns.str.endswith("*").any():
            footnotes.append(results[0].outcome.report.TERMINAL_NOTE)
        tables = [" ".join([dataset_sentence(data), *notes]) for data, notes in comparison.datasets]
        return cls(tables, scores, footnotes, verdicts(comparison.families, MOST_VERDICTS), cautions(comparison))

    @property
    def scores_text(self) -> str:
        width = max(13, *self.scores["configuration"].str.len())
        return "\n".join(
            [self.scores.to_string(index=False, formatters={"configuration": f"{{:{width}}}".format}), *self.footnotes]
        )

    def html(self) -> str:
        """The verdict comes first, since it says whether the scores can be believed."""
        opening = [f"<p><strong>{escape(text)}</strong></p>" for text in self.verdicts]
        rest = [f"<p>{escape(text)}</p>" for text in (*self.footnotes, *self.cautions, *self.tables)]
        return "\n".join([*opening, self.scores.to_html(index=False), *rest])
