"""What constraints leave of a box."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.box import MOST_LISTED, Box
from alframe_manifolds.ranges.constraints import Inequalities
from alframe_manifolds.ranges.linked import MAX_LINKED, Linked
from alframe_manifolds.ranges.parameters import Parameter

ALL_CORNERS_UP_TO = 10  # parameters
ALL_CORNERS_CUT_BY = 16  # inequalities; with more, above four parameters, corners are too many


def constrained(
    parameters: Mapping[str, Parameter], constraints: Sequence[Mapping[str, Any]]
) -> Box:
    """The points that can be asked: a `Remainder`, unless the constraints cut nothing off."""
    axes = {name: axis for name, axis in parameters.items() if isinstance(axis, Axis)}
    box = Box(tuple(axes.values()))
    inequalities = Inequalities.of(box, parameters, constraints)
    involved = inequalities.rows != 0
    constant = inequalities.part(~involved.any(axis=1), np.arange(len(axes)))
    if not constant.hold(box.ends).all():
        raise ArgumentError("the fixed values break a constraint, which leaves no point")
    if not involved.any():
        return box
    group_of = np.arange(len(axes))
    for row in involved[involved.any(axis=1)]:
        group_of[np.isin(group_of, group_of[row])] = group_of[row][0]
    groups, names = [], np.array(list(axes), dtype=object)
    for group in np.unique(group_of[involved.any(axis=0)]):
        columns = np.flatnonzero(group_of == group)
        part = inequalities.part(involved[:, columns].any(axis=1), columns)
        groups.append(Linked(columns, part, names[columns].tolist()))
    inequalities = inequalities.part(involved.any(axis=1), np.arange(len(axes)))
    return Remainder(box.axes, inequalities, tuple(groups))


@attrs.frozen(eq=False, slots=False)
class Remainder(Box):
    """The box's own measure, given that the inequalities hold.

    Each of the `groups` is independent of the others, and of the axes that are in none.
    """

    inequalities: Inequalities
    groups: tuple[Linked, ...]

    def pulled_in(self, points: Array) -> Array:
        points = points.copy()
        for group in self.groups:
            points[:, group.columns] = group.pulled_in(points[:, group.columns])
        return points

    def contains(self, points: Array) -> Array:
        inside = super().contains(points)
        inside[inside] = by_blocks(self.inequalities.hold, points[inside])
        return inside

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        points = super().sample(count, rng)
        for group in self.groups:
            points[:, group.columns] = group.sample(count, rng)
        return points

    def pdf(self, points: Array) -> Array:
        raise ArgumentError("with constraints, ranges has no density function")

    def points_up_to(self, most: int) -> Array | None:
        if not all(axis.count for axis in self.axes):
            return None
        rows, (low, high) = self.inequalities.rows, self.inequalities.enclosure
        least = np.minimum(rows * low, rows * high)
        points = np.zeros((1, 0))
        for k, axis in enumerate(self.axes):  # drops beginnings that no point can complete
            first, last = int(axis.rank(low[k])), int(axis.rank(high[k]))
            if len(points) * (last - first + 1) > min(16 * most, 2 * MOST_LISTED):
                return None
            values = axis.value_at(np.arange(first, last + 1))
            points = np.column_stack([points.repeat(len(values), 0), np.tile(values, len(points))])
            room = self.inequalities.generous_limits - least[:, k + 1 :].sum(axis=1)
            possible = np.ones(len(points), dtype=bool)
            for row in np.flatnonzero(rows[:, k]):
                possible &= points @ rows[row, : k + 1] <= room[row]
            points = points[possible]
        points = points[by_blocks(self.inequalities.keep, points)]
        return points if len(points) <= most else None

    @property
    def least_share(self) -> float:
        """A proven lower bound on the share of the box that is left."""
        return math.prod(group.least_share for group in self.groups)

    @functools.cached_property
    def cloud(self) -> Array:
        """Some samples, the same each time."""
        count = min(len(group.cloud) for group in self.groups)
        points = super().sample(count, np.random.default_rng(0))
        for shift, group in enumerate(self.groups):  # all groups drew theirs from one seed
            points[:, group.columns] = np.roll(group.cloud[:count], shift, axis=0)
        return points

    @functools.cached_property
    def all_corners(self) -> Array | None:
        """The positions of the corners, as if no axis had steps; None if there are too many."""
        from scipy.spatial import HalfspaceIntersection, QhullError

        low, high = ends = self.inequalities.enclosure
        rows, limits = self.inequalities.within(ends)
        size = len(low)
        if size == 1:
            return self.positions(ends)
        if size > ALL_CORNERS_UP_TO or (size > 4 and len(rows) > ALL_CORNERS_CUT_BY):
            return None
        rows = np.vstack([rows, np.eye(size), -np.eye(size)])
        limits = np.concatenate([limits, np.ones(size), np.zeros(size)])
        inner = ((self.cloud - low) / (high - low)).mean(axis=0)
        try:
            found = HalfspaceIntersection(np.column_stack([rows, -limits]), inner).intersections
        except QhullError:
            return None
        return self._corner_positions(found)

    @functools.cached_property
    def corners(self) -> Array:
        """Points that can be asked, at or near all corners, or else some."""
        positions = self._some_corners() if self.all_corners is None else self.all_corners
        return np.unique(self.nearest(positions), axis=0)

    def _some_corners(self) -> Array:
        """The farthest along each axis, both ways."""
        from scipy.optimize import linprog

        rows, limits = self.inequalities.within(self.inequalities.enclosure)
        along = np.eye(min(len(self.axes), MAX_LINKED), len(self.axes))
        costs = np.vstack([along, -along, np.ones(len(self.axes)), -np.ones(len(self.axes))])
        costs += np.random.default_rng(0).normal(0, 1e-3, costs.shape)
        found = [linprog(cost, rows, limits, bounds=(0, 1)).x for cost in costs]
        return self._corner_positions(np.array([x for x in found if x is not None]))

    def _corner_positions(self, shares: Array) -> Array:
        """From shares of the enclosure. On a log scale, 1e-16 beside a limit can be far off."""
        low, high = self.inequalities.enclosure
        shares = np.unique(shares.round(12), axis=0)
        return self.positions(np.where(shares >= 1, high, low + (high - low) * shares.clip(0)))
