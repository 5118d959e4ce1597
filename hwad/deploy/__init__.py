"""Saved models: fitting on all rows, prediction and external validation."""
