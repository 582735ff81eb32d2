"""Which outlines a feature is drawn on. Regions are matched by hemisphere and name alone."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files
from typing import Any, TypeAlias

import numpy as np
from matplotlib.path import Path

from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.feature import Feature
from cortexlearn.anatomy.labels import SIDES, region_name
from cortexlearn.plotting.atlas import FORMAT_VERSION

_DRAWN_AS = {"ipsi": "lh", "contra": "rh"}

Place: TypeAlias = tuple[str, str]  # the hemisphere, empty on the midline, and the region's key
DESIKAN_KILLIANY = {"aparc", "aparc.pial", None}


@dataclass(frozen=True)
class FoldData:
    """One picture of the brain. `brain` and `ribbon` are the backdrop of its regions."""

    title: str
    size: tuple[float, float]
    brain: Path
    ribbon: Path
    regions: Mapping[Place, Path]


@dataclass(frozen=True, eq=False)
class Geometry:
    """The views of an atlas, and the readable name of each place in them."""

    views: tuple[FoldData, ...]
    names: Mapping[Place, str]
    in_sections: bool = False

    @cached_property
    def _keys(self) -> set[str]:
        return {key for _, key in self.names}

    def coverage(self, features: Iterable[Feature]) -> float:
        """The share of these features' regions that the views show."""
        keys = {_key(feature.region) for feature in features if feature.region}
        return len(keys & self._keys) / max(len(keys), 1)


def _key(region: str) -> str:
    """FreeSurfer's versions and its tools differ in case, separators and `&`."""
    return re.sub(r"[\W_]", "", region.replace("&", "and")).casefold()


def places(feature: Feature) -> list[Place]:
    """Where a feature is painted: an asymmetry belongs to both hemispheres."""
    if not feature.region:
        return []
    own = feature.hemisphere or ""
    sides = (
        _DRAWN_AS.values() if "asymmetry" in (feature.derived or "") else [_DRAWN_AS.get(own, own)]
    )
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
            names[hemisphere, _key(region)] = region_name(hemisphere, region)
        backdrop = _path(view["brain"]), _path(view.get("ribbon", []))
        views.append(FoldData(title, tuple(view["size"]), *backdrop, regions))
    return Geometry(tuple(views), names, in_sections)


def surface(outlines: Mapping[str, Any]) -> Geometry:
    """The geometry of what `trace_atlas` returned."""
    if outlines["format_version"] > FORMAT_VERSION:
        raise InputError("a newer cortex wrote it", "Upgrade cortexlearn.", "outlines.json")
    return _geometry(
        (f"{word} {view}", side, outlines["views"][side][view])
        for side, word in SIDES.items()
        if side in _DRAWN_AS.values()
        for view in ("lateral", "medial", "ventral")
    )


def _shipped(name: str) -> Any:
    return json.loads(files(__package__).joinpath("outlines", f"{name}.json").read_bytes())


@cache
def desikan_killiany() -> Geometry:
    """The 68 regions of FreeSurfer's default atlas."""
    return surface(_shipped("desikan-killiany"))


@cache
def subcortical() -> Geometry:
    """Seven structures a side and the brain stem."""
    return _geometry((title, "", view) for title, view in _shipped("subcortical")["views"].items())


def geometry_for(features: list[Feature], own: Geometry | None) -> Geometry | None:
    """The outlines for the features of one atlas: the study's `own` if they fit as well as any."""
    if all(feature.measure == "subcortical" for feature in features):
        return subcortical() if subcortical().coverage(features) else None
    # Other atlases reuse Desikan-Killiany's names for regions with other borders.
    shipped = desikan_killiany() if features[0].atlas in DESIKAN_KILLIANY else None
    fits = {geometry: geometry.coverage(features) for geometry in (own, shipped) if geometry}
    best = max(fits, key=fits.__getitem__, default=None)
    return best if best and fits[best] > 0.5 else None
