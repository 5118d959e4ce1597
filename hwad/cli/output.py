"""Where a subcommand may write."""

from datetime import datetime
from pathlib import Path

from hwad.errors import HwadError
from hwad.results.sweep import claim_folder


def output_folder(wanted: Path | None, command: str) -> Path:
    now = datetime.now()
    dated = Path("multirun", f"{now:%Y-%m-%d}", f"{now:%H-%M-%S}_{command}")
    return claim_folder(wanted or dated, exact=wanted is not None)


def output_table(out: Path, overwrite: bool, *inputs: str | Path | None) -> Path:
    if out.suffix.lower() not in {".csv", ".txt"}:
        raise HwadError(f"{out.name} would hold CSV. Give --out a name that ends in .csv.")
    return output_file(out, overwrite, *inputs)


def output_file(out: Path, overwrite: bool, *inputs: str | Path | None) -> Path:
    if out.is_dir() or (out.exists() and any(each and Path(each).exists() and out.samefile(each) for each in inputs)):
        raise HwadError(f"{out} is {'a folder' if out.is_dir() else 'an input'}. Name another file with --out.")
    if out.exists() and not overwrite:
        raise HwadError(f"{out} exists. Name another file with --out, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out
