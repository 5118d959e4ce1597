"""A trained model with everything needed to apply it to another table."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import sklearn

from hwad.data.columns import LARGEST_VALUE
from hwad.data.dataset import Rows
from hwad.data.ids import row_ids
from hwad.data.threads import in_threads
from hwad.deploy.blocks import PredictorBlocks, row_blocks
from hwad.deploy.reader import Inspection, Reader, Source, compared_rows
from hwad.errors import HwadError, listed

if TYPE_CHECKING:
    from hwad.outcomes import Trained

MOST_EXPLAINED_ROWS = 10_000


@dataclass(repr=False)
class SavedModel(Reader):
    """A trained model, from `fit` or `load_model`. Its `card` is Markdown.

    Parameters
    ----------
    about, schema, reference, fingerprints, trained, cutoffs, background
        Set by `fit` and `load_model`.

    Examples
    --------
    >>> model = hwad.fit(GaussianNB(), hwad.load_table(cohort, "diagnosis"))
    >>> list(model.predict(cohort))
    ['id', 'p_CN', 'p_AD', 'decision', 'conformal_set', 'flag']
    """

    trained: "Trained"  # noqa: UP037 (inspect.signature must work on a public name)
    # A class enters the conformal set from this probability.
    cutoffs: np.ndarray
    # Centres of training rows for SHAP, and the share of the rows behind each.
    background: tuple[np.ndarray, np.ndarray]

    @property
    def classes(self) -> list[str]:
        return self.about["classes"]

    @property
    def card(self) -> str:
        return self.about["card"]

    def used_columns(self) -> Collection[str]:
        return {self.schema.columns[column] for each in self.trained.members for column in each.used_columns()}

    def needs(self) -> set[str]:
        return {name for each in self.trained.members for name in each.transform.needs()}

    def output(self, rows: Rows) -> np.ndarray:
        def of_block(positions: slice) -> np.ndarray:
            block = rows.take(positions)
            if (np.abs(block.X) > LARGEST_VALUE).any():
                raise HwadError("The table has values beyond 1e38. Correct them, or empty the cells.")
            with sklearn.config_context(working_memory=64):
                return self.trained.output(block)

        # A step that looks at a row's site or person may need their other rows too.
        blocks = row_blocks(*rows.X.shape) if rows.sites is None and rows.people is None else [slice(None)]
        return np.vstack(list(in_threads(of_block, blocks)))

    def predict(
        self, table: Source, explain: int = 0, sheet: str | None = None, decimal: str | None = None, join: Any = ()
    ) -> pd.DataFrame:
        """Applies the model to a table, whose columns are matched by name.

        Parameters
        ----------
        table : path or DataFrame
        explain : int
            The number of leading SHAP features to add for each row.
        sheet, decimal : as in `load_table`
        join : list of paths or DataFrames
            Further tables, which are joined as training's were.

        Returns
        -------
        DataFrame
            The columns of the `predict` command. Its `attrs["doubts"]` says what is wrong with the table as a whole.
        """
        cells = self.read(self.cells_in(table, sheet, decimal), join)
        if explain < 0 or (explain and len(cells) > MOST_EXPLAINED_ROWS):
            raise HwadError(
                f"--explain takes a positive number, and at most {MOST_EXPLAINED_ROWS:,} rows. Split the table."
            )
        # A step that looks at a row's site or person may need their other rows too, and SHAP samples across rows.
        blocks = [slice(None)] if explain or self.needs() else row_blocks(len(cells), len(self.schema.columns))
        predictors, compared = PredictorBlocks(self, cells, blocks), compared_rows(len(cells))

        def of_block(block: int) -> tuple[np.ndarray, Inspection, pd.DataFrame]:
            frame = predictors[block]
            rows = self.rows(cells, frame)
            return self.output(rows), self.inspect(frame, rows.X), frame[compared[blocks[block]]]

        outputs, inspections, samples = zip(*in_threads(of_block, range(len(blocks))), strict=True)
        output, sample = np.vstack(outputs), pd.concat(samples)
        # Without IDs, the row's position in the file, so that skipping an empty row shifts nobody.
        id_column = next(iter(self.id_columns(cells)), None)
        columns = {"id": row_ids(cells, id_column) if id_column else (cells.lines - cells.header_line).astype(str)}
        columns |= self.outcome.deployment.prediction_columns(self, output)
        columns["flag"] = np.concatenate([each.flags for each in inspections])
        if self.about["data"]["synthetic"]:
            columns["synthetic_model"] = np.full(len(cells), True)
        if explain:
            columns |= self._leading_features(self.rows(cells, predictors[0]), output, explain)
        predictions = pd.DataFrame(columns)
        doubts = [*cells.notes, *self.doubts(inspections), *self.new_sites(self.needed_sites(cells))]
        if faults := self.incomparable_in_sample(sample, self.schema.encode(sample)):
            named = [f"{name} ({reason})" for name, reason in faults.items()]
            doubts.insert(0, f"Not comparable with the training data: {listed(named)}.")
        predictions.attrs["doubts"] = doubts
        return predictions

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Writes the model to `path`, and its card beside it. An existing file is replaced only with `overwrite`."""
        from hwad.deploy.storage import save_model

        save_model(self, Path(path).expanduser(), overwrite)

    def _repr_markdown_(self) -> str:
        return self.card

    def _leading_features(self, given: Rows, output: np.ndarray, count: int) -> dict[str, np.ndarray]:
        # Here, so that a plain prediction does not wait for them.
        from hwad.evaluation.context import fitting_context
        from hwad.explain.by_source import Explanations
        from hwad.explain.values import Explainer

        X, rows = given.X, np.arange(len(given.X))
        explanations = Explanations(
            explainer := Explainer(random_state=self.about["entry"]["seed"]), self.trained.tuned
        )
        explainer.model_, explainer.background_ = explanations.model, self.background
        with fitting_context():
            found = explanations.of(given)
        values = found["values"][rows, :, self.outcome.deployment.explained_output(self, output)]
        columns = {"shap_unit": np.full(len(X), found["unit"])}
        for rank, features in enumerate(np.argsort(-np.abs(values), axis=1)[:, :count].T, start=1):
            columns |= {
                f"feature_{rank}": np.array(self.schema.columns)[features],
                f"shap_{rank}": values[rows, features],
            }
        return columns
