"""The results folder: one run at a time, and nothing lost that a run would not give again."""

from __future__ import annotations

import stat
from collections.abc import Collection, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from pathlib import Path

import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.execution.ledger import Ledger
from cortexlearn.io.output import Output
from cortexlearn.io.permissions import restrict
from cortexlearn.persistence.adoption import adopt_damaged_run, adopt_earlier_files
from cortexlearn.persistence.lock import locked
from cortexlearn.persistence.study_changes import study_changes
from cortexlearn.record import layout
from cortexlearn.record.layout import PAGE, PARTICIPANTS, RUN, WORK, is_of_report
from cortexlearn.record.record import Record
from cortexlearn.record.run import FRAMES_OF_VERSION_1
from cortexlearn.record.store import read_run, write_tables


def results_output(folder: Path, reads: Collection[Path]) -> Output:
    """The files of a results folder, for a command that reads `reads`."""
    return Output(folder, "results", reads)


def stored_analyses(folder: Path) -> list[str]:
    """The analyses whose results a folder holds, if it holds any that can be read."""
    with suppress(InputError):
        return read_run(folder / RUN).analyses
    return []


def publishing_report(folder: Path) -> AbstractContextManager[Path]:
    """An empty folder to draw in, whose files then replace the earlier report's."""
    output = results_output(folder, [folder / PARTICIPANTS])
    return output.publishing(last=PAGE, outdates=is_of_report)


def publish_statistics(
    tables: Mapping[str, pd.DataFrame], folder: Path, reads: Collection[Path]
) -> None:
    """Write tables under their file names, in place of the folder's earlier statistics."""
    output = results_output(folder, reads)
    adopt_earlier_files(output)
    with output.publishing(outdates=layout.is_of_statistics) as draft:
        write_tables(tables, draft)


@contextmanager
def claim(
    folder: Path, record: Record, reads: Collection[Path], *, overwrite: bool, report: bool
) -> Iterator[Ledger]:
    """Hold a folder for a run, once it is clear that the run's results can be written there.

    `overwrite` covers the results of a different study, and never a file of the user's.
    """
    output = results_output(folder, reads)
    if not (folder / WORK).exists() and not (folder / RUN).exists():
        _check_files(output, report)  # before anything is made in what may be the wrong folder
    with _ledger(output) as ledger:
        if overwrite:
            adopt_damaged_run(output)
        elif (folder / RUN).exists():
            _check_study(folder, record)
        adopt_earlier_files(output)
        _check_files(output, report)
        yield ledger


@contextmanager
def reopen(folder: Path) -> Iterator[None]:
    """Hold the folder of a finished run, to draw its report again."""
    output = results_output(folder, [folder / PARTICIPANTS])
    with _ledger(output):
        adopt_earlier_files(output)
        output.check([*layout.REPORT, *filter(is_of_report, output.written())])
        yield


@contextmanager
def _ledger(output: Output) -> Iterator[Ledger]:
    work = output.folder / WORK
    with ExitStack() as held:
        try:
            work.mkdir(parents=True, exist_ok=True)
            (file := work / "ledger.sqlite").touch()
            restrict([work, *work.rglob("*")], output.groups)
            held.enter_context(locked(work, stat.S_IMODE(file.stat().st_mode)))
        except OSError as error:
            cause = f"it cannot be written ({error.strerror})"
            raise InputError(cause, "Choose another folder.", output.folder) from None
        yield held.enter_context(closing(Ledger(file)))


def _check_study(folder: Path, record: Record) -> None:
    mend = "Choose another --out, or add --overwrite."
    try:
        changed = study_changes(folder, read_run(folder / RUN), record)
    except InputError as error:
        raise InputError(error.cause, mend, error.file, error.place) from None
    if changed:
        cause = f"the folder holds the results of a different study (changed: {listing(changed)})"
        raise InputError(cause, mend, folder)


def _check_files(output: Output, report: bool) -> None:
    """Refuse now what would be refused at the end, as far as the names can be foreseen."""
    frames = map(layout.frame_file, FRAMES_OF_VERSION_1)
    names = [RUN, layout.FEATURES, PARTICIPANTS, *layout.STATISTICS, *layout.REPORT, *frames]
    written = output.written()
    for name in (layout.TABLES, layout.FIGURES, layout.MODELS, layout.MAPS):
        inner = output.folder / name
        if inner.is_symlink() or inner.is_file():
            names.append(name)
        elif not written:  # no run has been here, so they may be results that were moved in
            files = filter(Path.is_file, inner.rglob("[!.]*"))
            names += [file.relative_to(output.folder).as_posix() for file in files]
    output.check(name for name in (*names, *written) if report or not is_of_report(name))
