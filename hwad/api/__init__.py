"""hwad from Python, on the command line's engine and without Hydra."""
