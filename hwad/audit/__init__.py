"""Checks for leaks and defects in the data itself."""
