"""The model file's outer layer: a zip of plain JSON, the card and the fitted objects. It needs no scikit-learn."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hwad.errors import HwadError
from hwad.results.upgrades import check_format, upgrade_entry

ABOUT, CARD, FITTED = "model.json", "card.md", "fitted.skops"
# What skops cannot write is stored under this name, and is opened only if "pickle" is trusted.
PICKLED = "fitted.pickle"
LARGEST_UNPACKED = 2**32


def first_line(error: Exception) -> str:
    return next(iter(str(error).splitlines()), type(error).__name__)[:100]


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except HwadError, PermissionError:
        raise
    except Exception as error:
        # Damage can surface as any error of zipfile, zlib, json, skops or the fitted classes.
        raise HwadError(
            f"{path.name} is damaged or is no hwad model ({first_line(error)}). Copy it again, or run `fit`."
        ) from None


def trust_sentence(types: list[str]) -> str:
    return (
        "It holds types that hwad does not load unasked, since they could run code. If you trust the file, add "
        f"--trust {','.join(types)} or in Python trusted={types}."
    )


def read_archive(path: Path) -> tuple[dict[str, Any], str, bytes]:
    """The model's description with its card, and the name and content of the file with its fitted objects."""
    if not path.is_file():
        raise HwadError(f"There is no model file {path}. Name the file that `fit --out` wrote.")
    with refusing_damage(path), zipfile.ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > LARGEST_UNPACKED:
            raise ValueError("it unpacks to more than 4 GiB")
        about = json.loads(archive.read(ABOUT)) | {"card": archive.read(CARD).decode()}
        check_format(about, path.name)
        upgrade_entry(about["entry"], about["format_version"])
        about["schema"]["columns"] = tuple(about["schema"]["columns"])
        name = PICKLED if PICKLED in archive.namelist() else FITTED
        return about, name, archive.read(name)
