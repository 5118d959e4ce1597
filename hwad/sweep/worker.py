"""How a process that fits is set up. This comes before the numerical libraries are imported."""

import os
import signal
import threading
import time

# The work is spread over processes, so threads inside the libraries would only compete.
ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


def shield_new_workers() -> None:
    """For the thread that starts them. They inherit its mask, so Ctrl-C cannot break their imports."""
    if hasattr(signal, "pthread_sigmask"):
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})


def start_fresh_worker() -> None:
    # Ctrl-C reaches every process; the caller decides what happens.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_as_an_orphan, args=(os.getppid(),), daemon=True).start()


def _exit_as_an_orphan(parent: int) -> None:
    """loky's workers would outlive a caller that was killed. They have no handle on it, so they look now and then."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)
