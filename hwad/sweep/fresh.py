"""Workers that start as new processes, for Python callers and for systems that cannot fork safely.

They take a second or two to import the libraries. So the caller begins alone, and they join if the work proves long.
"""

import multiprocessing
import threading
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

from joblib.externals import loky
from threadpoolctl import threadpool_limits

from hwad.sweep.parcel import OwnCode, Parcel, Work
from hwad.sweep.worker import ONE_THREAD, shield_new_workers, start_fresh_worker

# Less work than this ends sooner in the caller's process than in workers that must start, or in ones that are ready.
START_SECONDS, HANDOVER_SECONDS = 3.0, 0.1


@dataclass(eq=False)
class _Task:
    position: int
    work: Work
    own_code: OwnCode

    @cached_property
    def parcel(self) -> Parcel | None:
        return Parcel.of(self.work, self.own_code)


class FreshWorkers:
    """The processes last as long as this object, so none holds an older version of a user's module."""

    def __init__(self, count: int, own_code: OwnCode) -> None:
        # A daemon, such as a worker of multiprocessing.Pool, may have no children.
        self.count = 1 if multiprocessing.current_process().daemon else count
        self.own_code = own_code
        self._executor: Any = None
        self._seconds_alone = 0.0

    def results(self, work: Sequence[Work]) -> Iterator[tuple[int, Any]]:
        waiting = deque(_Task(*each, self.own_code) for each in enumerate(work))
        running: dict[Future, _Task] = {}
        started = time.perf_counter()
        try:
            with threadpool_limits(1):
                while waiting and not running:
                    task = waiting.popleft()
                    with self._joining_if_slow(waiting, running):
                        result = task.work()
                    yield task.position, result
                yield from self._from_workers(waiting, running)
        except BaseException:
            self._stop()
            raise
        # Many short calls, as in one search, are together worth the start.
        self._seconds_alone += time.perf_counter() - started

    @contextmanager
    def _joining_if_slow(self, waiting: deque[_Task], running: dict[Future, _Task]) -> Iterator[None]:
        """Workers take the next tasks once the caller's own has lasted so long that the rest is worth them."""
        # Packed now, since the caller's task may change what the others share with it.
        beside = list(islice(waiting, self.count - 1)) if len(waiting) > 1 else []
        if not beside or not all(task.parcel for task in beside):
            yield
            return

        def join() -> None:
            try:
                shield_new_workers()
                for _ in beside:
                    self._send_next(waiting, running)
            except OSError, RuntimeError:
                self.count = 1  # No process can start, as when Python is exiting.

        worth = max(0 if self._executor else START_SECONDS - self._seconds_alone, HANDOVER_SECONDS)
        timer = threading.Timer(worth / len(waiting), join)
        timer.start()
        try:
            yield
        finally:
            timer.cancel()
            timer.join()

    def _from_workers(self, waiting: deque[_Task], running: dict[Future, _Task]) -> Iterator[tuple[int, Any]]:
        while waiting or running:
            # One more than the workers, so that none of them waits for the caller.
            while waiting and len(running) <= self.count:
                self._send_next(waiting, running)
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, (has_run, result) = running.pop(future), future.result()
                yield task.position, result if has_run else task.work()

    def _send_next(self, waiting: deque[_Task], running: dict[Future, _Task]) -> None:
        if self._executor is None:
            self._executor = loky.ProcessPoolExecutor(self.count, initializer=start_fresh_worker, env=ONE_THREAD)
        future = self._executor.submit(_attempt, waiting[0].parcel)
        running[future] = waiting.popleft()

    def _stop(self) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)
            self._executor = None


def _attempt(parcel: Parcel | None) -> tuple[bool, Any]:
    """Work that cannot be sent, or that fails here, goes back to the caller, where any error is raised as itself."""
    with suppress(Exception):
        if parcel:
            return True, parcel.run()
    return False, None
