"""Saved models: their file format, and how they are checked against and applied to new subjects."""
