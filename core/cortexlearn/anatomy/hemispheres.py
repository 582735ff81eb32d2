"""Which features measure the same thing in the two hemispheres."""

from __future__ import annotations

from collections.abc import Sequence

from cortexlearn.anatomy.feature import Feature


def pair_hemispheres(features: Sequence[Feature]) -> list[tuple[int, int]]:
    """Find the features that differ only in their hemisphere.

    Parameters
    ----------
    features : sequence of Feature
        The columns of a table.

    Returns
    -------
    list of (int, int)
        The places of each left and right feature, or of each ipsilateral and contralateral one.

    Examples
    --------
    >>> from cortexlearn import describe_column
    >>> names = ["rh_insula_area", "Brain-Stem", "lh_insula_area"]
    >>> pair_hemispheres([describe_column(name) for name in names])
    [(2, 0)]
    """
    first: dict[tuple[str | None, ...], int] = {}
    second: dict[tuple[str | None, ...], int] = {}
    for place, feature in enumerate(features):
        if feature.hemisphere and feature.region:
            side = first if feature.hemisphere in ("lh", "ipsi") else second
            side.setdefault(
                (feature.region, feature.measure, feature.atlas, feature.derived), place
            )
    return [(place, second[what]) for what, place in first.items() if what in second]
