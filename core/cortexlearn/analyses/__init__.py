"""The analyses that a study can ask for."""
