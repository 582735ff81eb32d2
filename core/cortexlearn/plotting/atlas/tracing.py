"""Turn a labelled surface, or a labelled slice, into smooth flat outlines.

A traced view is `{"size": [width, height], "brain": rings, "regions": {name: rings}}`. A ring is
`[x0, y0, x1, y1, ...]` in whole units with y upwards, and holes wind against their outer ring.
"""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nibabel
import numpy as np
from contourpy import contour_generator
from nibabel.freesurfer.io import read_annot
from PIL import Image, ImageDraw
from scipy.ndimage import find_objects, gaussian_filter

from cortexlearn._utils.arrays import Array, Floats, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.surfaces.formats import read_geometry
from cortexlearn.plotting.atlas import FORMAT_VERSION

PIXELS = 400  # along the hemisphere
UNITS = 2.5  # stored units in a pixel
MARGIN = 24  # pixels, so that blurred shapes close inside the image
TOLERANCE = 0.25  # pixels by which a simplified ring may stray
SPECK = 12  # square pixels; smaller rings are glimpses over the horizon
OUTSIDE, UNNAMED = 0, 1  # the pixel values below the regions'
NOT_REGIONS = {"unknown", "corpuscallosum", "medial_wall", "???"}

# The screen's right and up in FreeSurfer's (right, anterior, superior) axes. The medial camera is
# a little below and the ventral one a little in front, or the temporal pole would be seen edge on.
CAMERAS = {
    "lh": {
        "lateral": ((0, -1, 0), (0, 0, 1)),
        "medial": ((0, 1, 0), (0.28, 0, 0.96)),
        "ventral": ((0, -0.96, -0.28), (-1, 0, 0)),
    },
    "rh": {
        "lateral": ((0, 1, 0), (0, 0, 1)),
        "medial": ((0, -1, 0), (-0.28, 0, 0.96)),
        "ventral": ((0, 0.96, 0.28), (1, 0, 0)),
    },
}


def trace_surfaces(annotations: Mapping[str, Path], surfaces: Mapping[str, Path]) -> dict[str, Any]:
    """Outline each region of an atlas in lateral, medial and ventral views of `lh` and `rh`."""
    for setting, files in {"annotations": annotations, "surfaces": surfaces}.items():
        if set(files) != set(CAMERAS):
            mend = f'Write {setting} = {{ lh = "...", rh = "..." }}.'
            raise InputError("one file is needed for each hemisphere", mend, place=setting)
    views = {side: _trace_hemisphere(side, annotations[side], surfaces[side]) for side in CAMERAS}
    return {"format_version": FORMAT_VERSION, "views": views}


def _trace_hemisphere(side: str, annotation: Path, surface: Path) -> dict[str, Any]:
    labels, names = _read_labels(Path(annotation))
    points, faces = read_surface(Path(surface))
    if len(labels) != len(points):
        cause = f"it labels {len(labels)} vertices, but {Path(surface).name} has {len(points)}"
        raise InputError(cause, "Take both from the same subject and hemisphere.", annotation)
    points = points * PIXELS / np.ptp(points, axis=0).max()
    corners = labels[faces]
    majority = np.where(corners[:, 1] == corners[:, 2], corners[:, 1], corners[:, 0])
    # Borders zigzag from vertex to vertex, so a coarser mesh needs more smoothing.
    edge = np.median(np.linalg.norm(points[faces[:, 0]] - points[faces[:, 1]], axis=1))
    blur = float(np.clip(0.85 * edge, 2, MARGIN / 4))
    views = {}
    for view, (right, up) in CAMERAS[side].items():
        seen = points @ np.array([right, up, np.cross(right, up)]).T
        views[view] = trace_image(_paint(seen, faces, majority), names, blur)
    return views


def _is_gifti(path: Path) -> bool:
    return path.name.lower().endswith((".gii", ".gii.gz"))


def _read_labels(path: Path) -> tuple[Ints, dict[int, str]]:
    """Each vertex's pixel value, and the regions' names by pixel value."""
    try:
        if _is_gifti(path):
            image = nibabel.GiftiImage.from_filename(path)
            keys, table = image.agg_data(), image.labeltable.get_labels_as_dict()
        else:
            keys, _, raw = read_annot(path)
            table = {key: name.decode() for key, name in enumerate(raw)}
    except Exception as error:  # nibabel's readers raise plain Exception, among many others
        mend = "Give a FreeSurfer .annot or a GIFTI .label.gii file."
        raise InputError(f"it cannot be read as an annotation ({error})", mend, path) from error
    named = {key: name for key, name in table.items() if name.lower() not in NOT_REGIONS}
    values = {name: value for value, name in enumerate(sorted(set(named.values())), UNNAMED + 1)}
    labels = np.full(len(keys), UNNAMED)
    for key, name in named.items():
        labels[keys == key] = values[name]
    if (labels == UNNAMED).all():
        raise InputError("it names no region", "Give a parcellation, such as lh.aparc.annot.", path)
    return labels, {value: name for name, value in values.items()}


def read_surface(path: Path) -> tuple[Floats, Ints]:
    """A solid mesh's vertices and triangles, in double precision."""
    points, faces = read_geometry(path)
    if not np.ptp(points, axis=0).all():
        mend = "Give a FreeSurfer surface, such as lh.inflated, or a GIFTI .surf.gii file."
        raise InputError("its vertices do not make a three-dimensional surface", mend, path)
    return np.asarray(points, dtype=float), np.asarray(faces, dtype=np.int64)


def _paint(points: Floats, faces: Ints, values: Ints) -> Array:
    """The mesh seen down its third axis: far triangles first, so that near ones cover them."""
    flat = points[:, :2] - points[:, :2].min(axis=0) + MARGIN
    width, height = flat.max(axis=0).astype(int) + MARGIN
    image = Image.new("I", (width, height), OUTSIDE)
    brush = ImageDraw.Draw(image)
    order = np.argsort(points[faces, 2].sum(axis=1))
    triangles = flat[faces[order]].reshape(-1, 6)
    for triangle, value in zip(triangles.tolist(), values[order].tolist(), strict=True):
        brush.polygon(triangle, fill=value)
    return np.asarray(image)


def trace_image(image: Array, names: Mapping[int, str], blur: float) -> dict[str, Any]:
    """Outline the named values of an image whose first row is its bottom.

    Each value's mask is blurred, and a region is where its own leads, so neighbours share a border.
    """
    inside = gaussian_filter((image != OUTSIDE).astype(float), blur / 2)
    best, second = np.zeros((2, *image.shape))
    shares = {}
    for value, box in enumerate(find_objects(image), 1):
        if box is not None:
            window = tuple(slice(max(s.start - MARGIN, 0), s.stop + MARGIN) for s in box)
            share = gaussian_filter((image[window] == value).astype(float), blur)
            second[window] = np.maximum(second[window], np.minimum(best[window], share))
            best[window] = np.maximum(best[window], share)
            shares[value] = window, share
    rows, columns = np.nonzero(image)
    origin = np.array([columns.min(), rows.min()])
    regions = {}
    for value, (window, share) in shares.items():
        lead = share - np.where(share == best[window], second[window], best[window])
        corner = np.array([window[1].start, window[0].start]) - origin
        if value in names and (rings := _rings(np.minimum(lead, inside[window] - 0.5), corner)):
            regions[names[value]] = rings
    size = [round(np.ptp(columns) * UNITS), round(np.ptp(rows) * UNITS)]
    return {"size": size, "brain": _rings(inside - 0.5, -origin), "regions": regions}


def _rings(field: Floats, corner: Ints) -> list[list[int]]:
    """The borders of where `field` is above zero."""
    lines = contour_generator(z=np.pad(field, 1, constant_values=-1)).lines(1e-9)
    rings = [np.asarray(line) + corner - 1 for line in lines]
    return [
        np.rint(_simplify(ring)[:-1] * UNITS).astype(int).ravel().tolist()
        for ring in rings
        if abs(ring[:-1, 0] @ ring[1:, 1] - ring[1:, 0] @ ring[:-1, 1]) / 2 > SPECK
    ]


def _simplify(line: Floats) -> Floats:
    """Douglas and Peucker's simplification: keep a point only if the line would stray without."""
    offsets = line - line[0]
    length = np.hypot(*offsets[-1])
    normal = offsets[-1, ::-1] * (1, -1)
    strays = np.abs(offsets @ normal) / length if length else np.hypot(*offsets.T)
    far = int(strays.argmax())
    if strays[far] <= TOLERANCE:
        return line[[0, -1]]
    return np.vstack([_simplify(line[: far + 1])[:-1], _simplify(line[far:])])
