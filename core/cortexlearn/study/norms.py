"""The `[norms]` section of a study file."""

from __future__ import annotations

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

_Names = Annotated[
    list[str],
    BeforeValidator(lambda value: value if isinstance(value, list | tuple) else [value]),
    Field(min_length=1),
]


class NormSettings(BaseModel):
    """The groups that are normal, and the features to describe. None takes a default."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    reference: _Names | None = None
    features: _Names | None = None
