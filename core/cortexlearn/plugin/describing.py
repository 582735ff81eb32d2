"""A component's options in words, with values as a study file spells them."""

from __future__ import annotations

import json
from collections.abc import Iterable
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from cortexlearn.plugin.components import Component, Estimator, Loader
from cortexlearn.plugin.options import REQUIRED, options_of

_WORDS = {bool: "true or false", int: "whole number", float: "number", str: "text", Any: ""}
_BOUNDS = {"gt": ">", "ge": ">=", "lt": "<", "le": "<="}


def describe_options(component: Component) -> list[dict[str, str]]:
    """A row for each option: its name, its default, what it takes and an estimator's grid."""
    if isinstance(component, Loader):  # core fills in its parameters from [data]
        return []
    rows = {
        name: {
            "option": name,
            "default": "required" if option.default is REQUIRED else _spelt(option.default),
            "takes": _takes(option.annotation),
        }
        for name, option in options_of(component).items()
    }
    grid = component.grid if isinstance(component, Estimator) else {}
    for name in [*rows, *grid] if grid else ():
        row = rows.setdefault(name, {"option": name, "default": "", "takes": ""})
        row["grid"] = _spelt(list(grid[name])) if name in grid else ""
    return list(rows.values())


def _spelt(value: object) -> str:
    return "unset" if value is None else json.dumps(value, default=_plain, ensure_ascii=False)


def _plain(value: Any) -> object:
    return value.tolist() if hasattr(value, "tolist") else getattr(value, "__name__", repr(value))


def _takes(annotation: Any) -> str:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        bounds = [
            f"{sign} {getattr(mark, bound)}"
            for mark in parts[1:]
            for bound, sign in _BOUNDS.items()
            if getattr(mark, bound, None) is not None
        ]
        return f"{_takes(parts[0])} {' and '.join(bounds)}".rstrip()
    if origin is Literal:
        return ", ".join(map(_spelt, parts))
    if origin in (Union, UnionType):
        return ", ".join(dict.fromkeys(_takes(part) for part in parts if part is not NoneType))
    if isinstance(origin, type) and issubclass(origin, Iterable):
        return "table" if hasattr(origin, "items") else "list"
    return _WORDS.get(annotation, getattr(annotation, "__name__", ""))
