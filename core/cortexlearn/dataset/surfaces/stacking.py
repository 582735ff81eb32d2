"""Checks and smooths each scan's map, and stacks the maps in a file that is mapped from disk."""

from __future__ import annotations

import math
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np

from cortexlearn._utils.arrays import Array
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps
from cortexlearn.dataset.surfaces.workspace import Workspace


@dataclass(frozen=True)
class MapSource:
    """One hemisphere's maps. `readers` gives each scan's row and a function that reads its map."""

    readers: Callable[[], Iterable[tuple[int, Callable[[], Array]]]]
    fwhm: float = 0  # mm by which the maps are smoothed already


def stack_maps(
    sources: Mapping[Hemisphere, MapSource],
    meshes: Mapping[Hemisphere, Mesh],
    fwhm: float,
    subjects: Sequence[str],
    workspace: Workspace,
) -> dict[Hemisphere, Array]:
    """Each hemisphere's float32 array of (scans, vertices), with 0 where nothing was measured."""
    stacks: dict[Hemisphere, Array] = {}
    faults: dict[str, str] = {}
    done, total = 0, len(sources) * len(subjects)
    for side, source in sources.items():
        mesh, readers = meshes[side], iter(source.readers())
        steps = smoothing_steps(mesh, math.sqrt(max(fwhm**2 - source.fwhm**2, 0)))
        measured: dict[int, int] = {}
        with (
            tempfile.TemporaryFile(dir=workspace.folder) as file,
            ThreadPoolExecutor(workspace.jobs) as threads,
        ):
            while batch := list(islice(readers, 4 * workspace.jobs)):
                futures = [
                    (row, threads.submit(_finish, read, mesh, steps, workspace))
                    for row, read in batch
                ]
                for row, future in futures:
                    try:
                        values = future.result()
                    except InputError as error:
                        where = str(error.file).rpartition("/")[2] if error.file else side
                        faults.setdefault(subjects[row], f"{where}: {error.cause}")
                        continue
                    measured[row] = int(np.count_nonzero(values))
                    file.seek(row * values.nbytes)
                    file.write(values.data)
                done += len(batch)
                workspace.progress(done, total)
            enough = np.median([*measured.values()] or 0) / 2
            for row in (row for row, count in measured.items() if count <= enough):
                faults.setdefault(subjects[row], f"{side}: most or all of its values are 0 or NaN")
            if not faults:
                file.flush()
                stacks[side] = np.asarray(
                    np.memmap(file, np.float32, "r", shape=(len(subjects), len(mesh)))
                )
    refuse_scans(faults, len(subjects))
    return stacks


def _finish(read: Callable[[], Array], mesh: Mesh, steps: int, workspace: Workspace) -> Array:
    values = read()
    values = np.where(np.isfinite(values) & mesh.cortex, values, 0).astype(np.float32)
    if not steps:
        return values
    inputs = (values, mesh.faces, steps)
    return workspace.cached(lambda: smooth(values, mesh, steps), *inputs)


def refuse_scans(faults: Mapping[str, str], total: int) -> None:
    """Raise one error that names every scan whose map cannot be used, with its cause."""
    by_cause: dict[str, list[str]] = {}
    for subject in sorted(faults):
        by_cause.setdefault(faults[subject], []).append(subject)
    if not faults:
        return
    lines = "".join(f"\n  {', '.join(names)}: {cause}" for cause, names in by_cause.items())
    names = ", ".join(f'"{subject}"' for subject in sorted(faults))
    exclude = f", or leave them out with `exclude = [{names}]` under [data]"
    raise InputError(
        f"{len(faults):,} of {counted(total, 'scan')} cannot be used:{lines}",
        f"\nCheck their files and this section's keys{exclude if len(faults) < total else ''}.",
    )
