"""A synthetic table in ADNIMERGE's format. Its numbers are plausible, and results on it say nothing about ADNI."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset
from hwad.data.reading.frames import cells_of_frame
from hwad.errors import HwadError
from hwad.studies.adni.synthetic_parameters import (
    AMYLOID_POSITIVE,
    APOE4,
    CATEGORIES,
    COLUMN_ORDER,
    CSF_LIMITS,
    ENROLLED,
    FEMALE,
    LOG_NORMAL,
    MEASURES,
    PHASES,
    PRESENT,
    PROGRESSION,
)
from hwad.studies.adni.table import DIAGNOSES, STAGES, adni_dataset, adni_options
from hwad.studies.sizes import check_synthetic

PAPER_SIZE = 2399
Columns = dict[str, Any]


def synthetic_adni_table(participants: int = PAPER_SIZE, seed: int = 0) -> pd.DataFrame:
    """`participants` people with a diagnosis, a few without one, and their follow-up visits."""
    return synthetic_visits(participants, seed)[COLUMN_ORDER]


def synthetic_visits(participants: int, seed: int) -> pd.DataFrame:
    """With what only the separate tables have: the RAVLT's trials and plasma."""
    check_synthetic(participants, seed, 100, 28_000)
    random = np.random.default_rng(seed)
    cells = np.repeat(np.arange(np.size(ENROLLED)), np.ravel(ENROLLED))
    cells = cells[np.linspace(0, PAPER_SIZE - 1, participants).round().astype(int)]
    cells = np.concatenate([cells, random.choice(cells, participants // 200)])
    order = np.lexsort((random.random(len(cells)), cells // len(STAGES)))
    phase, stage = np.divmod(cells[order], len(STAGES))
    size = len(stage)

    measures = _measures(stage, random)
    for names, shares in PRESENT.items():
        absent = random.random(size) >= np.array(shares)[phase]
        if names == ("FDG",):
            absent |= (phase == 3) & (stage < 2)
        if names == ("FBB",):
            absent |= ~np.isnan(measures["AV45"])
        for name in measures:
            if name.startswith(names):
                measures[name][absent] = np.nan
    for name, (low, high) in CSF_LIMITS.items():
        values = measures[name]
        text = np.where(values > high, f">{high}", np.where(values < low, f"<{low}", values.astype(str)))
        measures[name] = pd.Series(text).mask(np.isnan(values))

    rid, site = np.arange(size) + 2 + 100_000 * seed, random.integers(2, 60, size)
    start = np.array(["2005-09", "2010-03", "2011-03", "2017-01"], "datetime64[D]")[phase]
    start += random.integers(0, 700, size).astype("timedelta64[D]")
    scan = {
        "FLDSTRENG": np.array(["1.5 Tesla MRI", "3 Tesla MRI", "3 Tesla MRI", None])[phase],
        "FSVERSION": np.array(
            [f"Cross-Sectional FreeSurfer ({version})" for version in ("FreeSurfer Version 4.3", 5.1, 5.1, 6.0)]
        )[phase],
        "IMAGEUID": random.integers(10_000, 1_600_000, size),
        "EXAMDATE": start.astype(str),
    }
    person = {
        "RID": rid,
        "PTID": [f"{centre:03}_S_{number:04}" for centre, number in zip(site, rid, strict=True)],
        "SITE": site,
        "ORIGPROT": np.array(PHASES)[phase],
        "COLPROT": np.array(PHASES)[phase],
        "DX_bl": pd.Series(np.array(STAGES)[stage]).where(order < participants),
        "DX": np.array(["CN", "CN", "MCI", "MCI", "Dementia"])[stage],
        **{name: random.choice(list(shares), size, p=list(shares.values())) for name, shares in CATEGORIES.items()},
    }
    at_baseline = measures | scan
    twins = {
        twin: at_baseline[twin[:-3]] for twin in COLUMN_ORDER if twin[-3:].lower() == "_bl" and twin[:-3] in at_baseline
    }
    visits = _with_visits(pd.DataFrame(person | at_baseline | twins), start, random)
    return _with_plasma(_with_progression(_with_trials(visits), random), random)


def _measures(stage: np.ndarray, random: np.random.Generator) -> Columns:
    size = len(stage)
    female = random.random(size) < np.array(FEMALE)[stage]
    positive_share = np.array(AMYLOID_POSITIVE)[stage]
    centred = ((random.random(size) < positive_share) - positive_share) / np.sqrt(positive_share * (1 - positive_share))
    latent = {name: random.normal(size=size) for name in ("severity", "age", "adas", "tau", "concern", "atrophy")}
    latent["amyloid"] = 0.9 * centred + 0.44 * random.normal(size=size)
    latent["head"] = 0.8 * random.normal(size=size) + 1.2 * (0.5 - female)
    columns: Columns = {}
    for name, measure in MEASURES.items():
        mean, sd = np.array(measure.means)[stage], np.array(measure.sds)[stage]
        own = np.sqrt(1 - sum(loading**2 for loading in measure.loadings.values()))
        z = sum(loading * latent[factor] for factor, loading in measure.loadings.items()) + own * random.normal(
            size=size
        )
        if name in LOG_NORMAL:
            spread = np.sqrt(np.log1p((sd / mean) ** 2))
            values = mean * np.exp(spread * z - spread**2 / 2)
        else:
            values = mean + sd * z
        columns[name] = (np.round(values.clip(measure.low, measure.high) / measure.step) * measure.step).round(5)

    # The entry limits that define each stage, with a few exceptions.
    education = np.digitize(columns["PTEDUCAT"], [8, 16])
    recall_low = np.array([[3, 5, 9], [3, 5, 9], [3, 5, 9], [0, 0, 0], [0, 0, 0]])[stage, education]
    recall_high = np.array([[25] * 3, [25] * 3, [6, 9, 11], [2, 4, 8], [2, 4, 8]])[stage, education]
    limits = {
        "LDELTOTAL": (recall_low, recall_high),
        "MMSE": (np.where(stage == 4, 20, 24), np.where(stage == 4, 26, 30)),
        "CDRSB": (np.where(stage < 2, 0, 0.5), 18),
    }
    for name, (low, high) in limits.items():
        columns[name] = np.where(random.random(size) < 0.96, columns[name].clip(low, high), columns[name])
    alleles = (random.random(size)[:, None] > np.cumsum(APOE4, axis=1)[stage, :2]).sum(axis=1)
    return columns | {"APOE4": alleles.astype(float), "PTGENDER": np.where(female, "Female", "Male")}


def _with_visits(people: pd.DataFrame, start: np.ndarray, random: np.random.Generator) -> pd.DataFrame:
    visits = 1 + random.poisson(5.8, len(people))
    table = people.loc[people.index.repeat(visits)]
    months = 6 * table.groupby(level=0).cumcount().to_numpy()
    table, later = table.reset_index(drop=True), months > 0
    changed: Columns = {}
    for name, measure in MEASURES.items():
        if name in CSF_LIMITS:
            changed[name] = table[name].mask(later)
        elif name not in {"AGE", "PTEDUCAT"}:
            drift = (measure.means[4] - measure.means[0]) * months / 240
            values = ((table[name] + drift).clip(measure.low, measure.high) / measure.step).round() * measure.step
            changed[name] = values.round(5).mask(later & (random.random(len(table)) < 0.3))
    changed |= {
        "VISCODE": np.where(later, np.char.mod("m%02d", months), "bl"),
        "EXAMDATE": (np.repeat(start, visits) + (months * 30.4).astype("timedelta64[D]")).astype(str),
        "Years_bl": months / 12,
        **dict.fromkeys(["Month_bl", "Month", "M"], months),
        "update_stamp": "2022-09-20 04:00:00.0",
    }
    return _changed(table, changed)


def _changed(visits: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    return pd.concat([visits.drop(columns=list(columns), errors="ignore"), pd.DataFrame(columns)], axis=1)


def _with_trials(visits: pd.DataFrame) -> pd.DataFrame:
    """The RAVLT's four scores all come from five trials and a delayed recall, of 15 words each."""
    total, learning, forgetting = (visits[f"RAVLT_{name}"] for name in ("immediate", "learning", "forgetting"))
    last = (total / 5 + learning / 2).round().clip(1, 15).where(forgetting.notna())
    first, delayed = (last - learning).clip(0, 15), (last - forgetting).clip(0, 15)
    middle = [((total - first - last + extra) // 3).clip(0, 15) for extra in range(3)]
    scores = {
        "RAVLT_immediate": first + sum(middle) + last,
        "RAVLT_learning": last - first,
        "RAVLT_forgetting": last - delayed,
        "RAVLT_perc_forgetting": (100 * (last - delayed) / last).round(5),
    }
    twins = {
        f"{name}_bl": each.groupby(visits["RID"]).transform("first", skipna=False) for name, each in scores.items()
    }
    trials = {f"AVTOT{number}": each for number, each in enumerate([first, *middle, last], start=1)}
    return _changed(visits, scores | twins | trials | {"AVDEL30MIN": delayed})


def _with_progression(visits: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    """Some go on to MCI or dementia, and sooner if their scores, scans and genes are worse."""
    markers = visits[list(PROGRESSION)].astype(float)
    worse = ((markers - markers.mean()) / markers.std()).fillna(0) @ pd.Series(PROGRESSION)
    person, start = pd.factorize(visits["RID"])[0], pd.Index(DIAGNOSES).get_indexer(visits["DX"])
    years = random.exponential(size=person.max() + 1)[person] * np.exp(-worse) * np.where(start == 0, 15, 7)
    later = np.array(DIAGNOSES)[np.minimum(start + (visits["Years_bl"] > years), 2)]
    unknown = (visits["Years_bl"] > 0) & (random.random(len(visits)) < 0.1)
    return _changed(visits, {"DX": pd.Series(later).mask(unknown)})


def _with_plasma(visits: pd.DataFrame, random: np.random.Generator) -> pd.DataFrame:
    amyloid = visits["AV45_bl"].fillna(visits["FBB_bl"])
    level = (0.2 * np.exp(2.5 * (amyloid - 1.15) + 0.4 * random.normal(size=len(visits)))).round(3)
    return _changed(visits, {"pT217": level.where((visits["VISCODE"] == "bl") & (random.random(len(visits)) < 0.8))})


def load_adni_synthetic(participants: int = PAPER_SIZE, seed: int = 0, outcome: Any = None, **options: Any) -> Dataset:
    """A synthetic table in ADNIMERGE's format.

    Parameters
    ----------
    participants, seed : int
    outcome, **options : as in `load_adni`

    Examples
    --------
    >>> hwad.load_adni_synthetic(200).classes
    ('CN', 'SMC', 'EMCI', 'LMCI', 'AD')
    """
    if options.pop("path", None):
        raise HwadError("The synthetic table reads no file. Use dataset=adni with dataset.path.")
    checked = adni_options(outcome=outcome, **options)
    cells = cells_of_frame(synthetic_visits(participants, seed)[[*COLUMN_ORDER, "pT217"]], "the synthetic table")
    return replace(adni_dataset("adni_synthetic", cells, checked), synthetic=True)
