"""Finds the label, age, sex, site and side, and gives every column's values one spelling."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.names import control_likeness, evident, match_name, words
from cortexlearn._utils.phrases import counted, listing, suggest
from cortexlearn.dataset.cohort.people import FILE, SHARED_ROLES, People
from cortexlearn.dataset.cohort.ranges import assign_bins, read_range, read_ranges
from cortexlearn.dataset.cohort.values import (
    OLDEST,
    check_sexes,
    commonest_spellings,
    is_continuous,
    is_unknown,
    read_sides,
)
from cortexlearn.dataset.findings import Finding

_PER_YEAR = {"month": 12, "mo": 12, "week": 365.25 / 7, "day": 365.25}
_MOST_BINS = 40
_FEWEST_NUMBERED = 10


def align_roles(people: People) -> None:
    """Put ages in years, and make one column of those that files name differently."""
    for name in dict.fromkeys([*people.candidates("age"), *evident("age", people.columns)]):
        _convert_to_years(people, name)
    for role in SHARED_ROLES if len(people.files) > 1 else ():
        for name in people.candidates(role)[:1]:
            for other in evident(role, people.columns):
                _fill_from_other_files(people, name, other)


def _convert_to_years(people: People, name: str) -> None:
    # The NIMH Data Archive, and so ABCD, gives `interview_age` in months.
    parts = ["month"] if words(name) == ["interview", "age"] else words(name)
    unit = next((u for word in parts if (u := word.removesuffix("s")) in _PER_YEAR), None)
    if unit is None or people.columns[name].dtype == object:
        return
    years = people.free_name("age_years")
    if people.role_of(name) == "age":
        people.named["age"] = years
    values = people.columns[name]
    people.derive(years, np.where(values == 999, np.nan, values / _PER_YEAR[unit]), [name])
    if name in people.covered:
        people.covered[years] = people.covered.pop(name)
    message = f"The ages in '{name}' are taken as {unit}s, and '{years}' holds them in years."
    people.column_findings[years].append(Finding("ages", message, "note"))


def _fill_from_other_files(people: People, name: str, other: str) -> None:
    ours, theirs = people.covered.get(name), people.covered.get(other)
    if ours is not None and theirs is not None and not (ours & theirs).any():
        ours |= theirs
        people.fill(name, people.columns[other])
        message = f"Where a participants file has no '{name}', its '{other}' is used."
        people.column_findings[name].append(Finding("participants", message, "note"))


def find_roles(people: People, *, needs_label: bool) -> None:
    """Fill in `people.roles`, but for the person and the side, which come last."""
    for role, typed in people.named.items() if people.strict else ():
        is_id = role == "person" and match_name(typed, people.id_columns)
        if people.resolve(typed) == FILE:
            people.columns[FILE] = people.values(FILE)
        if people.find(typed) is None and not is_id:
            mend = "Give a `participants` file that has it."
            raise InputError(
                f"`{role}` names '{typed}', and there is no such column",
                suggest(typed, people.columns) if people.columns else mend,
            )
    for role in SHARED_ROLES:
        names = people.candidates(role)
        if role == "label" and role not in people.named and not needs_label:
            names = [name for name in names if not is_continuous(people.texts(name))]
        if role == "age" and role not in people.named:
            names = [n for n in names if n != people.roles.get("label") and _is_numeric(people, n)]
        if role == "site" and not (role in people.named and names):
            names = [n for n in names if n != people.roles.get("label")]
            names = scanner_columns(people) or [n for n in names if not _numbers_people(people, n)]
        if names:
            people.roles[role] = people.require(names[0])


def _is_numeric(people: People, name: str) -> bool:
    """Whether most of a column's values are numbers or ranges."""
    texts = list(filter(None, people.texts(name)))
    ranges = read_ranges(texts)
    return sum(text in ranges for text in texts) * 2 > len(texts)


def _numbers_people(people: People, name: str) -> bool:
    """Whether a column such as `hospital_number` or `study_id` has a value for each person."""
    texts = list(filter(None, people.kept_texts(name)))
    return 2 * len(set(texts)) > max(len(texts), _FEWEST_NUMBERED)


def scanner_columns(people: People) -> list[str]:
    """The columns that tell where or on what a scan was made, the site first."""
    label = people.roles.get("label", "")
    names = [people.roles["site"]] if "site" in people.roles else []
    sites = evident("site", people.columns)
    for name in [*sites, *evident("batch", people.columns)]:
        levels = set(filter(None, people.kept_texts(name)))
        if name in (label, *names) or len(levels) < 2 or _numbers_people(people, name):
            continue
        # `cohort` may be patients and controls.
        groups = set(filter(None, people.texts(label))) if label else set()
        names_groups = any(control_likeness(v) == 2 or match_name(v, groups) for v in levels)
        if name in sites or not names_groups or levels <= set("0123456789"):
            names.append(name)
    return names


def harmonise(people: People) -> None:
    """Write equal values alike, so that no spelling tells which file or group a person is from."""
    _compare_codings(people)
    categories = dict.fromkeys(scanner_columns(people), "site")
    categories |= {name: role for role, name in people.roles.items() if role != "age"}
    for name, role in categories.items():
        if role != "sex" or people.columns[name].dtype == object:
            _respell(people, name, role)
        elif name == people.roles.get("label"):  # which is always text
            _respell(people, name, "label")
        people.faults.pop(name, None)
    if sex := people.roles.get("sex"):
        check_sexes(sex, people.kept_texts(sex))
    ids = {*people.candidates("person"), *evident("family", people.columns)}
    for name in [name for name in people.columns if name not in categories and name not in ids]:
        if name == people.roles.get("age"):
            _read_age(people, name)
        elif people.columns[name].dtype == object and name not in people.origins:
            _read_ranges(people, name)
        if people.columns[name].dtype == object and name not in people.faults:
            _respell(people, name, None)


def _compare_codings(people: People) -> None:
    """Find columns whose two values are 0 and 1 in one participants file, and 1 and 2 in another.

    The code would tell the files apart, and so may give the label away.
    """
    for name, values in people.columns.items() if len(people.files) > 1 else ():
        if values.dtype == object or name in people.origins:
            continue
        known = people.kept & ~np.isnan(values)
        codes = {file: set(values[known & rows]) for file, rows in people.files.items()}
        coded = {frozenset(own): file for file, own in codes.items() if len(own) == 2}
        if len(coded) < 2 or max(map(len, codes.values())) > 2:
            continue
        ways = listing(f"{min(own):g} and {max(own):g} in {file}" for own, file in coded.items())
        if name == people.roles.get("sex"):
            raise InputError(
                f"the participants files code '{name}' differently: {ways}",
                "Write the sexes alike in all of them, or say what each code means with a `map` "
                "under [columns].",
            )
        if name not in (people.roles.get("label"), *scanner_columns(people)):
            message = f"The participants files seem to code '{name}' differently."
            people.column_findings[name].append(Finding("participants", message, detail=ways))


def _respell(people: People, name: str, role: str | None) -> None:
    texts = people.texts(name)
    if role not in ("label", "site"):
        unknown = set(filter(is_unknown, set(filter(None, texts))))
        texts = [None if text in unknown else text for text in texts]
    spelling = commonest_spellings(texts, role)
    people.columns[name] = np.array([spelling.get(text or "") for text in texts], object)
    if changed := [f"'{old}' as '{new}'" for old, new in spelling.items() if old != new]:
        message = f"In '{name}', values that differ only in spelling are read as one."
        people.column_findings[name].append(
            Finding("spelling", message, "note", detail=listing(changed))
        )


def _read_age(people: People, name: str) -> None:
    given = ~pd.isna(people.columns[name])
    _record_bins(people, name)
    people.columns[name] = ages = people.numbers(name)
    people.faults.pop(name, None)
    findings = people.column_findings[name]
    if subjects := tuple(people.subjects[people.kept & given & np.isnan(ages)]):
        message = f"In '{name}', {counted(len(subjects), 'impossible age')} read as missing."
        findings.append(Finding("ages", message, subjects=subjects))
    if (ages > OLDEST).any():
        message = f"'{name}' runs past {OLDEST}, so it is not in years. It is used as it is."
        findings.append(Finding("ages", message))


def _read_ranges(people: People, name: str) -> None:
    """Put a column of ranges into common bins. Ages, such as that at onset, become numbers."""
    distinct = set(filter(None, people.columns[name][people.kept]))
    if not all(read_range(text) or is_unknown(text) for text in distinct):
        return
    ranges = read_ranges(distinct)
    if sum(low < high for low, high in ranges.values()) > _MOST_BINS:  # such as record numbers
        return
    bins = _record_bins(people, name)
    if "age" in words(name):
        people.columns[name] = people.numbers(name)
    elif bins:
        assigned = assign_bins(ranges, bins)
        people.columns[name] = np.array([assigned.get(t, t) for t in people.columns[name]], object)
    else:
        return
    people.faults.pop(name, None)


def _record_bins(people: People, name: str) -> Mapping[str, float]:
    if (bins := people.bins_of(name)) and people.strict:
        people.bins[name] = bins
        message = (
            f"'{name}' is given in ranges. All its values are put in the same "
            f"{counted(len(bins), 'bin')}, so that their spelling cannot tell the groups apart."
        )
        detail = listing((f"{text} = {value:g}" for text, value in bins.items()), 12)
        people.column_findings[name].append(Finding("bins", message, "note", detail=detail))
    return bins


def find_side(people: People) -> None:
    """Give the `side` role a column of "lh", "rh" and None."""
    for origin in people.candidates("side"):
        texts = people.kept_texts(people.require(origin))
        controls = (text for text in set(texts) if text and control_likeness(text))
        sides = read_sides(origin, texts, controls)
        name = origin
        if origin in people.roles.values():  # the groups keep their own names
            name = people.free_name("side")
            people.derive(name, sides, [origin])
        people.columns[name], people.roles["side"] = sides, name
