"""Choosing columns and feature groups from training rows."""
