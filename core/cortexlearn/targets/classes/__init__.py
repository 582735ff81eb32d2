"""Targets that are classes: their contrasts, metrics, calibration and statistics."""
