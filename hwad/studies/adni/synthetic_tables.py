"""The synthetic people as ADNI ships real ones: a flat file, separate tables with their traps, and an R package."""

import csv
import tarfile
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hwad.errors import HwadError
from hwad.studies.adni.rebuild import SYNTHETIC
from hwad.studies.adni.synthetic import PAPER_SIZE, synthetic_visits
from hwad.studies.adni.synthetic_parameters import COLUMN_ORDER, CSF_LIMITS

Tables = dict[str, pd.DataFrame]
# For each of ADNIMERGE's words: its code in the CSV files, and its label in the package.
CODES: dict[str, dict[str, Any]] = {
    "DIAGNOSIS": {"CN": (1, "CN"), "MCI": (2, "MCI"), "Dementia": (3, "Dementia")},
    "ARM": {"CN": (1, "NL - 1.5T only"), "LMCI": (5, "MCI - PET+1.5T"), "AD": (9, "AD - 3T+1.5T")}
    | {"EMCI": (10, "EMCI"), "SMC": (11, "SMC - Significant Memory Concern")},
    "PTGENDER": {"Male": (1, "Male"), "Female": (2, "Female")},
    "PTETHCAT": {"Hisp/Latino": (1, "Hispanic or Latino"), "Not Hisp/Latino": (2, "Not Hispanic or Latino")}
    | {"Unknown": (3, "Unknown")},
    "PTMARRY": {
        name: (code, name)
        for code, name in enumerate(["Married", "Widowed", "Divorced", "Never married", "Unknown"], 1)
    },
    "PTRACCAT": {"Am Indian/Alaskan": (1, "American Indian or Alaskan Native"), "Asian": (2, "Asian")}
    | {"Hawaiian/Other PI": (3, "Native Hawaiian or Other Pacific Islander"), "Black": (4, "Black or African American")}
    | {"White": (5, "White"), "More than one": ("4|5", "More than one race"), "Unknown": (7, "Unknown")},
}
REGIONS = {
    "Hippocampus": ["ST29SV", "ST88SV"],
    "Entorhinal": ["ST24CV", "ST83CV"],
    "Fusiform": ["ST26CV", "ST85CV"],
    "MidTemp": ["ST40CV", "ST99CV"],
    "Ventricles": ["ST37SV", "ST96SV", "ST30SV", "ST89SV"],
    "WholeBrain": ["ST154SV", "ST152SV", "ST18SV", "ST77SV"],
    "ICV": ["ST10CV"],
}
# In these, an empty number is written as the code -4.
CODED_GAPS = ("MMSE", "ADAS", "FAQ", "NEUROBAT")


def _form(visits: pd.DataFrame, date: str, days: int = 0, screening: bool = False, **columns: Any) -> pd.DataFrame:
    """A table with the five keys. Some forms are filled in `days` from the visit, and at first during `screening`."""
    moved = screening & (visits["VISCODE"] == "bl")
    code = visits["VISCODE"].mask(moved, "sc")
    own = code.mask(visits["ORIGPROT"] == "ADNI2", code.replace({"sc": "v01", "bl": "v03"}))
    # Some rows lack the translated code.
    keys = {"PHASE": visits["ORIGPROT"], "PTID": visits["PTID"], "RID": visits["RID"], "VISCODE": own}
    keys["VISCODE2"] = code.mask(visits["RID"] % 17 == 0)
    dates = pd.to_datetime(visits["EXAMDATE"]) + pd.to_timedelta(np.where(moved, -20 - visits["RID"] % 30, days), "D")
    return pd.DataFrame(keys | {date: dates} | columns)


def _stacked(*parts: pd.DataFrame) -> pd.DataFrame:
    return pd.concat(parts, ignore_index=True)


def _people(visits: pd.DataFrame, first: pd.DataFrame) -> Tables:
    """With people who failed screening, one whom ADNI withdrew, and some diagnoses that only screening has."""
    withdrawn = first[:1].assign(RID=visits["RID"].max() + 1, PTID="381_S_10001")
    failed = first[::20].assign(RID=lambda each: each["RID"] + visits["RID"].max() + 1)
    screened, seen = _stacked(first, withdrawn, failed), _stacked(visits, withdrawn)
    at_screening = (seen["VISCODE"] == "bl") & (seen["RID"] % 13 == 0)
    demographics = _form(
        screened, "VISDATE", screening=True, **screened.filter(regex="^PT(GENDER|EDUCAT|ETHCAT|RACCAT|MARRY)")
    )
    born = demographics["VISDATE"] - pd.to_timedelta(screened["AGE"] * 365.25 - 15.2, "D")
    demographics["PTDOB"] = born.dt.strftime("%m/%Y")
    again = demographics[::7].assign(VISDATE=lambda each: each["VISDATE"] + pd.Timedelta(days=2000), PTMARRY="Widowed")
    staged, genotype = first[first["ORIGPROT"] != "ADNI3"], first["APOE4"].map({0: "3/3", 1: "3/4", 2: "4/4"})
    genes = _form(first, "APTESTDT", 200, GENOTYPE=genotype).drop(columns="VISCODE2")
    return {
        "DXSUM": _stacked(
            _form(screened, "EXAMDATE", screening=True, DIAGNOSIS=screened["DX"]),
            _form(seen, "EXAMDATE", DIAGNOSIS=seen["DX"].mask(at_screening)),
        ).assign(**{SYNTHETIC: 1}),
        "REGISTRY": _stacked(
            _form(screened, "EXAMDATE", screening=True, RGCONDCT=1),
            _form(seen, "EXAMDATE", RGCONDCT=1),
            _form(failed, "EXAMDATE", RGCONDCT=0),
        ),
        "PTDEMOG": _stacked(again, demographics),
        "ARM": _form(staged, "RANDDATE", ARM=staged["DX_bl"], ENROLLED=1).drop(columns=["VISCODE", "VISCODE2"]),
        "APOERES": _stacked(genes, genes[::9]),
    }


def _tests(visits: pd.DataFrame, first: pd.DataFrame) -> Tables:
    """The MMSE, the CDR and the first Logical Memory are given at screening. Some sums and dates are blank."""
    boxes = dict.fromkeys(["CDORIENT", "CDJUDGE", "CDCOMMUN", "CDHOME", "CDCARE"], 0) | {"CDMEMORY": visits["CDRSB"]}
    trials = visits.filter(regex="^(AVTOT|AVDEL30MIN|TRABSCOR$|DIGITSCOR$)")
    questionnaire = _form(visits, "VISDATE", FAQTOTAL=visits["FAQ"])
    return {
        "MMSE": _form(visits, "VISDATE", screening=True, MMSCORE=visits["MMSE"], MMDATE=1),
        "CDR": _form(visits, "VISDATE", screening=True, CDRSB=visits["CDRSB"].mask(visits["RID"] % 11 == 0), **boxes),
        "ADAS": _form(visits, "VISDATE", TOTSCORE=visits["ADAS11"], TOTAL13=visits["ADAS13"]),
        "ADAS_ADNI1": _form(first, "VISDATE", TOTSCORE=70, TOTAL13=85),
        "FAQ": questionnaire.assign(VISDATE=questionnaire["VISDATE"].mask(visits["RID"] % 19 == 0)),
        "NEUROBAT": _stacked(
            _form(first, "VISDATE", screening=True, LDELTOTAL=first["LDELTOTAL"]),
            _form(visits, "VISDATE", **trials, LDELTOTAL=visits["LDELTOTAL"].mask(visits["VISCODE"] == "bl")),
        ),
    }


def _markers(visits: pd.DataFrame, first: pd.DataFrame) -> Tables:
    """With scans that failed their checks, a third tracer, and values beyond the assays' ranges."""
    volumes = {part: visits[name] / len(parts) for name, parts in REGIONS.items() for part in parts}
    reviewed = pd.Series("Pass", visits.index).mask(visits["RID"] % 3 == 0)
    scans = _form(visits, "EXAMDATE", 3, screening=True, STATUS="complete", OVERALLQC=reviewed, **volumes)
    failed = scans[::10].assign(OVERALLQC="Fail", **dict.fromkeys(volumes, 1.0))
    fluid = _form(first, "EXAMDATE", 9, COMMENT="").drop(columns="VISCODE")
    for name, column in zip(CSF_LIMITS, ["ABETA42", "TAU", "PTAU"], strict=True):
        censored = first[name].str.contains("[<>]", na=False)
        fluid[column] = pd.to_numeric(first[name].mask(censored)).mask(first[name] == ">1700", 2400)
        fluid["COMMENT"] += (column.capitalize() + first[name] + ", ").where(censored, "")
    glucose = [
        _form(visits, "EXAMDATE", 12, ROINAME=region, MEAN=mean).dropna(subset="MEAN").drop(columns=["PHASE", "PTID"])
        for region, mean in (("MetaROI", 2 * visits["FDG"]), ("Top50PonsVermis", 2 + 0 * visits["FDG"]))
    ]
    amyloid = [
        _form(visits, "SCANDATE", 15, TRACER=tracer, SUMMARY_SUVR=values, qc_flag=flag).dropna(subset="SUMMARY_SUVR")
        for tracer, values, flag in (
            ("FBP", (visits["AV45"] + 1).where(visits["RID"] % 8 == 0), 0),
            ("NAV", (visits["FDG"] + 1).where(visits["RID"] % 9 == 0), 2),
            ("FBP", visits["AV45"], 2),
            ("FBB", visits["FBB"], -1),
        )
    ]
    return {
        "UCSFFSX7": _stacked(failed, scans),
        "UPENNBIOMK_ROCHE_ELECSYS": fluid[first["ABETA"].notna()],
        "UCBERKELEYFDG_8mm": _stacked(*glucose),
        "UCBERKELEY_AMY_6MM": _stacked(*amyloid).drop(columns="PHASE"),
        "UPENN_PLASMA_FUJIREBIO_QUANTERIX": _form(first, "EXAMDATE", pT217_F=first["pT217"].fillna(-5)),
    }


def _written(table: pd.DataFrame, form: int) -> pd.DataFrame:
    """With the codes (0) or the labels (1)."""
    columns = {name: {word: each[form] for word, each in CODES[name].items()} for name in table if name in CODES}
    return table.assign(
        **{name: table[name].astype(object).map(words).astype("str") for name, words in columns.items()}
    )


def _as_r_frame(frame: pd.DataFrame, converter: Any) -> Any:
    """The library's own writer has no dates, which R stores as days with a class."""
    from rdata.conversion.to_r import build_r_object
    from rdata.parser import RObjectType

    def with_class(kind: Any, value: Any, attributes: dict[str, Any]) -> Any:
        return build_r_object(
            kind, value=value, is_object=True, attributes=converter.convert_to_r_attributes(attributes)
        )

    columns = []
    for name, column in frame.items():
        if column.dtype.kind == "M":
            days = (column - pd.Timestamp(0)) / pd.Timedelta(days=1)
            columns.append(with_class(RObjectType.REAL, days.to_numpy(), {"class": "Date"}))
        elif name == "COLPROT":
            columns.append(converter.convert_to_r_object(pd.Categorical(column)))
        else:
            values = column.to_numpy(float) if column.dtype.kind in "fi" else column.to_numpy(object, na_value=None)
            columns.append(converter.convert_to_r_object(values))
    rows = np.arange(1, len(frame) + 1, dtype=np.int32)
    return with_class(
        RObjectType.VEC, columns, {"names": np.array(list(frame)), "class": "data.frame", "row.names": rows}
    )


def _write_package(tables: Tables, path: Path) -> None:
    import rdata

    constructors = rdata.conversion.to_r.DEFAULT_CLASS_MAP | {pd.DataFrame: _as_r_frame}
    with tarfile.open(path, "w:gz") as archive, tempfile.TemporaryDirectory() as folder:
        for name, table in tables.items():
            frame = _written(table, 1).rename(columns={"PHASE": "COLPROT"})
            rdata.write_rda(
                file := Path(folder, name), {name: frame}, compression="bzip2", constructor_dict=constructors
            )
            archive.add(file, f"ADNIMERGE2/data/{name}.rda")


def write_adni_synthetic(folder: str | Path, participants: int = PAPER_SIZE, seed: int = 0) -> dict[str, Path]:
    """Writes the synthetic ADNI people in each of ADNI's three forms. Results from any of them are marked as synthetic.

    Parameters
    ----------
    folder : path
        It must be new or empty.
    participants, seed : int

    Returns
    -------
    dict
        The paths of the "flat" file, the folder of "tables" and the "archive".

    Examples
    --------
    >>> paths = hwad.write_adni_synthetic("adni", participants=150)
    >>> hwad.load_adni(paths["tables"], target="DX").classes
    ('CN', 'MCI', 'Dementia')
    """
    visits, folder = synthetic_visits(participants, seed), Path(folder).expanduser()
    if folder.is_file() or any(folder.glob("*")):
        raise HwadError(f"{folder} is in use. Name a new or empty folder.")
    first = visits[visits["VISCODE"] == "bl"]
    tables = _people(visits, first) | _tests(visits, first) | _markers(visits, first)
    paths = {
        "flat": folder / "ADNIMERGE_synthetic.csv",
        "tables": folder / "tables",
        "archive": folder / "ADNIMERGE2_synthetic.tar.gz",
    }
    paths["tables"].mkdir(parents=True)
    visits[COLUMN_ORDER].join(pd.Series(1, visits.index, name=SYNTHETIC)).to_csv(paths["flat"], index=False)
    for name, table in tables.items():
        gaps = dict.fromkeys(table.select_dtypes("float") if name in CODED_GAPS else (), -4)
        file = f"{name}_02_17_23" if "FDG" in name else f"All_Subjects_{name}" if name == "MMSE" else name
        _written(table, 0).fillna(gaps).to_csv(
            paths["tables"] / f"{file}_01Jan2026.csv", index=False, quoting=csv.QUOTE_ALL
        )
    _write_package(tables, paths["archive"])
    return paths
