"""One progress bar on a terminal, and a few plain lines elsewhere."""

import sys
import threading
import time

from tqdm import tqdm

QUIET_SECONDS, LONGEST_SILENCE = 2.0, 60.0


class _Bar(tqdm):
    """With a lock for threads alone. tqdm's own would start a process to watch over it."""


_Bar.set_lock(threading.RLock())


class Progress:
    def __init__(self, total: int, unit: str) -> None:
        self.total, self.unit, self.shown = total, unit, 0
        self.started = self.printed = time.monotonic()
        layout = "{percentage:3.0f}% |{bar}| {n}/{total} {unit}, {elapsed} gone, {remaining} left"
        self.bar = _Bar(
            total=total, unit=unit, bar_format=layout, smoothing=0, leave=False, disable=not sys.stderr.isatty()
        )

    def show(self, done: int) -> None:
        if not self.bar.disable:
            self.bar.update(done - self.bar.n)
            return
        now = time.monotonic()
        wait = QUIET_SECONDS if done - self.shown >= self.total / 10 else LONGEST_SILENCE
        if self.shown < done < self.total and now - self.printed >= wait:
            left = (now - self.started) * (self.total - done) / done
            self.say(f"{done}/{self.total} {self.unit}, about {tqdm.format_interval(left)} left")
            self.shown, self.printed = done, now

    def say(self, line: str) -> None:
        _Bar.write(line, file=sys.stderr)

    def close(self) -> None:
        self.bar.close()
