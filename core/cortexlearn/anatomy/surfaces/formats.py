"""Meshes, labels and maps in the field's file formats, read and written through nibabel."""

from __future__ import annotations

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import nibabel
import numpy as np
from nibabel.freesurfer import io as freesurfer

from cortexlearn._utils.arrays import Array, Bools
from cortexlearn._utils.errors import InputError
from cortexlearn.anatomy.surfaces.mesh import Hemisphere

_CURV_MARK = b"\xff\xff\xff"
_GROUP_AREA_TAG = struct.pack(">iq", 32, 4)  # the tag's number and the length of its value
_STRUCTURES = {"lh": "CIFTI_STRUCTURE_CORTEX_LEFT", "rh": "CIFTI_STRUCTURE_CORTEX_RIGHT"}
_A_MAP = "a map in MGH, curv, GIFTI, NIfTI or CIFTI format"


@contextmanager
def _read_as(kind: str, path: Path) -> Iterator[None]:
    try:
        yield
    except (InputError, MemoryError):
        raise
    except FileNotFoundError:
        raise InputError("the file does not exist", "Check the path.", path) from None
    except Exception as error:  # nibabel's readers raise plain Exception, among many others
        cause = f"it cannot be read as {kind} ({str(error).partition(chr(10))[0]:.150})"
        raise InputError(cause, "Check that it is the right file, and whole.", path) from error


def _is_gifti(path: Path) -> bool:
    return path.name.lower().endswith((".gii", ".gii.gz"))


def read_geometry(path: Path) -> tuple[Array, Array]:
    """The vertices and triangles of a FreeSurfer or GIFTI surface."""
    with _read_as("a surface, such as lh.white or a .surf.gii file", path):
        if _is_gifti(path):
            image = nibabel.GiftiImage.from_filename(path)
            points, faces = image.agg_data(("pointset", "triangle"))
        else:
            points, faces = freesurfer.read_geometry(path)
        if not (np.isfinite(points).all() and 0 <= faces.min() < faces.max() < len(points)):
            raise ValueError("its vertices and triangles do not make a mesh")
    return points.astype(np.float32), faces.astype(np.int32)


def read_group_area(path: Path, points: Array, faces: Array) -> float | None:
    """The mean area of the brains that a template averages. nibabel skips this tag."""
    tags = b"" if _is_gifti(path) else path.read_bytes()[points.nbytes + faces.nbytes :]
    _, found, rest = tags.rpartition(_GROUP_AREA_TAG)
    return struct.unpack(">f", rest[:4])[0] if found and len(rest) >= 4 else None


def read_label(path: Path, vertices: int) -> Bools:
    """Which of a mesh's vertices a FreeSurfer label holds."""
    inside = np.zeros(vertices, dtype=bool)
    with _read_as(f"a label of a mesh with {vertices:,} vertices", path):
        inside[freesurfer.read_label(path)] = True
    return inside


def read_regions(path: Path) -> Array:
    """The name of each vertex's region in a FreeSurfer annotation."""
    with _read_as("an annotation", path):
        keys, _, names = freesurfer.read_annot(path)
        return np.asarray(np.array([*names, b"unknown"])[keys])  # the medial wall's key is -1


@dataclass(frozen=True)
class MapFile:
    """A file of one or more maps, which are read one at a time so that a stack need not fit."""

    path: Path
    vertices: int
    frames: int
    _frame: Callable[[int], Array]

    def require(self, vertices: int) -> None:
        """Refuse maps of another size than their mesh."""
        if self.vertices != vertices:
            raise InputError(
                f"its maps have {self.vertices:,} values, but the mesh has {vertices:,} vertices",
                "Name the `template` or `mesh` that they are on, and check the hemisphere. "
                "fsaverage has 163,842 vertices, and fsaverage5 has 10,242.",
                self.path,
            )

    def read(self, frame: int = 0) -> Array:
        """One map, as float32. A compressed stack is quick only if read in order."""
        with _read_as(_A_MAP, self.path):
            return np.asarray(self._frame(frame), dtype=np.float32).ravel(order="F")


def open_maps(path: Path, hemisphere: Hemisphere, vertices: int = 0) -> MapFile:
    """Open a map or a stack. `hemisphere` chooses from a CIFTI file, which holds both.

    `vertices` is the size expected, which tells the frames of a matrix from its vertices.
    """
    with _read_as(_A_MAP, path):
        with path.open("rb") as file:
            is_curv = file.read(3) == _CURV_MARK
        if is_curv:
            values = freesurfer.read_morph_data(path)
            return MapFile(path, len(values), 1, lambda frame: values)
        if _is_gifti(path):
            arrays = [array.data for array in nibabel.GiftiImage.from_filename(path).darrays]
            maps = [column for array in arrays for column in array.reshape(len(array), -1).T]
            return MapFile(path, len(maps[0]), len(maps), maps.__getitem__)
        image = nibabel.load(path, mmap=False, keep_file_open=True)
        data = image.dataobj  # type: ignore[attr-defined]
        if isinstance(image, nibabel.Cifti2Image):
            return _cifti(path, image, hemisphere)
        shape = tuple(map(int, data.shape))
        if len(shape) > 3 or (len(shape) == 2 and shape[0] == vertices):
            return MapFile(path, int(np.prod(shape[:-1])), shape[-1], lambda f: data[..., f])
        return MapFile(path, int(np.prod(shape)), 1, lambda frame: data)


def _cifti(path: Path, image: nibabel.Cifti2Image, hemisphere: Hemisphere) -> MapFile:
    """The vertices that the file leaves out, usually the medial wall, are 0."""
    axis, structure = image.header.get_axis(1), _STRUCTURES[hemisphere]
    if structure not in axis.nvertices:
        raise InputError(f"it has no {structure}", f"Leave out `{hemisphere}`.", path)
    own, size = axis.name == structure, axis.nvertices[structure]

    def frame(number: int) -> Array:
        values = np.zeros(size)
        values[axis.vertex[own]] = stack[number, own]
        return values

    stack = np.asarray(image.dataobj, dtype=np.float32)  # a frame is scattered over the whole file
    return MapFile(path, size, len(stack), frame)


def write_map(values: Array, path: Path) -> None:
    """Write one map in MGH format, as Freeview opens it."""
    nibabel.MGHImage(values.astype(np.float32).reshape(-1, 1, 1), np.eye(4)).to_filename(path)
