"""The published studies, a folder each, and a synthetic cohort. The rest of hwad knows them only as a `Study`."""

from hwad.studies.adni.published import Adni
from hwad.studies.darwin.published import Darwin
from hwad.studies.study import Study

STUDIES = {"darwin": Darwin(), "adni": Adni()}


def study_named(name: str | None) -> Study:
    return STUDIES.get(name or "", Study())
