"""Phrases that messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import SupportsInt


def counted(count: SupportsInt, noun: str) -> str:
    """`1 scan`, `1,200 scans`."""
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """`a, b, c and 5 more`, so that a message stays readable on a large cohort."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggest(name: str, choices: Iterable[str]) -> str:
    """A mend for an unknown name: the nearest choice, or else what there is."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    if near:
        return f"Did you mean '{by_folded[near[0]]}'?"
    return f"Choose from: {listing(by_folded.values(), 20)}." if by_folded else "Remove it."
