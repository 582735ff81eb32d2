"""The `[maps.NAME]` sections of a study file."""

from __future__ import annotations

from enum import StrEnum
from typing import Annotated, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator


class Correction(StrEnum):
    """How a map's p values are corrected for the number of vertices or regions."""

    NONE = "none"
    FDR = "fdr"
    MAX_T = "max-t"
    CLUSTER = "cluster"
    TFCE = "tfce"

    @property
    def permutes(self) -> bool:
        """Whether it needs permutations."""
        return self not in (Correction.NONE, Correction.FDR)


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


def _pair(value: object) -> object:
    if value is not None and not (isinstance(value, list | tuple) and len(value) == 2):
        raise ValueError('Name a contrast and a column, as in ["left", "age"]')
    return value


def _fold(value: object) -> object:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


class MapSettings(BaseModel):
    """One question, asked at every vertex or region. What is None takes a default from the data."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    contrast: str | None = None
    slope: str | None = None
    interaction: Annotated[tuple[str, str] | None, BeforeValidator(_pair)] = None
    features: Annotated[list[str], BeforeValidator(_as_list), Field(min_length=1)] | None = None
    covariates: Annotated[list[str], BeforeValidator(_as_list)] | None = None
    correction: Annotated[Correction, BeforeValidator(_fold)] = Correction.TFCE
    threshold: float = Field(default=0.01, gt=0, le=0.5)
    permutations: int = Field(default=5000, ge=20, le=100_000)

    @model_validator(mode="after")
    def _one_question(self) -> Self:
        if [self.contrast, self.slope, self.interaction].count(None) < 2:
            raise ValueError("Give only one of `contrast`, `slope` and `interaction`")
        return self
