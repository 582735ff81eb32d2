"""Results that have no receipt: those of cortex 0.1.0, or ones copied without their hidden files.

Nothing proves that such files are unchanged, so they are archived before they may be replaced.
"""

from __future__ import annotations

import itertools
import re
import statistics
import warnings
from collections.abc import Collection
from zipfile import ZIP_DEFLATED, ZipFile

from cortexlearn._utils.errors import InputError
from cortexlearn.io.output import Output, writing
from cortexlearn.record import layout
from cortexlearn.record.layout import FEATURES, PAGE, RUN, WORK, is_of_report
from cortexlearn.record.run import FRAMES_OF_VERSION_1
from cortexlearn.record.store import read_run

_TABLES = """
    breakdowns calibration choices comparisons confusion covariates_only demographics
    feature_counts group_differences group_means importance_by_classifier importance_by_hemisphere
    importance_by_measure importance_by_region learning_curve predictive_values roc stability
    subcortical_differences subject_flow
"""
_EDITED_AFTER = 60  # seconds by which a file is younger than those that were written with it


def adopt_earlier_files(output: Output) -> None:
    """Give a receipt to results that lack one. A file that was plainly edited stays the user's."""
    folder = output.folder
    # cortex 0.1.0 kept run.json in .work while it moved results in.
    if output.written() or not any((folder / run).is_file() for run in (RUN, f"{WORK}/{RUN}")):
        return
    if not (folder / FEATURES).is_file():
        return
    names = {
        RUN,
        FEATURES,
        layout.PARTICIPANTS,
        layout.OUTLINES,
        *layout.STATISTICS,
        *layout.REPORT,
    }
    names |= {
        *map(layout.frame_file, FRAMES_OF_VERSION_1),
        *map(layout.table_file, _TABLES.split()),
    }
    names |= {f"{layout.MODELS}/{p.name}" for p in (folder / layout.MODELS).glob("[0-9]*-*.json")}
    for listing in filter(lambda path: path.is_file(), (folder / ".drawn", folder / PAGE)):
        stems = re.findall(r"((?:figures/|tables/report-)[\w-]+)\.", listing.read_text("latin-1"))
        names |= {f"{stem}.{kind}" for stem in stems for kind in ("svg", "png", "csv")}
    times = {name: (folder / name).stat().st_mtime for name in names if (folder / name).is_file()}
    unedited = []
    for _, part in itertools.groupby(sorted(times, key=is_of_report), is_of_report):
        together = {name: times[name] for name in part}
        limit = statistics.median_low(together.values()) + _EDITED_AFTER
        unedited += [name for name, time in together.items() if time <= limit]
    _archive(output, unedited, "cortex cannot tell whether the earlier results were edited")
    output.adopt(unedited, changed=times.keys() - unedited)


def adopt_damaged_run(output: Output) -> None:
    """Let a `run.json` that cannot be read be replaced, if it stands among results."""
    if (output.folder / RUN).is_file() and (output.folder / FEATURES).is_file():
        try:
            read_run(output.folder / RUN)
        except InputError:
            adopt_earlier_files(output)
            _archive(output, [RUN], f"{RUN} cannot be read")
            output.adopt([RUN])


def _archive(output: Output, names: Collection[str], reason: str) -> None:
    paths = (output.folder / f"earlier-files-{number}.zip" for number in itertools.count(1))
    path = next(path for path in paths if not path.exists() and not path.is_symlink())
    with writing(path):
        path.touch(0o600, exist_ok=False)
        with ZipFile(path, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            for name in sorted(names):
                archive.write(output.folder / name, name)
    warnings.warn(f"{reason}, so {path} keeps a copy, which is not safe to send.", stacklevel=2)
