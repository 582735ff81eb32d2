"""The one way in which commands write files.

cortex replaces or removes only a file that it wrote and that is unchanged since, and never one
that the command reads. It knows its own files by a hidden receipt, which lists their SHA-256.
"""

from __future__ import annotations

import hashlib
import json
import os
import shutil
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.phrases import listing
from cortexlearn.io.permissions import limiting_groups, restrict

_RECEIPT_VERSION = 1


class WriteError(InputError):
    """The system refused a write, as on a full disk."""


@contextmanager
def writing(out: Path) -> Iterator[None]:
    """Make the folders above `out`, and explain a failure to write there."""
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        yield
    except OSError as error:
        cause = f"it cannot be written ({error.strerror or error})"
        raise WriteError(cause, "Choose another --out.", out) from error


@dataclass(frozen=True)
class Output:
    """Files in `folder` that are written together, and that replace their earlier versions.

    `name`, such as "import-features.parquet", tells them from other outputs in the folder. `reads`
    are the files and folders that the command reads: none is replaced, and no new file is more
    readable than any of them. Files are named relative to `folder`, with forward slashes.
    """

    folder: Path
    name: str
    reads: Collection[Path] = ()

    @property
    def receipt(self) -> Path:
        return self.folder / f".cortex-{self.name}.json"

    @cached_property
    def groups(self) -> set[int | None]:
        """The groups that reading the inputs is limited to."""
        return limiting_groups(self.reads, self.folder)

    def written(self) -> dict[str, list[str]]:
        """The files in the receipt, each with the hashes that it may have."""
        try:
            files = json.loads(self.receipt.read_bytes())["files"].items()
            return {name: [*hashes] for name, hashes in files if _stays_inside(name)}
        except (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return {}  # without a receipt, every file counts as the user's

    def check(self, names: Iterable[str], new: Mapping[str, str] | None = None) -> None:
        """Raise `InputError` unless these files may be written. Call it before long work.

        `new` has the hashes of the new files, since one that would not change is not in the way.
        """
        written, names = self.written(), sorted(set(names))
        if read := [name for name in names if self._is_read(name)]:
            cause = f"the command reads {listing(read)}, which its output would replace"
            raise InputError(cause, "Choose another --out.", self.folder.absolute())
        hashes = {name: [*written.get(name, ()), (new or {}).get(name, "")] for name in names}
        if taken := [name for name in names if not self._is_free(name, hashes[name])]:
            changed = [name for name in taken if name in written]
            own = [name for name in taken if name not in written]
            causes = [
                *[f"{listing(changed)} changed after cortex wrote it"] * bool(changed),
                *[f"this command has no record of writing {listing(own)}"] * bool(own),
            ]
            mend = "Such files are never overwritten: move or delete them, or choose another --out."
            raise InputError(", and ".join(causes), mend, self.folder.absolute())

    def adopt(self, names: Iterable[str], changed: Iterable[str] = ()) -> None:
        """Enter files in the receipt as they are now, and others as changed by the user."""
        hashes = {name: [_hash(self.folder / name)] for name in names}
        self._save_receipt(self.written() | {name: [] for name in changed} | hashes)

    @contextmanager
    def publishing(
        self,
        *,
        last: str | None = None,
        outdates: Callable[[str], bool] = lambda name: True,
        remember: bool = True,
    ) -> Iterator[Path]:
        """An empty folder to write in. Its files move into place if the block ends well.

        Earlier files that are not written again are removed, if `outdates` says so. The file
        `last` goes first and comes back last, so that its presence shows a complete output.
        Without `remember` no receipt is left, and the files are the user's from then on.
        """
        prefix = f"{self.receipt.name}-draft-"
        with writing(self.folder):
            self.folder.mkdir(exist_ok=True)
            for left in self.folder.iterdir():  # by a process that was killed
                if left.name.startswith(prefix):
                    shutil.rmtree(left, ignore_errors=True)
            with TemporaryDirectory(prefix=prefix, dir=self.folder) as scratch:
                yield Path(scratch)
                self._move_in(Path(scratch), last, outdates, remember)

    def _move_in(
        self, draft: Path, last: str | None, outdates: Callable[[str], bool], remember: bool
    ) -> None:
        files = {p.relative_to(draft).as_posix(): p for p in draft.rglob("*") if p.is_file()}
        new, old = {name: _hash(path) for name, path in files.items()}, self.written()
        self.check(new, new)
        restrict(files.values(), self.groups)
        stale = {name for name in old if name not in new and outdates(name)}
        kept = {name for name in stale if self._is_read(name) or not self._is_free(name, old[name])}
        if remember:  # both versions, so that a stop half way leaves no file unaccounted for
            self._save_receipt(old | {name: [*old.get(name, ()), new[name]] for name in new})
        for name in [last] * (last in new) + sorted(stale - kept):
            (self.folder / str(name)).unlink(missing_ok=True)
        for name in sorted(new, key=lambda name: name == last):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            files[name].replace(self.folder / name)
        if remember:
            others = {name: old[name] for name in old.keys() - (stale - kept)}
            self._save_receipt(others | {name: [new[name]] for name in new})
        if kept:
            warnings.warn(
                f"{self.folder}: kept {listing(sorted(kept))}, which you changed or this command "
                "reads. It is from earlier results, and does not describe the new ones.",
                stacklevel=2,
            )

    def _save_receipt(self, files: Mapping[str, list[str]]) -> None:
        with TemporaryDirectory(prefix=f"{self.receipt.name}-draft-", dir=self.folder) as scratch:
            content = {"format_version": _RECEIPT_VERSION, "files": files}
            (draft := Path(scratch, "receipt")).write_text(json.dumps(content, sort_keys=True))
            restrict([draft], self.groups)  # a file's name can hold a subject's id
            draft.replace(self.receipt)

    def _is_free(self, name: str, hashes: Collection[str]) -> bool:
        """Whether nothing is there but an empty file, or a file with one of these hashes."""
        path = self.folder / name
        between = [self.folder / above for above in Path(name).parents[:-1]]
        if any(step.is_symlink() for step in (path, *between)) or any(map(Path.is_file, between)):
            return False
        if not path.is_file():
            return not path.exists()
        return not path.stat().st_size or _hash(path) in hashes

    def _is_read(self, name: str) -> bool:
        path = self.folder / name
        return path.exists() and not self._read.isdisjoint(map(_identity, (path, path.parent)))

    @cached_property
    def _read(self) -> set[tuple[int, int]]:
        return {_identity(path) for path in self.reads if path.exists()}


def _identity(path: Path) -> tuple[int, int]:
    """The same for every link to a file, and for every spelling of its path."""
    state = path.stat()
    return state.st_dev, state.st_ino


def _stays_inside(name: str) -> bool:
    return not Path(name).anchor and os.pardir not in Path(name).parts


def _hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
