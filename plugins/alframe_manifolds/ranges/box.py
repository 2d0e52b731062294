"""Several axes side by side."""

import functools
import math
from collections.abc import Sequence

import attrs
import numpy as np

from alframe.geometry import Array
from alframe_manifolds.ranges.axis import LARGEST, Axis

MOST_LISTED = 2**20
LATTICE = 2**14  # the most points that are offered, or that a bound tries to prove


@attrs.frozen(eq=False, slots=False)
class Box:
    """Every point whose numbers lie on their axes. The axes' measures are independent."""

    axes: tuple[Axis, ...]

    def __getstate__(self) -> dict[str, object]:
        # Each query takes its manifold to a worker, which has no use for a list of all points.
        return {key: value for key, value in vars(self).items() if key not in ("grid", "listed")}

    @functools.cached_property
    def ends(self) -> Array:
        """Two rows: the point with every parameter low, and that with every one high."""
        return np.transpose([(axis.low, axis.top) for axis in self.axes])

    @functools.cached_property
    def units(self) -> Array:
        """Two rows: each axis's middle and half width, in its own scale."""
        return np.transpose([axis.units for axis in self.axes]).copy()

    def positions(self, points: Array, units: Array | None = None) -> Array:
        scaled = np.array(points, dtype=float)
        for column in self._curved:
            scaled[:, column] = self.axes[column].scaled(scaled[:, column])
        middle, half = self.units if units is None else units
        with np.errstate(over="ignore"):
            scaled -= middle
            scaled /= half
        return np.clip(scaled, -LARGEST, LARGEST, out=scaled)

    @functools.cached_property
    def _curved(self) -> list[int]:
        return [column for column, axis in enumerate(self.axes) if not axis.is_linear]

    @functools.cached_property
    def unordered(self) -> list[int]:
        return [column for column, axis in enumerate(self.axes) if axis.choices]

    def on_axes(self, positions: Array) -> Array:
        """Each number's nearest value that its axis allows."""
        return np.column_stack([a.nearest(z) for a, z in zip(self.axes, positions.T, strict=True)])

    def pulled_in(self, points: Array) -> Array:
        """For points on the axes, nearby ones that can be asked."""
        return points

    def nearest(self, positions: Array) -> Array:
        return self.pulled_in(self.on_axes(positions))

    @functools.cached_property
    def _limits(self) -> Array:
        """A rare part with a tolerance lies beyond its axis's."""
        pairs = ((a.low, a.high) if a.setting is a else (-np.inf, np.inf) for a in self.axes)
        return np.transpose(list(pairs)).copy()

    def contains(self, points: Array) -> Array:
        inside = ((self._limits[0] <= points) & (points <= self._limits[1])).all(axis=1)
        for column in self.unordered:  # nothing lies between two choices
            inside &= self.axes[column].can_ask(points[:, column])
        return np.asarray(inside)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return np.column_stack([axis.quantile(rng.random(count)) for axis in self.axes])

    def pdf(self, points: Array) -> Array:
        values = self.contains(points).astype(float)
        for axis, column in zip(self.axes, points.T, strict=True):
            values *= axis.pdf(np.clip(column, axis.low, axis.high))
        return values

    def points_up_to(self, most: int) -> Array | None:
        """Every point that can be asked, unless there are more than `most`."""
        if not 0 < math.prod(axis.count for axis in self.axes) <= most:
            return None
        return combinations([axis.value_at(np.arange(axis.count)) for axis in self.axes])

    @functools.cached_property
    def grid(self) -> Array | None:
        """Every point, where all of them can be offered."""
        return self.points_up_to(LATTICE)

    @functools.cached_property
    def listed(self) -> tuple[Array, Array] | None:
        if (points := self.points_up_to(MOST_LISTED)) is None:
            return None
        weights = np.ones(len(points))
        for axis, column in zip(self.axes, points.T, strict=True):
            weights *= axis.mass(column, column)
        weights /= weights.sum()
        points.flags.writeable = weights.flags.writeable = False
        return points, weights


def combinations(values: Sequence[Array]) -> Array:
    """Every row that takes one value from each list. The last column changes fastest."""
    return np.stack(np.meshgrid(*values, indexing="ij"), axis=-1).reshape(-1, len(values))


def crosses(normal: Array) -> bool:
    """Whether the boundary meets the box."""
    return bool(abs(normal[-1]) <= np.abs(normal[:-1]).sum())
