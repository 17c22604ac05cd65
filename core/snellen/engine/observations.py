"""Observations as JSON text, so that the journal never holds code. Arrays keep every bit."""

import base64
import json
from typing import Any

import numpy as np

_ARRAY = "__array__"


def encode(observation: Any) -> str:
    return json.dumps(observation, default=_from_numpy)


def decode(text: str) -> Any:
    return json.loads(text, object_hook=_to_numpy)


def _from_numpy(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray) and not value.dtype.hasobject:
        return {_ARRAY: [value.dtype.str, value.shape, base64.b64encode(value.tobytes()).decode()]}
    raise TypeError(f"an observation must be plain data and numpy arrays, but holds a {type(value).__name__}")


def _to_numpy(content: dict[str, Any]) -> Any:
    if _ARRAY not in content:
        return content
    dtype, shape, data = content[_ARRAY]
    return np.frombuffer(bytearray(base64.b64decode(data)), dtype).reshape(shape)
