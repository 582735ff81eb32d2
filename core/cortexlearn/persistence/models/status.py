"""Why a scan gets no answer, and what the user can do about it."""

from __future__ import annotations

from enum import StrEnum


class Status(StrEnum):
    """The values of the column `status`. Where several reasons hold, the first is given."""

    MISSING = "spoilt measures: too many are missing"
    UNITS = "spoilt measures: wrong units"
    SWAPPED = "spoilt measures: hemispheres swapped"
    AGE = "age outside the training range"
    COVARIATE = "covariate outside the training range"
    SITE = "another scanner: unseen site"
    SCANNER = "another scanner: the batch differs"
    FAR = "measures far outside the training data"
    OK = "ok"

    @property
    def is_spoilt(self) -> bool:
        """Whether the measures are broken, so that not even `--as-is` answers."""
        return self in (Status.MISSING, Status.UNITS, Status.SWAPPED)

    @property
    def advice(self) -> str:
        """What to do, as a sentence."""
        adapt = (
            "Add ten or more healthy people from this scanner and name their group with "
            "--controls. --as-is answers anyway, often wrongly."
        )
        extrapolates = "Check its unit. The model was not validated there; --as-is answers anyway."
        return {
            Status.MISSING: "Check that each measure of both hemispheres is in the sources.",
            Status.UNITS: "Give them in the study's units; FreeSurfer's are mm, mm² and mm³.",
            Status.SWAPPED: "Check the orientation of the image, and the names of the columns.",
            Status.AGE: extrapolates,
            Status.COVARIATE: extrapolates,
            Status.SITE: adapt,
            Status.SCANNER: adapt,
            Status.FAR: "Inspect the reconstruction. --as-is answers anyway.",
            Status.OK: "",
        }[self]
