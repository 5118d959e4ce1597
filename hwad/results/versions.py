"""The versions of the libraries on which a job's results depend."""

import platform
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import import_module, metadata
from typing import Any

import hwad

ALWAYS = ("numpy", "scipy", "scikit-learn")


@cache
def installed(library: str) -> str | None:
    """By the name of its distribution or of its package. A user's own code may have no version."""
    if library in {"hwad", "python"}:
        return hwad.__version__ if library == "hwad" else ".".join(platform.python_version_tuple()[:2])
    for name in (library, f"{library}-cpu"):
        with suppress(metadata.PackageNotFoundError):
            return metadata.version(name)
    with suppress(ImportError, AttributeError):
        return str(import_module(library).__version__)
    return None


def library_versions(parts: Iterable[Any]) -> dict[str, str | None]:
    """`parts` are components and the values of their parameters. One can name further `libraries`."""
    names = ["hwad", "python", *ALWAYS]
    for part in parts:
        if hasattr(part, "fit") or hasattr(part, "fit_resample"):
            names.append(type(part).__module__.partition(".")[0])
        names += getattr(part, "libraries", ())
    return {name: version for name in names if name != "sklearn" and (version := installed(name))}
