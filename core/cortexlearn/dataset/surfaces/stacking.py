"""Checks and smooths each scan's map, and stacks the maps in a file that is mapped from disk."""

from __future__ import annotations

import math
import tempfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from cortexlearn._utils.arrays import Array, Ints
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import counted
from cortexlearn.anatomy.surfaces.mesh import Hemisphere, Mesh
from cortexlearn.anatomy.surfaces.smoothing import smooth, smoothing_steps
from cortexlearn.dataset.surfaces.workspace import Workspace, fingerprint


@dataclass(frozen=True)
class MapSource:
    """One hemisphere's maps. `readers` gives each scan's row and a function that reads its map."""

    readers: Callable[[], Iterable[tuple[int, Callable[[], Array]]]]
    paths: Sequence[Path]  # the files that they read
    fwhm: float = 0  # mm by which the maps are smoothed already


def stack_maps(
    sources: Mapping[Hemisphere, MapSource],
    meshes: Mapping[Hemisphere, Mesh],
    fwhm: float,
    subjects: Sequence[str],
    people: Ints | None,
    workspace: Workspace,
) -> dict[Hemisphere, Array]:
    """Each hemisphere's float32 array of (scans, vertices), with 0 where nothing was measured.

    If `people` gives the person of each scan, two people may not have the very same map: it would
    count twice, and be on both sides of a split.
    """
    faults: dict[str, str] = {}
    files, done, total = {}, 0, len(sources) * len(subjects)
    with ExitStack() as opened:
        tell = opened.enter_context(workspace.progress())
        tell(done, total)
        for side, source in sources.items():
            files[side] = opened.enter_context(tempfile.TemporaryFile(dir=workspace.folder))
            measured, digests = {}, {}
            for row, future in _prepare(source, meshes[side], fwhm, workspace):
                try:
                    values = future.result()
                    measured[subjects[row]] = int(np.count_nonzero(values))
                    digests[row] = fingerprint(values)
                    files[side].seek(row * values.nbytes)
                    files[side].write(values.data)
                except InputError as error:
                    where = Path(error.file).name if error.file else side
                    faults.setdefault(subjects[row], f"{where}: {error.cause}")
                tell(done := done + 1, total)
            files[side].flush()
            half = np.median([*measured.values()] or [0]) / 2
            for subject in (subject for subject, count in measured.items() if count <= half):
                faults.setdefault(subject, f"{side}: most or all of its values are 0 or NaN")
            if people is not None:
                faults = _copies(digests, subjects, people) | faults
        refuse_scans(faults, len(subjects))
        return {
            side: np.asarray(np.memmap(file, np.float32, "r")).reshape(len(subjects), -1)
            for side, file in files.items()
        }


def _copies(digests: Mapping[int, str], subjects: Sequence[str], people: Ints) -> dict[str, str]:
    """A fault for each scan whose map is that of an earlier scan of someone else."""
    firsts: dict[str, int] = {}
    return {
        subjects[row]: f"its map is the very same as that of {subjects[first]}"
        for row, digest in sorted(digests.items())
        if people[first := firsts.setdefault(digest, row)] != people[row]
    }


def _prepare(
    source: MapSource, mesh: Mesh, fwhm: float, workspace: Workspace
) -> Iterator[tuple[int, Future[Array]]]:
    """Each scan's row and map, made on threads that keep only a few maps ahead."""
    steps = smoothing_steps(mesh, math.sqrt(max(fwhm**2 - source.fwhm**2, 0)))
    ahead: deque[tuple[int, Future[Array]]] = deque()
    with ThreadPoolExecutor(workspace.jobs) as threads:
        for row, read in source.readers():
            ahead.append((row, threads.submit(_finish, read, mesh, steps, workspace)))
            if len(ahead) > 2 * workspace.jobs:
                yield ahead.popleft()
        yield from ahead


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
