"""One job's folder: a configuration under one seed. docs/outputs.md describes the files."""

import hashlib
import io
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from hwad.data.dataset import Dataset, digest_of
from hwad.errors import HwadError
from hwad.results.files import FORMAT_VERSION, csv_bytes, read_csv, read_json, write_bytes, write_json, write_text
from hwad.results.records import Records
from hwad.results.upgrades import check_format, upgrade_config

MANIFEST, ERROR = "manifest.json", "error.txt"


def _checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def write_job(
    folder: Path, entry: dict[str, Any], dataset: Dataset, records: Records, participants: pd.DataFrame
) -> None:
    """`entry` is the job's entry in sweep.json. The manifest comes last, so a job is whole or absent."""
    tables = {
        "folds": pd.DataFrame(records.folds),
        "predictions": records.predictions(dataset),
        "participants": participants,
        "permutations": pd.DataFrame(records.permutations),
        "learning_curve": pd.DataFrame(records.learning_curve),
    }
    files = {f"{name}.csv": csv_bytes(table) for name, table in tables.items() if len(table)} | records.files
    if records.explanations:
        np.savez_compressed(buffer := io.BytesIO(), allow_pickle=False, **records.shap_arrays(dataset))
        files["shap.npz"] = buffer.getvalue()
    for name, content in files.items():
        write_bytes(folder / name, content)
    held_out: dict[str, list[np.ndarray]] = defaultdict(list)
    for each in records.held_out:
        held_out[each.evaluation].append(np.sort(each.rows))
    (folder / ERROR).unlink(missing_ok=True)
    write_json(
        folder / MANIFEST,
        {"format_version": FORMAT_VERSION, "status": "complete", **entry}
        | {
            "classes": dataset.classes,
            "notes": dataset.notes,
            "participants_digest": digest_of(dataset.ids, dataset.y, dataset.classes),
            "fold_digests": {
                evaluation: digest_of(*rows, [len(part) for part in rows]) for evaluation, rows in held_out.items()
            },
            "files": {name: _checksum(content) for name, content in files.items()},
        },
    )


def write_failure(folder: Path, entry: dict[str, Any], error: str, traceback: str) -> None:
    write_text(folder / ERROR, traceback)
    write_json(folder / MANIFEST, {"format_version": FORMAT_VERSION, "status": "failed", "error": error, **entry})


@dataclass(eq=False)
class Job:
    folder: Path
    manifest: dict[str, Any]

    @cached_property
    def folds(self) -> pd.DataFrame:
        return read_csv(self.folder / "folds.csv", ["site"])

    @cached_property
    def predictions(self) -> pd.DataFrame:
        return read_csv(self.folder / "predictions.csv", ["id", "label", "predicted"])

    @cached_property
    def participants(self) -> pd.DataFrame:
        path = self.folder / "participants.csv"
        return read_csv(path, set(pd.read_csv(path, nrows=0).columns) - {"row", "group"})

    def has(self, name: str) -> bool:
        return name in self.manifest["files"]

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / name, ["site"])

    def shap(self) -> dict[str, np.ndarray]:
        with np.load(self.folder / "shap.npz") as arrays:
            return dict(arrays)


def open_job(folder: Path) -> Job | str:
    """The finished job, or what is wrong with it."""
    if not (folder / MANIFEST).exists():
        return "not finished"
    try:
        manifest = read_json(folder / MANIFEST)
        check_format(manifest, folder)
        if manifest["status"] != "complete":
            return f"failed: {manifest['error']}"
        if absent := {"seed", "config", "choices", "data_digest", "fold_digests", "versions"} - set(manifest):
            return f"damaged: {MANIFEST} lacks '{min(absent)}'"
        upgrade_config(manifest["config"], manifest["format_version"])
        for name, checksum in manifest["files"].items():
            if not (folder / name).is_file() or _checksum((folder / name).read_bytes()) != checksum:
                return f"damaged: {name} is missing or was changed"
    except HwadError:
        raise
    except (ValueError, KeyError, TypeError):
        return f"damaged: {MANIFEST} cannot be read"
    return Job(folder, manifest)
