"""The finished pieces of an unfinished job. Sweeps get shared, so these files hold JSON and arrays, and no pickle."""

import hashlib
import io
import json
import logging
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from hwad.results.files import write_bytes
from hwad.results.records import HeldOut, Records
from hwad.stats.held_out import Predictions

log = logging.getLogger("hwad")
CHECKPOINTS = ".checkpoints"
# Less work than this is not worth a file, so a short job writes none.
WORTH_SECONDS = 5.0
CHECKSUM_BYTES = hashlib.sha256().digest_size
RECORD_TYPES: dict[str, Any] = {kind.__name__: kind for kind in (Records, HeldOut, Predictions)}


@dataclass
class Checkpoints:
    job_folder: Path
    # Describes all that decides the job's results. It is called only when there is something to read or write.
    identity: Callable[[], str]
    _unsaved: dict[int, Records] = field(default_factory=dict)
    _unsaved_seconds: float = 0.0

    def load(self) -> dict[int, Records]:
        """By the piece's number. A damaged file, or one of another identity, is passed over."""
        pieces: dict[int, Records] = {}
        for path in sorted((self.job_folder / CHECKPOINTS).glob("*.bin")):
            content = path.read_bytes()
            checksum, body = content[:CHECKSUM_BYTES], content[CHECKSUM_BYTES:]
            if checksum == self._checksum(body):
                pieces |= _from_bytes(body)
        return pieces

    def add(self, number: int, records: Records, seconds: float) -> None:
        self._unsaved[number] = records
        self._unsaved_seconds += seconds
        if self._unsaved_seconds < WORTH_SECONDS:
            return
        try:
            body = _to_bytes(self._unsaved)
            write_bytes(self.job_folder / CHECKPOINTS / f"{number}.bin", self._checksum(body) + body)
        except (OSError, TypeError) as error:
            # The job can still finish.
            log.warning("Cannot keep the finished folds of job %s: %s", self.job_folder.name, error)
        self._unsaved, self._unsaved_seconds = {}, 0.0

    def remove(self) -> None:
        self._unsaved = {}
        shutil.rmtree(self.job_folder / CHECKPOINTS, ignore_errors=True)

    def _checksum(self, body: bytes) -> bytes:
        return hashlib.sha256(self.identity().encode() + body).digest()


def _to_bytes(pieces: dict[int, Records]) -> bytes:
    """Each value keeps its exact type, since a float32 or a whole number is printed in its own way."""
    arrays: dict[str, Any] = {}

    def stored(array: np.ndarray) -> str:
        arrays[name := str(len(arrays))] = array
        return name

    def encoded(value: Any) -> list[Any]:
        if isinstance(value, np.ndarray) and value.dtype == object:
            return ["objects", encoded(value.tolist())]
        if isinstance(value, np.ndarray | np.generic):
            return ["array" if isinstance(value, np.ndarray) else "scalar", stored(np.asarray(value))]
        if isinstance(value, bytes):
            return ["bytes", stored(np.frombuffer(value, np.uint8))]
        if isinstance(value, Records | HeldOut | Predictions):
            return [type(value).__name__, encoded(value._asdict() if isinstance(value, Predictions) else vars(value))]
        if isinstance(value, dict):
            return ["dict", [[key, encoded(each)] for key, each in value.items()]]
        if isinstance(value, list):
            return ["list", [encoded(each) for each in value]]
        if isinstance(value, str | int | float | None):
            return ["plain", value]
        raise TypeError(f"a {type(value).__name__} has no stored form")

    layout = np.frombuffer(json.dumps(encoded(pieces)).encode(), np.uint8)
    np.savez(buffer := io.BytesIO(), allow_pickle=False, layout=layout, **arrays)
    return buffer.getvalue()


def _from_bytes(body: bytes) -> dict[int, Records]:
    with np.load(io.BytesIO(body), allow_pickle=False) as file:
        arrays = dict(file)

    def decoded(kind: str, content: Any) -> Any:
        match kind:
            case "objects":
                return np.array(decoded(*content), dtype=object)
            case "array":
                return arrays[content]
            case "scalar":
                return arrays[content][()]
            case "bytes":
                return arrays[content].tobytes()
            case "dict":
                return {key: decoded(*each) for key, each in content}
            case "list":
                return [decoded(*each) for each in content]
            case "plain":
                return content
        return RECORD_TYPES[kind](**decoded(*content))

    return decoded(*json.loads(arrays["layout"].tobytes()))
