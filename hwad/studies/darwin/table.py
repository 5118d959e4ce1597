"""The DARWIN handwriting table: as published, and with its participants reconstructed."""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from hwad.data.cells import Cells
from hwad.data.dataset import Dataset, digest_of, folded
from hwad.data.location import data_folder
from hwad.data.options import TableOptions
from hwad.data.reading.files import read_cells
from hwad.data.shelf import ColumnsByName
from hwad.data.table import as_screened, build_dataset
from hwad.errors import HwadError, listed
from hwad.settings import LOADER_OPTIONS, explained
from hwad.studies.darwin.download import TABLE, downloaded_table
from hwad.studies.darwin.realign import realigned

URL = "https://archive.ics.uci.edu/static/public/732/darwin.zip"
CREDIT = "DARWIN: Cilia et al. 2022, UCI Machine Learning Repository, DOI 10.24432/C55D0K, CC BY 4.0."
# UCI publishes no checksum, so the table is recognised by its parsed values.
PUBLISHED_VALUES = "fa43f3b72706deda"
FEATURES = (
    "air_time",
    "disp_index",
    "gmrt_in_air",
    "gmrt_on_paper",
    "max_x_extension",
    "max_y_extension",
    "mean_acc_in_air",
    "mean_acc_on_paper",
    "mean_gmrt",
    "mean_jerk_in_air",
    "mean_jerk_on_paper",
    "mean_speed_in_air",
    "mean_speed_on_paper",
    "num_of_pendown",
    "paper_time",
    "pressure_mean",
    "pressure_var",
    "total_time",
)
TASKS = 25
COLUMNS = [f"{feature}{task}" for task in range(1, TASKS + 1) for feature in FEATURES]


def load_darwin(path: str | Path | None = None, url: str = URL, **options: Any) -> Dataset:
    """The DARWIN table as it was published.

    Parameters
    ----------
    path : path, optional
        The default is darwin.csv in HWAD_DATA, which is downloaded from `url` once if it is absent.
    url : str
    **options : as in `load_table`

    Examples
    --------
    >>> hwad.load_darwin().X.shape
    (174, 450)
    """
    if path is None:
        path = data_folder() / "darwin.csv"
        if not path.exists():
            _download(url, path)
    dataset = darwin_dataset("darwin", read_cells(path, ["class"]), **options)
    if is_published(dataset):
        return replace(dataset, notes=(CREDIT, *dataset.notes), study="darwin")
    return replace(dataset, notes=("This table has DARWIN's columns but not its published values.", *dataset.notes))


def load_darwin_realigned(path: str | Path | None = None, url: str = URL, **options: Any) -> Dataset:
    """DARWIN with its participants reconstructed. Results on them are estimates.

    Parameters
    ----------
    path, url, **options : as in `load_darwin`

    Examples
    --------
    >>> hwad.load_darwin_realigned().name
    'darwin_realigned'
    """
    dataset = realigned(load_darwin(path, url, **options))
    note = "Participants were reconstructed class by class, using the labels. Results on them are estimates."
    return as_screened(replace(dataset, name="darwin_realigned", notes=(*dataset.notes, note), study=None))


def darwin_dataset(name: str, cells: Cells, **options: Any) -> Dataset:
    spelling = {folded(column): column for column in ["ID", *COLUMNS, "class"]}
    columns = {spelling.get(folded(key), key): value for key, value in cells.columns.items()}
    cells = replace(cells, columns=ColumnsByName(columns))
    if absent := [column for column in ["class", *COLUMNS] if column not in cells.columns]:
        raise HwadError(
            f"{cells.source} is not the DARWIN table: it lacks the columns {listed(absent, 3)}. "
            "Use the file with its header from UCI, or dataset=table for another table."
        )
    options.setdefault("id", "ID" if "ID" in cells.columns else None)
    with explained("dataset", LOADER_OPTIONS):
        checked = TableOptions("class", **options)
    return build_dataset(name, cells, checked, predictors=COLUMNS)


def is_published(dataset: Dataset) -> bool:
    # Single precision forgives a copy that was saved with fewer digits.
    return digest_of(dataset.rows.X.astype(np.float32), dataset.y) == PUBLISHED_VALUES


def _download(url: str, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as folder:
            copy = downloaded_table(url, Path(folder))
            if not _holds_published_table(copy):
                raise HwadError("the archive does not hold the published table")
            copy.replace(path)
    except OSError as error:
        raise HwadError(
            f"Cannot save DARWIN in {path.parent}: {error.strerror}. Set HWAD_DATA to a folder that you can write to."
        ) from error
    except HwadError as cause:
        raise HwadError(
            f"Cannot download DARWIN from {url}: {cause}. Place the file by hand: unzip that archive and save its "
            f"{TABLE} as {path}. Or pass dataset.path=FILE, or try dataset=darwin_synthetic."
        ) from cause
    print(f"Downloaded {path}. {CREDIT}", file=sys.stderr)


def _holds_published_table(file: Path) -> bool:
    try:
        return is_published(darwin_dataset("darwin", read_cells(file, ["class"])))
    except HwadError:
        return False
