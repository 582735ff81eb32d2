"""Errors, array types and text helpers that every layer uses."""
