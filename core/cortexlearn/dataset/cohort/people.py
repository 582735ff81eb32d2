"""The participants' columns while a cohort is being put together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from cortexlearn._utils.arrays import Array, Bools, Floats
from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import column_name, evident, match_name, plain
from cortexlearn._utils.phrases import counted, suggest
from cortexlearn.dataset.cohort.ranges import assign_bins, common_bins, read_ranges
from cortexlearn.dataset.cohort.settings import Role
from cortexlearn.dataset.cohort.values import is_unknown, possible_ages
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.sources.table import FeatureTable
from cortexlearn.io.sheet import as_text

FILE = "participants_file"
"""The name by which a study refers to the files that a person is listed in."""
SHARED_ROLES: tuple[Role, ...] = ("label", "age", "sex", "site")
"""The roles that are found by their columns' names, and that a rule may name in their place."""


@dataclass
class People:
    """What is known of each scan of `table`. Arrays keep its rows, and `kept` tells who is left.

    `named` are the columns that the study names for each role, and `roles` those that were found.
    `strict` is False for new people given to a saved model, who may lack any column.
    `files` tells who is listed in each participants file, and `covered` who is in a file that has
    each column. `faults` are errors for columns of numbers with some text in them, and
    `conflicts` for cells of which two values were given.
    """

    table: FeatureTable
    named: dict[Role, str]
    strict: bool = True
    kept: Bools = field(init=False)
    columns: dict[str, Array] = field(default_factory=dict)
    roles: dict[Role, str] = field(default_factory=dict)
    files: dict[str, Bools] = field(default_factory=dict)
    covered: dict[str, Bools] = field(default_factory=dict)
    id_columns: list[str] = field(default_factory=list)
    origins: dict[str, tuple[str, ...]] = field(default_factory=dict)
    bins: dict[str, Mapping[str, float]] = field(default_factory=dict)
    faults: dict[str, InputError] = field(default_factory=dict)
    conflicts: dict[str, dict[int, InputError]] = field(default_factory=lambda: defaultdict(dict))
    exclusions: list[Exclusion] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    column_findings: dict[str, list[Finding]] = field(default_factory=lambda: defaultdict(list))

    def __post_init__(self) -> None:
        self.kept = np.ones(len(self.table.frame), bool)

    @property
    def subjects(self) -> Array:
        """The ids of the scans."""
        return np.asarray(self.table.frame.index, object)

    def find(self, typed: str) -> str | None:
        """The participants' column that a typed name means."""
        return match_name(typed, self.columns) or match_name(
            column_name(plain(typed)), self.columns
        )

    def candidates(self, role: Role) -> list[str]:
        """The columns that may have a role, the likeliest first."""
        if role in self.named and ((name := self.find(self.named[role])) or self.strict):
            return [name] if name else []
        return [] if role == "side" else evident(role, self.columns)

    def role_of(self, name: str) -> Role | None:
        """The role for which a column is the likeliest."""
        return next((role for role in SHARED_ROLES if self.candidates(role)[:1] == [name]), None)

    def resolve(self, typed: str) -> str | None:
        """The column that a rule names: the participants', a role's, the table's, or the ids."""
        by_role = (
            n for role in SHARED_ROLES if role == typed.casefold() for n in self.candidates(role)
        )
        others = [*self.table.features, *self.id_columns, "subject", FILE]
        return self.find(typed) or match_name(typed, others) or next(by_role, None)

    def require(self, typed: str) -> str:
        """As `resolve`, for a column that must be there and have one value for each scan."""
        if (name := self.resolve(typed)) is None:
            hint = suggest(typed, [*self.columns, FILE])
            raise InputError(f"there is no column '{typed}'", hint)
        if conflict := self.conflict(name):
            raise conflict
        return name

    def conflict(self, name: str) -> InputError | None:
        """The error for the first scan that is kept and has two values in a column."""
        return next((error for row, error in self.conflicts[name].items() if self.kept[row]), None)

    def values(self, name: str) -> Array:
        """A column that `resolve` gave: floats with NaN, or objects with None, for missing."""
        if name in self.columns:
            return self.columns[name]
        if name in self.table.features:
            return as_array(self.table.frame[name])
        if name == FILE:
            return np.select([*self.files.values(), True], np.array([*self.files, None], object))
        return self.subjects

    def texts(self, name: str) -> list[str | None]:
        """A column as text."""
        return as_texts(self.values(name))

    def kept_texts(self, name: str) -> list[str | None]:
        """A column as text, with None also for the scans that were left out."""
        return [t if kept else None for t, kept in zip(self.texts(name), self.kept, strict=True)]

    def numbers(self, name: str) -> Floats:
        """A column as numbers, a range by its bin's. Raises `InputError` for other text."""
        values, texts = self.values(name), self.texts(name)
        ranges = read_ranges(texts)
        if values.dtype == object:
            for subject, text in zip(self.subjects[self.kept], values[self.kept], strict=True):
                if text and text not in ranges and not is_unknown(text):
                    raise self._not_a_number(name, subject, text)
            values = np.array([ranges[t].middle() if t in ranges else np.nan for t in texts], float)
        numbers = possible_ages(values) if self.role_of(name) == "age" else values.copy()
        if bins := self.bins_of(name):
            binned = {text: bins[own] for text, own in assign_bins(ranges, bins).items()}
            for row in np.flatnonzero(~np.isnan(numbers)):
                numbers[row] = binned.get(texts[row] or "", numbers[row])
        return numbers

    def bins_of(self, name: str) -> Mapping[str, float]:
        """The bins for a column of ranges. New people get those of the study."""
        if not self.strict:
            typed = self.named.get("age", "") if self.role_of(name) == "age" else name
            return self.bins.get(match_name(typed, self.bins) or name, {})
        if self.values(name).dtype != object:
            return {}
        return common_bins(self.kept_texts(name), self._subsets())

    def _subsets(self) -> Iterator[Bools]:
        """The sets of rows that may each have been written down in a way of their own."""
        yield self.kept
        yield from self.files.values()
        for name in (*self.candidates("label")[:1], *self.candidates("site")[:1]):
            codes, _ = pd.factorize(self.columns[name])
            sizes = np.bincount(codes[codes >= 0])
            yield from (codes == code for code in np.flatnonzero(sizes >= 3)[:100])

    def _not_a_number(self, name: str, subject: str, text: str) -> InputError:
        fault = self.faults.get(name)
        if fault and all(low == high for low, high in read_ranges(self.texts(name)).values()):
            return fault  # which also knows the line
        return InputError(
            f"'{text:.40}' is neither a number nor a range such as `20 to 24`",
            "Write one there, or leave the cell empty.",
            fault.file if fault else None,
            f"subject {subject}, column '{name}'",
        )

    def derive(self, name: str, values: Array, origins: Iterable[str]) -> None:
        """Add or replace a column that was made from others."""
        ancestors = (older for own in origins for older in (own, *self.origins.get(own, ())))
        self.origins[name] = tuple(dict.fromkeys(ancestors))
        self.columns[name] = values
        self.faults.pop(name, None)
        self.conflicts.pop(name, None)

    def fill(self, name: str, values: Array) -> None:
        """Fill the gaps of a column. It becomes text if either side is."""
        own = self.columns[name]
        if own.dtype != values.dtype:
            own, values = (np.array(as_texts(column), object) for column in (own, values))
        self.columns[name] = np.where(pd.isna(own), values, own)

    def free_name(self, name: str) -> str:
        """A name for a new column that no column has."""
        while match_name(name, [*self.columns, *self.table.features]):
            name = f"study_{name}"
        return name

    def drop(self, rows: Bools, reason: str, *, intended: bool = False) -> None:
        """Leave out those of `rows` that are still kept, and record why."""
        if subjects := tuple(self.subjects[rows & self.kept]):
            self.kept &= ~rows
            self.exclusions += [Exclusion(subject, reason) for subject in subjects]
            message = f"Left out {counted(len(subjects), 'scan')}: {reason}."
            self.findings.append(
                Finding("exclusions", message, "note" if intended else "warning", subjects)
            )
        if not self.kept.any():
            raise InputError(f"every scan is left out, the last for: {reason}", "Check [data].")


def as_array(column: pd.Series) -> Array:
    """A column as floats with NaN, or objects with None, for missing."""
    values: Array = (
        column.to_numpy() if column.dtype.kind == "f" else column.to_numpy(object, na_value=None)
    )
    return values


def as_texts(values: Array) -> list[str | None]:
    """Values as text, with None for missing."""
    return [None if v is None or v != v else as_text(v) for v in values.tolist()]
