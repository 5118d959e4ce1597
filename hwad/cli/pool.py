"""One pool of worker processes for every job's tasks."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from dataclasses import dataclass
from typing import Any

import joblib

# Given a function to call after each tuner trial, a piece of work returns its result.
Work = Callable[[Callable[[], None]], Any]

_worker: dict[str, Any] = {}


def available_cores() -> int:
    """Respects affinity, container quotas and what Slurm granted."""
    return min(joblib.cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or 2**16))


@dataclass
class Failure:
    message: str
    traceback: str


def _start_worker(work: Sequence[Work], trials: Any) -> None:
    _worker.update(work=work, trials=trials)
    # Ctrl-C reaches every process; the parent decides what happens.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run(index: int) -> Any:
    def tick() -> None:
        _worker["trials"][index] += 1

    try:
        return _worker["work"][index](tick)
    except Exception as error:
        first_line = next(iter(str(error).strip().splitlines()), "")
        return Failure(f"{type(error).__name__}: {first_line[:300]}", traceback.format_exc())


class Pool:
    def __init__(self, work: Sequence[Work], workers: int) -> None:
        # Forked workers start at once, with the libraries and the data in place. Only Linux forks safely.
        context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        self.trials = context.RawArray("i", len(work))
        self._others = set(multiprocessing.active_children())
        self._executor = ProcessPoolExecutor(min(workers, len(work)), context, _start_worker, (work, self.trials))
        self._size = len(work)
        self._done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        self._futures: list[Future] = []

    def __enter__(self) -> "Pool":
        return self

    def __exit__(self, *_: object) -> None:
        for process in set(multiprocessing.active_children()) - self._others:
            process.kill()
        self._executor.shutdown(cancel_futures=True)

    def start(self) -> None:
        self._futures = [self._executor.submit(_run, index) for index in range(self._size)]
        for future in self._futures:
            future.add_done_callback(self._done.put)

    def results(self) -> Iterator[tuple[int, Any] | None]:
        """Each piece of work with its result or Failure, and None twice a second while nothing ends.

        Raises BrokenProcessPool if a worker is killed.
        """
        waiting = {future: index for index, future in enumerate(self._futures)}
        self._futures = []
        while waiting:
            try:
                future = self._done.get(timeout=0.5)
            except queue.Empty:
                yield None
            else:
                yield waiting.pop(future), future.result()
