"""Finds ADNI's separate tables in a folder of CSV files or in the ADNIMERGE2 package."""

import io
import re
import tarfile
from collections.abc import Collection
from pathlib import Path

from hwad.data.cells import Cells
from hwad.data.reading.files import read_cells
from hwad.data.reading.frames import cells_of_frame
from hwad.data.reading.limits import MAX_FILE_BYTES
from hwad.data.reading.statistical import read_r
from hwad.errors import HwadError, listed

# A table's name, with any prefix, its own date, the download's date, and a browser's number for a second copy.
FILE_NAME = re.compile(
    r"(all_subjects_)?(?P<table>\w+?)(_\d\d_\d\d_\d\d)?(_\d\d?[a-z]{3}\d{4})?( ?\(\d+\))?\.(csv|csv\.gz|rda)",
    re.IGNORECASE,
)
VISITS = "DXSUM"


def _table_of(name: str) -> str | None:
    match = FILE_NAME.fullmatch(name)
    return match["table"].upper() if match else None


def find_download(path: Path) -> Path | None:
    """The folder with the separate tables, or the package's archive, if the path is or holds one."""
    if not path.is_dir():
        return path if path.name.endswith(".tar.gz") and path.is_file() else None
    if any(_table_of(each.name) == VISITS for each in path.rglob("*")):
        return path
    if len(archives := sorted(path.glob("ADNIMERGE2*.tar.gz"))) > 1:
        raise HwadError(
            f"There are several archives: {listed(each.name for each in archives)}. Name one as dataset.path."
        )
    return archives[0] if archives else None


def read_tables(path: Path, names: Collection[str]) -> dict[str, Cells]:
    """Those of the named tables that are there."""
    wanted = {name.upper(): name for name in names}
    if path.is_file():
        return _from_archive(path, wanted)
    files: dict[str, list[Path]] = {}
    for file in sorted(path.rglob("*")):
        if (table := _table_of(file.name)) in wanted:
            files.setdefault(wanted[table], []).append(file)
    for name, found in files.items():
        if len(found) > 1:
            raise HwadError(f"There are several files of {name}: {listed(each.name for each in found)}. Keep one.")
    return {name: read_cells(file, ["RID"]) for name, (file,) in files.items()}


def _from_archive(path: Path, wanted: dict[str, str]) -> dict[str, Cells]:
    """Nothing is unpacked to the disk."""
    tables = {}
    try:
        with tarfile.open(path, "r|gz") as archive:
            for member in archive:
                name = Path(member.name)
                if name.parent.name == "data" and (table := _table_of(name.name)) in wanted and member.isfile():
                    if member.size > MAX_FILE_BYTES:
                        raise HwadError(
                            f"{name.name} in {path.name} is larger than the limit of 1 GiB. Use the CSV tables."
                        )
                    content = io.BytesIO(archive.extractfile(member).read())  # type: ignore[union-attr]
                    tables[wanted[table]] = cells_of_frame(read_r(content, name.name), name.name)
    except (tarfile.TarError, EOFError, OSError) as error:
        raise HwadError(f"Cannot read {path.name}: {error}. Download it again.") from error
    return tables
