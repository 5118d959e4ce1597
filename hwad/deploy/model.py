"""A trained model with everything needed to apply it to another table."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn

from hwad.data.cells import Cells
from hwad.data.columns import LARGEST_VALUE
from hwad.data.dataset import UNKNOWN_SITE, Rows, Schema, folded, outcome_of
from hwad.data.ids import row_ids, with_joined_ids
from hwad.data.names import names_a_person, names_an_id, words
from hwad.data.reading.files import read_cells
from hwad.data.reading.frames import cells_of_frame
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.overlap import people_in
from hwad.deploy.reference import Reference
from hwad.errors import HwadError, listed
from hwad.evaluation.training import fitting_context
from hwad.explain.by_source import Explanations
from hwad.explain.values import Explainer
from hwad.studies import study_named

if TYPE_CHECKING:
    from hwad.outcomes import Outcome, Trained

Source: TypeAlias = str | Path | pd.DataFrame | Cells

BLOCK_ROWS = 4096
MOST_EXPLAINED_ROWS = 10_000
FEWEST_TO_COMPARE, MOST_COMPARED = 5, 2000


def _in_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Parsing and trees release the interpreter's lock, so a large table can use every core."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, items))


@dataclass(repr=False)
class SavedModel:
    """A trained model, from `fit` or `load_model`. Its `card` is Markdown.

    Parameters
    ----------
    about, schema, trained, reference, fingerprints, cutoffs, background
        Set by `fit` and `load_model`.

    Examples
    --------
    >>> model = hwad.fit(GaussianNB(), hwad.load_table(cohort, "diagnosis"))
    >>> list(model.predict(cohort))
    ['id', 'p_CN', 'p_AD', 'decision', 'conformal_set', 'flag']
    """

    # Plain data: the classes, the job's config, how tables are read, and the card.
    about: dict[str, Any]
    schema: Schema
    trained: "Trained"
    reference: Reference
    fingerprints: Fingerprints
    # A class enters the conformal set from this probability.
    cutoffs: np.ndarray
    # Centres of training rows for SHAP, and the share of the rows behind each.
    background: tuple[np.ndarray, np.ndarray]

    @property
    def outcome(self) -> "Outcome":
        return outcome_of(self.about)

    @property
    def classes(self) -> list[str]:
        return self.about["classes"]

    @property
    def card(self) -> str:
        return self.about["card"]

    def read(self, table: Source, sheet: str | None = None, decimal: str | None = None) -> Cells:
        """The table with its columns under their training names, and training's missing-value codes blanked."""
        reading, columns = self.about["reading"], list(self.schema.columns)
        if isinstance(table, Cells):
            cells = table
        elif isinstance(table, pd.DataFrame):
            cells = cells_of_frame(table, "the table")
        elif isinstance(table, str | Path):
            cells = read_cells(table, columns, sheet, decimal)
        else:
            raise HwadError("Columns are matched by name, so the table must be a DataFrame or a file's path.")
        cells = study_named(reading.get("study")).standardised(cells, columns, reading)
        present = {folded(name) for name in cells.columns}
        if absent := [name for name in columns if folded(name) not in present]:
            raise HwadError(
                f"{cells.source} lacks the column{'s' * (len(absent) > 1)} {listed(absent)}, which the model needs. "
                "Add or rename them; cells may be empty."
            )
        for joined, parts in reading["joined_ids"].items():
            if present.issuperset(map(folded, parts)):
                cells = with_joined_ids(cells, joined, parts)
        codes = {
            name: each for name, each in reading["missing_values"].items() if name == "*" or folded(name) in present
        }
        return cells.with_missing(codes)

    def id_columns(self, cells: Cells) -> list[str]:
        """The table's columns that can name its people: training's ID column first, then those named for a person."""
        trained = folded(self.about["reading"]["id"] or "")
        predictors = set(map(folded, self.schema.columns))
        others = [name for name in cells.columns if folded(name) not in predictors]
        same = [name for name in others if folded(name) == trained]
        named = [name for name in others if names_a_person(name) or words(name) == "id"]
        # Only as a last resort, since site_id or scanner_id names nobody.
        unique = (name for name in others if names_an_id(name) and len(set(cells.text(name))) > len(cells) / 2)
        return list(dict.fromkeys([*same, *named])) or list(islice(unique, 1))

    def doubts(self, frame: pd.DataFrame, X: np.ndarray, flags: np.ndarray) -> list[str]:
        """What is wrong with the table as a whole, for this model."""
        columns = frame.columns
        found = {
            "Empty in every row, and so imputed": columns[
                (frame.count() == 0).to_numpy() & (self.reference.missing < 1)
            ],
            "Categories that training did not have, which are ignored, in": columns[
                columns.isin(self.schema.categories) & (X.min(axis=0) == -1)
            ],
            "Flagged rows": [f"{count} {flag}" for flag, count in Counter(flags[flags != ""].tolist()).items()],
        }
        return [f"{problem}: {listed(names)}." for problem, names in found.items() if len(names)]

    def incomparable(self, frame: pd.DataFrame, X: np.ndarray) -> dict[str, str]:
        """Of the columns that reach the model, those that are not as in training. A few rows cannot show that."""
        if len(X) < FEWEST_TO_COMPARE:
            return {}
        used = {self.schema.columns[column] for each in self.trained.members for column in each.used_columns()}
        step = len(X) // MOST_COMPARED + 1
        found = self.reference.incomparable(frame[::step], X[::step], self.schema)
        return {name: reason for name, reason in found.items() if name in used or name in self.schema.confounders}

    def predictors(self, cells: Cells) -> pd.DataFrame:
        spelled = {folded(name): name for name in cells.columns}

        def parsed(name: str) -> np.ndarray | None:
            source = name if name in cells.columns else spelled[folded(name)]
            return cells.labels(source) if name in self.schema.categories else cells.numbers(source, required=True)

        return pd.DataFrame(
            dict(zip(self.schema.columns, _in_threads(parsed, self.schema.columns), strict=True)), copy=False
        )

    def rows(self, cells: Cells, frame: pd.DataFrame) -> Rows:
        """With the sites and people, if a step needs them."""
        needs, sites, people = {name for each in self.trained.members for name in each.transform.needs()}, None, None
        if "sites" in needs:
            labels = cells.labels(cells.find(self.about["reading"].get("site") or "site"))
            sites = np.where(pd.isna(labels), UNKNOWN_SITE, labels)
        if needs - {"sites"}:
            people = people_in(self, cells).codes
        return Rows(self.schema.encode(frame), sites=sites, people=people, schema=self.schema)

    def output(self, rows: Rows) -> np.ndarray:
        def of_block(start: int) -> np.ndarray:
            block = rows.take(slice(start, start + size))
            if (np.abs(block.X) > LARGEST_VALUE).any():
                raise HwadError("The table has values beyond 1e38. Correct them, or empty the cells.")
            with sklearn.config_context(working_memory=64):
                return self.trained.output(block)

        # A step that looks at a row's site or person may need their other rows too.
        size = BLOCK_ROWS if rows.sites is None and rows.people is None else len(rows.X)
        return np.vstack(_in_threads(of_block, range(0, len(rows.X), size)))

    def flags(self, frame: pd.DataFrame, X: np.ndarray) -> np.ndarray:
        missing = frame.isna().to_numpy()
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(X), BLOCK_ROWS))
        return np.concatenate(
            _in_threads(lambda rows: self.reference.flags(X[rows], missing[rows], self.schema), blocks)
        )

    def predict(
        self, table: Source, explain: int = 0, sheet: str | None = None, decimal: str | None = None
    ) -> pd.DataFrame:
        """Applies the model to a table, whose columns are matched by name.

        Parameters
        ----------
        table : path or DataFrame
        explain : int
            The number of leading SHAP features to add for each row.
        sheet, decimal : as in `load_table`

        Returns
        -------
        DataFrame
            The columns of the `predict` command. Its `attrs["doubts"]` says what is wrong with the table as a whole.
        """
        cells = self.read(table, sheet, decimal)
        if explain < 0 or (explain and len(cells) > MOST_EXPLAINED_ROWS):
            raise HwadError(
                f"--explain takes a positive number, and at most {MOST_EXPLAINED_ROWS:,} rows. Split the table."
            )
        frame = self.predictors(cells)
        rows = self.rows(cells, frame)
        X, output = rows.X, self.output(rows)
        # Without IDs, the row's position in the file, so that skipping an empty row shifts nobody.
        id_column = next(iter(self.id_columns(cells)), None)
        columns = {"id": row_ids(cells, id_column) if id_column else (cells.lines - cells.header_line).astype(str)}
        columns |= self.outcome.deployment.prediction_columns(self, output)
        columns["flag"] = self.flags(frame, X)
        if self.about["data"]["synthetic"]:
            columns["synthetic_model"] = np.full(len(X), True)
        predictions = pd.DataFrame(columns | (self._leading_features(rows, output, explain) if explain else {}))
        predictions.attrs["doubts"] = [*cells.notes, *self.doubts(frame, X, columns["flag"])]
        if faults := [f"{name} ({reason})" for name, reason in self.incomparable(frame, X).items()]:
            predictions.attrs["doubts"].insert(0, f"Not comparable with the training data: {listed(faults)}.")
        return predictions

    def save(self, path: str | Path, overwrite: bool = False) -> None:
        """Writes the model to `path`, and its card beside it. An existing file is replaced only with `overwrite`."""
        from hwad.deploy.storage import save_model

        save_model(self, Path(path).expanduser(), overwrite)

    def _repr_markdown_(self) -> str:
        return self.card

    def _leading_features(self, given: Rows, output: np.ndarray, count: int) -> dict[str, np.ndarray]:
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
