"""A table of visits with ADNIMERGE's columns, from ADNI's separate tables as tables.yaml declares."""

import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from hwad.data.cells import Cells
from hwad.data.dataset import folded
from hwad.data.dates import as_dates
from hwad.data.ids import id_keys, row_ids
from hwad.data.options import Join, TableOptions
from hwad.data.reading.frames import cells_of_frame
from hwad.data.visits.assembly import assembled
from hwad.data.visits.keys import DAYS_A_YEAR
from hwad.errors import HwadError, counted, listed
from hwad.settings import one_or_many
from hwad.studies.adni.download import VISITS, read_tables

Entry = dict[str, Any]
LOG, SYNTHETIC, AGE = "REGISTRY", "SYNTHETIC", "AGE_AT_VISDATE"
MISSING_CODES = (-1, -4, -5)
# The codes that some phases have for screening and baseline.
VISIT_CODES = {"v01": "sc", "v02": "sc", "scmri": "sc", "f": "sc", "v03": "bl"}
WITHDRAWN = r"381_S_10\d{3}"
NAME = re.compile(r"(?<![.'\w])[A-Za-z_]\w*")


@cache
def entries() -> list[Entry]:
    return yaml.safe_load(Path(__file__).with_name("tables.yaml").read_bytes())


def _gives(entry: Entry) -> list[str]:
    return [*entry.get("numbers", {}), *entry.get("words", {})]


def _stem(name: str) -> str:
    """A baseline column is the visit's own on the baseline row."""
    return folded(name) if folded(name) == "dx_bl" else folded(name).removesuffix("_bl")


class _Table:
    """Gives any column by name, and an empty one if the table lacks it, as earlier releases lack some."""

    def __init__(self, cells: Cells) -> None:
        self.cells, self.names = cells, {folded(name): name for name in cells.columns}
        self.people = pd.Series(id_keys(row_ids(cells, cells.find("RID"))), dtype="str")

    def _blanked(self, name: str, codes: Iterable[int]) -> Cells:
        return self.cells.with_missing({self.names[folded(name)]: list(codes)})

    def text(self, name: str) -> pd.Series:
        known = folded(name) in self.names
        return pd.Series(
            self._blanked(name, [-4]).labels(self.names[folded(name)]) if known else None, self.people.index, "str"
        )

    def numbers(self, name: str) -> pd.Series:
        known = folded(name) in self.names
        values = self._blanked(name, MISSING_CODES).numbers(self.names[folded(name)], required=True) if known else None
        return pd.Series(values, self.people.index, float)

    def dates(self, name: str) -> pd.Series:
        return pd.Series(
            as_dates(self.text(name).replace("-1", None).to_numpy(object), f"{name}' in '{self.cells.source}")
        )

    def age_on(self, dates: pd.Series) -> pd.Series:
        """From the first day of the month of birth, or else from the middle of its year."""
        born = pd.to_datetime(self.text("PTDOB"), format="%m/%Y", errors="coerce")
        born = born.fillna(pd.to_datetime(self.text("PTDOBYY").str[:4] + "-07-01", format="%Y-%m-%d", errors="coerce"))
        return ((dates - born).dt.days / DAYS_A_YEAR).round(1)

    def visits(self, date: str) -> pd.DataFrame:
        codes = self.text("VISCODE2").fillna(self.text("VISCODE")).str.lower().str.removeprefix("4_")
        phases = self.text("PHASE").fillna(self.text("COLPROT"))
        return pd.DataFrame(
            {"RID": self.people, "code": codes.replace(VISIT_CODES), "date": self.dates(date), "phase": phases}
        )


def _conducted(log: _Table) -> pd.DataFrame:
    visits, kind = log.visits("EXAMDATE"), log.text("VISTYPE").str.lower()
    not_done = np.where(visits["phase"].isin(["ADNIGO", "ADNI2"]), "3", "4")
    return visits[~(log.text("RGCONDCT").isin(["0", "No"]) | (kind == not_done) | (kind == "not done"))]


def _dated(visits: pd.DataFrame, calendar: pd.DataFrame) -> pd.Series:
    """A record without a date gets that of its visit."""
    days = calendar.dropna(subset=["code", "date"]).groupby(["RID", "code"])["date"].min()
    return visits["date"].fillna(visits.join(days.rename("day"), on=["RID", "code"])["day"])


def _with_screening_at_baseline(records: pd.DataFrame, calendar: pd.DataFrame, window: float) -> pd.Series:
    """The records' dates. Screening is part of the baseline, so within a year of it a record joins its window."""
    dates, baseline = _dated(records, calendar), _dated(records.assign(code="bl", date=pd.NaT), calendar)
    earliest = baseline - pd.Timedelta(days=int(window))
    return dates.mask((records["code"] == "sc") & dates.between(baseline - pd.Timedelta(days=365), earliest), earliest)


def _enrolled_visits(diagnoses: _Table, log: _Table | None) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """The baseline and later visits of those who had a baseline, every dated visit, and notes on the other people."""
    seen = diagnoses.visits("EXAMDATE")
    calendar = seen if log is None else pd.concat([logged := _conducted(log), seen])
    seen["date"] = _dated(seen, calendar)
    baselines = (seen if log is None else logged).query("code == 'bl'").dropna(subset=["RID", "date"])
    withdrawn = diagnoses.people[diagnoses.text("PTID").str.fullmatch(WITHDRAWN, na=False)]
    baselines = baselines[~baselines["RID"].isin(withdrawn)].sort_values("date", kind="stable").drop_duplicates("RID")
    if baselines.empty:
        raise HwadError(f"{diagnoses.cells.source} has no dated baseline visit. Download {VISITS} and {LOG} again.")
    first = baselines.set_index("RID")
    later = seen[(seen["date"] > first["date"].reindex(seen["RID"]).to_numpy()) & ~seen["code"].isin(["sc", "bl"])]
    visits = pd.concat([baselines, later.drop_duplicates(["RID", "date"])])
    visits = visits.assign(
        ORIGPROT=visits["RID"].map(first["phase"]), number=pd.to_numeric(visits["RID"], errors="coerce")
    )
    left_out = {"withdrawn by ADNI": withdrawn.nunique()}
    left_out["screened, but without a baseline visit"] = len(set(seen["RID"]) - set(first.index) - set(withdrawn))
    notes = [f"{counted(count, 'participant')} left out: {reason}." for reason, count in left_out.items() if count]
    names = {"code": "VISCODE", "date": "EXAMDATE", "phase": "COLPROT"}
    return (
        visits.sort_values(["number", "date"], ignore_index=True).drop(columns="number").rename(columns=names),
        calendar,
        notes,
    )


def _censored(values: pd.Series, comments: pd.Series, assay: str, low: float, high: float) -> pd.Series:
    """As text such as >1700, which is how ADNIMERGE writes a value beyond the assay's range."""
    text = values.astype("str")
    for sign, limit, beyond in (("<", low, values < low), (">", high, values > high)):
        text = text.mask(beyond | comments.str.contains(rf"(?i)\b{assay} ?{sign}", na=False), f"{sign}{limit}")
    return text


def _records(table: _Table, entry: Entry, calendar: pd.DataFrame, window: float) -> pd.DataFrame:
    """The entry's columns, beside each record's RID and any date."""
    keys = pd.DataFrame({"RID": table.people})
    if "date" in entry:
        keys["date"] = _with_screening_at_baseline(table.visits(entry["date"]), calendar, window)
    found, formulas = keys.copy(), {name: one_or_many(each) for name, each in entry.get("numbers", {}).items()}
    operands = pd.DataFrame({name: table.numbers(name) for name in NAME.findall(" ".join(chain(*formulas.values())))})
    if AGE in operands:
        operands[AGE] = table.age_on(_dated(table.visits("VISDATE"), calendar))
    if "pivot" in entry:
        kinds, values = table.text(entry["pivot"][0]), table.numbers(entry["pivot"][1])
        for name in operands:
            operands[name] = values.where(kinds == name).groupby([keys["RID"], keys["date"]]).transform("first")
    for name, each in formulas.items():
        tried = pd.concat([operands.eval(formula, engine="python") for formula in each], axis=1)
        found[name] = tried.bfill(axis=1).iloc[:, 0].replace([np.inf, -np.inf], np.nan).round(5)
    for name, limits in entry.get("limits", {}).items():
        found[name] = _censored(found[name], table.text("COMMENT"), *limits)
    for name, (source, patterns) in entry.get("words", {}).items():
        text = table.text(source).str.lower()
        cases = [(text.str.fullmatch(str(pattern), na=False), word) for word, pattern in patterns.items()]
        found[name] = pd.Series(None, text.index, "str").case_when(cases)
    if "order" in entry:
        order = pd.DataFrame(
            {name: table.dates(name) if "DATE" in name else table.text(name) for name in entry["order"]}
        )
        found = found.loc[order.sort_values(entry["order"], kind="stable").index]
    if "where" in entry:
        text = pd.DataFrame({name: table.text(name) for name in NAME.findall(entry["where"])})
        found = found[text.eval(entry["where"], engine="python")[found.index]]
    return found.dropna(subset=list(keys)).dropna(subset=_gives(entry), how="all").reset_index(drop=True)


def rebuilt(path: Path, wanted: Collection[str], needed: Collection[str], window: float) -> tuple[Cells, list[str]]:
    """With the `wanted` columns that it could not rebuild. The tables of the `needed` ones must be there."""
    stems = {"dx", *map(_stem, wanted)}
    used = [each for each in entries() if stems & set(map(folded, _gives(each)))]
    tables = {
        name: _Table(cells) for name, cells in read_tables(path, {LOG, *(each["table"] for each in used)}).items()
    }
    _refuse_absent_tables(path, tables, needed)
    visits, calendar, notes = _enrolled_visits(tables[VISITS], tables.get(LOG))
    joins = []
    for number, entry in enumerate(used):
        if entry["table"] in tables and len(records := _records(tables[entry["table"]], entry, calendar, window)):
            if "date" in entry:
                joins.append(Join(records, f"{entry['table']} {number}", visit_time="date", repeats="first", fill=True))
            else:
                joins.append(Join(records, entry["table"], visit_time="none", repeats="first", fill=True))
    as_text = tuple(name for entry in used for name in entry.get("limits", ()))
    options = TableOptions("DX", id="RID", categorical=as_text, visit_time="EXAMDATE", window=window, join=tuple(joins))
    cells = assembled(cells_of_frame(visits, "ADNI's tables"), options, None, trains=False).cells
    if tables[VISITS].text(SYNTHETIC).notna().any():
        cells = cells.with_columns({SYNTHETIC: np.ones(len(cells))})
    declared = {folded(name): name for each in entries() for name in _gives(each)}
    lacking = [name for name in wanted if _stem(name) not in set(map(folded, cells.columns))]
    empty = {declared.get(_stem(name), name): np.full(len(cells), np.nan) for name in lacking}
    notes.append(f"Each measure is the nearest within {window:g} days of its visit, or is from screening.")
    if lacking := [name for name in lacking if name in needed]:
        notes.append(f"These could not be rebuilt from ADNI's tables: {listed(lacking, 12)}.")
    if "DX_bl" in needed:
        notes.append("The five stages end with ADNI2. With dataset.target=DX, every phase has CN, MCI and dementia.")
    if guessed := [name for name in needed if _stem(name) in {"wholebrain", "ventricles"}]:
        notes.append(f"These are sums of regions, which may not be ADNIMERGE's: {listed(guessed)}.")
    return replace(cells.with_columns(empty), notes=tuple(notes)), [
        name for name in wanted if declared.get(_stem(name), name) in empty
    ]


def _refuse_absent_tables(path: Path, tables: Collection[str], needed: Collection[str]) -> None:
    absent: dict[str, list[str]] = {}
    for entry in (each for each in entries() if each["table"] not in tables):
        if names := [name for name in ("DX", *needed) if _stem(name) in map(folded, _gives(entry))]:
            absent.setdefault(entry["table"], []).extend(dict.fromkeys(names))
    if absent:
        named = ", ".join(f"{table} (for {listed(names, 2)})" for table, names in absent.items())
        without = "Or use dataset.target=DX in place of the five stages." if "ARM" in absent else ""
        raise HwadError(
            f"{path.name} lacks these tables: {named}. Download them from https://adni.loni.usc.edu, or leave their "
            f"predictors out with dataset.drop. {without}".strip()
        )
