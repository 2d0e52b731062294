"""Components as plain data: their registered names and their options. Never pickle."""

from __future__ import annotations

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from alframe import registry
from alframe.errors import ArgumentError

DIGEST_ABOVE = 10_000  # numbers


def describe(value: Any, *, digest: bool = False) -> Any:
    """JSON data for a component. An option is read from the attribute of the same name.

    With `digest`, the data only has to tell components apart: large arrays become hashes, and
    what JSON cannot hold becomes the name of its type.
    """
    if kind := registry.kind_of(type(value)):
        options = describe(registry.options_of(value), digest=digest)
        return {"kind": kind, "name": registry.name_of(value), "options": options}
    if isinstance(value, np.ndarray | np.generic):
        if digest and value.size > DIGEST_ABOVE and value.dtype.kind != "O":
            return hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
        return describe(value.tolist(), digest=digest)
    if isinstance(value, Mapping):
        return {str(key): describe(item, digest=digest) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [describe(item, digest=digest) for item in value]
    if value is None or isinstance(value, str | int | float):
        return value
    if digest:
        return type(value).__name__
    raise ArgumentError(f"an option of type {type(value).__name__} cannot be saved as JSON")


def rebuild(data: Any) -> Any:
    """The inverse of `describe`. It builds installed components and nothing else."""
    if isinstance(data, list):
        return [rebuild(item) for item in data]
    if not isinstance(data, dict):
        return data
    if data.keys() == {"kind", "name", "options"} and isinstance(data["kind"], str):
        options = {name: rebuild(value) for name, value in data["options"].items()}
        return registry.installed().build(data["kind"], data["name"], options)
    return {key: rebuild(item) for key, item in data.items()}
