"""Atlases, the spellings of regions and measures, and surface meshes."""
