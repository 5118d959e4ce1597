"""The on-disk format of sweeps."""
