"""Where a subcommand may write."""

from datetime import datetime
from pathlib import Path
from typing import Any

from hwad.cli.inputs import is_input
from hwad.errors import HwadError
from hwad.results.files import check_writable


def output_folder(wanted: Path | None, command: str) -> Path:
    # Here, so that `predict` begins to read its table without waiting for it.
    from hwad.results.sweep import claim_folder

    now = datetime.now()
    dated = Path("multirun", f"{now:%Y-%m-%d}", f"{now:%H-%M-%S}_{command}")
    return claim_folder(wanted or dated, exact=wanted is not None)


def output_table(out: Path, overwrite: bool, *inputs: Any) -> Path:
    if out.suffix.lower() not in {".csv", ".txt"}:
        raise HwadError(f"{out.name} would hold CSV. Give --out a name that ends in .csv.")
    return output_file(out, overwrite, *inputs)


def output_file(out: Path, overwrite: bool, *inputs: Any) -> Path:
    """Refuses a file that the command has read, or that `inputs` name, or that cannot be written."""
    try:
        if out.is_dir():
            raise HwadError(f"{out} is a folder. Name a file with --out.")
        if out.exists() and is_input(out, *inputs):
            raise HwadError(f"{out} is an input of this command. Name another file with --out.")
        if out.exists() and not overwrite:
            raise HwadError(f"{out} exists. Name another file with --out, or add --overwrite.")
        check_writable(out)
    except OSError as error:
        raise HwadError(f"Cannot write {out}: {error.strerror}. Name another file with --out.") from None
    return out
