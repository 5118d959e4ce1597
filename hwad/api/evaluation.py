"""The result of `evaluate` and `compare`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from hwad.data.describe import people_sentence
from hwad.errors import unconverged_sentence
from hwad.report.brief import Brief
from hwad.report.comparison import Comparison
from hwad.results.sweep import Sweep, claim_folder
from hwad.sweep.parcel import Work
from hwad.sweep.pool import Pool


class Evaluation:
    """One or more evaluated configurations. It displays its verdict and scores in a notebook or a terminal.

    With several configurations, each table has a `configuration` column and `shap` is keyed by it first.

    Parameters
    ----------
    sweeps, audits
        Set by `evaluate` and `compare`. The audit runs when the summary or the verdict is first needed.

    Examples
    --------
    >>> result = hwad.evaluate(GaussianNB(), hwad.load_table(cohort, "diagnosis"))
    >>> bool(result.summary.loc["nested", "roc_auc_ci_low"] > 0.5)
    True
    """

    def __init__(self, sweeps: list[Sweep], audits: Iterable[Work] = ()) -> None:
        self._sweeps, self._audits = sweeps, list(audits)

    @cached_property
    def _configurations(self) -> list[Any]:
        return Comparison(self._sweeps).configurations

    @cached_property
    def comparison(self) -> Comparison:
        while self._audits:
            audit = self._audits.pop(0)()
            self._sweeps[0].audits[audit["data_digest"]] = audit
        return Comparison(self._sweeps)

    def _table(self, name: str) -> pd.DataFrame:
        several, tables = len(self._configurations) > 1, []
        for each in self._configurations:
            stored = [job.table(name) for job in each.jobs.values() if job.has(name)]
            tables += [table.assign(configuration=each.name) if several else table for table in stored]
        return pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()

    @cached_property
    def folds(self) -> pd.DataFrame:
        """Each fold's scores and choices, as in folds.csv."""
        return self._table("folds.csv")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """Each held-out prediction, as in predictions.csv."""
        return self._table("predictions.csv")

    @cached_property
    def permutations(self) -> pd.DataFrame:
        """The scores on permuted labels, if `evidence` asked for them."""
        return self._table("permutations.csv")

    @cached_property
    def learning_curve(self) -> pd.DataFrame:
        """The scores with fewer training rows, if `evidence` asked for them."""
        return self._table("learning_curve.csv")

    @cached_property
    def shap(self) -> dict[Any, Any]:
        """With an explainer, the arrays of shap.npz by seed."""
        found = {
            each.name: {seed: job.shap() for seed, job in each.jobs.items() if job.has("shap.npz")}
            for each in self._configurations
        }
        return found if len(found) > 1 else next(iter(found.values()))

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each metric's mean, SD and 95% interval, as in summary.csv, with the best configuration first."""
        index = ["configuration", "evaluation"] if len(self._configurations) > 1 else "evaluation"
        return self.comparison.summary().set_index(index)

    @cached_property
    def pairwise(self) -> pd.DataFrame:
        """The corrected tests between the configurations, as in pairwise.csv."""
        return self.comparison.pairwise().reset_index(drop=True)

    @property
    def verdict(self) -> str:
        """Whether the scores can be believed, which is best, and whether the data can tell."""
        return "\n".join(self._brief.verdicts)

    @property
    def people(self) -> int:
        """How many people the rows were taken to be."""
        return self._configurations[0].data["participants"]

    @property
    def notes(self) -> tuple[str, ...]:
        """What loading and fitting had to say."""
        notes = []
        for each in self._configurations:
            notes += [people_sentence(each.data), *each.manifest["notes"]]
            notes.append(each.manifest.get("own_splits"))
        if unconverged := int(sum(self.folds.get("unconverged_fits", pd.Series()).dropna())):
            notes.append(unconverged_sentence(unconverged, "see `folds`"))
        return tuple(dict.fromkeys(filter(None, notes)))

    def save(self, folder: str | Path, title: str | None = None, names: Mapping[str, str] | None = None) -> Path:
        """Writes the report into a new or empty `folder`, and returns the path of its page.

        The result of `evaluate` also writes its jobs, which makes the folder a sweep like the command line's.
        `title` replaces the page's title, and `names` gives readable names to models, classes, the target and the
        table.
        """
        from hwad.report.page import REPORT, write_report

        comparison, folder = (
            Comparison(self.comparison.sweeps, names) if names else self.comparison,
            claim_folder(Path(folder), exact=True),
        )
        if len(self._sweeps) == 1 and all(job.files for job in self._sweeps[0].jobs):
            self._sweeps[0].write(folder)
        write_report(comparison, folder, Pool(1).run_all, title)
        return folder / REPORT

    @cached_property
    def _brief(self) -> Brief:
        return Brief.of(self.comparison)

    def __repr__(self) -> str:
        brief = self._brief
        return "\n".join(
            [*brief.verdicts, "", brief.scores_text, "", *(f"! {each}" for each in brief.cautions), *brief.tables]
        )

    def _repr_html_(self) -> str:
        return self._brief.html()
