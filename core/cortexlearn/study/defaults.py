"""The methods that run where a study names none. Only defaults.toml names components."""

from __future__ import annotations

import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from cortexlearn._utils.names import match_name
from cortexlearn.study.settings import Sections, Study


class MethodSections(NamedTuple):
    """The sections of a study that set up the pipelines of one kind of target."""

    preprocess: Sections
    selectors: Sections
    estimators: Sections
    recommended: bool = False
    block_estimators: Mapping[str, Sequence[str]] = {}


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


def sections_in_effect(study: Study, heading: str) -> MethodSections:
    """The study's sections, with defaults for those that it leaves out."""
    steps, selectors, estimators = study.preprocess, study.selectors, getattr(study, heading)
    if selectors or estimators:
        plain = default_sections("plain", heading)
        steps = plain.preprocess if steps is None else steps
        return MethodSections(steps, selectors or plain.selectors, estimators or plain.estimators)
    default = default_sections("recommended", heading)
    joins = study.recommended_steps and steps != {}  # an empty [preprocess] is no step
    steps = _joined(steps or {}, default.preprocess if joins else {})
    return default._replace(preprocess=steps, recommended=True)


def _joined(own: Sections, recommended: Sections) -> Sections:
    """The study's steps in their order, and each other recommended one as late as can be."""
    used = {name: str(section.get("use", name)).split(":")[-1] for name, section in own.items()}
    same = {name: match_name(component, recommended) for name, component in used.items()}
    order, steps = list(recommended), Sections()
    lacking = [name for name in order if name not in same.values()]
    for name, section in own.items():
        earlier = order[: order.index(twin)] if (twin := same[name]) else []
        steps |= {
            step: recommended[step] for step in earlier if step in lacking and step not in own
        }
        steps[name] = section
    return steps | {step: recommended[step] for step in lacking if step not in own}
