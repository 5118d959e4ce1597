"""Where a subcommand may write."""

from argparse import Namespace
from datetime import datetime
from pathlib import Path

from hwad.errors import HwadError
from hwad.results.sweep import claim_folder


def output_folder(wanted: Path | None, command: str) -> Path:
    now = datetime.now()
    return claim_folder(
        wanted or Path("multirun", f"{now:%Y-%m-%d}", f"{now:%H-%M-%S}_{command}"), wanted is not None
    )


def output_file(arguments: Namespace, *inputs: Path) -> Path:
    out: Path = arguments.out
    if out.is_dir() or (out.exists() and any(each.exists() and out.samefile(each) for each in inputs)):
        raise HwadError(
            f"{out} is {'a folder' if out.is_dir() else 'an input'}. Name another file with --out."
        )
    if out.exists() and not arguments.overwrite:
        raise HwadError(f"{out} exists. Name another file with --out, or add --overwrite.")
    out.parent.mkdir(parents=True, exist_ok=True)
    return out
