"""The kinds of parameter that `ranges` varies: a range, listed values and choices."""

from __future__ import annotations

import functools
import math
import numbers
import reprlib
from typing import Any

import attrs
import numpy as np

import alframe
from alframe import ArgumentError
from alframe.geometry import Array

LARGEST = 1e150
FARTHEST = 37  # the greatest normal score whose tail float64 can hold


@attrs.frozen(slots=False)
class Axis(alframe.Axis):
    """A range, with its own measure, which is uniform in its own scale."""

    @property
    def options(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "log": self.log, "step": None}

    def __str__(self) -> str:
        return f"{self.low:.15g} to {self.high:.15g}{' on a log scale' if self.log else ''}"

    @property
    def framed_units(self) -> tuple[float, float]:
        """The units in which directions are measured. Saved normals depend on them."""
        return self.units

    @property
    def is_random(self) -> bool:
        """Whether the user gave it a distribution."""
        return False

    @property
    def is_linear(self) -> bool:
        """Whether its own scale is that of its values."""
        return not self.log

    def rank(self, values: Any) -> Array:
        """The rank of the nearest value that can be asked."""
        raise NotImplementedError("a range without steps has no ranks")

    def can_ask(self, values: Any) -> Any:
        return not self.count or self.value_at(self.rank(values)) == values

    def quantile(self, shares: Array) -> Array:
        return self.nearest(2 * shares - 1)

    def from_scores(self, scores: Array) -> Array:
        """The values that have these standard normal scores under the own measure."""
        from scipy.special import ndtr

        return self.quantile(ndtr(scores))

    def to_scores(self, values: Array) -> Array:
        from scipy.special import ndtri

        if self.count:
            values = self.value_at(self.rank(values))
            shares = self.mass(np.array(self.low), values) - self.mass(values, values) / 2
        else:
            shares = (self.position(values) + 1) / 2
        return np.asarray(ndtri(np.clip(shares, 2.0**-53, 1 - 2.0**-53)))

    def mass(self, first: Array, last: Array) -> Array:
        """The own measure from `first` to `last`, both included. Both can be asked."""
        return self._mass_from(first, last - first, self.high - self.low)

    def pdf(self, values: Array) -> Array:
        if self.count:
            return np.asarray(self.can_ask(values) * self.mass(values, values))
        return np.asarray(1 / (2 * self.units[1] * np.where(self.log, values, 1)))

    @property
    def gap(self) -> float:
        """The widest distance between neighbouring positions."""
        return 0.0

    @property
    def crowding(self) -> tuple[float, float]:
        """(a, b) such that positions within a length L hold at most the mass a·L + b."""
        return 0.5, self.gap / 2

    @property
    def mean_position(self) -> float:
        """A bound on the size of the mean position."""
        return min(self.gap, 1) if self.log else 0

    def _mass_from(self, first: Array, width: Array, whole: float) -> Array:
        if self.log:
            return np.asarray(np.log1p(width / first) / math.log1p(whole / self.low))
        return np.asarray(width / whole)


@attrs.frozen(slots=False)
class Listed(Axis):
    """Rising numbers, each as likely as the others."""

    values: tuple[float, ...] = attrs.field(kw_only=True)

    @property
    def options(self) -> dict[str, Any]:
        return {"values": [self.shown(value) for value in self.values], "log": self.log}

    def __str__(self) -> str:
        return f"{self.count:,} values from {super().__str__()}"

    @functools.cached_property
    def _values(self) -> Array:
        return np.array(self.values)

    @functools.cached_property
    def _positions(self) -> Array:
        return np.asarray(self.position(self._values))

    @functools.cached_property
    def _is_whole(self) -> bool:
        return all(value.is_integer() and abs(value) <= 2**53 for value in self.values)

    @property
    def count(self) -> int:
        return len(self.values)

    def shown(self, value: float) -> Any:
        return int(value) if self._is_whole and value.is_integer() else value

    def value_at(self, steps: Array) -> Array:
        return np.asarray(self._values.take(np.asarray(steps, dtype=int), mode="clip"))

    def rank(self, values: Any) -> Array:
        return np.asarray(np.searchsorted((self._values[1:] + self._values[:-1]) / 2, values))

    def nearest(self, positions: Array) -> Array:
        middles = (self._positions[1:] + self._positions[:-1]) / 2
        return self.value_at(np.searchsorted(middles, positions))

    def quantile(self, shares: Array) -> Array:
        return self.value_at(shares * self.count)

    def mass(self, first: Array, last: Array) -> Array:
        return np.asarray((self.rank(last) - self.rank(first) + 1) / self.count)

    @property
    def gap(self) -> float:
        return float(np.diff(self._positions).max())

    @property
    def crowding(self) -> tuple[float, float]:
        closest = max(float(np.diff(self._positions).min()), 1e-100)
        return 1 / (self.count * closest), 1 / self.count

    @property
    def mean_position(self) -> float:
        return abs(float(self._positions.mean()))


@attrs.frozen(slots=False)
class Choices(Listed):
    """Names in no order. The values 0, 1 and so on stand for them."""

    names: tuple[str, ...] = attrs.field(kw_only=True)

    @property
    def choices(self) -> tuple[str, ...]:
        return self.names

    @property
    def options(self) -> dict[str, Any]:
        return {"choices": list(self.choices)}

    def shown(self, value: float) -> Any:
        return self.choices[int(value)] if self.can_ask(value) else value


@attrs.frozen(slots=False)
class Held(Axis):
    """A range that is held at one value. Earlier answers at the others still teach a model."""

    at: float = attrs.field(kw_only=True)
    is_whole: bool = attrs.field(kw_only=True, default=False)

    @property
    def options(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "log": self.log, "at": self.shown(self.at)}

    def __str__(self) -> str:
        return f"held at {self.at:.15g}"

    @property
    def count(self) -> int:
        return 1

    @property
    def held_at(self) -> float:
        return self.at

    def shown(self, value: float) -> Any:
        return int(value) if self.is_whole and value.is_integer() else value

    def value_at(self, steps: Array) -> Array:
        return np.full(np.shape(steps), self.at)

    def rank(self, values: Any) -> Array:
        return np.zeros(np.shape(values))

    def nearest(self, positions: Array) -> Array:
        return self.value_at(positions)

    def mass(self, first: Array, last: Array) -> Array:
        return np.ones(np.shape(last))


def read_number(name: str, value: Any) -> float:
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise ArgumentError(f"{name} must be a number, not {reprlib.repr(value)}")
    if not -LARGEST <= value <= LARGEST:  # type: ignore[operator]
        raise ArgumentError(f"{name} must be finite and at most {LARGEST:g} in size")
    return float(value)
