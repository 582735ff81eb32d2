"""What a model predicts: classes or a number. Each kind of target is a folder, listed here."""

from __future__ import annotations

from cortexlearn._utils.arrays import Array
from cortexlearn.targets.base import Target
from cortexlearn.targets.classes.contrast import Contrast
from cortexlearn.targets.continuous.target import ContinuousTarget

TARGET_KINDS: tuple[type[Target], ...] = (Contrast, ContinuousTarget)


def kind_of(y: Array) -> type[Target]:
    """The kind of target that codes its values as `y` is coded."""
    return next(kind for kind in TARGET_KINDS if y.dtype.kind in kind.dtypes)
