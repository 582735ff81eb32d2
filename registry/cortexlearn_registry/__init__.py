"""Finds plugins through entry points, keeps their faults apart, and looks up names."""

from cortexlearn_registry.catalogue import Catalogue, Entry, Failure
from cortexlearn_registry.discovery import Contract, discover, from_descriptors, from_file

__all__ = ["Catalogue", "Contract", "Entry", "Failure", "discover", "from_descriptors", "from_file"]
