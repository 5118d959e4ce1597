"""The model file's outer layer: a zip of plain JSON, the card and the fitted objects. It needs no scikit-learn."""

import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hwad.errors import HwadError
from hwad.results.upgrades import check_format, upgrade_config

ABOUT, CARD, FITTED = "model.json", "card.md", "fitted.skops"
LARGEST_UNPACKED = 2**32


@contextmanager
def refusing_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except (HwadError, PermissionError):
        raise
    except Exception as error:
        # Damage can surface as any error of zipfile, zlib, json, skops or the fitted classes.
        reason = next(iter(str(error).splitlines()), type(error).__name__)[:100]
        raise HwadError(
            f"{path.name} is damaged or is no hwad model ({reason}). Copy it again, or run `fit`."
        ) from None


def read_archive(path: Path) -> tuple[dict[str, Any], bytes]:
    """The model's description with its card, and its fitted objects as they are stored."""
    if not path.is_file():
        raise HwadError(f"There is no model file {path}. Name the file that `fit --out` wrote.")
    with refusing_damage(path), zipfile.ZipFile(path) as archive:
        if sum(each.file_size for each in archive.infolist()) > LARGEST_UNPACKED:
            raise ValueError("it unpacks to more than 4 GiB")
        about = json.loads(archive.read(ABOUT)) | {"card": archive.read(CARD).decode()}
        check_format(about, path.name)
        upgrade_config(about["entry"]["config"], about["format_version"])
        about["schema"]["columns"] = tuple(about["schema"]["columns"])
        return about, archive.read(FITTED)
