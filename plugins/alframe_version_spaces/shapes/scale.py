"""A box in each parameter's own scale, and how far from its point an answer may hold."""

from __future__ import annotations

import functools

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array

ROUNDINGS = 32  # of float64, by which an oracle and the positions together may misplace a value


@attrs.frozen(eq=False, slots=False)
class Scale:
    """Positions run from -1 to 1, and have a column for each ordered parameter only."""

    manifold: alframe.Manifold
    ordered: tuple[int, ...]
    """The columns of a point along which something can be proven."""
    tolerance: float

    @functools.cached_property
    def axes(self) -> tuple[alframe.Axis, ...]:
        return self.manifold.box_axes or ()

    @functools.cached_property
    def held(self) -> list[int]:
        """The other columns. Points that differ there say nothing about each other."""
        return [column for column in range(len(self.axes)) if column not in self.ordered]

    @functools.cached_property
    def names(self) -> list[str]:
        return [alframe.names_of(self.manifold)[column] for column in self.ordered]

    @functools.cached_property
    def _spanned(self) -> alframe.Axis:
        return alframe.Axis.spanning([self.axes[column] for column in self.ordered])

    @property
    def limits(self) -> Array:
        """The least and the greatest value, in a row for each ordered parameter."""
        return self._spanned.ends.T

    @functools.cached_property
    def rounding(self) -> Array:
        # A relative error in a value is an absolute one in its logarithm.
        middle, half = self._spanned.units
        return np.asarray(ROUNDINGS * EPS * (2 + (np.abs(middle) + self._spanned.log) / half))

    @functools.cached_property
    def slack(self) -> Array:
        """The room that a proof needs along each position.

        An answer may belong to a point that far away, and so may the answer at the point to be
        proven. Counting both makes a verdict true of the region and of the oracle alike.
        """
        return np.asarray(2 * (2 * self.tolerance + self.rounding))

    def positions(self, points: Array) -> Array:
        """The limits are exactly -1 and 1, and no value beside a step shares its position."""
        positions = np.empty((len(points), len(self.ordered)))
        for place, (column, (low, top)) in enumerate(zip(self.ordered, self.limits, strict=True)):
            axis, values = self.axes[column], points[:, column]
            positions[:, place] = axis.position(values)
            if axis.count:
                positions[:, place] += 2 * EPS * np.sign(values - axis.nearest(positions[:, place]))
            positions[values == low, place], positions[values == top, place] = -1, 1
        return positions

    def is_exact(self, positions: Array) -> Array:
        """A mask of the numbers that stand for one value alone: limits and steps."""
        stepped = [bool(self.axes[column].count) for column in self.ordered]
        return np.asarray(((np.abs(positions) == 1) | stepped) & (not self.tolerance))

    def moved(self, points: Array, positions: Array, far: bool = False) -> Array:
        """The values that can be asked nearest to `positions`, and else those of `points`."""
        moved = np.array(np.broadcast_to(points, (len(positions), len(self.axes))))
        own = self.positions(moved)
        stays = own == positions  # exactly, where a round trip would round
        # A distribution goes on beyond -1 and 1, but only a `far` move goes out there.
        within = positions if far else np.clip(positions, np.minimum(own, -1), np.maximum(own, 1))
        for place, column in enumerate(self.ordered):
            axis = self.axes[column]
            kept = stays[:, place] & (np.abs(positions[:, place]) <= 1) & (not axis.count)
            moved[:, column] = np.where(kept, moved[:, column], axis.nearest(within[:, place]))
        return moved

    def alike(self, points: Array, other: Array) -> Array:
        """A mask of the points that agree with another in all that is held."""
        return np.asarray((points[:, self.held] == other[self.held]).all(axis=1))

    @property
    def assumption(self) -> str:
        if not self.tolerance:
            return "answers are right, except within float64 rounding of the boundary"
        return (
            f"answers are right, except where moving each of {', '.join(self.names)} by at most "
            f"{self.tolerance:g} of its range, in its own scale, reaches the boundary; the error "
            "is that against the oracle's answers, also where those are wrong"
        )


def has_order(axis: alframe.Axis) -> bool:
    return not axis.choices and axis.count != 1
