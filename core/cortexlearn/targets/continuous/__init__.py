"""Targets that are a number, such as an age or a score: their metrics and statistics."""
