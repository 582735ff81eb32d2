"""The methods that run where a study names none. Only defaults.toml names components."""

from __future__ import annotations

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cortexlearn.study.settings import Sections, Study


class MethodSections(NamedTuple):
    """The sections of a study that set up the pipelines of one kind of target."""

    preprocess: Sections
    selectors: Sections
    estimators: Sections


@cache
def _defaults() -> dict[str, Any]:
    return tomllib.loads(Path(__file__).with_name("defaults.toml").read_text("utf-8"))


def default_sections(name: str, heading: str) -> MethodSections:
    """The defaults called `name`, for the estimators under `heading`, such as `classifiers`."""
    return MethodSections(**_defaults()[heading][name])


def block_steps() -> dict[str, Sections]:
    """The steps of those blocks that do not take the study's."""
    steps: dict[str, Sections] = _defaults()["blocks"]
    return steps


def is_recommended(study: Study, heading: str) -> bool:
    """Whether the study names no method that applies to the estimators under `heading`."""
    return study.preprocess is None and not study.selectors and not getattr(study, heading)


def sections_in_effect(study: Study, heading: str) -> MethodSections:
    """The study's sections, with defaults for those that it leaves out."""
    selectors, estimators = study.selectors, getattr(study, heading)
    default = default_sections("plain" if selectors or estimators else "recommended", heading)
    return MethodSections(
        default.preprocess if study.preprocess is None else study.preprocess,
        selectors or default.selectors,
        estimators or default.estimators,
    )
