"""Writing and reading the files of saved models."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from cortexlearn._utils.errors import InputError
from cortexlearn._utils.stored import Stored
from cortexlearn.persistence.models.base import Saved
from cortexlearn.persistence.models.migrations import from_version_2
from cortexlearn.persistence.models.scanners import Adaptation
from cortexlearn.plugin.catalogue import Catalogue
from cortexlearn.record.layout import MODELS
from cortexlearn.record.store import read_json

FORMAT_VERSION = 3


def write_model(model: Saved, path: Path) -> Path:
    """Write a model, as `*.private.json` if it holds data of single people. Gives its path."""
    path = path.with_suffix(".private.json") if model.is_private else path
    path.parent.mkdir(exist_ok=True)
    path.write_text(to_json(model), "utf-8")
    return path


def to_json(record: Stored) -> str:
    """A record with its format version, and a checksum that shows any later damage."""
    content = {"format_version": FORMAT_VERSION, **json.loads(record.model_dump_json())}
    return json.dumps(content | {"checksum": _checksum(content)})


def read_checked(path: Path) -> dict[str, Any]:
    """What `to_json` wrote, or a model of an earlier format in today's."""
    content = read_json(path, FORMAT_VERSION)
    if content["format_version"] < FORMAT_VERSION:
        try:
            return from_version_2(content)
        except (LookupError, TypeError, ValueError, AttributeError, RecursionError) as error:
            raise damaged(error).at(path) from None
    if content.pop("checksum", None) != _checksum(content):
        raise damaged("it has changed since it was written").at(path)
    return content


def read_models(
    folder: Path, kinds: Iterable[type[Saved]], catalogue: Catalogue
) -> dict[Path, Saved]:
    """The models of a results folder, or of a copy of its `models` folder."""
    home = folder / MODELS if (folder / MODELS).is_dir() else folder
    paths = sorted(home.glob("[0-9][0-9]*-*.json"))
    if not paths:
        raise InputError("there are no saved models here", "Name a finished run's --out.", folder)
    by_name = {kind.model_fields["kind"].default: kind for kind in kinds}
    models = {}
    for path in paths:
        content = read_checked(path)
        try:
            models[path] = by_name[content["kind"]].model_validate(content)
            models[path].check(catalogue)
        except InputError as error:
            raise error.at(path) from None
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            raise damaged(error).at(path) from None
    return models


def read_adaptation(path: Path) -> Adaptation:
    """The file that `--controls` wrote."""
    try:
        return Adaptation.model_validate(read_checked(path))
    except ValidationError:
        raise InputError("this is not an adaptation", "Make one with --controls.", path) from None


def damaged(cause: object) -> InputError:
    """The error for a model that is not as it was written."""
    if isinstance(cause, ValidationError):
        cause = cause.errors()[0]["msg"]
    text = repr(cause) if isinstance(cause, LookupError) else str(cause)
    return InputError(f"the file is damaged ({text:.150})", "Restore it, or make it again.")


def _checksum(content: Mapping[str, Any]) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
