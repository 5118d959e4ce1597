"""The command line: arguments, Hydra, sweeps and subcommands."""
