"""The line along one parameter, with the others at a user's values."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping
from typing import Any

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Axis, Manifold, names_of, random_columns
from alframe.options import unknown

MOST_SCANNED = 4096  # steps that are all tried
SCAN = 1025  # values tried along any other parameter
SPLIT = 33  # values tried at once between two others
RESOLUTION = 1e-12  # in positions
ROUGH_SCAN, ROUGH_SPLIT, ROUGH_RESOLUTION = 257, 3, 1e-5
CLEARANCE = 1e-9  # nearer a crossing, a prediction depends on how its block of rows is rounded


def column_of(manifold: Manifold, name: str) -> int:
    if name in (names := names_of(manifold)):
        return names.index(name)
    if name in (values := manifold.values(any_point(manifold))):
        raise ArgumentError(f"{name!r} is fixed at {values[name]!r}, so it does not vary")
    raise unknown("parameter", name, names)


def point_at(manifold: Manifold, at: Any, free: Collection[str]) -> Array:
    """The point with the values `at`, by name. Its `free` parameters have any value."""
    if not (at is None or hasattr(at, "keys")):
        raise ArgumentError(f"at must map parameters to their values, not {at!r:.80}")
    given: Mapping[str, Any] = {} if at is None else dict(at)
    names, start = names_of(manifold), any_point(manifold)
    values = dict(zip(names, start.tolist(), strict=True))
    values |= manifold.values(start) if manifold.box_axes else {}
    for name, value in given.items():
        if name not in values:
            raise unknown("parameter", name, names)
        if value is None or np.ndim(value):
            raise ArgumentError(f"at must give {name!r} one value, not {value!r:.80}")
    if missing := [name for name in names if name not in given and name not in free]:
        raise ArgumentError(f"at must give a value to {', '.join(map(repr, missing)):.300}")
    values |= given
    (point,) = manifold.points(values if manifold.names else [[values[name] for name in names]])
    for name, axis, value in zip(names, manifold.box_axes or (), point, strict=False):
        # A distribution goes on beyond -1 and 1, and a last step may fall short of the limit.
        low, high = (own := axis.setting).nearest(np.array([-1e3, 1e3]))
        beyond = (axis.count or random_columns(manifold)) and manifold.contains(point[None])[0]
        if own is not axis:
            beyond = name not in given or own.low <= value <= own.high
        if not (low <= value <= high or beyond):
            raise ArgumentError(
                f"{name!r} runs from {low:.9g} to {high:.9g}, so nothing is known at {value:.9g}"
            )
    return np.asarray(point, dtype=float)


def held_at(manifold: Manifold, at: Any) -> dict[int, float]:
    """The values `at`, by column."""
    if at is None:
        return {}
    point = point_at(manifold, at, names := names_of(manifold))
    return {column: float(point[column]) for column, name in enumerate(names) if name in at}


def any_point(manifold: Manifold) -> Array:
    return np.asarray(manifold.sample(1, np.random.default_rng(0))[0], dtype=float)


@attrs.frozen(eq=False)
class Line:
    base: Array
    column: int
    axis: Axis
    is_rough: bool = False
    """For a rule that is costly to read."""

    def points(self, values: Array) -> Array:
        points = np.tile(self.base, (len(values), 1))
        points[:, self.column] = values
        return points

    def values_among(self, points: Array) -> Array:
        """The values of those points that lie on the line."""
        on_line = (points == self.points(points[:, self.column])).all(axis=1)
        return np.asarray(points[on_line, self.column])

    def scan(self) -> Array:
        """Rising values from end to end, each of which the axis allows."""
        if 0 < self.axis.count <= MOST_SCANNED:
            return self.axis.value_at(np.arange(self.axis.count))
        return np.unique(
            self.axis.nearest(np.linspace(-1, 1, ROUGH_SCAN if self.is_rough else SCAN))
        )

    def cleared(self, value: float, toward: float) -> float:
        """A value at a crossing, moved just so far that rounding cannot take it across."""
        if self.axis.count:
            return value
        moved = self.axis.position(value) + CLEARANCE * np.sign(toward - value)
        return float(np.clip(self.axis.nearest(moved), min(value, toward), max(value, toward)))

    def narrowed(
        self, kinds: Callable[[Array], Array], kind: int, good: float, bad: float
    ) -> Array:
        """From `good`, which is of that kind, to `bad`: the last such value, and the next."""
        axis = self.axis
        split, finest = (ROUGH_SPLIT, ROUGH_RESOLUTION) if self.is_rough else (SPLIT, RESOLUTION)
        while axis.count or abs(axis.position(good) - axis.position(bad)) > finest:
            between = np.linspace(axis.position(good), axis.position(bad), split)
            values = np.unique(axis.nearest(between))
            values = values[(min(good, bad) < values) & (values < max(good, bad))]
            if not len(values):
                break
            values = values if good < bad else values[::-1]
            last = np.flatnonzero([True, *(kinds(self.points(values)) == kind)])[-1]
            good, bad = [good, *values, bad][last : last + 2]
        return np.array([good, bad])
