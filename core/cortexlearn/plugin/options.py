"""A component's options: read from its target's signature, and checked against it."""

from __future__ import annotations

import inspect
import typing
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from cortexlearn._utils.errors import ComponentError, InputError
from cortexlearn._utils.phrases import suggest
from cortexlearn.plugin.components import Component, resolve

CONTEXT = frozenset({"seed", "feature_names", "features", "n_classes"})
"""Parameters that core fills in. They are not options."""

REQUIRED = inspect.Parameter.empty
_DATA_PARAMETERS = {"loader": 1, "selector": 2}
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Option:
    """A keyword parameter of a target. `default` is `REQUIRED` where it has none."""

    name: str
    default: Any
    annotation: Any


@lru_cache(maxsize=256)
def parameters(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    """A callable's parameters, cached because the engine asks in every split."""
    return inspect.signature(function).parameters


def named(function: Callable[..., Any], **context: Any) -> dict[str, Any]:
    """The part of `context` that `function` names."""
    names = parameters(getattr(function, "__func__", function))
    wanted = {name: value for name, value in context.items() if name in names}
    if "seed" in context and "random_state" in names:  # scikit-learn's word for it
        wanted["random_state"] = context["seed"]
    return wanted


def load_target(component: Component) -> Callable[..., Any]:
    """The component's callable, or an error that names the component."""
    try:
        return resolve(component.target)
    except (Exception, SystemExit) as error:
        raise ComponentError(
            f"The {component.kind} '{component.name}' cannot be loaded: {error!r}. "
            "Install what it needs, or tell its authors."
        ) from error


def options_of(component: Component) -> dict[str, Option]:
    """The options that a component takes, in the order of its signature."""
    return dict(_options(load_target(component), component.kind))


@lru_cache(maxsize=256)
def _options(target: Callable[..., Any], kind: str) -> Mapping[str, Option]:
    try:
        annotated = target.__init__ if inspect.isclass(target) else target
        hints = typing.get_type_hints(annotated, include_extras=True)
    except (NameError, TypeError):  # annotations that exist only for type checkers
        hints = {}
    own = list(parameters(target).values())[_DATA_PARAMETERS.get(kind, 0) :]
    return {
        parameter.name: Option(parameter.name, parameter.default, hints.get(parameter.name, Any))
        for parameter in own
        if parameter.kind not in _VARIADIC and parameter.name not in CONTEXT
    }


def check_options(component: Component, given: Mapping[str, Any]) -> dict[str, Any]:
    """`given`, checked and with defaults filled in. Raises `InputError`."""
    options = options_of(component)
    owner = f"the {component.kind} '{component.name}'"
    takes_any = any(
        parameter.kind is inspect.Parameter.VAR_KEYWORD
        for parameter in parameters(load_target(component)).values()
    )
    for name in given:
        hint = suggest(name, options) if name not in options else ""
        if hint and (not takes_any or hint.startswith("Did you")):
            raise InputError(f"{owner} has no option '{name}'", hint)
    checked = dict(given)
    for name, option in options.items():
        if name in given:
            checked[name] = _check_value(option, given[name], owner)
        elif option.default is REQUIRED:
            raise InputError(f"{owner} needs the option '{name}'", f"Add `{name} = ...`.")
        elif name != "random_state":  # left out, so that the study's seed reaches it
            checked[name] = option.default
    return checked


def _check_value(option: Option, value: Any, owner: str) -> Any:
    if option.annotation is Any:
        return value
    from pydantic import ValidationError  # not at the top: `cortex plugins` does not need it

    try:
        return _validator(option.annotation)(value)
    except ValidationError as error:
        rules = dict.fromkeys(
            fault["msg"].removeprefix("Input should be ") for fault in error.errors()
        )
        raise InputError(
            f"the option '{option.name}' of {owner} cannot be {value!r}",
            f"It should be {', or '.join(rules)}.",
        ) from None


@lru_cache(maxsize=256)
def _validator(annotation: Any) -> Callable[[Any], Any]:
    from pydantic import PydanticUserError, TypeAdapter

    try:
        return TypeAdapter(annotation).validate_python
    except PydanticUserError:  # a type of the plugin's own: the plugin checks it
        return lambda value: value
