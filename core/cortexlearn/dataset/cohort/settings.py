"""The sections of a study file that define its cohort."""

from __future__ import annotations

from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeAlias, get_args

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    FiniteFloat,
    PlainSerializer,
    PlainValidator,
    model_validator,
)

from cortexlearn._utils.phrases import suggest
from cortexlearn.dataset.cohort.conditions import Condition
from cortexlearn.dataset.sources.table import Source

Role: TypeAlias = Literal["label", "person", "age", "sex", "site", "side"]


def _source(value: Any) -> Any:
    if not isinstance(value, Source) or (isinstance(value, str) and not value.strip()):
        raise ValueError("should be the path of a file or folder")
    return value


def _as_written(source: Source) -> str:
    return str(source) if isinstance(source, str | Path) else "<in memory>"


def _several(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


def _none_as_empty(value: Any) -> Any:
    return () if value is None else value


_Source = Annotated[Source, PlainValidator(_source), PlainSerializer(_as_written, when_used="json")]
_Sources = Annotated[tuple[_Source, ...], BeforeValidator(_several)]
_Condition = Annotated[
    Condition, PlainValidator(Condition.parse), PlainSerializer(Condition.as_written, Any)
]
_Conditions = Annotated[dict[str, _Condition], Field(min_length=1)]


class _Section(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        arbitrary_types_allowed=True,
        coerce_numbers_to_str=True,
        serialize_by_alias=True,
    )


class DataSettings(_Section):
    """`[data]`: where the scans and participants are. Paths are relative to the study file."""

    sources: _Sources = ()
    participants: Annotated[_Sources, BeforeValidator(_none_as_empty)] = ()
    id: str | None = None
    label: str | None = None
    person: str | None = None
    age: str | None = None
    sex: str | None = None
    site: str | None = None
    side: str | None = None
    mirror: tuple[tuple[str, str], ...] = ()
    where: dict[str, _Condition] = {}
    atlas: str | None = None
    names: dict[str, str] = {}
    exclude: Annotated[tuple[str, ...], BeforeValidator(_several)] = ()

    @property
    def roles(self) -> dict[Role, str]:
        """The columns that are named, by what they hold."""
        return {role: name for role in get_args(Role) if (name := getattr(self, role)) is not None}


class DerivedColumn(_Section):
    """An entry of `[columns]`."""

    origin: str = Field(alias="from")
    map: _Conditions | None = None
    bins: Annotated[tuple[FiniteFloat, ...], Field(min_length=1)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, written: object) -> object:
        keys = ("from", "map", "bins")
        if not isinstance(written, dict):
            raise ValueError('Write it as { from = "COLUMN", map = { NAME = [VALUES] } }')
        for key in written.keys() - keys:
            raise ValueError(f"'{key}' is not a key here. {suggest(str(key), keys).rstrip('.')}")
        return written

    @model_validator(mode="after")
    def _check_bins(self) -> Self:
        if (self.map is None) == (self.bins is None):
            raise ValueError("Give either `map` or `bins`")
        if any(low >= high for low, high in pairwise(self.bins or ())):
            raise ValueError("List the edges of `bins` in rising order")
        return self


class CohortSettings(_Section):
    """All that a study says about who is in it: `[data]`, `[columns]` and `[groups]`."""

    data: DataSettings
    columns: dict[str, DerivedColumn] = {}
    groups: dict[str, _Conditions] = {}
