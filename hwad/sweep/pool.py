"""One pool of worker processes, for the pieces of every job and for the report's figures."""

import multiprocessing
import os
import queue
import signal
import sys
import threading
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from typing import Any

import joblib
from threadpoolctl import threadpool_limits

from hwad.sharing import packed

Work = Callable[[], Any]
# Fresh processes take about this long to start, so less work than this stays in the caller's process.
START_SECONDS = 4.0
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

    def results(self, work: Sequence[Work]) -> Iterator[tuple[int, Any] | None]:
        """Each position with its result as it ends, and at times None.

        Raises BrokenProcessPool if a worker is killed.
        """
        return self._forked(work) if self.fork and work else self._fresh(work)

    def helpers(self, pieces: int) -> list["Pool"]:
        """For each of so many pieces, the pool that it can use itself. The last ones get the cores that would idle."""
        if not self.fork:
            # `_fresh` runs so few pieces one after the other.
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
                # Python 3.12 also counts the idle threads of Arrow's allocator and of the progress bar.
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

    def _fresh(self, work: Sequence[Work]) -> Iterator[tuple[int, Any]]:
        with threadpool_limits(1):
            for position, each in enumerate(work):
                started = time.perf_counter()
                yield position, each()
                left = range(position + 1, len(work))
                is_long = len(left) > 1 and (time.perf_counter() - started) * len(left) > START_SECONDS
                # What cannot be pickled stays in this process.
                if self.workers > 1 and is_long and packed(work[left[0]]):
                    parallel = joblib.Parallel(self.workers, "loky", inner_max_num_threads=1, return_as="generator")
                    yield from zip(left, parallel(joblib.delayed(_run_fresh)(work[each]) for each in left), strict=True)
                    return


def own_pool(workers: int | None = None) -> Pool:
    """For hwad's own process. Only Linux forks safely."""
    return Pool(workers or available_cores(), fork=sys.platform == "linux")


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


def _run_fresh(work: Work) -> Any:
    _watch_parent()
    return work()


@cache
def _watch_parent() -> None:
    """loky's workers would outlive a process that was killed. They have no handle on it, so they look now and then."""

    def exit_as_an_orphan(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    # Where joblib cannot start processes, the work runs in the caller's own.
    if multiprocessing.current_process().name.startswith("Loky"):
        threading.Thread(target=exit_as_an_orphan, args=(os.getppid(),), daemon=True).start()


def _run_inherited(position: int) -> Any:
    return _inherited["work"][position]()
