"""Flat outlines of brain regions: tracing them, and finding those that fit a feature."""

FORMAT_VERSION = 1
