"""One parameter of a manifold that is a box."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

from alframe.geometry import Array


class Axis(Protocol):
    """Maps one of a point's numbers to positions from -1 to 1, evenly in its own scale."""

    @property
    def count(self) -> int:
        """How many values can be asked; 0 where all between the limits can."""

    @property
    def log(self) -> bool:
        """Whether positions are even in the logarithm."""

    @property
    def choices(self) -> tuple[str, ...]:
        """The names that the numbers 0, 1, ... stand for, if so. They have no order."""

    @property
    def unit(self) -> str | None:
        """What its values are measured in, such as "mm". Optional, so read it by `unit_of`."""

    def position(self, values: Any) -> Any:
        """Where numbers lie. Beyond the limits, that is beyond -1 and 1."""

    def nearest(self, positions: Array) -> Array:
        """The numbers that can be asked nearest to these positions."""

    def value_at(self, steps: Array) -> Array:
        """With a `count`, the numbers that can be asked by rank, from 0 to `count - 1`."""


@runtime_checkable
class _WithUnit(Protocol):
    unit: str | None


def unit_of(axis: object) -> str | None:
    return axis.unit if isinstance(axis, _WithUnit) else None
