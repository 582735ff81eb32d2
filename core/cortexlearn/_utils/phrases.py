"""Phrases that messages share."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from typing import SupportsInt


def counted(count: SupportsInt, noun: str) -> str:
    """`1 scan`, `1,200 scans`."""
    return f"{int(count):,} {noun}{'' if int(count) == 1 else 's'}"


def listing(items: Iterable[object], most: int = 8) -> str:
    """List items in a message, which stays readable however many there are.

    Parameters
    ----------
    items : iterable
        The items, each shown as `str` gives it.
    most : int, default 8
        How many to show.

    Returns
    -------
    str
        The first items, and the number of the rest.

    Examples
    --------
    >>> listing("abcde", most=3)
    'a, b, c and 2 more'
    """
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` is most likely a misspelling of, if any is close."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(name.casefold(), by_folded, n=1)
    return by_folded[near[0]] if near else None


def suggest(name: str, choices: Iterable[str]) -> str:
    """Say how to mend an unknown name.

    Parameters
    ----------
    name : str
        The name as the user typed it.
    choices : iterable of str
        The names that exist.

    Returns
    -------
    str
        A sentence that offers the nearest choice, or else lists the choices.

    Examples
    --------
    >>> suggest("contol", ["patient", "control"])
    "Did you mean 'control'?"
    """
    names = list(dict.fromkeys(choices))
    if near := nearest(name, names):
        return f"Did you mean '{near}'?"
    return f"Choose from: {listing(names, 20)}." if names else "Remove it."


def duration(seconds: float) -> str:
    """`40 seconds`, `3 hours`: two significant digits in the largest unit that fits twice."""
    units = (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1))
    unit, length = next((pair for pair in units if seconds >= 2 * pair[1]), units[-1])
    return counted(round(float(f"{seconds / length:.2g}")), unit)
