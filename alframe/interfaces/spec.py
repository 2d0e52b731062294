"""Limits on what an oracle measures."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.options import unknown

SIDES = ("min", "max")


class Limit(NamedTuple):
    """Every element of the measurement `name` must be at least, or at most, `value`."""

    name: str
    """The measurement."""
    side: str
    """Either "min" or "max"."""
    value: float
    """The limit itself, which passes."""

    def margins(self, measurements: Mapping[str, Array]) -> Array:
        """By how much each element keeps the limit. Negative or NaN is a no."""
        values = measurements[self.name]
        return values - self.value if self.side == "min" else self.value - values

    def __str__(self) -> str:
        return f"{self.name} {'>=' if self.side == 'min' else '<='} {self.value:.12g}"


def passes(spec: tuple[Limit, ...], measurements: Mapping[str, Array]) -> bool:
    return all(bool(np.all(limit.margins(measurements) >= 0)) for limit in spec)


def is_missing(values: Array) -> bool:
    """A lone NaN says that a run gave no numbers, however many it would have had."""
    return len(values) == 1 and math.isnan(values[0])


def read_spec(given: Any) -> tuple[Limit, ...]:
    """From a mapping such as {"delay": {"max": 6e-10}}. None is no spec."""
    if given is None:
        return ()
    if not (isinstance(given, Mapping) and given):
        raise ArgumentError(
            "spec must map each measurement to its limits, such as {'delay': {'max': 6e-10}}, "
            f"not {given!r:.80}"
        )
    return tuple(limit for name, sides in given.items() for limit in _limits(name, sides))


def read_units(given: Any) -> dict[str, str]:
    """Of a valid spec, by measurement. They are only shown, so a `Limit` does not hold them."""
    return {name: sides["unit"] for name, sides in (given or {}).items() if sides.get("unit")}


def _limits(name: Any, sides: Any) -> list[Limit]:
    if not (isinstance(name, str) and name):
        raise ArgumentError(f"spec: a measurement's name must be text, not {name!r}")
    if not (isinstance(sides, Mapping) and sides.keys() - {"unit"}):
        raise ArgumentError(f"spec: give {name!r} a min, a max or both, not {sides!r:.80}")
    sides = dict(sides)
    if not isinstance(unit := sides.pop("unit", None), str | None):
        raise ArgumentError(f"spec: the unit of {name!r} must be text, not {unit!r:.80}")
    for side, value in sides.items():
        if side not in SIDES:
            raise unknown(f"limit of {name!r}:", side, (*SIDES, "unit"))
        is_number = isinstance(value, numbers.Real) and not isinstance(value, bool)
        if not (is_number and math.isfinite(value)):
            raise ArgumentError(f"spec: {side} of {name!r} must be a finite number, not {value!r}")
    if sides.get("min", -math.inf) > sides.get("max", math.inf):
        raise ArgumentError(f"spec: min of {name!r} is above its max, so nothing can pass")
    return [Limit(name, side, float(sides[side])) for side in SIDES if side in sides]
