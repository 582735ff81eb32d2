"""Finds the rows of a table that describe no subject: comments, notes and summary statistics."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.names import evident, fold
from cortexlearn.io.cells import is_number, to_numbers
from cortexlearn.io.sheet import Sheet

Dropped: TypeAlias = tuple[tuple[str, str], ...]
"""The first cell of each row that was left out, and the reason."""

_NOTE = re.compile(r" |^\W+$")
_SUMMARY = re.compile(
    r"(grand|group|overall)?(totals?|means?(sd)?|average|median)|st(andar)?d?dev(iation)?|"
    r"minimum|maximum|variance|count"
)
# These could also be a subject's initials or name, so the numbers must bear them out.
_STATISTICS: dict[str, Callable[[Floats], float]] = {
    **dict.fromkeys(["sd", "std"], lambda values: float(values.std(ddof=1))),
    **dict.fromkeys(["se", "sem"], lambda values: float(values.std(ddof=1) / len(values) ** 0.5)),
    "sum": np.sum,
    "avg": np.mean,
    "min": np.min,
    "max": np.max,
    "n": len,
}
_COLUMNS_SAMPLED = 30


def without_comments(sheet: Sheet) -> tuple[Sheet, Dropped]:
    """The rows under the first, without repeats of it, `#` comments and notes at the end."""
    header, body = sheet.cells[0], sheet.rows(slice(1, None))
    first = int((header != "").argmax())
    repeats, notes = np.zeros((2, len(body.lines)), bool)
    for row in np.flatnonzero(body.cells[:, first] == header[first]):
        repeats[row] = (body.cells[row] == header).all()
    comments = np.strings.startswith(body.cells[:, 0], "#") & ~repeats
    if 2 * np.strings.isdigit(np.strings.lstrip(body.cells[comments, 0], "#")).sum() > len(notes):
        comments = np.strings.startswith(body.cells[:, 0], "# ")  # the ids are like `#101`
    for row in np.flatnonzero(~comments)[::-1]:
        cells = [cell for cell in body.cells[row].tolist() if cell]
        if len(cells) > 1 or not _NOTE.search(cells[0]):
            break
        notes[row] = True
    dropped = _listed(body, comments, "a comment") + _listed(body, notes, "a note under the table")
    left_out = repeats | comments | notes
    return body.rows(~left_out) if left_out.any() else body, dropped


def without_summaries(names: list[str], body: Sheet, mark: str | None) -> tuple[Sheet, Dropped]:
    """The rows without those of means, totals and the like."""
    # The word stands in place of the id. Beside an id, it is the name of a group or a site.
    ids = [names.index(name) for name in evident("id", names)[:1]]
    ids = ids or [j for j in range(min(len(names), 3)) if _may_be_ids(body.cells[:, j].tolist())]
    labels = _first_cells(body.cells[:, [*ids, *range(min(len(names), 3))]])
    words = {
        label: fold(label.partition("(")[0]) for label in set(labels) if not is_number(label[-1:])
    }
    words = {
        k: word for k, word in words.items() if word in _STATISTICS or _SUMMARY.fullmatch(word)
    }
    if not words:
        return body, ()
    found = np.array([label in words for label in labels])
    subjects = ~found
    for row in np.flatnonzero(found).tolist():
        if statistic := _STATISTICS.get(words[labels[row]]):
            found[row] = _bears_out(
                statistic, body.cells[:, :_COLUMNS_SAMPLED], row, subjects, mark
            )
    if found.all():
        return body, ()
    return body.rows(~found), _listed(body, found, "a row of summary statistics")


def _may_be_ids(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and not any(map(is_number, cells))


def _bears_out(
    statistic: Callable[[Floats], float], cells: Array, row: int, subjects: Bools, mark: str | None
) -> bool:
    """Whether most numbers of a row are that statistic of the subjects' numbers, up to rounding."""
    agrees = []
    for column in cells.T:
        values, _ = to_numbers(column, mark)
        others = values[subjects & np.isfinite(values)]
        if len(others) > 1 and np.isfinite(values[row]):
            expected = statistic(others)
            slack = 0.15 * abs(expected - np.median(others)) + 0.05 * others.std()
            agrees.append(abs(values[row] - expected) <= slack)
    return sum(agrees) > 0.7 * len(agrees)


def _first_cells(cells: Array) -> list[str]:
    first: list[str] = cells[np.arange(len(cells)), (cells != "").argmax(axis=1)].tolist()
    return first


def _listed(body: Sheet, rows: Bools, reason: str) -> Dropped:
    return tuple((cell[:40], reason) for cell in _first_cells(body.cells[rows]))
