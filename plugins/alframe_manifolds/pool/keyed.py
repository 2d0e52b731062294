"""Rows that are not short vectors of numbers. A point is then a key made from a row's content.

Journals hold these keys, so the way in which they are made must never change.
"""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, Self

import numpy as np

from alframe.geometry import Array

LOW = 2**52  # a key is two whole numbers from here to twice this, which float64 holds exactly


def keys_of(contents: Iterable[bytes]) -> Array:
    digests = b"".join(hashlib.blake2b(row, digest_size=16).digest() for row in contents)
    return np.asarray(np.frombuffer(digests, "<u8").reshape(-1, 2) % LOW + LOW, dtype=float)


def as_keys(data: Any) -> Array | None:
    """The keys that these are, one a row, or None if they are the user's rows."""
    if isinstance(data, list | tuple) and data:
        if not all(isinstance(item, float | list | np.ndarray) for item in data):
            return None
        try:
            data = np.array(data, dtype=float)
        except (TypeError, ValueError):
            return None
    if not (isinstance(data, np.ndarray) and data.dtype == float and data.shape[-1:] == (2,)):
        return None
    return data.reshape(-1, 2) if ((data >= LOW) & (data < 2 * LOW)).all() else None


class Keyed(ABC):
    """The rows behind a pool's keys, by position."""

    what: str
    """Why they are not plain numbers, to follow "this pool has"."""

    width: int

    @abstractmethod
    def keys(self) -> Array: ...

    @abstractmethod
    def like(self, data: Any) -> Self:
        """Other rows with these columns, encoded as these are."""

    @abstractmethod
    def encoded(self, positions: Array) -> Any: ...

    @abstractmethod
    def given(self, positions: Array) -> Any: ...

    @abstractmethod
    def row(self, position: int) -> Any: ...

    @abstractmethod
    def values(self, position: int) -> dict[str, Any]: ...

    def columns_of(self, kind: str) -> tuple[str, ...]:
        return ()
