"""One pool of worker processes, for the pieces of every job and for the report's figures."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import joblib

from hwad.sweep.fresh import FreshWorkers
from hwad.sweep.parcel import OwnCode, Work

# After more rounds than this, the cores that idle in the last one cost little.
FEW_ROUNDS = 4

_inherited: dict[str, Sequence[Work]] = {}


def available_cores() -> int:
    """Respects affinity, container quotas and what Slurm granted."""
    return min(joblib.cpu_count(), int(os.environ.get("SLURM_CPUS_PER_TASK") or 2**16))


@dataclass(frozen=True)
class Pool:
    workers: int
    # Forked workers start at once, with the libraries and the data in place. That is safe only in hwad's own
    # process, whose libraries have started no threads for their work.
    fork: bool = False
    # For fresh workers.
    own_code: OwnCode = OwnCode.STAYS

    def results(self, work: Sequence[Work]) -> Iterator[tuple[int, Any] | None]:
        """Each position with its result as it ends, and at times None.

        Raises BrokenProcessPool if a worker is killed.
        """
        return self._forked(work) if self.fork and work else self._fresh.results(work)

    @cached_property
    def _fresh(self) -> FreshWorkers:
        return FreshWorkers(self.workers, self.own_code)

    def __reduce__(self) -> tuple[Any, ...]:
        """A pool travels to a fresh worker with one of two pieces, which then run side by side."""
        return Pool, (max(1, self.workers // 2), False, self.own_code)

    def helpers(self, pieces: int) -> list[Pool]:
        """For each of so many pieces, the pool that it can use itself. The last ones get the cores that would idle."""
        if not self.fork:
            # Fresh workers leave so few pieces to the caller, one after the other.
            return [self if pieces <= 2 else Pool(1)] * pieces
        last = pieces % self.workers if pieces < FEW_ROUNDS * self.workers else 0
        return [Pool(1)] * (pieces - last) + [Pool(self.workers // max(1, last), fork=True)] * last

    def run_all(self, work: Sequence[Work]) -> list[Any]:
        """For short work, which is not worth fresh processes."""
        if not self.fork:
            return [each() for each in work]
        with closing(self._forked(work)) as results:
            by_position = dict(filter(None, results))
        return [by_position[position] for position in range(len(work))]

    def _forked(self, work: Sequence[Work]) -> Any:
        others, done = set(multiprocessing.active_children()), queue.SimpleQueue[Future]()
        context = multiprocessing.get_context("fork")
        executor = ProcessPoolExecutor(max(1, min(self.workers, len(work))), context, _start_worker, (work,))
        try:
            with warnings.catch_warnings():
                # Python also counts the idle threads of Arrow's allocator and of the progress bar.
                warnings.filterwarnings("ignore", r"This process .* is multi-threaded", DeprecationWarning)
                waiting = {executor.submit(_run_inherited, position): position for position in range(len(work))}
            for future in waiting:
                future.add_done_callback(done.put)
            yield None
            while waiting:
                try:
                    future = done.get(timeout=0.5)
                except queue.Empty:
                    yield None
                else:
                    yield waiting.pop(future), future.result()
        finally:
            for process in set(multiprocessing.active_children()) - others:
                process.kill()
            executor.shutdown(cancel_futures=True)


def own_pool(workers: int | None = None) -> Pool:
    """For hwad's own process. Only Linux forks safely."""
    return Pool(workers or available_cores(), fork=sys.platform == "linux", own_code=OwnCode.IMPORTED)


def session_pool(workers: int | None) -> Pool:
    """For a script or notebook, whose own code goes to other processes only if it asks for them."""
    return Pool(workers, own_code=OwnCode.COPIED) if workers else Pool(available_cores())


def _start_worker(work: Sequence[Work]) -> None:
    _inherited["work"] = work
    # Ctrl-C reaches every process; the parent decides what happens.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run_inherited(position: int) -> Any:
    return _inherited["work"][position]()
