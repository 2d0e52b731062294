"""A range with a step."""

from __future__ import annotations

import functools
import math
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

from alframe.geometry import EPS, Array
from alframe_manifolds.ranges.axis import Axis

ROUNDED_STEP = 5e-6  # how far a step of six digits or more may be from the one that was meant


@attrs.frozen(slots=False)
class Steps(Axis):
    """`low`, `low + step` and so on. Each value takes the mass up to the next."""

    step: float = attrs.field(kw_only=True)

    @property
    def options(self) -> dict[str, Any]:
        return super().options | {"step": self.step}

    def __str__(self) -> str:
        return f"{super().__str__()} in steps of {self.step:.15g}"

    @functools.cached_property
    def _written(self) -> _Ladder:
        """The steps that fit between the limits, with all three numbers taken as decimals."""
        low, high, step = (Fraction(repr(value)) for value in (self.low, self.high, self.step))
        return _Ladder.of(low, high, step, (high - low) // step)

    @functools.cached_property
    def _ladder(self) -> _Ladder:
        """The same, but ending on `high` if the step divides the range up to rounding."""
        low, high, step = (Fraction(repr(value)) for value in (self.low, self.high, self.step))
        steps = round((high - low) / step)
        slack = 4 * EPS * max(abs(self.low), abs(self.high))
        is_rounded = not self.step.is_integer() and float(f"{self.step:.5g}") != self.step
        if is_rounded:
            slack = max(slack, min(ROUNDED_STEP * (self.high - self.low), self.step / 100))
        if self._written.top == self.high or abs(low + steps * step - high) > slack:
            return self._written
        ladder = _Ladder.of(low, high, (high - low) / steps if is_rounded else step, steps)
        return attrs.evolve(ladder, top=self.high)

    @property
    def count(self) -> int:
        return self._ladder.steps + 1

    @property
    def top(self) -> float:
        return self._ladder.top

    @property
    def framed_units(self) -> tuple[float, float]:
        return Axis(
            self.low, self._written.top if self._written.steps else self.top, self.log
        ).units

    def shown(self, value: float) -> Any:
        is_whole = self.step.is_integer() and self.low.is_integer() and value.is_integer()
        return int(value) if is_whole else value

    def value_at(self, steps: Array) -> Array:
        ladder = self._ladder
        values = np.maximum((ladder.first + steps * ladder.stride) / ladder.denominator, self.low)
        return np.asarray(np.where(steps >= ladder.steps, ladder.top, values))

    def rank(self, values: Any) -> Array:
        steps = np.rint((values - self.low) / self._ladder.step)
        return np.asarray(np.clip(steps, 0, self.count - 1))

    def nearest(self, positions: Array) -> Array:
        return self.value_at(self.rank(super().nearest(positions)))

    def quantile(self, shares: Array) -> Array:
        start, stop = self.scaled(self.low), self.scaled(self.top + self._ladder.step)
        values = self.unscaled(start + shares * (stop - start))
        return self.value_at(np.floor((values - self.low) / self._ladder.step))

    def mass(self, first: Array, last: Array) -> Array:
        # Far from zero, a difference of values misses whole steps by its rounding.
        steps, step = self.rank(last) - self.rank(first) + 1, self._ladder.step
        return self._mass_from(first, steps * step, self.count * step)

    @functools.cached_property
    def gap(self) -> float:
        return float(self.position(self.low + self._ladder.step)) + 1


@attrs.frozen
class _Ladder:
    """Whole numbers over one denominator give 0.3 where sums give 0.30000000000000004."""

    first: float
    stride: float
    denominator: float
    step: float
    steps: int
    top: float

    @classmethod
    def of(cls, low: Fraction, high: Fraction, step: Fraction, steps: int) -> _Ladder:
        denominator = math.lcm(low.denominator, step.denominator)
        if max(abs(low), abs(high), Fraction(1)) * denominator > 2**52:
            denominator = 1
        first, stride = float(low * denominator), float(step * denominator)
        top = min((first + steps * stride) / denominator, float(high))
        return cls(first, stride, float(denominator), float(step), steps, top)
