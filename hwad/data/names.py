"""What a column's name hints at. Its values have the last word."""

import re
from functools import lru_cache

NUMBERED = "(id|no|nr|num|number|code|name|label)"
PERSON = "(subject|subj|participant|patient|person|individual)"
SITE_KIND = r"(study|trial|recruit\w*|enrol\w*|clinical|testing|data|memory)"
# The first hint whose pattern matches a name's words counts.
HINTS = {
    "person": rf"{PERSON}|(.* )?{PERSON} ?{NUMBERED}|(sub|pat|pt) ?{NUMBERED}|mrn|usubjid|name",
    "site": rf"({SITE_KIND} ?)?((site|centre|center) ?{NUMBERED}?|clinic|hospital|institution)",
    "site or id": rf"(clinic|hospital|institution) ?{NUMBERED}",
    "id": rf"(.* )?u?u?id( {NUMBERED})?|(record|case|study|nhs|chart) ?{NUMBERED}",
    # PT is also prothrombin time, and the SCID an interview.
    "id or measure": r"sub|pat|pt|rid|eid|pid",
    "date": r"(?!.*to date)(.* )?(\w*date|dob|dt|datum|fecha|timestamp)( .*)?|born|((first|last) )?seen",
    "visit": r".*(visit|viscode|session|wave|time ?point|follow ?up|month|repeat|recording|trial).*",
}
# NACCID, but not AMYLOID.
ID_IN_CAPITALS = r"[A-Z]*(?<![OU])(?<!AC)(?<!LIP)(?<!COV)(?<!VAL)ID"


def words(name: str) -> str:
    """A name as lower-case words: clinicPatientID and CLINIC_PATIENT_ID give "clinic patient id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


@lru_cache(maxsize=256)
def hint(name: str) -> str | None:
    spelt = words(name)
    found = next((kind for kind, pattern in HINTS.items() if re.fullmatch(pattern, spelt)), None)
    return found or ("id or measure" if re.fullmatch(ID_IN_CAPITALS, name) else None)


def names_a_person(name: str) -> bool:
    return hint(name) == "person"


def names_an_id(name: str) -> bool:
    return hint(name) in {"person", "id", "site or id", "id or measure"}
