"""One job's folder: a configuration under one seed. docs/outputs.md describes the files."""

import hashlib
import io
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, digest_of
from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION, csv_bytes, read_csv, read_json, write_bytes, write_json, write_text
from hwad.results.records import Records
from hwad.results.upgrades import check_format, upgrade_entry

MANIFEST, ERROR = "manifest.json", "error.txt"
UNFINISHED = "not finished"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def finished_job(entry: dict[str, Any], dataset: Dataset, records: Records, participants: pd.DataFrame) -> Job:
    """The job in memory. `entry` is its entry in sweep.json."""
    tables = {
        "folds.csv": pd.DataFrame(records.folds),
        "predictions.csv": records.predictions(dataset),
        "participants.csv": participants,
        "permutations.csv": pd.DataFrame(records.permutations),
        "learning_curve.csv": pd.DataFrame(records.learning_curve),
        "resamples.csv": pd.DataFrame(records.resamples),
        "coefficients.csv": pd.DataFrame(records.coefficients),
    }
    for role, rival in records.rivals.items():
        tables[f"{role}_folds.csv"] = pd.DataFrame(rival.folds)
        tables[f"{role}_predictions.csv"] = rival.predictions(dataset)
        tables[f"{role}_resamples.csv"] = pd.DataFrame(rival.resamples)
    tables = {name: table for name, table in tables.items() if len(table)}
    files = {name: csv_bytes(table) for name, table in tables.items()} | records.files
    if records.explanations:
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **records.shap_arrays(dataset))
        files["shap.npz"] = buffer.getvalue()
    held_out: dict[str, list[np.ndarray]] = defaultdict(list)
    for each in records.held_out:
        held_out[each.evaluation].append(np.sort(each.predictions.row))
    manifest = {"format_version": FORMAT_VERSION, "status": "complete", **entry} | {
        "classes": list(dataset.classes),
        "outcome": dataset.outcome.stored,
        "notes": list(dataset.notes),
        "participants_digest": digest_of(dataset.ids, dataset.y, dataset.classes),
        "fold_digests": {name: digest_of(*rows, [len(part) for part in rows]) for name, rows in held_out.items()},
        "files": {name: _checksum(content) for name, content in files.items()},
    }
    return Job(Path(entry["folder"]), manifest, files, tables)


def write_failure(folder: Path, entry: dict[str, Any], error: str, traceback: str) -> None:
    write_text(folder / ERROR, traceback)
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "status": "failed", "error": error, **entry})


def write_cause(folder: Path, cause: str) -> None:
    """For a job that was ended from outside. A shared disk may show its manifest late, so that is never replaced."""
    write_text(folder / ERROR, f"{cause}\n")


def forget_attempt(folder: Path) -> None:
    """Of a failed or damaged job, so that the next attempt's ending is not mistaken for it."""
    for name in (MANIFEST, ERROR):
        (folder / name).unlink(missing_ok=True)


@dataclass(eq=False)
class Job:
    folder: Path
    manifest: dict[str, Any]
    # The files of a job that is still in memory, and the tables that are at hand.
    files: dict[str, bytes] = field(default_factory=dict)
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def _content(self, name: str) -> bytes:
        return self.files[name] if name in self.files else (self.folder / name).read_bytes()

    def table(self, name: str) -> pd.DataFrame:
        if name not in self.tables:
            text = {"site", "id", "label", "term"} | (set() if self.manifest.get("outcome") else {"predicted"})
            if name == "participants.csv":
                text = set(pd.read_csv(self.folder / name, nrows=0).columns) - {"row", "group"}
            self.tables[name] = read_csv(self.folder / name, text)
        return self.tables[name]

    def shap(self) -> dict[str, np.ndarray]:
        with np.load(io.BytesIO(self._content("shap.npz"))) as arrays:
            return dict(arrays)

    def write(self, folder: Path) -> None:
        """The manifest comes last, so a job is whole or absent."""
        for name in self.manifest["files"]:
            write_bytes(folder / name, self._content(name))
        (folder / ERROR).unlink(missing_ok=True)
        write_json(folder / MANIFEST, self.manifest)


def open_job(folder: Path) -> Job | str:
    """The finished job, or what is wrong with it."""
    if not (folder / MANIFEST).exists():
        cause = (folder / ERROR).read_text(errors="replace").splitlines() if (folder / ERROR).exists() else []
        return f"failed: {cause[-1]}" if cause else UNFINISHED
    try:
        manifest = read_json(folder / MANIFEST)
        check_format(manifest, folder)
        if manifest["status"] != "complete":
            return f"failed: {manifest['error']}"
        if absent := {"seed", "config", "choices", "data_digest", "fold_digests", "versions"} - set(manifest):
            return f"damaged: {MANIFEST} lacks '{min(absent)}'"
        upgrade_entry(manifest, manifest["format_version"])
        for name, checksum in manifest["files"].items():
            if not (folder / name).is_file() or _checksum((folder / name).read_bytes()) != checksum:
                return f"damaged: {name} is missing or was changed"
    except HwadError:
        raise
    except ValueError, KeyError, TypeError:
        return f"damaged: {MANIFEST} cannot be read"
    return Job(folder, manifest)
