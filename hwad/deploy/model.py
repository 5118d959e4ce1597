"""A trained model with everything needed to apply it to another table."""

from collections import Counter
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import sklearn

from hwad.data.cells import Cells
from hwad.data.columns import LARGEST_VALUE
from hwad.data.dataset import Schema, folded
from hwad.data.ids import row_ids, with_joined_ids
from hwad.data.names import names_a_person, names_an_id, words
from hwad.data.reading.files import read_cells
from hwad.data.reading.frames import cells_of_frame
from hwad.deploy.fingerprints import Fingerprints
from hwad.deploy.reference import Reference
from hwad.errors import HwadError, listed
from hwad.evaluation.trained import Trained
from hwad.evaluation.training import fitting_context
from hwad.explain.values import Background, explain
from hwad.studies import study_named

Source: TypeAlias = str | Path | pd.DataFrame | Cells

BLOCK_ROWS = 4096
MOST_EXPLAINED_ROWS = 10_000
FEWEST_TO_COMPARE, MOST_COMPARED = 5, 2000


def _in_threads(function: Callable[[Any], Any], items: Iterable[Any]) -> list[Any]:
    """Parsing and trees release the interpreter's lock, so a large table can use every core."""
    with ThreadPoolExecutor(pa.cpu_count()) as threads:
        return list(threads.map(function, items))


@dataclass
class SavedModel:
    # Plain data: the classes, the job's config, how tables are read, and the card.
    about: dict[str, Any]
    schema: Schema
    trained: Trained
    reference: Reference
    fingerprints: Fingerprints
    # A class enters the conformal set from this probability.
    cutoffs: np.ndarray
    background: Background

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
        used = {self.schema.columns[column] for each in self.trained.members for column in each.transform.sources}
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

    def probabilities(self, X: np.ndarray) -> np.ndarray:
        def of_block(start: int) -> np.ndarray:
            block = X[start : start + BLOCK_ROWS]
            if (np.abs(block) > LARGEST_VALUE).any():
                raise HwadError("The table has values beyond 1e38. Correct them, or empty the cells.")
            with sklearn.config_context(working_memory=64):
                return self.trained.predict_proba(block)

        return np.vstack(_in_threads(of_block, range(0, len(X), BLOCK_ROWS)))

    def flags(self, frame: pd.DataFrame, X: np.ndarray) -> np.ndarray:
        missing = frame.isna().to_numpy()
        blocks = (slice(start, start + BLOCK_ROWS) for start in range(0, len(X), BLOCK_ROWS))
        return np.concatenate(
            _in_threads(lambda rows: self.reference.flags(X[rows], missing[rows], self.schema), blocks)
        )

    def decisions(self, proba: np.ndarray) -> np.ndarray:
        threshold = self.trained.threshold
        return self.trained.decide(proba) if threshold is None else (proba[:, 1] >= threshold).astype(int)

    def predict(
        self, table: Source, explain: int = 0, sheet: str | None = None, decimal: str | None = None
    ) -> pd.DataFrame:
        """Probabilities, the decision, the conformal set and a flag for each row, and `explain` leading features."""
        cells = self.read(table, sheet, decimal)
        if explain < 0 or (explain and len(cells) > MOST_EXPLAINED_ROWS):
            raise HwadError(
                f"--explain takes a positive number, and at most {MOST_EXPLAINED_ROWS:,} rows. Split the table."
            )
        frame = self.predictors(cells)
        X, classes = self.schema.encode(frame), np.array(self.classes, dtype=object)
        proba = self.probabilities(X)
        decided = self.decisions(proba)
        members, which = np.unique(proba >= self.cutoffs, axis=0, return_inverse=True)
        # Without IDs, the row's position in the file, so that skipping an empty row shifts nobody.
        id_column = next(iter(self.id_columns(cells)), None)
        columns = {"id": row_ids(cells, id_column) if id_column else (cells.lines - cells.header_line).astype(str)}
        columns |= {f"p_{name}": proba[:, code] for code, name in enumerate(classes)}
        columns["decision"] = classes[decided]
        columns["conformal_set"] = np.array(["{" + "|".join(classes[each]) + "}" for each in members], dtype=object)[
            which
        ]
        columns["flag"] = self.flags(frame, X)
        if self.about["data"]["synthetic"]:
            columns["synthetic_model"] = np.full(len(X), True)
        predictions = pd.DataFrame(columns | (self._leading_features(X, decided, explain) if explain else {}))
        predictions.attrs["doubts"] = [*cells.notes, *self.doubts(frame, X, columns["flag"])]
        if faults := [f"{name} ({reason})" for name, reason in self.incomparable(frame, X).items()]:
            predictions.attrs["doubts"].insert(0, f"Not comparable with the training data: {listed(faults)}.")
        return predictions

    def _leading_features(self, X: np.ndarray, decided: np.ndarray, count: int) -> dict[str, np.ndarray]:
        """Towards the positive class, or with more classes towards the decided one."""
        tuned, rows = self.trained.tuned, np.arange(len(X))
        assert tuned is not None
        with fitting_context():
            found = explain(tuned.fitted, tuned.transform, self.background, X, "auto", self.about["entry"]["seed"])
        values = found["values"][rows, :, decided if len(self.classes) > 2 else 0]
        columns = {"shap_unit": np.full(len(X), found["unit"])}
        for rank, features in enumerate(np.argsort(-np.abs(values), axis=1)[:, :count].T, start=1):
            columns |= {
                f"feature_{rank}": np.array(self.schema.columns)[features],
                f"shap_{rank}": values[rows, features],
            }
        return columns
