"""Lets one training use the cores that no other piece of the sweep needs, as a single hold-out leaves them."""

import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from contextvars import ContextVar
from functools import partial
from typing import TYPE_CHECKING, Any

from hwad.evaluation.context import fitting_context
from hwad.sharing import add_to_clock, holding

if TYPE_CHECKING:
    from hwad.sweep.pool import Pool

HANG_IF_FORKED = {"tensorflow", "torch", "jax"}

_pool: ContextVar[Pool | None] = ContextVar("spare cores", default=None)


def helped_by(pool: Pool | None) -> AbstractContextManager[None]:
    return holding(_pool, pool)


def cores() -> int:
    """How many the running piece may use."""
    pool = _pool.get()
    if pool is None or (pool.fork and not HANG_IF_FORKED.isdisjoint(sys.modules)):
        return 1
    return pool.workers


def side_by_side(work: Sequence[Callable[[], Any]]) -> Iterator[tuple[int, Any, int]]:
    """Each position with its result and its number of fits that did not converge, as it ends."""
    pool, started, worked = _pool.get(), time.perf_counter(), 0.0
    measured = [partial(_measured, each) for each in work]
    ended = pool.results(measured) if pool and cores() > 1 else enumerate(each() for each in measured)
    for position, (result, unconverged, seconds) in filter(None, ended):
        worked += seconds
        yield position, result, unconverged
    add_to_clock(worked - (time.perf_counter() - started))


def _measured(work: Callable[[], Any]) -> tuple[Any, int, float]:
    started = time.perf_counter()
    with fitting_context() as unconverged, helped_by(None):
        return work(), len(unconverged), time.perf_counter() - started
