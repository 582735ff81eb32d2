"""The sections of a study file that define its cohort."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, PlainSerializer, PlainValidator

from cortexlearn.dataset.sources.table import Source


def _source(value: Any) -> Any:
    if not isinstance(value, Source) or (isinstance(value, str) and not value.strip()):
        raise ValueError("should be the path of a file or folder")
    return value


def _as_written(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "<in memory>"


def _several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


_Source = Annotated[Source, PlainValidator(_source), PlainSerializer(_as_written, when_used="json")]


class DataSettings(BaseModel):
    """Where the scans and labels are. Paths are relative to the study file."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", arbitrary_types_allowed=True, coerce_numbers_to_str=True
    )

    sources: Annotated[tuple[_Source, ...], BeforeValidator(_several)] = ()
    participants: _Source | None = None
    id: str | None = None
    label: str | None = None
    person: str | None = None
    age: str | None = None
    sex: str | None = None
    site: str | None = None
    side: str | None = None
    mirror: tuple[tuple[str, str], ...] = ()
    atlas: str | None = None
    exclude: Annotated[tuple[str, ...], BeforeValidator(_several)] = ()

    @property
    def columns(self) -> dict[str, str]:
        """The columns that are named, by what they hold."""
        kinds = ("label", "person", "age", "sex", "site", "side")
        return {kind: getattr(self, kind) for kind in kinds if getattr(self, kind) is not None}


class CohortSettings(BaseModel):
    """All that a study says about who is in it."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    data: DataSettings
