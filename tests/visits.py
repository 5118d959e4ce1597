"""A synthetic cohort with a row for each visit."""

import numpy as np
import pandas as pd


def cohort(people=150, seed=0):
    """Visits about a year apart, at which memory falls and the diagnosis can go from CN to MCI to dementia."""
    random = np.random.default_rng([16, seed])
    who = np.repeat(np.arange(people), random.integers(1, 9, people))
    visit = pd.Series(who).groupby(who).cumcount().to_numpy()
    days = 365 * visit + random.integers(-30, 30, len(who)) * (visit > 0)
    start, speed = random.normal(size=people)[who], random.exponential(0.4, people)[who]
    illness = start + speed * visit
    return pd.DataFrame(
        {
            "subject": [f"S{seed}{number:04d}" for number in who],
            "seen": pd.Timestamp("2012-01-01") + pd.to_timedelta(random.integers(0, 1500, people)[who] + days, "D"),
            "dx": np.array(["CN", "MCI", "dementia"])[np.digitize(illness, [0, 1.6])],
            "sex": random.choice(["f", "m"], people)[who],
            "memory": (50 - 8 * illness + 3 * random.normal(size=len(who))).round(1),
            "volume": (7 - 0.4 * illness + 0.4 * random.normal(size=len(who))).round(3),
            "tau": (250 + 150 * speed + 40 * random.normal(size=len(who))).round(1),
        }
    )
