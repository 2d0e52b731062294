"""One parameter of a manifold that is a box."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array


@attrs.frozen(slots=False)
class Axis:
    """Maps one of a point's numbers to positions from -1 to 1, evenly in its own scale.

    This one takes every value between its limits. For steps, derive from it and write `count`,
    `value_at` and `nearest`.
    """

    low: Any
    """The least value."""
    high: Any
    """The greatest value."""
    log: Any = False
    """Whether positions are even in the logarithm."""
    unit: str | None = attrs.field(default=None, kw_only=True, eq=False)
    """What its values are measured in, such as "mm"."""
    every: bool = attrs.field(default=False, kw_only=True)
    """Whether it is a corner: a condition that one unit must pass at all its values."""

    @staticmethod
    def spanning(axes: Sequence[Axis]) -> Axis:
        """One that maps rows, with a column for each of the `axes`, and ignores their steps."""
        lows, highs = np.reshape([axis.ends for axis in axes], (-1, 2)).T
        return Axis(lows, highs, np.array([axis.log for axis in axes], dtype=bool))

    @property
    def count(self) -> int:
        """How many values can be asked; 0 where all between the limits can."""
        return 0

    @property
    def choices(self) -> tuple[str, ...]:
        """The names that the numbers 0, 1, ... stand for, if so. They have no order."""
        return ()

    @property
    def setting(self) -> Axis:
        """That of what a user chooses. For a part with a tolerance it is the mean's."""
        return self

    @property
    def held_at(self) -> float | None:
        """In the space of one design, the value or the mean that was chosen for it."""
        return None

    def shown(self, value: float) -> Any:
        """The value as an oracle gets it."""
        return self.choices[int(value)] if self.choices else value

    @property
    def top(self) -> Any:
        """The greatest value that can be asked. With steps it may lie below `high`."""
        return self.high

    @functools.cached_property
    def ends(self) -> Array:
        """The values at the positions -1 and 1."""
        return np.array([self.low, self.top], dtype=float)

    @functools.cached_property
    def _has_log(self) -> bool:
        return bool(np.any(self.log))

    def scaled(self, values: Any) -> Any:
        """Values in the own scale. With `log`, zero and below count as the least positive one."""
        if not self._has_log:
            return values
        return np.where(self.log, np.log(np.maximum(values, math.ulp(0.0))), values)

    def unscaled(self, values: Any) -> Any:
        """The inverse of `scaled`."""
        return np.where(self.log, np.exp(values * self.log), values) if self._has_log else values

    @functools.cached_property
    def units(self) -> tuple[Any, Any]:
        """The middle and the half width, in the own scale."""
        first, last = self.scaled(self.low), self.scaled(self.top)
        return (first + last) / 2, (last - first) / 2

    def position(self, values: Any) -> Any:
        """Where values lie. Beyond the limits, that is beyond -1 and 1."""
        middle, half = self.units
        return (self.scaled(values) - middle) / half

    def value(self, positions: Any) -> Any:
        """The inverse of `position`, whether such values can be asked or not."""
        middle, half = self.units
        return self.unscaled(middle + half * positions)

    def nearest(self, positions: Array) -> Array:
        """The values that can be asked nearest to these positions."""
        values = self.value(np.clip(positions, -1, 1))
        values = np.where(positions <= -1, self.low, np.where(positions >= 1, self.top, values))
        return np.asarray(np.clip(values, self.low, self.high))

    def snapped(self, values: Any) -> Array:
        """The values as they are, or with steps the nearest of those."""
        return self.nearest(self.position(values)) if self.count else np.asarray(values)

    def value_at(self, steps: Array) -> Array:
        """With a `count`, the values that can be asked by rank, from 0 to `count - 1`."""
        raise NotImplementedError("a range without steps has no ranks")
