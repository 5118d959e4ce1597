"""A classifier that waits, fails or kills its task on cue, to interrupt sweeps at a known point."""

import os
import signal
import time
from pathlib import Path

from sklearn.naive_bayes import GaussianNB


class Cued(GaussianNB):
    def __init__(self, random_state=None):
        super().__init__()
        self.random_state = random_state

    def fit(self, X, y):
        if self.random_state == 2 and Path("fail").exists():
            raise RuntimeError("failed on cue")
        if self.random_state == 1 and Path("kill").exists():
            os.kill(os.getppid(), signal.SIGKILL)
        if Path("kill").exists():
            time.sleep(0.15)
        while self.random_state == 2 and Path("wait").exists():
            time.sleep(0.05)
        return super().fit(X, y)
