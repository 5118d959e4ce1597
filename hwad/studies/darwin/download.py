"""Fetches the DARWIN archive, and says why if that fails."""

import logging
import zipfile
import zlib
from http.client import IncompleteRead
from pathlib import Path

from hwad.errors import HwadError

ARCHIVE, TABLE = "darwin.zip", "data.csv"
ATTEMPTS = 3
TIMEOUT_SECONDS = 20


def downloaded_table(url: str, folder: Path) -> Path:
    """The archive's table, unpacked into the folder. An error holds only the cause."""
    import pooch

    pooch.get_logger().setLevel(logging.ERROR)
    source = pooch.create(folder, "", registry={ARCHIVE: None}, urls={ARCHIVE: url}, retry_if_failed=ATTEMPTS - 1)
    try:
        fetched = source.fetch(ARCHIVE, downloader=pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS))
    except (OSError, ValueError) as error:
        raise HwadError(_first_cause(error)) from error
    try:
        with zipfile.ZipFile(fetched) as archive:
            return Path(archive.extract(TABLE, folder))
    except (zipfile.BadZipFile, zlib.error, KeyError) as error:
        raise HwadError(f"the answer was no zip archive with {TABLE} in it") from error


def _first_cause(error: BaseException) -> str:
    if (response := getattr(error, "response", None)) is not None:
        return f"the server answered {response.status_code} {response.reason}"
    # The HTTP libraries wrap the system's own short message in several long ones.
    while earlier := error.__cause__ or error.__context__:
        error = earlier
    if isinstance(error, IncompleteRead):
        return "the connection broke before the file was complete"
    return getattr(error, "strerror", None) or str(error)
