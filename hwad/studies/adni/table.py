"""ADNIMERGE in its CSV and R forms, cut down to the baseline table of the five-stage study."""

import re
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import yaml
from pydantic.dataclasses import dataclass

from hwad.data.cells import Cells, as_text
from hwad.data.dataset import Dataset, folded
from hwad.data.feature_groups import matching_columns
from hwad.data.location import data_folder
from hwad.data.options import TableOptions
from hwad.data.reading.files import read_cells
from hwad.data.table import RowRule, build_dataset
from hwad.errors import HwadError, listed, suggestion
from hwad.settings import CHECKED, CONFIG_FOLDER, Names, Share

TARGET, ID, VISIT, PHASE = "DX_bl", "RID", "VISCODE", "ORIGPROT"
STAGES = ("CN", "SMC", "EMCI", "LMCI", "AD")
CSF = re.compile(r"(abeta|tau|ptau)(_bl)?")
# Columns in which -1 and -4 are real scores rather than ADNI's codes for missing.
SIGNED = re.compile(r"(ravlt_(learning|forgetting|perc_forgetting)|mpacc\w+?)(_bl)?")
NEVER_PREDICTORS = {"dx", "dx_bl", "rid", "ptid"}
# Files from before 2021 have no florbetaben scans.
OPTIONAL = {"FBB_bl"}


@dataclass(frozen=True, config=CHECKED)
class AdniOptions:
    modalities: dict[str, Names]
    categorical: Names
    cognition: bool = True
    csf: Literal["numbers", "categories"] = "numbers"
    max_missing: Share | Literal[1] = 0.3
    classes: list[Any] | dict[Any, Any] | None = None
    positive: Any = None
    where: str | dict[str, Any] | None = None
    missing_values: dict[str, Any] | list[Any] | None = None
    drop: Names = ()
    accept: Names = ()


def adni_options(**given: Any) -> AdniOptions:
    """The column lists default to those of the dataset's config."""
    defaults = yaml.safe_load((CONFIG_FOLDER / "dataset" / "adni.yaml").read_text())["dataset"]
    return AdniOptions(**{name: defaults[name] for name in ("modalities", "categorical")} | given)


def load_adni(path: str | Path | None = None, **options: Any) -> Dataset:
    """The baseline table of the five-stage study, from your own copy of ADNIMERGE.

    Parameters
    ----------
    path : path, optional
        The default is the one ADNIMERGE*.csv in HWAD_DATA.
    **options
        The keys of `dataset=adni`, such as `cognition`, `csf` and `classes`.

    Examples
    --------
    >>> hwad.load_adni("ADNIMERGE.csv", cognition=False).X.shape[1]
    20
    """
    checked = adni_options(**options)
    if path is None:
        found = sorted(data_folder().glob("ADNIMERGE*.csv"))
        found = [each for each in found if "DICT" not in each.name.upper()]
        if len(found) > 1:
            raise HwadError(f"There are several ADNI tables: {listed(found)}. Choose one with dataset.path=FILE.")
        if not found:
            raise HwadError(
                f"There is no ADNIMERGE*.csv in {data_folder()}. ADNI's data needs a data use agreement: apply at "
                "https://adni.loni.usc.edu, then place the file there or pass dataset.path=FILE. "
                "To try the study without it, use dataset=adni_synthetic."
            )
        path = found[0]
    return adni_dataset("adni", read_cells(path, [VISIT]), checked)


def _key(name: str) -> str:
    return folded(name).replace(".", "_")


def standardise(cells: Cells, predictors: list[str], csf: str) -> tuple[Cells, int]:
    """Give the columns their usual names and values. Also counts the censored CSF values."""
    spelling = {_key(name): name for name in (TARGET, ID, VISIT, PHASE, *predictors)}
    columns = {spelling.get(_key(name), name): column for name, column in cells.columns.items()}
    by_key = {_key(name): column for name, column in columns.items()}
    censored = 0
    for name in predictors:
        key = _key(name)
        # On baseline rows the unsuffixed twin holds the same visit.
        column = by_key.get(key, by_key.get(key.removesuffix("_bl")))
        if column is None and name in OPTIONAL:
            column = pa.nulls(len(cells), pa.string())
        if column is None:
            raise HwadError(
                f"{cells.source} has no column '{name}'. {suggestion(name, cells.columns)} "
                "The predictors are listed in dataset.modalities."
            )
        if CSF.fullmatch(key) and csf == "numbers":
            column = as_text(column)
            censored += pc.sum(pc.match_substring_regex(column, "[<>]")).as_py() or 0
            column = pc.replace_substring_regex(column, r"^\s*[<>]=?", "")
        columns[name] = column
    codes = {name: [-1, -4] for name in predictors if not SIGNED.fullmatch(_key(name))}
    return replace(cells, columns=columns).with_missing(codes), censored


def is_baseline(cells: Cells) -> np.ndarray:
    return np.array([folded(visit or "") == "bl" for visit in cells.text(cells.find(VISIT))])


BASELINE: RowRule = ("not the baseline visit", is_baseline)


def adni_dataset(name: str, cells: Cells, options: AdniOptions) -> Dataset:
    every_predictor = [column for columns in options.modalities.values() for column in columns]
    if forbidden := [column for column in every_predictor if _key(column) in NEVER_PREDICTORS]:
        raise HwadError(f"'{forbidden[0]}' gives the diagnosis or the person away. Remove it from dataset.modalities.")
    dropped = matching_columns(options.drop, every_predictor, "dataset.drop")
    modalities = {
        modality: kept
        for modality, columns in options.modalities.items()
        if (kept := [column for column in columns if column not in dropped])
        and (options.cognition or modality != "cognition")
    }
    predictors = [column for columns in modalities.values() for column in columns]
    censored = standardise(cells.take(is_baseline(cells)), predictors, options.csf)[1]
    cells = standardise(cells, every_predictor, options.csf)[0]

    def mostly_present(rows: Cells) -> np.ndarray:
        # Judged on every predictor, so that the tables with and without cognition hold the same people.
        return np.mean([pd.isna(rows.text(column)) for column in every_predictor], axis=0) <= options.max_missing

    labels = {folded(label) for label in cells.labels(cells.find(TARGET)) if label}
    if unknown := labels - set(map(folded, STAGES)) if options.classes is None else None:
        raise HwadError(f"{TARGET} has the unknown label '{min(unknown)}'. Correct it, or set dataset.classes.")
    categorical = [*options.categorical, *(modalities.get("csf", []) if options.csf == "categories" else [])]
    table = TableOptions(
        TARGET,
        id=ID,
        # The format says who is who.
        group=ID,
        independent=True,
        site=PHASE if PHASE in cells.columns else None,
        categorical=tuple(column for column in categorical if column in predictors),
        feature_groups={modality: tuple(columns) for modality, columns in modalities.items()},
        classes=options.classes or [stage for stage in STAGES if folded(stage) in labels],
        positive=options.positive,
        where=options.where,
        missing_values=options.missing_values,
        accept=options.accept,
    )
    complete: RowRule = (f"more than {options.max_missing:.0%} of the predictors missing", mostly_present)
    dataset = build_dataset(name, cells, table, predictors, (BASELINE,), (complete,))
    notes = [f"{censored} censored CSF values were read as their limits."] if censored else []
    if empty := [column for column in predictors if dataset.X[column].isna().all()]:
        notes.append(f"Without any value, and so unused: {listed(empty)}.")
    reading = dataset.reading | {"study": "adni", "adni_csf": options.csf, "chose_classes": options.classes is not None}
    return replace(dataset, notes=(*dataset.notes, *notes), reading=reading, study="adni")
