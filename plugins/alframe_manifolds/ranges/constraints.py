"""Linear constraints as inequalities on a point's numbers."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import EPS, Array
from alframe.options import unknown
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.box import Box
from alframe_manifolds.ranges.parameters import Parameter

TIGHTENINGS = 32
HALVINGS = 30
FLAT = 1e-9  # of the box's width


@attrs.frozen(eq=False, slots=False)
class Inequalities:
    """rows·x <= limits, in the user's units, for the points x of a box."""

    box: Box
    rows: Array
    limits: Array
    sizes: Array
    """The total size of the numbers that went into each limit."""

    @classmethod
    def of(
        cls, box: Box, parameters: Mapping[str, Parameter], constraints: Sequence[Mapping[str, Any]]
    ) -> Inequalities:
        """Those that cut something off the box."""
        free = [name for name, parameter in parameters.items() if isinstance(parameter, Axis)]
        columns = {name: column for column, name in enumerate(free)}
        rows, limits, sizes = [], [], []
        for number, constraint in enumerate(constraints, 1):
            row, fixed = np.zeros(len(free)), []
            for name, factor in constraint["terms"].items():
                if name not in parameters:
                    raise unknown(f"parameter in constraint {number}:", name, parameters)
                parameter = parameters[name]
                if isinstance(parameter, int | float):
                    fixed.append(factor * parameter)
                elif isinstance(parameter, str) or parameter.choices:
                    raise ArgumentError(f"constraint {number}: {name!r} is text, not a number")
                else:
                    row[columns[name]] = factor
            for key, sign in (("max", 1), ("min", -1)):
                if key in constraint:
                    rows.append(sign * row)
                    limits.append(sign * (constraint[key] - sum(fixed)))
                    sizes.append(abs(constraint[key]) + sum(map(abs, fixed)))
        every = cls(box, np.reshape(rows, (-1, len(free))), np.array(limits), np.array(sizes))
        low, top = box.ends
        worst = np.where(every.rows > 0, top, low)
        # A limit that only touches the box is no constraint, though `keeps` would shun it.
        cutting = (every.rows * worst).sum(axis=1) > every.limits
        return every.part(cutting, np.arange(len(free)))

    def part(self, rows: Array, columns: Array) -> Inequalities:
        box = Box(tuple(self.box.axes[column] for column in columns))
        return Inequalities(box, self.rows[rows][:, columns], self.limits[rows], self.sizes[rows])

    def _rounding(self, sizes: Array) -> Array:
        """How far a sum may be off, in whatever order it is formed, for numbers of these sizes."""
        terms = np.count_nonzero(self.rows, axis=1)
        return np.asarray((terms + 2) * EPS * (sizes @ np.abs(self.rows.T) + self.sizes))

    @functools.cached_property
    def generous_limits(self) -> Array:
        """No point that `hold` is above these."""
        return np.asarray(self.limits + 4 * self._rounding(np.abs(self.box.ends).max(axis=0)))

    def hold(self, points: Array) -> Array:
        """A mask of the points that satisfy all, up to rounding."""
        limits = self.limits + 2 * self._rounding(np.abs(points))
        return np.asarray((points @ self.rows.T <= limits).all(axis=1))

    def keep(self, firsts: Array, lasts: Array | None = None) -> Array:
        """A mask of the points that may be asked, or of the boxes from `firsts` to `lasts`.

        They are inside however the user rounds. But steps must reach a limit that they meet
        exactly, as 0.1 + 0.2 meets 0.3.
        """
        if lasts is None:
            sums, sizes = firsts @ self.rows.T, np.abs(firsts)
        else:
            sums = lasts @ np.maximum(self.rows.T, 0) + firsts @ np.minimum(self.rows.T, 0)
            sizes = np.maximum(np.abs(firsts), np.abs(lasts))
        limits = self.limits + self._leeway * self._rounding(sizes)
        return np.asarray((sums <= limits).all(axis=1))

    def pulled_toward(self, anchor: Array, points: Array, box: Box) -> Array:
        """Each point that breaks a constraint, moved within the `box` until it does not."""
        points = points.copy()
        if (outside := np.flatnonzero(~self.keep(points))).size:
            inner, outer = box.positions(anchor[None]), box.positions(points[outside])
            points[outside] = anchor
            for _ in range(HALVINGS):
                tried = box.nearest(middle := (inner + outer) / 2)
                kept = self.keep(tried)
                points[outside[kept]] = tried[kept]
                inner = np.where(kept[:, None], middle, inner)
                outer = np.where(kept[:, None], outer, middle)
        return points

    @functools.cached_property
    def _leeway(self) -> Array:
        continuous = [not axis.count for axis in self.box.axes]
        return np.where(self.rows[:, continuous].any(axis=1), -1, 1)

    @functools.cached_property
    def enclosure(self) -> Array:
        """Two rows of limits that hold every point left. They cross if none is."""
        low, high = self.box.ends
        for _ in range(TIGHTENINGS):
            least = np.minimum(self.rows * low, self.rows * high)
            room = (self.generous_limits - least.sum(axis=1))[:, None]
            with np.errstate(all="ignore"):
                reach = room / self.rows
            low, high = (
                np.maximum(low, np.where(self.rows < 0, high + reach, -np.inf).max(axis=0)),
                np.minimum(high, np.where(self.rows > 0, low + reach, np.inf).min(axis=0)),
            )
            if (low >= high).any():
                break
        return np.array([low, high])

    def within(self, ends: Array) -> tuple[Array, Array]:
        """Unit rows and their limits, where each number runs from 0 to 1 between two `ends`."""
        rows = self.rows * (ends[1] - ends[0])
        lengths = np.hypot.reduce(rows, axis=1, initial=0)
        return rows / lengths[:, None], (self.generous_limits - self.rows @ ends[0]) / lengths

    def depth(self) -> float:
        """The radius of the largest ball that is left of the box; negative if nothing is."""
        from scipy.optimize import linprog

        rows, limits = self.within(self.box.ends)
        size = rows.shape[1]
        rows = np.vstack([rows, np.eye(size), -np.eye(size)])
        limits = np.concatenate([np.minimum(limits, size), np.ones(size), np.zeros(size)])
        ball = np.column_stack([rows, np.ones(len(rows))])
        found = linprog(-np.eye(size + 1)[-1], ball, limits, bounds=(None, None))
        return -1.0 if found.x is None else float(found.x[-1])
