"""Cortical surfaces: meshes, templates, resampling, smoothing and patches."""
