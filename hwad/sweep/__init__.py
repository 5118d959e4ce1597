"""Runs jobs in one pool and reports on them, for the command line and for Python alike."""
