"""The one evaluation path: splits, search, calibration, thresholds and held-out records."""
