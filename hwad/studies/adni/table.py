"""ADNIMERGE in its CSV and R forms, or rebuilt from the separate tables, cut down to each person's baseline."""

import re
from collections.abc import Collection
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
from hwad.data.options import TableOptions, Window
from hwad.data.reading.files import read_cells
from hwad.data.shelf import ColumnsByName
from hwad.data.table import RowRule, build_dataset
from hwad.errors import HwadError, listed, suggestion
from hwad.settings import CHECKED, CONFIG_FOLDER, Names, Share
from hwad.studies.adni.download import find_download
from hwad.studies.adni.rebuild import SYNTHETIC, entries, rebuilt

STAGE, DIAGNOSIS, ID, VISIT, DATE, PHASE = "DX_bl", "DX", "RID", "VISCODE", "EXAMDATE", "ORIGPROT"
STAGES, DIAGNOSES = ("CN", "SMC", "EMCI", "LMCI", "AD"), ("CN", "MCI", "Dementia")
DIAGNOSIS_OF = dict(zip(STAGES, ("CN", "CN", "MCI", "MCI", "Dementia"), strict=True))
PLASMA = "pT217_bl"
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
    target: str | None = None
    start: Literal["CN", "MCI"] | None = None
    plasma: bool = False
    window: Window = 90
    outcome: Any = None

    @property
    def chosen_target(self) -> str:
        usual = DIAGNOSIS if getattr(self.outcome, "looks_ahead", False) else STAGE
        return {"dx": DIAGNOSIS, "dx_bl": STAGE}.get(_key(self.target or usual), self.target or usual)

    @property
    def every_predictor(self) -> list[str]:
        return [column for columns in self.modalities.values() for column in columns]

    @property
    def chosen_modalities(self) -> dict[str, list[str]]:
        modalities = self.modalities | ({"plasma": (PLASMA,)} if self.plasma else {})
        dropped = matching_columns(self.drop, [*self.every_predictor, PLASMA], "dataset.drop")
        return {
            modality: kept
            for modality, columns in modalities.items()
            if (kept := [column for column in columns if column not in dropped])
            and (self.cognition or modality != "cognition")
        }

    @property
    def predictors(self) -> list[str]:
        return [column for columns in self.chosen_modalities.values() for column in columns]


def adni_options(**given: Any) -> AdniOptions:
    """The column lists default to those of the dataset's config."""
    defaults = yaml.safe_load((CONFIG_FOLDER / "dataset" / "adni.yaml").read_text("utf-8"))["dataset"]
    return AdniOptions(**{name: defaults[name] for name in ("modalities", "categorical")} | given)


def load_adni(path: str | Path | None = None, outcome: Any = None, **options: Any) -> Dataset:
    """Each person's baseline, from your own copy of ADNI's data.

    Parameters
    ----------
    path : path, optional
        ADNIMERGE, a folder with the separate tables, or the ADNIMERGE2 archive. The default is to look in HWAD_DATA.
    outcome : Progression or Regression, optional
        The event is dementia unless it is given.
    **options
        The keys of `dataset=adni`, such as `cognition`, `csf` and `classes`.

    Examples
    --------
    >>> hwad.load_adni("ADNIMERGE.csv", cognition=False).X.shape[1]
    20
    """
    checked = adni_options(outcome=outcome, **options)
    needed = [*checked.predictors, checked.chosen_target]
    path = data_folder() if path is None else Path(path).expanduser()
    cells, lacking = read_adni(path, list(dict.fromkeys([*checked.every_predictor, *needed])), needed, checked.window)
    return adni_dataset("adni", cells, checked, lacking)


def read_adni(path: Path, wanted: list[str], needed: list[str], window: float) -> tuple[Cells, list[str]]:
    """The visits, and the `wanted` columns that could not be rebuilt. In a folder, the flat file comes first."""
    flat = [each for each in sorted(path.glob("ADNIMERGE*.csv")) if "DICT" not in each.name.upper()]
    if len(flat) > 1:
        raise HwadError(f"There are several ADNI tables: {listed(flat)}. Choose one with dataset.path=FILE.")
    if (not flat or PLASMA in needed) and (download := find_download(path)):
        return rebuilt(download, wanted, needed, window)
    if not flat and (path.is_dir() or path == data_folder()):
        raise HwadError(
            f"{path} has no ADNIMERGE*.csv, no ADNIMERGE2 archive and no table DXSUM. ADNI's data needs a data use "
            "agreement: apply at https://adni.loni.usc.edu, then place the files there or pass dataset.path. "
            f"The separate tables are {listed(dict.fromkeys(each['table'] for each in entries()), 20)} and REGISTRY. "
            "To try the study without them, use dataset=adni_synthetic."
        )
    return read_cells(flat[0] if flat else path, [VISIT]), []


def _key(name: str) -> str:
    return folded(name).replace(".", "_")


def standardise(cells: Cells, predictors: list[str], csf: str, score: str | None = None) -> tuple[Cells, int]:
    """Give the columns their usual names and values. Also counts the censored CSF values.

    `score` is a column to forecast.
    """
    predictors = [*predictors, *([score] if score and score not in predictors else [])]
    spelling = {_key(name): name for name in (STAGE, DIAGNOSIS, ID, VISIT, DATE, PHASE, *predictors)}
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
                + (
                    "Plasma is only in ADNI's separate tables."
                    if name == PLASMA
                    else "The predictors are listed in dataset.modalities."
                )
            )
        if CSF.fullmatch(key) and csf == "numbers":
            column = as_text(column)
            censored += pc.sum(pc.match_substring_regex(column, "[<>]")).as_py() or 0
            column = pc.replace_substring_regex(column, r"^\s*[<>]=?", "")
        columns[name] = column
    codes = {name: [-1, -4] for name in predictors if not SIGNED.fullmatch(_key(name))}
    return _with_first_diagnosis(replace(cells, columns=ColumnsByName(columns)).with_missing(codes)), censored


def _with_first_diagnosis(cells: Cells) -> Cells:
    """Where the baseline row has no diagnosis, the stage at screening gives it."""
    if not {STAGE, DIAGNOSIS, VISIT} <= cells.columns.keys():
        return cells
    diagnoses, at_screening = (
        cells.text(DIAGNOSIS),
        np.array([DIAGNOSIS_OF.get(each) for each in cells.text(STAGE)], object),
    )
    return cells.with_columns({DIAGNOSIS: np.where(pd.isna(diagnoses) & is_baseline(cells), at_screening, diagnoses)})


def is_baseline(cells: Cells) -> np.ndarray:
    return np.array([folded(visit or "") == "bl" for visit in cells.text(cells.find(VISIT))])


BASELINE: RowRule = ("not the baseline visit", is_baseline)


def _of_outcome(cells: Cells, options: AdniOptions) -> dict[str, Any]:
    """The table's options that say what is predicted."""
    target, outcome = options.chosen_target, options.outcome
    if getattr(outcome, "looks_ahead", False):
        if outcome.kind == "progression":
            outcome = replace(outcome, event=outcome.event or DIAGNOSES[-1])
        index = f"{VISIT} == bl and {DIAGNOSIS} == {options.start}" if options.start else f"{VISIT} == bl"
        return {"outcome": outcome, "visit_time": DATE, "index_visit": index, "window": options.window}
    if outcome is not None or options.start or target not in {STAGE, DIAGNOSIS}:
        raise HwadError(
            "At baseline, ADNI's dataset.target is the class DX_bl or DX. For what comes later, use "
            "outcome=progression, "
            "or outcome=regression with outcome.after and a score as the target."
        )
    usual = STAGES if target == STAGE else DIAGNOSES
    labels = {folded(label) for label in cells.take(is_baseline(cells)).labels(cells.find(target)) if label}
    if unknown := labels - set(map(folded, usual)) if options.classes is None else None:
        raise HwadError(f"{target} has the unknown label '{min(unknown)}'. Correct it, or set dataset.classes.")
    return {
        "classes": options.classes or [each for each in usual if folded(each) in labels],
        "positive": options.positive,
    }


def adni_dataset(name: str, cells: Cells, options: AdniOptions, lacking: Collection[str] = ()) -> Dataset:
    """`lacking` holds the columns that could not be rebuilt."""
    if forbidden := [column for column in options.every_predictor if _key(column) in NEVER_PREDICTORS]:
        raise HwadError(f"'{forbidden[0]}' gives the diagnosis or the person away. Remove it from dataset.modalities.")
    target, predictors = options.chosen_target, [column for column in options.predictors if column not in lacking]
    modalities = {
        key: tuple(each for each in names if each in predictors) for key, names in options.chosen_modalities.items()
    }
    score = None if target in {STAGE, DIAGNOSIS} else target
    censored = standardise(cells.take(is_baseline(cells)), predictors, options.csf)[1]
    cells = standardise(cells, list(dict.fromkeys([*options.every_predictor, *predictors])), options.csf, score)[0]

    def mostly_present(rows: Cells) -> np.ndarray:
        # Judged on every predictor, so that the tables with and without cognition hold the same people.
        gaps = [pd.isna(rows.text(column)) & (column not in lacking) for column in options.every_predictor]
        return np.mean(gaps, axis=0) <= options.max_missing

    categorical = [*options.categorical, *(modalities.get("csf", []) if options.csf == "categories" else [])]
    table = TableOptions(
        target,
        id=ID,
        # The format says who is who.
        group=ID,
        independent=True,
        site=PHASE if PHASE in cells.columns else None,
        categorical=tuple(column for column in categorical if column in predictors),
        feature_groups={modality: columns for modality, columns in modalities.items() if columns},
        where=options.where,
        missing_values=options.missing_values,
        accept=options.accept,
        **_of_outcome(cells, options),
    )
    complete: RowRule = (f"more than {options.max_missing:.0%} of the predictors missing", mostly_present)
    dataset = build_dataset(name, cells, table, predictors, () if table.index_visit else (BASELINE,), (complete,))
    notes = [f"{censored} censored CSF values were read as their limits."] if censored else []
    if empty := [column for column in predictors if dataset.X[column].isna().all()]:
        notes.append(f"Without any value, and so unused: {listed(empty)}.")
    if dataset.outcome.kind == "progression":
        notes.append("Deaths are not read, and count as the end of follow-up. That overstates the absolute risk.")
    reading = dataset.reading | {"study": "adni", "adni_csf": options.csf, "adni_window": options.window}
    reading["chose_classes"] = options.classes is not None
    synthetic = SYNTHETIC in cells.columns
    return replace(dataset, notes=(*dataset.notes, *notes), reading=reading, study="adni", synthetic=synthetic)
