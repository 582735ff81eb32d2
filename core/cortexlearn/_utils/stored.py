"""Typed records that hold arrays and are stored as JSON, so that reading one runs no code."""

from __future__ import annotations

import base64
from typing import Annotated, Any, TypeAlias

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from cortexlearn._utils.arrays import Array


def _unpack(value: Any) -> Array:
    if isinstance(value, np.ndarray):
        return value
    match value:
        case [str(dtype), list(shape), str(packed)] if dtype[1:2] in ("b", "i", "u", "f"):
            try:
                return np.frombuffer(base64.b64decode(packed), dtype).reshape(shape)
            except TypeError as error:
                raise ValueError(error) from None
    raise ValueError("it should be an array of numbers")


def _pack(array: Array) -> tuple[str, tuple[int, ...], str]:
    return array.dtype.str, array.shape, base64.b64encode(array.tobytes()).decode()


StoredArray: TypeAlias = Annotated[
    Array, PlainValidator(_unpack), PlainSerializer(_pack, when_used="json")
]
"""Numbers, stored as their dtype, their shape and their bytes in Base64. Read-only once read."""


class Stored(BaseModel):
    """The base of such records."""

    model_config = ConfigDict(frozen=True, ser_json_inf_nan="constants", defer_build=True)
