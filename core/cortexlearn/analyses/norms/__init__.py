"""Norms: centiles of every feature in a reference group, and z-scores against them."""
