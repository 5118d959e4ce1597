"""Approximate, typical values behind the synthetic ADNI table. Tuples of five run from CN to AD."""

from typing import NamedTuple


class Measure(NamedTuple):
    means: tuple[float, ...]
    sds: tuple[float, ...]
    low: float
    high: float
    step: float
    # Correlations with the latent factors, within a class.
    loadings: dict[str, float]


PHASES = ("ADNI1", "ADNIGO", "ADNI2", "ADNI3")
ENROLLED = ((229, 0, 0, 398, 192), (0, 0, 129, 0, 0), (188, 106, 181, 164, 150), (124, 241, 107, 122, 68))
FEMALE = (0.53, 0.62, 0.46, 0.39, 0.44)
AMYLOID_POSITIVE = (0.30, 0.33, 0.45, 0.65, 0.88)
APOE4 = ((0.71, 0.26, 0.03), (0.65, 0.32, 0.03), (0.57, 0.35, 0.08), (0.47, 0.41, 0.12), (0.32, 0.48, 0.20))
CATEGORIES = {
    "PTETHCAT": {"Not Hisp/Latino": 0.945, "Hisp/Latino": 0.05, "Unknown": 0.005},
    "PTRACCAT": (
        {"White": 0.89, "Black": 0.07, "Asian": 0.02, "More than one": 0.013, "Am Indian/Alaskan": 0.003}
        | {"Hawaiian/Other PI": 0.001, "Unknown": 0.003}
    ),
    "PTMARRY": {"Married": 0.75, "Widowed": 0.11, "Divorced": 0.1, "Never married": 0.037, "Unknown": 0.003},
}
CSF_LIMITS = {"ABETA": (200, 1700), "TAU": (80, 1300), "PTAU": (8, 120)}
# The log hazard of progressing, for one SD more.
PROGRESSION = {"ADAS13_bl": 0.8, "FAQ_bl": 0.4, "Hippocampus_bl": -0.4, "AV45_bl": 0.4, "APOE4": 0.25}
LOG_NORMAL = {"Ventricles", "ABETA", "TAU", "PTAU", "TRABSCOR"}

_WORSE, _BETTER = {"severity": 0.6}, {"severity": -0.6}
_ADAS, _TAU = {"severity": 0.7, "adas": 0.68}, {"tau": 0.93, "amyloid": 0.35}
_VOLUME, _PET = {"head": 0.45, "age": -0.4, "atrophy": -0.5, "severity": -0.25}, {"amyloid": 0.93}
_DOMAINS = ("Lang", "Visspat", "Plan", "Organ", "Divatt", "Total")
_ECOG = {
    ("Pt", ("Mem",)): ((1.5, 1.85, 2.25, 2.3, 2.35), (0.45, 0.55, 0.7, 0.7, 0.75), {"concern": 0.85}),
    ("Pt", _DOMAINS): ((1.3, 1.5, 1.8, 1.8, 1.9), (0.3, 0.35, 0.55, 0.55, 0.6), {"concern": 0.8}),
    ("SP", ("Mem",)): ((1.25, 1.45, 2.05, 2.4, 3.3), (0.35, 0.5, 0.75, 0.8, 0.6), _WORSE),
    ("SP", _DOMAINS): ((1.15, 1.25, 1.6, 1.85, 2.7), (0.25, 0.3, 0.55, 0.65, 0.65), _WORSE),
}
# fmt: off
MEASURES = {
    "AGE": Measure((73.4, 71, 71.3, 73.7, 74.8), (6.3, 6.4, 7.5, 7.6, 7.9), 50, 92, 0.1, {"age": 1}),
    "PTEDUCAT": Measure((16.4, 16.7, 16, 15.9, 15.2), (2.6, 2.3, 2.6, 2.8, 2.9), 4, 20, 1, {"severity": -0.15}),
    "FDG": Measure((1.31, 1.32, 1.28, 1.21, 1.07), (0.11, 0.11, 0.12, 0.13, 0.14), 0.5, 1.8, 1e-5, {"severity": -0.4}),
    "PIB": Measure((1.5, 1.5, 1.6, 1.8, 1.9), (0.35, 0.35, 0.4, 0.4, 0.3), 1, 3, 1e-4, _PET),
    "AV45": Measure((1.11, 1.13, 1.17, 1.27, 1.39), (0.18, 0.19, 0.21, 0.24, 0.22), 0.8, 2.7, 1e-4, _PET),
    "FBB": Measure((1.08, 1.1, 1.15, 1.27, 1.45), (0.17, 0.18, 0.25, 0.3, 0.28), 0.8, 2.2, 1e-4, _PET),
    "ABETA": Measure((1380, 1460, 1270, 900, 680), (680, 680, 630, 520, 400), 0, 9000, 0.1, {"amyloid": -0.72}),
    "TAU": Measure((238, 239, 256, 308, 368), (89, 93, 122, 130, 145), 0, 9000, 0.1, _TAU),
    "PTAU": Measure((22, 22, 24, 30, 37), (9, 10, 14, 15, 16), 0, 900, 0.01, _TAU),
    "CDRSB": Measure((0.03, 0.06, 1.3, 1.65, 4.4), (0.13, 0.17, 0.8, 0.95, 1.7), 0, 18, 0.5, {"severity": 0.45}),
    "ADAS11": Measure((5.7, 5.4, 8, 11.4, 19.6), (2.9, 2.8, 3.6, 4.6, 6.8), 0, 70, 1 / 3, _ADAS),
    "ADAS13": Measure((9, 8.4, 12.6, 18.5, 30), (4.3, 4.3, 5.5, 6.6, 8), 0, 85, 1 / 3, _ADAS),
    "ADASQ4": Measure((2.8, 2.6, 4.1, 6.2, 8.6), (1.7, 1.8, 2.2, 2.4, 1.5), 0, 10, 1, {"severity": 0.6, "adas": 0.4}),
    "MMSE": Measure((29.1, 29.1, 28.3, 27.2, 23.2), (1.1, 1.2, 1.6, 1.8, 2.2), 0, 30, 1, {"severity": -0.45}),
    "RAVLT_immediate": Measure((45, 46, 39, 31.5, 23), (10, 10, 10.5, 9.5, 7.5), 0, 75, 1, _BETTER),
    "RAVLT_learning": Measure((5.9, 6.2, 5.2, 3.5, 1.8), (2.3, 2.3, 2.5, 2.4, 1.8), -15, 15, 1, _BETTER),
    "RAVLT_forgetting": Measure((3.7, 3.6, 4.3, 4.8, 4.5), (2.8, 3, 2.7, 2.3, 1.8), -15, 15, 1, {"severity": 0.2}),
    "RAVLT_perc_forgetting": Measure((35, 33, 47, 68, 89), (28, 30, 31, 31, 21), -400, 100, 1e-4, _WORSE),
    "LDELTOTAL": Measure((13.3, 13, 9, 3.9, 1.4), (3.4, 3.4, 2, 2.7, 1.9), 0, 25, 1, {"severity": -0.45}),
    "DIGITSCOR": Measure((46, 46, 42, 37, 27), (10, 10, 11, 11, 13), 0, 93, 1, _BETTER),
    "TRABSCOR": Measure((84, 78, 98, 125, 195), (43, 38, 51, 72, 87), 0, 300, 1, {"severity": 0.45, "age": 0.25}),
    "FAQ": Measure((0.15, 0.4, 2.1, 3.8, 13), (0.6, 1.1, 3.3, 4.5, 7), 0, 30, 1, {"severity": 0.4}),
    "MOCA": Measure((26, 26, 24, 22, 17), (2.5, 2.6, 3, 3.2, 4.6), 0, 30, 1, _BETTER),
    "mPACCdigit": Measure((0, 0, -3.3, -7.8, -16), (2.7, 2.7, 3.2, 3.7, 3.7), -40, 8, 1e-5, {"severity": -0.92}),
    "mPACCtrailsB": Measure((0, 0, -2.9, -7, -14.3), (2.6, 2.6, 3, 3.5, 3.4), -40, 8, 1e-5, {"severity": -0.92}),
    "Ventricles": Measure((34e3, 33e3, 36e3, 43e3, 50e3), (18e3, 18e3, 21e3, 23e3, 24e3), 5e3, 2e5, 1,
                          {"head": 0.45, "age": 0.4, "atrophy": 0.3}),
    "Hippocampus": Measure((7400, 7550, 7250, 6500, 5770), (900, 900, 1030, 1100, 1020), 2500, 12e3, 1, _VOLUME),
    "WholeBrain": Measure((1030e3, 1050e3, 1065e3, 1010e3, 975e3), (103e3, 105e3, 107e3, 110e3, 115e3), 6e5, 15e5, 1,
                          {"head": 0.86, "age": -0.25, "atrophy": -0.25}),
    "Entorhinal": Measure((3880, 4000, 3820, 3370, 2840), (650, 680, 720, 780, 720), 1000, 7000, 1, _VOLUME),
    "Fusiform": Measure((17900, 18400, 18600, 17000, 15500), (2400, 2300, 2600, 2600, 2700), 7e3, 3e4, 1, _VOLUME),
    "MidTemp": Measure((20300, 20800, 20700, 19000, 17200), (2650, 2650, 2700, 3000, 3100), 8e3, 33e3, 1, _VOLUME),
    "ICV": Measure((151e4, 147e4, 151e4, 156e4, 153e4), (16e4, 155e3, 155e3, 17e4, 18e4), 11e5, 21e5, 1,
                   {"head": 0.93}),
} | {
    f"Ecog{rater}{domain}": Measure(means, sds, 1, 4, 1e-3, loadings)
    for (rater, domains), (means, sds, loadings) in _ECOG.items()
    for domain in domains
}
# fmt: on

# The share of each phase that has a measure. The columns whose names start alike are present together.
PRESENT = {
    ("ADAS",): (0.99, 0.99, 0.99, 0.97),
    ("RAVLT",): (0.99, 0.99, 0.99, 0.97),
    ("TRABSCOR",): (0.98, 0.98, 0.98, 0.96),
    ("FAQ",): (0.99, 0.99, 0.99, 0.97),
    ("DIGITSCOR",): (0.99, 0, 0, 0),
    ("MOCA", "Ecog"): (0, 0.99, 0.99, 0.97),
    ("APOE4",): (1, 0.99, 0.99, 0.7),
    ("FDG",): (0.5, 0.98, 0.98, 0.65),
    ("PIB",): (0.02, 0, 0, 0),
    ("AV45",): (0, 0.98, 0.98, 0.35),
    ("FBB",): (0, 0, 0, 0.69),
    ("ABETA", "TAU", "PTAU"): (0.5, 0.88, 0.88, 0),
    ("Ventricles", "WholeBrain", "ICV"): (0.99, 0.96, 0.96, 0.92),
    ("Hippocampus", "Entorhinal", "Fusiform", "MidTemp"): (0.81, 0.88, 0.88, 0.9),
}

_TESTS = (
    "CDRSB ADAS11 ADAS13 ADASQ4 MMSE RAVLT_immediate RAVLT_learning RAVLT_forgetting RAVLT_perc_forgetting "
    "LDELTOTAL DIGITSCOR TRABSCOR FAQ"
)
_EVERYDAY = "MOCA " + " ".join(name for name in MEASURES if name.startswith("Ecog"))
_SCANS = "FLDSTRENG FSVERSION IMAGEUID Ventricles Hippocampus WholeBrain Entorhinal Fusiform MidTemp ICV"
_TWINNED = f"EXAMDATE {_TESTS} mPACCdigit mPACCtrailsB {_SCANS} {_EVERYDAY} ABETA TAU PTAU FDG PIB AV45 FBB Years Month"
_FIRST = (
    "RID COLPROT ORIGPROT PTID SITE VISCODE EXAMDATE DX_bl AGE PTGENDER PTEDUCAT PTETHCAT PTRACCAT PTMARRY APOE4 "
    f"FDG PIB AV45 FBB ABETA TAU PTAU {_TESTS} {_EVERYDAY} {_SCANS} DX mPACCdigit mPACCtrailsB"
)
COLUMN_ORDER = [
    *_FIRST.split(),
    *(name + ("_BL" if name == "LDELTOTAL" else "_bl") for name in _TWINNED.split()),
    *("Month", "M", "update_stamp"),
]
