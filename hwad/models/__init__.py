"""Preprocessing, and exact shortcuts for fitting classifiers."""
