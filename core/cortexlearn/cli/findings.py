"""Findings on the terminal. Every command prints them, so this module imports nothing heavy."""

from __future__ import annotations

import sys
from collections.abc import Iterable

from cortexlearn.dataset.findings import Finding


def print_findings(findings: Iterable[Finding]) -> None:
    """Print each on standard error, after its level."""
    for finding in findings:
        print(f"{finding.level.capitalize()}: {finding}", file=sys.stderr)
