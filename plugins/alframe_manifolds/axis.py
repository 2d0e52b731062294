"""One parameter of `ranges`: its limits, its scale and its steps."""

from __future__ import annotations

import functools
import math
import numbers
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import unknown

KEYS = ("low", "high", "log", "step")
LARGEST = 1e150
FINEST = 1e-12  # of the limits' size: float64 must tell neighbouring values well apart


@attrs.frozen(slots=False)
class Axis:
    """Maps a parameter's values to positions from -1 to 1, evenly in its own scale.

    The own measure is uniform in that scale. With steps, each value takes the mass up to the next.
    """

    low: float
    high: float
    log: bool = False
    step: float | None = None
    count: int = attrs.field(init=False, repr=False, default=0)
    """How many values the steps allow; 0 without steps."""
    top: float = attrs.field(init=False, repr=False)
    """The greatest value that can be asked."""
    _decimal: tuple[float, float, float] = attrs.field(
        init=False, repr=False, default=(0.0, 0.0, 1.0)
    )

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "top", self.high)
        if self.step is None:
            return
        low, high, step = (Fraction(repr(value)) for value in (self.low, self.high, self.step))
        object.__setattr__(self, "count", (high - low) // step + 1)
        # Whole numbers over one denominator give 0.3 where sums give 0.30000000000000004.
        denominator = math.lcm(low.denominator, step.denominator)
        if max(abs(low), abs(high), Fraction(1)) * denominator > 2**52:
            denominator = 1
        decimal = float(low * denominator), float(step * denominator), float(denominator)
        object.__setattr__(self, "_decimal", decimal)
        object.__setattr__(self, "top", float(self.value_at(np.array(self.count - 1))))

    @classmethod
    def read(cls, given: Any) -> Axis:
        """From `(low, high)`, or a mapping with `low`, `high` and perhaps `log` and `step`."""
        if isinstance(given, Axis):
            return given
        given = given.tolist() if isinstance(given, np.ndarray) else given
        if isinstance(given, tuple | list) and len(given) == 2:
            given = {"low": given[0], "high": given[1]}
        if not isinstance(given, Mapping):
            raise alframe.ArgumentError(f"give (low, high) or a dict of {KEYS}, not {given!r}")
        for key in given:
            if key not in KEYS:
                raise unknown("key", key, KEYS)
        low, high = _number("low", given.get("low")), _number("high", given.get("high"))
        step = None if given.get("step") is None else _number("step", given["step"])
        log = given.get("log", False)
        finest = max(FINEST * max(abs(low), abs(high)), 1 / LARGEST)
        if not isinstance(log, bool | np.bool_):
            raise alframe.ArgumentError(f"log must be true or false, not {log!r}")
        if low >= high:
            raise alframe.ArgumentError(f"low ({low:g}) must be below high ({high:g})")
        if high - low < finest:
            raise alframe.ArgumentError("the limits are too close for float64; subtract an offset")
        if log and low < 1 / LARGEST:
            raise alframe.ArgumentError(f"a log scale needs positive limits, but low is {low:g}")
        if step is not None and step < finest:
            raise alframe.ArgumentError(f"step must be at least {finest:g}, not {step:g}")
        axis = cls(low, high, bool(log), step)
        if axis.count == 1:
            raise alframe.ArgumentError(f"a step of {step:g} leaves only one value in the limits")
        return axis

    def scaled(self, values: Any) -> Any:
        # Zero and below have no logarithm, and count as the least positive number.
        return np.log(np.maximum(values, math.ulp(0.0))) if self.log else values

    @functools.cached_property
    def middle(self) -> float:
        return float(self.scaled(self.low) + self.scaled(self.top)) / 2

    @functools.cached_property
    def half(self) -> float:
        return float(self.scaled(self.top) - self.scaled(self.low)) / 2

    @functools.cached_property
    def gap(self) -> float:
        """The widest distance between neighbouring positions."""
        return float(self.position(self.low + self.step)) + 1 if self.step else 0.0

    @property
    def choices(self) -> tuple[str, ...]:
        return ()

    @property
    def whole(self) -> bool:
        return self.step is not None and self.step.is_integer() and self.low.is_integer()

    def position(self, values: Any) -> Any:
        return (self.scaled(values) - self.middle) / self.half

    def value_at(self, steps: Array) -> Array:
        first, stride, denominator = self._decimal
        return np.asarray(np.clip((first + steps * stride) / denominator, self.low, self.high))

    def nearest(self, positions: Array) -> Array:
        """The values that can be asked nearest to these positions."""
        values = self._unscaled(self.middle + self.half * np.clip(positions, -1, 1))
        values = np.where(positions <= -1, self.low, np.where(positions >= 1, self.top, values))
        if self.step is None:
            return np.asarray(np.clip(values, self.low, self.high))
        return self._on_steps(self.steps_to(values))

    def is_step(self, values: Any) -> Any:
        return self.nearest(self.position(values)) == values

    def quantile(self, shares: Array) -> Array:
        if self.step is None:
            return self.nearest(2 * shares - 1)
        start, stop = self._support
        values = self._unscaled(start + shares * (stop - start))
        return self._on_steps(np.floor((values - self.low) / self.step))

    def mass_from(self, first: Array, end: Array) -> Array:
        """The own measure from `first` up to, but without, `end`. Both must be on the steps."""
        width, whole = end - first, self.top - self.low
        if self.step:  # far from zero, a difference of values misses whole steps by its rounding
            width, whole = np.rint(width / self.step) * self.step, self.count * self.step
        if self.log:
            return np.asarray(np.log1p(width / first) / math.log1p(whole / self.low))
        return np.asarray(width / whole)

    def mass_at(self, values: Array) -> Array:
        return self.mass_from(values, values + (self.step or 0.0))

    def steps_to(self, values: Array) -> Array:
        """How many steps lead from `low` to the step nearest each value."""
        return np.asarray(np.rint((values - self.low) / (self.step or math.inf)))

    @property
    def _support(self) -> tuple[float, float]:
        return self.scaled(self.low), self.scaled(self.top + (self.step or 0.0))

    def _unscaled(self, values: Array) -> Array:
        return np.exp(values) if self.log else values

    def _on_steps(self, steps: Array) -> Array:
        return self.value_at(np.clip(steps, 0, self.count - 1))


def _number(name: str, value: Any) -> float:
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise alframe.ArgumentError(f"{name} must be a number, not {value!r}")
    if not -LARGEST <= value <= LARGEST:  # type: ignore[operator]
        raise alframe.ArgumentError(f"{name} must be finite and at most {LARGEST:g} in size")
    return float(value)
