"""A classifier that waits or fails on cue, to interrupt sweeps at a known point."""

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
        while self.random_state == 2 and Path("wait").exists():
            time.sleep(0.05)
        return super().fit(X, y)
