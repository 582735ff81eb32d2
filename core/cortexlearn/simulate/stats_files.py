"""A simulated cohort, written as FreeSurfer writes its stats files."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from cortexlearn.anatomy.atlases import ASEG, DK, REGIONS
from cortexlearn.simulate.frames import COLUMNS, GROUPS, SIDES, simulated_frames
from cortexlearn.simulate.surfaces import write_surfaces

_SEGMENT_IDS = """
    4 5 7 8 10 11 12 13 14 15 16 17 18 24 26 28 30 31 43 44 46 47 49 50 51 52 53 54 58 60 62 63
    72 77 78 79 80 81 82 85 251 252 253 254 255
"""


def write_cohort(
    folder: Path,
    *,
    seed: int = 0,
    groups: Mapping[str, int] = GROUPS,
    effect: float = 1.5,
    surfaces: bool = False,
) -> tuple[str, ...]:
    """Write `subjects/`, a SUBJECTS_DIR, and `participants.csv`. Returns the planted features.

    With `surfaces`, subjects also get maps of thickness, with a patch planted in the first group.
    """
    features, participants, planted = simulated_frames(seed=seed, groups=groups, effect=effect)
    for row in features.to_dict("records"):
        stats = folder / "subjects" / row["subject"] / "stats"
        stats.mkdir(parents=True, exist_ok=True)
        (stats / "aseg.stats").write_text(_aseg_stats(row))
        for side in SIDES:
            (stats / f"{side}.aparc.stats").write_text(_aparc_stats(row, side))
    if surfaces:
        write_surfaces(
            folder / "subjects", participants, next(iter(groups)), seed=seed, effect=effect
        )
    participants.assign(source="simulated").to_csv(folder / "participants.csv", index=False)
    return planted


def _header(row: Mapping[str, float], program: str) -> list[str]:
    return [
        "# Simulated by cortex: not a real person",
        f"# generating_program {program}",
        "# cvs_version 7.4.1",
        f"# subjectname {row['subject']}",
    ]


def _aparc_stats(row: Mapping[str, float], side: str) -> str:
    vertices = {region: round(row[f"{side}_{region}_area"] * 1.5) for region in REGIONS[DK]}
    area, thickness = row[f"{side}_WhiteSurfArea_area"], row[f"{side}_MeanThickness_thickness"]
    lines = [
        *_header(row, "mris_anatomical_stats"),
        f"# hemi {side}",
        f"# AnnotationFile ../label/{side}.aparc.annot",
        f"# Measure Cortex, NumVert, Number of Vertices, {sum(vertices.values())}, unitless",
        f"# Measure Cortex, WhiteSurfArea, White Surface Total Area, {area}, mm^2",
        f"# Measure Cortex, MeanThickness, Mean Thickness, {thickness}, mm",
        "# NTableCols 10",
        "# ColHeaders StructName NumVert " + " ".join(header for header, _ in COLUMNS.values()),
    ]
    for region, count in vertices.items():
        cells = (f"{row[f'{side}_{region}_{m}']:7.{digits}f}" for m, (_, digits) in COLUMNS.items())
        lines.append(f"{region:<40} {count:5} {' '.join(cells)}")
    return "\n".join(lines) + "\n"


def _aseg_stats(row: Mapping[str, float]) -> str:
    lines = [
        *_header(row, "mri_segstats"),
        *(
            f"# Measure {key}, {key}, Number of defect holes, {row[key]:.0f}, unitless"
            for key in ("lhSurfaceHoles", "rhSurfaceHoles", "SurfaceHoles")
        ),
        "# Measure EstimatedTotalIntraCranialVol, eTIV, Estimated Total Intracranial Volume, "
        f"{row['eTIV']:.6f}, mm^3",
        f"# NRows {len(REGIONS[ASEG])}",
        "# NTableCols 10",
        "# ColHeaders  Index SegId NVoxels Volume_mm3 StructName normMean normStdDev normMin "
        "normMax normRange",
    ]
    for index, (segment, name) in enumerate(
        zip(_SEGMENT_IDS.split(), REGIONS[ASEG], strict=True), 1
    ):
        intensities = (80, 8, 40, 110, 70) if row[name] else (0,) * 5
        cells = " ".join(f"{value:10.4f}" for value in intensities)
        lines.append(
            f"{index:3} {segment:>3} {row[name]:9.0f} {row[name]:10.1f}  {name:<30} {cells}"
        )
    return "\n".join(lines) + "\n"
