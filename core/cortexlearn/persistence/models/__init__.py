"""Saved models: their JSON format, and applying them to new subjects."""
