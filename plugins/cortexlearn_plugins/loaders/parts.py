"""The kinds of file in a subject's folder, and the features that each holds."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from cortexlearn import Feature, atlas_name, describe_column
from cortexlearn_plugins.loaders.layout import CORTICAL, SEGMENTATIONS, Scan
from cortexlearn_plugins.loaders.stats_file import (
    Damaged,
    Shape,
    check_cortical,
    parse_list,
    parse_stats,
)

CORTEX, SEGMENTATION = "cortex", "segmentation"

_FURTHER = {  # by measure; a group holds the side, where the file's name gives it
    measure: re.compile(pattern)
    for measure, pattern in {
        "wmparc": r"wmparc(?:\..+)?\.stats",
        "contrast": r"([lr]h)\.(?:aparc\.)?w-g\.pct\.stats",
        "gyrification": r"([lr]h)\.(?:aparc(?:\.a2009s)?[._])?(?:pial[._])?lgi\.stats",
        "hippocampal_subfields": r"([lr]h)\.hippoSfVolumes.*\.txt|hipposubfields\.([lr]h)\..*stats",
        "amygdala_nuclei": r"([lr]h)\.amygNucVolumes.*\.txt|amygdalar-nuclei\.([lr]h)\..*stats",
        "thalamic_nuclei": r"ThalamicNuclei.*volumes.*\.txt|thalamic-nuclei\.([lr]h)\..*stats",
        "brainstem": r"brainstemSs.*[vV]olumes.*\.txt|brainstem\..*stats",
    }.items()
}
_OF_PARCELS = ("contrast", "gyrification")
_WITH_HEADERS = (CORTEX, SEGMENTATION, "wmparc", *_OF_PARCELS)
_HEMISPHERE_TOTALS = {"MeanThickness": "thickness", "WhiteSurfArea": "area", "PialSurfArea": "area"}
_PREFIXES = {"lh": "Left-", "rh": "Right-", "": ""}


class Part(NamedTuple):
    """A file that each scan may have. `kind` is `CORTEX`, `SEGMENTATION` or a further measure.

    `atlas` is that of the cortical files that are read. The measures of an `optional` file are
    features only where a feature set names them.
    """

    kind: str
    file: str
    side: str = ""
    atlas: str | None = None
    optional: bool = False

    def parse(self, content: bytes, name: str) -> tuple[Shape, bytes]:
        """A file's shape and values. Raises `Damaged`."""
        if self.kind not in _WITH_HEADERS or name.endswith(".csv"):
            return parse_list(content)
        shape, values = parse_stats(content)
        if (shape.measures == ("subcortical",)) != (self.kind in (SEGMENTATION, "wmparc")) or (
            self.kind == CORTEX and len(shape.measures) == 1
        ):
            raise Damaged("holds another kind of table")
        if self.kind == CORTEX:
            check_cortical(shape, content, self.side, self.atlas)
        return shape, values

    def describe(self, shape: Shape) -> list[Feature | None]:
        """A feature for each value of a file, or None for a value that is not kept."""
        names = [region.decode(errors="replace").strip() for region in shape.regions]
        found = [self._region(name, measure) for measure in shape.measures for name in names]
        found += [self._total(total.decode(errors="replace")) for total in shape.totals]
        if self.optional:
            return [replace(f, role="optional") if f and f.role == "region" else f for f in found]
        return found

    def _region(self, name: str, measure: str) -> Feature | None:
        if self.kind == CORTEX:
            return describe_column(f"{self.side}_{name}_{measure}", self.atlas)
        if self.kind in _OF_PARCELS:  # mris_anatomical_stats puts any map's mean under ThickAvg
            feature = describe_column(f"{self.side}_{name}_{self.kind}")
            return feature if feature.region and measure in ("mean", "thickness") else None
        if parcel := re.fullmatch(r"ctx-([lr]h)-(.+)", name):
            # FastSurfer and SynthSeg also give the parcels' volumes, which surface files supersede.
            feature = describe_column(f"{parcel[1]}_{parcel[2]}_volume", atlas_name("dkt"))
            return None if self.atlas else feature
        if self.kind == SEGMENTATION:
            return describe_column(name, "aseg")
        prefix = "" if name.startswith(("Left-", "Right-")) else _PREFIXES[self.side]
        feature = describe_column(prefix + name, "aseg")
        if feature.measure == "subcortical":  # a part that is not in cortex's lists
            return replace(feature, atlas=None, measure=self.kind)
        return feature

    def _total(self, name: str) -> Feature | None:
        if self.optional or self.kind in _OF_PARCELS or name == "NumVert":
            return None
        if name in _HEMISPHERE_TOTALS:
            name = f"{self.side}_{name}_{_HEMISPHERE_TOTALS[name]}"
        feature = describe_column(name)
        return feature if feature.role in ("summary", "quality") else None


def part_of(name: str) -> Part | None:
    """The part that a file is by its name, if it is one."""
    for measure, pattern in _FURTHER.items():
        if match := pattern.fullmatch(name):
            return Part(measure, name, next(filter(None, match.groups()), ""))
    if match := CORTICAL.fullmatch(name):
        return Part(CORTEX, name, match[1], atlas_name(match[2]))
    return Part(SEGMENTATION, name) if name in SEGMENTATIONS else None


def further_files(scans: list[Scan], atlas: str | None) -> list[Part]:
    """The files of further measures. Of several versions of one, the commonest is read."""
    counts = Counter(chain.from_iterable(chain(scan.files, scan.in_mri) for scan in scans))
    chosen: dict[tuple[str, str], Part] = {}
    of_dk = atlas in ("aparc", None)
    for name in sorted(counts, key=lambda name: (-counts[name], "stats" in name, len(name), name)):
        part = part_of(name)
        if part and part.kind in _FURTHER and (part.kind not in _OF_PARCELS or of_dk):
            side = "" if (part.kind, "") in chosen else part.side  # that file holds both sides
            chosen.setdefault((part.kind, side), part._replace(optional=True))
    return list(chosen.values())
