"""Which outlines a feature is drawn on. Regions are matched by hemisphere and name alone."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from matplotlib.path import Path

from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.plotting.atlas import FORMAT_VERSION

SUBCORTICAL = "subcortical"
DRAWN_AS = {"ipsi": "lh", "contra": "rh"}

Place: TypeAlias = tuple[str, str]  # the hemisphere, empty on the midline, and the region's key
# The shipped outlines by atlas. Other atlases reuse these names for regions with other borders.
_SHIPPED = {
    **dict.fromkeys(["aparc", "aparc.pial", None], "desikan-killiany"),
    "aparc.a2009s": "destrieux",
    "aparc.DKTatlas": "dkt",
}


@dataclass(frozen=True)
class View:
    """One picture of the brain. `brain` and `ribbon` are the backdrop of its regions."""

    title: str
    hemisphere: str  # empty for a section through both
    size: tuple[float, float]
    brain: Path
    ribbon: Path
    regions: Mapping[Place, Path]


@dataclass(frozen=True, eq=False)
class Geometry:
    """The views of an atlas, and the atlas's name for each place in them."""

    views: tuple[View, ...]
    names: Mapping[Place, str]
    in_sections: bool = False

    @cached_property
    def _keys(self) -> set[str]:
        return {key for _, key in self.names}

    def coverage(self, features: Iterable[Feature]) -> float:
        """The share of these features' regions that the views show."""
        keys = {_key(feature.region) for feature in features if feature.region}
        return len(keys & self._keys) / max(len(keys), 1)


@cache
def _key(region: str) -> str:
    """FreeSurfer's versions and its tools differ in case, separators and `&`."""
    return re.sub(r"[\W_]", "", region.replace("&", "and")).casefold()


def places(feature: Feature) -> list[Place]:
    """Where a feature is painted. An asymmetry with no side of its own belongs to both."""
    if not feature.region:
        return []
    own = feature.hemisphere or ""
    both = not own and "asymmetry" in (feature.derived or "")
    sides = DRAWN_AS.values() if both else [DRAWN_AS.get(own, own)]
    return [(side, _key(feature.region)) for side in sides]


def _path(rings: Iterable[list[int]]) -> Path:
    closed = (Path(np.reshape(ring + ring[:2], (-1, 2)), closed=True) for ring in rings)
    return Path.make_compound_path(*closed)


def _geometry(traced: Iterable[tuple[str, str, Mapping[str, Any]]]) -> Geometry:
    """From each view's title, hemisphere and tracing. Sections name the hemisphere per region."""
    views, names, in_sections = [], {}, False
    for title, side, view in traced:
        regions, in_sections = {}, not side
        for name, rings in view["regions"].items():
            hemisphere, region = name.split("/") if in_sections else (side, name)
            regions[hemisphere, _key(region)] = _path(rings)
            names[hemisphere, _key(region)] = region
        backdrop = _path(view["brain"]), _path(view.get("ribbon", []))
        views.append(View(title, side, tuple(view["size"]), *backdrop, regions))
    return Geometry(tuple(views), names, in_sections)


def surface(outlines: Mapping[str, Any]) -> Geometry:
    """The geometry of what `trace_atlas` returned."""
    if outlines["format_version"] > FORMAT_VERSION:
        raise InputError("a newer cortex wrote it", "Upgrade cortexlearn.", "outlines.json")
    return _geometry(
        (view, side, outlines["views"][side][view])
        for side in DRAWN_AS.values()
        for view in ("lateral", "medial", "ventral")
    )


@cache
def shipped(name: str) -> Geometry:
    """The built-in outlines of a cortical atlas, or the sections named "subcortical"."""
    outlines = json.loads(files(__package__).joinpath("outlines", f"{name}.json").read_bytes())
    if name != SUBCORTICAL:
        return surface(outlines)
    return _geometry((title, "", view) for title, view in outlines["views"].items())


def _geometry_for(features: list[Feature], own: Geometry | None) -> Geometry | None:
    """The outlines for the features of one atlas: the study's `own` if they fit as well as any."""
    if all(feature.measure == SUBCORTICAL for feature in features):
        return shipped(SUBCORTICAL) if shipped(SUBCORTICAL).coverage(features) else None
    name = _SHIPPED.get(features[0].atlas)
    choices = filter(None, [own, shipped(name) if name else None])
    fits = {geometry: geometry.coverage(features) for geometry in choices}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] > 0.5 else None


def by_geometry(
    features: Sequence[Feature], outlines: Mapping[str, Any] | None
) -> dict[Geometry, list[int]]:
    """The positions of the features that each atlas's outlines show, the cortex first."""
    atlases: dict[tuple[bool, str], list[int]] = {}
    for index, feature in enumerate(features):
        if feature.region:
            deep = feature.measure == SUBCORTICAL
            atlases.setdefault((deep, "" if deep else feature.atlas or "aparc"), []).append(index)
    own = surface(outlines) if outlines else None
    drawn: dict[Geometry, list[int]] = {}
    for _, rows in sorted(atlases.items()):
        geometry = _geometry_for([features[row] for row in rows], own)
        if geometry and geometry not in drawn:
            shown = geometry.names.keys()
            drawn[geometry] = [row for row in rows if not shown.isdisjoint(places(features[row]))]
    return {geometry: rows for geometry, rows in drawn.items() if rows}
