"""Fitted state as JSON. Decoding builds only arrays, containers and features, and runs no code."""

from __future__ import annotations

import base64
from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import model_validator

from cortexlearn._utils.stored import Stored
from cortexlearn.anatomy.feature import Feature

_MOST_SPELT_OUT = 1000  # numbers in an array; digits for a cohort's rows would take gigabytes


class NotPlain(Exception):
    """A value is not made of numbers, text, arrays, features and the built-in containers."""


class Encoded(Stored):
    """A value whose shape only a component knows, such as its options or its fitted state."""

    content: Any

    @classmethod
    def of(cls, value: Any) -> Self:
        return cls(content=encode(value))

    @cached_property
    def value(self) -> Any:
        return decode(self.content)

    @model_validator(mode="after")
    def _check(self) -> Self:
        _ = self.value
        return self


def encode(value: Any) -> Any:
    """The JSON form of a value. Raises `NotPlain`."""
    if isinstance(value, np.generic) and value.dtype.kind in "biufU":
        return value.item()
    if value is None or type(value) in (bool, int, float, str):
        return value
    if type(value) is list:
        return [encode(item) for item in value]
    if type(value) is tuple:
        return {"tuple": [encode(item) for item in value]}
    if type(value) is dict and all(isinstance(key, str) for key in value):
        return {"dict": {key: encode(item) for key, item in value.items()}}
    if type(value) is Feature:
        return {"feature": vars(value)}
    if type(value) is np.ndarray and value.dtype == float and value.size > _MOST_SPELT_OUT:
        packed = base64.b64encode(np.ascontiguousarray(value, "<f8").data).decode()
        return {"doubles": packed, "shape": list(value.shape)}
    if type(value) is np.ndarray and value.dtype.kind in "biufUO":
        flat = value.ravel().tolist()
        items = encode(flat) if value.dtype == object else flat
        dtype = "U" if value.dtype.kind == "U" else value.dtype.str
        return {"array": items, "dtype": dtype, "shape": list(value.shape)}
    raise NotPlain(type(value).__name__)


def is_plain(value: Any) -> bool:
    """Whether `encode` can store the value."""
    try:
        encode(value)
    except NotPlain:
        return False
    return True


def decode(stored: Any) -> Any:
    """The value that `encode` was given."""
    match stored:
        case list():
            return [decode(item) for item in stored]
        case {"tuple": items}:
            return tuple(decode(items))
        case {"dict": items}:
            return {key: decode(item) for key, item in items.items()}
        case {"feature": fields}:
            return Feature(**fields)
        case {"doubles": packed, "shape": shape}:
            return np.frombuffer(base64.b64decode(packed), "<f8").reshape(shape).astype(float)
        case {"array": items, "dtype": dtype, "shape": shape}:
            values = decode(items) if dtype == "|O" else items
            return np.array(values, dtype=dtype).reshape(shape)
    return stored
