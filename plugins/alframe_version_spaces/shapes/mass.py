"""The mass of the points that a shape leaves undecided: a bound that always holds."""

from __future__ import annotations

import itertools
import math

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.shapes.scale import Scale
from alframe_version_spaces.shapes.shape import Shape

MOST_LINES = 256  # combinations of the parameters that have steps
MOST_CUT = 4  # continuous parameters; with more, boxes leave nearly all undecided
MOST_BOXES = 4096
ROWS_PER_ANSWER = 10_000  # about what a question costs, in rows read
MAX_STRIDE = 32


class Rows:
    """A density's listed points. The search for undecided ones skips those proven before."""

    def __init__(self, points: Array, masses: Array, rng: np.random.Generator) -> None:
        self._points, self._masses = points, masses
        self._open = self._order = rng.permutation(np.flatnonzero(masses > 0))
        self.stride = min(1 + len(points) // ROWS_PER_ANSWER, MAX_STRIDE)

    def undecided(self, shape: Shape, count: int) -> Array:
        """At least `count` of them while there are as many, in a fixed random order."""
        kept, read = self._open[:0], 0
        while read < len(self._open) and len(kept) < count:
            rows = self._open[read : read + min(max(count, read), 2**16)]
            kept, read = np.append(kept, rows[shape.is_open(self._points[rows])]), read + len(rows)
        self._open = np.append(kept, self._open[read:])
        return np.asarray(self._points[kept], dtype=float)

    def mass(self, shape: Shape) -> float:
        """It reads all rows, since a hull may lose one that an earlier hull barely proved."""
        self._open = self._order[shape.is_open(self._points)[self._order]]
        return float(self._masses[self._open].sum() / self._masses.sum()) * (1 + 1e-12)


class Boxes:
    """A density that is even along the continuous parameters, cut into ever smaller boxes."""

    def __init__(self, scale: Scale, lines: Array, masses: Array) -> None:
        self._scale, self.lines, self._masses = scale, lines, masses
        self._cut = [i for i, column in enumerate(scale.ordered) if not scale.axes[column].count]
        self.stride = 1 if len(scale.ordered) == 1 else 10

    @classmethod
    def of(cls, scale: Scale, density: alframe.Density) -> Boxes | None:
        """None unless the density is the box's own, is even, and no constraint cuts the box."""
        axes, manifold = scale.axes, scale.manifold
        free = [column for column, axis in enumerate(axes) if not axis.count]
        few = math.prod(axis.count or 1 for axis in axes) <= MOST_LINES
        if not (density.is_own_measure and few and 0 < len(free) <= MOST_CUT):
            return None

        def lines(*positions: float) -> Array:
            values = (
                axis.value_at(np.arange(axis.count))
                if axis.count
                else axis.nearest(np.array(positions))
                for axis in axes
            )
            return np.array(list(itertools.product(*values)))

        def masses(points: Array) -> Array:
            """Of each point's line, if the density were everywhere as it is there."""
            values = manifold.pdf(points)
            for column in free:
                low, top = axes[column].nearest(np.array([-1.0, 1.0]))
                is_log = axes[column].log
                values = values * (points[:, column] * np.log(top / low) if is_log else top - low)
            return values

        if not manifold.contains(lines(-1, 1)).all():
            return None
        try:
            first, *others = (masses(lines(position)) for position in (0, -1, -0.3, 0.7, 1))
        except alframe.ArgumentError:  # it has no density function
            return None
        is_even = abs(first.sum() - 1) < 1e-9 and np.allclose(others, first, 1e-9, 0)
        return cls(scale, lines(0), first) if is_even else None

    def mass(self, shape: Shape) -> float:
        scale, lines = self._scale, np.arange(len(self.lines))
        lows, widths = scale.positions(self.lines), np.zeros(len(scale.ordered))
        lows[:, self._cut], widths[self._cut] = -1, 2
        parts = 16 if len(widths) == 1 else 2
        most = MOST_BOXES // (1 if len(widths) > 1 else 4)
        for place in itertools.cycle(self._cut):
            if (
                not 0 < len(lines) * parts <= max(most, parts * len(self.lines))
                or widths[place] < 1e-9
            ):
                break
            widths[place] /= parts
            lines, lows = np.repeat(lines, parts), np.repeat(lows, parts, axis=0)
            lows[:, place] += widths[place] * (np.arange(len(lines)) % parts)
            if len(lines) >= 64 or parts > 2:  # fewer are not worth a reading
                points = self.lines[lines]
                left = ~shape.decides(scale.moved(points, lows), scale.moved(points, lows + widths))
                lines, lows = lines[left], lows[left]
        rounding = scale.rounding[self._cut]
        mass = self._masses[lines].sum() * np.prod(widths[self._cut] / 2 + rounding)
        # Points within rounding of an answer's values may be unproven in a box that is decided.
        return float(mass + 2 * len(shape.points) * rounding.sum()) * (1 + 1e-8)


def measure(scale: Scale, density: alframe.Density, seed: int) -> Rows | Boxes | None:
    if listed := density.listed_points(scale.manifold):
        return Rows(*listed, np.random.default_rng(seed))
    return Boxes.of(scale, density)
