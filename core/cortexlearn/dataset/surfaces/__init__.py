"""Vertex-wise measures as blocks of the dataset: their settings, reading and cache."""
