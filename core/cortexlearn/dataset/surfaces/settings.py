"""The `[surfaces.NAME]` sections of a study file."""

from __future__ import annotations

from pathlib import Path
from typing import Annotated, TypeAlias

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from cortexlearn.anatomy.surfaces.mesh import HEMISPHERES, Hemisphere


def _fit_for_a_file(name: str) -> str:
    plain = all(character.isalnum() or character in "_-+. " for character in name)
    if not plain or not 0 < len(name) <= 100 or name.startswith("."):
        raise ValueError(
            "It names files, so use up to 100 letters, digits, spaces and the signs _.-+"
        )
    return name


FileName: TypeAlias = Annotated[str, AfterValidator(_fit_for_a_file)]


class SurfaceSettings(BaseModel):
    """Where one vertex-wise measure is, and on which mesh. Paths are relative to the study file."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    measure: FileName | None = None
    fwhm: float | None = Field(default=None, ge=0, le=50)
    template: Path | None = None
    mesh: dict[Hemisphere, Path] = {}
    lh: Path | None = None
    rh: Path | None = None
    order: Path | None = None

    @property
    def files(self) -> dict[Hemisphere, Path]:
        """Each hemisphere's stack or pattern. There are none if maps come from a SUBJECTS_DIR."""
        return {side: getattr(self, side) for side in HEMISPHERES if getattr(self, side)}
