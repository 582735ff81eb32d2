"""Reads the user's sources into one feature table, each through the loader that recognises it."""

from __future__ import annotations

import glob
import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from cortexlearn._utils.errors import ComponentError, InputError
from cortexlearn._utils.names import match_name
from cortexlearn._utils.phrases import counted, listing, nearest
from cortexlearn.anatomy.atlases import atlas_name
from cortexlearn.anatomy.spellings import describe_column
from cortexlearn.dataset.findings import Exclusion, Finding
from cortexlearn.dataset.sources.columns import tabulate
from cortexlearn.dataset.sources.consistency import apply_exclusions, check_joined, keep_atlas
from cortexlearn.dataset.sources.merge import merge_tables
from cortexlearn.dataset.sources.roles import choose_features
from cortexlearn.dataset.sources.table import FeatureTable, Source
from cortexlearn.dataset.sources.units import check_ranges, check_same_units
from cortexlearn.io.limits import check_size
from cortexlearn.io.records import Records
from cortexlearn.plugin.catalogue import Catalogue, Entry
from cortexlearn.plugin.components import resolve
from cortexlearn.plugin.options import load_target, named

_NEVER_TABLES = re.compile(
    r"(README|LICEN[SC]E|CHANGES).*|.*\.(json|md|toml|log|py|r|sh|html|pdf|png|jpg|docx|pptx|zip)",
    re.IGNORECASE,
)
_SYSTEM_FILES = re.compile(r"(\.|~\$).*|Thumbs\.db|desktop\.ini|Icon\r|__MACOSX", re.IGNORECASE)


def read_sources(
    sources: Source | Sequence[Source],
    *,
    catalogue: Catalogue,
    base: Path = Path(),
    atlas: str | None = None,
    id: str | None = None,
    names: Mapping[str, str] | None = None,
    exclude: Collection[str] = (),
    covariates: Collection[str] = (),
    skip: Collection[Path] = (),
    checks_units: bool = True,
) -> FeatureTable:
    """Read folders, files, globs and DataFrames into one table, sorted by id and by column.

    `names` maps a column's name as written to the name to read in its place. `covariates` lists
    columns that must not become features. `skip` holds files, such as the participants', that a
    folder or glob may cover but that are not sources. A caller that judges each scan's units
    itself turns `checks_units` off.
    """
    atlas = atlas_name(atlas) if atlas else None
    context: dict[str, Any] = {"atlas": atlas, "id": id, "covariates": tuple(covariates)}
    context["column_names"] = names = dict(names or {})
    tables, loaders, swept_up = [], {}, set()
    for source in [sources] if isinstance(sources, Source) else sources:
        if not isinstance(source, str | Path):
            tables.append(("the table in memory", _as_table(source, context)))
            continue
        for path, entry in _expand(source, base, catalogue, {p.resolve() for p in skip}):
            table = _load(entry, path, context, exclude)
            tables.append((str(path), table))
            loaders[entry.qualified_name] = entry
            if path != base / source:
                swept_up.add(str(path))
    tables = _without_strays(tables, swept_up)
    if checks_units:
        for name, table in tables:
            with reading(Path(name)):
                check_ranges(table)
        check_same_units(tables)
    merged = merge_tables(keep_atlas(tables, atlas))
    check_joined(tables, merged)
    merged = choose_features(apply_exclusions(merged, exclude), covariates)
    regions = {feature.region for feature in merged.features.values()} - {None}
    meant = {old: describe_column(new) for old, new in names.items()}
    if unused := [
        old for old, f in meant.items() if f.name not in merged.features and f.region not in regions
    ]:
        message = f"No source has the columns that `names` lists as {listing(unused)}."
        merged = merged.noting(Finding("columns", message))
    return replace(merged, sources=_hashes(tables), loaders=tuple(loaders.values()))


def matching_paths(source: str | Path, base: Path) -> list[Path]:
    """The file or folder that a source names, or all that it matches as a glob."""
    path = base / Path(source).expanduser()
    if path.exists():
        return [path]
    pattern = str(Path(source).expanduser())
    found = sorted(glob.glob(pattern, root_dir=base, recursive=True))  # noqa: PTH207
    if not found:
        beside = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
        near = nearest(path.name, beside)
        cause = (
            "no file matches" if glob.has_magic(pattern) else "the file or folder does not exist"
        )
        raise InputError(cause, f"Did you mean '{near}'?" if near else "Check the path.", path)
    return [base / name for name in found]


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Give every input error that is raised inside this block `path` as its file."""
    try:
        yield
    except InputError as error:
        raise error.at(path) from None
    except OSError as error:
        cause = f"it cannot be read ({error.strerror or error})"
        raise InputError(cause, "Check its path and permissions.", error.filename or path) from None


def _expand(
    source: str | Path, base: Path, catalogue: Catalogue, skip: set[Path]
) -> Iterator[tuple[Path, Entry[Any]]]:
    paths = matching_paths(source, base)
    for path in paths:
        stray = _SYSTEM_FILES.fullmatch(path.name) or not path.exists()  # such as a broken link
        if len(paths) > 1 and (stray or path.resolve() in skip):
            continue
        with reading(path):
            if entry := loader_for(path, catalogue):
                yield path, entry
                continue
            inside = sorted(filter(_may_be_table, path.iterdir())) if path.is_dir() else []
            found = [(p, loader_for(p, catalogue)) for p in inside if p.resolve() not in skip]
            if not any(entry for _, entry in found):
                raise _unrecognised(path, catalogue)
            yield from ((file, entry) for file, entry in found if entry)


def _may_be_table(path: Path) -> bool:
    other = _SYSTEM_FILES.fullmatch(path.name) or _NEVER_TABLES.fullmatch(path.name)
    return path.is_file() and not other


def _unrecognised(path: Path, catalogue: Catalogue) -> InputError:
    if path.is_dir():
        mend = "Name a SUBJECTS_DIR, whose subjects each have a `stats` folder, or a table."
        return InputError("the folder holds no FreeSurfer subjects and no tables", mend)
    if not path.stat().st_size:
        return InputError("the file is empty", "Copy or save it again.")
    names = listing(entry.name for entry in catalogue.of_kind("loader"))
    return InputError(f"no loader recognises the file (tried {names})", "Save it as CSV.")


def loader_for(path: Path, catalogue: Catalogue) -> Entry[Any] | None:
    """The loader of the highest priority that recognises a file or folder, if any does."""
    if path.is_file():
        check_size(path)
    # At equal priority a lab's loader is likelier to be meant than a built-in.
    ranked = sorted(catalogue.of_kind("loader"), key=lambda e: (-e.component.priority, e.built_in))
    for entry in ranked:
        try:
            if resolve(entry.component.recognises)(path):
                return entry
        except Exception:
            if entry.built_in:  # another lab's loader must not stop files that are not its own
                raise
    return None


def call_loader(entry: Entry[Any], path: Path, **context: Any) -> FeatureTable | pd.DataFrame:
    """What a loader returns for a path, given those of the `context` that it asks for."""
    target = load_target(entry.component)
    with reading(path):
        try:
            loaded = target(path, **named(target, **context))
        except (InputError, OSError):
            raise
        except Exception as error:
            raise ComponentError(
                f"The loader '{entry.name}' failed on {path}: {error!r}"
            ) from error
        if not isinstance(loaded, FeatureTable | pd.DataFrame):
            raise ComponentError(
                f"The loader '{entry.name}' must return a FeatureTable or a DataFrame; "
                f"got {type(loaded).__name__}."
            )
    return loaded


def _load(
    entry: Entry[Any], path: Path, context: dict[str, Any], exclude: Collection[str]
) -> FeatureTable:
    with reading(path):
        loaded = call_loader(entry, path, exclude=tuple(exclude), **context)
        if named(load_target(entry.component), column_names=None):  # it has applied them
            context = context | {"column_names": {}}
        table = _as_table(loaded, context, path.name)
        faults = {name: fault.at(path) for name, fault in table.faults.items()}
        table = replace(table, faults=faults, paths=table.paths or (path.absolute(),))
        if path.is_file():
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
            return replace(table, sources={path.name: digest})
    return table


def _as_table(
    loaded: FeatureTable | pd.DataFrame, context: dict[str, Any], *titles: str
) -> FeatureTable:
    if not isinstance(loaded, FeatureTable):
        return tabulate(replace(Records.from_frame(loaded), titles=titles), **context)
    frame = loaded.frame.rename_axis("subject")
    if (
        frame.index.inferred_type in ("string", "empty")
        and frame.index.is_unique
        and set(frame.columns.tolist()) == set(loaded.features)
        and all(dtype == "float64" or dtype.kind == "O" for dtype in set(frame.dtypes))
        and not any(match_name(name, loaded.features) for name in context["column_names"])
    ):
        return replace(loaded, frame=frame)
    # A table put together by hand gets the conversions and checks of a plain DataFrame.
    context = {**context, "id": "subject", "features": loaded.features}
    table = tabulate(Records.from_frame(frame), **context)
    return replace(loaded, frame=table.frame, features=table.features, faults=table.faults)


def _without_strays(
    tables: list[tuple[str, FeatureTable]], swept_up: set[str]
) -> list[tuple[str, FeatureTable]]:
    """Drop the files that a folder or glob covered and that share no id with the brain measures."""
    if not swept_up:
        return tables
    scans = {s for _, t in tables if t.has_anatomy for s in t.frame.index}
    strays = [
        name
        for name, table in tables
        if scans and name in swept_up and table.features and scans.isdisjoint(table.frame.index)
    ]
    kept = [(name, table) for name, table in tables if name not in strays]
    if strays:
        message = f"Passed over {counted(len(strays), 'table')} with no scan's id or measures."
        note = Finding("sources", message, "note", detail=listing(Path(s).name for s in strays))
        rows = [
            subject for name, table in tables if name in strays for subject in table.frame.index
        ]
        listed = [Exclusion(subject, "in a table with no measures") for subject in rows]
        name, first = kept[0]
        kept[0] = name, replace(first.noting(note), exclusions=(*first.exclusions, *listed))
    return kept


def _hashes(tables: Iterable[tuple[str, FeatureTable]]) -> dict[str, str]:
    """Each source's SHA-256 by its name, which is numbered if several sources share it."""
    hashes: dict[str, str] = {}
    for name, digest in sorted({pair for _, table in tables for pair in table.sources.items()}):
        hashes[f"{name} ({len(hashes) + 1})" if name in hashes else name] = digest
    return hashes
