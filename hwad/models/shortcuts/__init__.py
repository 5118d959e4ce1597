"""Quicker ways to fit the very same models, each with the stock class as its fallback."""
