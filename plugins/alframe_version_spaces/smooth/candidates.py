"""Points worth weighing as the next question."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.frame import Frame
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.region import Region, least_means

Wanted = Callable[[Array], Array]

LISTED = 4096  # of a list of points, the most that are looked at for one question
STRETCH = 1.6  # moves over a third of each parameter's values to its limits
ROOT_STEPS = 3
CLEARANCE = 1e-4  # of a margin's spread. Nearer to its limit, a fit could not resolve the sign


class Points(NamedTuple):
    """Points, and their rows in the model's frame."""

    points: Array
    rows: Array

    def at(self, index: Array | slice) -> Points:
        return Points(self.points[index], self.rows[index])

    def joined(self, *others: Points) -> Points:
        return Points(*map(np.concatenate, zip(self, *others, strict=True)))


@attrs.frozen(eq=False)
class Source:
    """Finds points on any manifold, for one turn."""

    manifold: alframe.Manifold
    frame: Frame
    turn: alframe.Turn
    listed: Array | None
    """The points to choose among, where that is the way."""
    wanted: Wanted | None
    may_repeat: bool
    """Whether a point that has an answer is worth another, as where answers scatter."""

    def located(self, points: Array) -> Points:
        points = np.asarray(points, dtype=float).reshape(-1, self.manifold.point_size)
        rows = self.frame.rows(self.manifold, points) if len(points) else self.frame.center[:0]
        return Points(points, rows.reshape(len(points), self.frame.size))

    def is_wanted(self, points: Array) -> Array:
        if self.wanted is None or not len(points):
            return np.ones(len(points), dtype=bool)
        return np.asarray(self.wanted(points), dtype=bool)

    def question(self, point: Array) -> alframe.Question:
        is_repeat = self.may_repeat and not self.turn.is_new(point)
        return alframe.Question(
            point.copy(), alframe.Role.REPEAT if is_repeat else alframe.Role.CUT
        )

    def is_open(self, point: Array) -> bool:
        inside = self.turn.is_new(self.question(point)) and self.manifold.contains(point[None])[0]
        return bool(inside and self.manifold.can_ask(point))

    def scattered(self, count: int) -> Points:
        """Points at random. From a list they are new, and come whenever any is left."""
        if self.listed is None:
            return self.located(self.manifold.sample(count, self.turn.rng))
        return self.first_open(self.listed, self.turn.rng.permutation(len(self.listed)), count)

    def first_open(self, points: Array, order: Array, count: int) -> Points:
        found: list[Array] = []
        for start in range(0, len(order), 2 * count):
            block = np.asarray(points[order[start : start + 2 * count]], dtype=float)
            found += filter(self.turn.is_new, block[self.is_wanted(block)])
            if len(found) >= count:
                break
        return self.located(np.array(found[:count]))

    def shortlist(self, regions: Sequence[Region], count: int) -> Points:
        """New points of the list that are predicted to be near the boundary."""
        assert self.listed is not None
        size = min(LISTED, len(self.listed))
        some = self.located(self.listed[self.turn.rng.choice(len(self.listed), size, False)])
        order = np.argsort(np.abs(least_means(regions, some.rows)))
        return self.first_open(some.points, order, count)

    def stretched(self, points: Array, factor: float = STRETCH) -> Points:
        """The points moved outward, if the space is a box. Its faces and corners tell the most."""
        if not (axes := self.manifold.box_axes):
            return self.located(points[:0])
        columns = [
            values if axis.choices else axis.nearest(np.clip(factor * axis.position(values), -1, 1))
            for axis, values in zip(axes, points.T, strict=True)
        ]
        moved = np.column_stack(columns)
        return self.located(moved[self.manifold.contains(moved)])

    def crossings(self, regions: Sequence[Region], *groups: tuple[Points, int]) -> list[Points]:
        """In each group, where the boundary lies between each of so many points, from the first,
        and the nearest point that is predicted otherwise. The search is regula falsi (Illinois).
        """
        ends = groups[0][0].joined(*(points for points, _ in groups[1:]))
        is_measured = all(region.measured for region in regions)
        level = CLEARANCE * self.turn.rng.choice([-1, 1]) if is_measured else 0
        means, pairs, start = least_means(regions, ends.rows) - level, [], 0
        for points, count in groups:
            sides = means[start : start + len(points.rows)] >= 0
            if sides.any() and not sides.all():
                gaps = squared_distances(points.rows[:count], points.rows)
                gaps[sides[:count, None] == sides] = np.inf
                pairs.append(start + np.array([np.arange(len(gaps)), gaps.argmin(axis=1)]))
            else:
                pairs.append(np.zeros((2, 0), dtype=int))
            start += len(points.rows)
        first, last = np.hstack(pairs)
        between = ends.at(first)
        kept, kept_mean = np.zeros(len(first)), means[first]
        share, mean = np.ones(len(first)), means[last]
        for step in range((ROOT_STEPS + 1) * bool(len(first))):
            root = share + (kept - share) * mean / np.where(mean == kept_mean, 1, mean - kept_mean)
            between = self.located(
                self.manifold.points_between(ends.points[first], ends.points[last], root)
            )
            if step < ROOT_STEPS:
                value = least_means(regions, between.rows) - level
                crossed = (value >= 0) != (mean >= 0)
                kept = np.where(crossed, share, kept)
                kept_mean = np.where(crossed, mean, kept_mean / 2)
                share, mean = root, value
        stops = np.cumsum([pair.shape[1] for pair in pairs])
        return [between.at(part) for part in np.split(np.arange(len(first)), stops[:-1])]
