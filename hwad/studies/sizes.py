"""What a synthetic table may be asked for."""

from hwad.errors import HwadError


def check_synthetic(participants: int, seed: int, fewest: int, most: int) -> None:
    if not fewest <= participants <= most or seed < 0:
        raise HwadError(f"dataset.participants must be from {fewest:,} to {most:,}, and dataset.seed at least 0.")
