"""The figures that the ADNI paper reports, and what its format means for other files."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from hwad.studies.study import Study, as_in_the_paper

if TYPE_CHECKING:
    from hwad.data.cells import Cells
    from hwad.data.visits.assembly import RowRule
    from hwad.report.result import Result

# Table 3: accuracy and weighted F1 with cognition, then without.
MODELS = {
    "lr": ((0.724, 0.698), (0.674, 0.638)),
    "rf": ((0.844, 0.844), (0.761, 0.758)),
    "svm": ((0.797, 0.795), (0.734, 0.732)),
    "fnn": ((0.755, 0.756), (0.691, 0.688)),
}


class Adni(Study):
    names: ClassVar = {
        "adni": "ADNI",
        "adni_synthetic": "Simulated ADNI",
        "DX_bl": "the stage at baseline",
        "DX": "the diagnosis at baseline",
        "CN": "Normal",
        "SMC": "Memory concern",
        "EMCI": "Early MCI",
        "LMCI": "Late MCI",
        "AD": "Alzheimer's",
    }
    remedies: ClassVar = {"defining-predictors": "Or use dataset.cognition=false."}
    names_people = True
    contrast = "cognition", "the cognitive tests"

    def published(self, result: Result) -> dict[str, float]:
        choices, dataset = result.configuration.choices, result.config["dataset"]
        if not as_in_the_paper(result) or choices["model"] not in MODELS or dataset.get("csf") != "categories":
            return {}
        if (choices["dataset"], choices["selector"], choices["cv"]) != (
            "adni",
            "anova",
            "holdout",
        ) or not result.is_main:
            return {}
        return dict(zip(("accuracy", "weighted_f1"), MODELS[choices["model"]][not dataset["cognition"]], strict=True))

    def download(self, path: Path, predictors: list[str], reading: dict[str, Any]) -> Cells | None:
        from hwad.studies.adni.table import read_adni

        wanted = [*predictors, reading.get("recipe", reading)["target"]]
        return read_adni(path, wanted, wanted[:-1], reading.get("adni_window", 90))[0]

    def standardised(self, cells: Cells, predictors: list[str], reading: dict[str, Any]) -> Cells:
        from hwad.studies.adni.table import standardise

        return standardise(cells, predictors, reading["adni_csf"], reading.get("unchanged"))[0]

    def row_rules(self, cells: Cells) -> list[RowRule]:
        from hwad.studies.adni.table import BASELINE, VISIT

        return [BASELINE] if VISIT in cells.columns else []
