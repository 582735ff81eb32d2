"""Gives the values of the participants' columns one spelling each."""

from __future__ import annotations

import re

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import fold
from cortexlearn._utils.phrases import listing

_SIDES = {
    "lh": re.compile(r"(l|lh|lt|left|links|gauche)(sided?|hemi(sphere)?)?"),
    "rh": re.compile(r"(r|rh|rt|right|rechts|droite?)(sided?|hemi(sphere)?)?"),
    None: re.compile(
        r"|b|bi|bil|bilat(eral)?|both|lr|rl|leftright|rightleft|u|unk|unknown|unclear|uncertain|"
        r"undetermined|indeterminate|none|no|neither|nd|missing|notapplicable|midline|"
        r"generali[sz]ed|controls?|hc"
    ),
}


def read_sides(column: str, texts: list[str | None]) -> Array:
    """Each value as "lh" or "rh", and None where it is bilateral or unknown."""
    sides = {
        text: side
        for text in set(texts)
        for side, spelling in _SIDES.items()
        if spelling.fullmatch(fold(text or ""))
    }
    if unread := sorted(map(repr, set(texts) - set(sides))):
        raise InputError(
            f"the `side` column '{column}' holds {listing(unread)}, which is not left or right",
            f'Say what it means under [columns]: side = {{ from = "{column}", map = '
            "{ left = [...], right = [...], unknown = [...] } }.",
        )
    return np.array([sides[text] for text in texts], object)
