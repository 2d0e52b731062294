"""Named parameters within limits."""

import functools
import math
from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import EPS, Array, unit
from alframe.options import MAX_DIM
from alframe_manifolds.axis import KEYS, LARGEST, Axis
from alframe_manifolds.columns import shifted_rounding
from alframe_manifolds.ranges_bound import (
    LATTICE,
    combinations,
    grid_bound,
    histogram_bound,
    lattice_bound,
    sweep_bound,
)
from alframe_manifolds.rules import linear_rule

ALFRAME_API = 1

STARTS = 16  # of the search for the boundary's most uncertain point
CLIMBS = 4
TRIES_ON_STEPS = 256
ALL_CORNERS_UP_TO = 10  # parameters
MOST_OFFERED = 2**ALL_CORNERS_UP_TO


def _checked(parameters: Any) -> dict[str, Axis]:
    if not (isinstance(parameters, Mapping) and 1 <= len(parameters) <= MAX_DIM):
        raise alframe.ArgumentError(
            f"parameters must map 1 to {MAX_DIM:,} names to their limits, "
            "such as {'volts': (0.7, 1.2)}"
        )
    checked = {}
    for name, given in parameters.items():
        if not (isinstance(name, str) and name):
            raise alframe.ArgumentError(f"a parameter's name must be text, not {name!r}")
        try:
            checked[str(name)] = Axis.read(given)
        except alframe.ArgumentError as error:
            raise alframe.ArgumentError(f"parameter {name!r}: {error}") from None
    return checked


@attrs.frozen(eq=False, slots=False)
class Ranges(alframe.Manifold):
    """A box of named parameters, each with limits and perhaps a log scale and a step.

    A point maps to the direction of (z, 1), with each z from -1 to 1. Classifiers are linear in
    the parameters, or in their natural logarithms where the scale is log.
    """

    _parameters: dict[str, Axis] = attrs.field(converter=_checked)

    @property
    def parameters(self) -> dict[str, dict[str, Any]]:
        """Each parameter's `low`, `high`, `log` and `step`."""
        pairs = self._parameters.items()
        return {name: {key: getattr(axis, key) for key in KEYS} for name, axis in pairs}

    @functools.cached_property
    def _axes(self) -> tuple[Axis, ...]:
        return tuple(self._parameters.values())

    @functools.cached_property
    def _units(self) -> Array:
        """Two rows: each axis's middle and half width, in its own scale."""
        return np.transpose([(axis.middle, axis.half) for axis in self._axes])

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(self._parameters)

    @property
    def point_size(self) -> int:
        return len(self._parameters)

    @property
    def normal_size(self) -> int:
        return self.point_size + 1

    @property
    def reach(self) -> alframe.Reach:
        return alframe.Reach.REGION

    @functools.cached_property
    def rounding(self) -> float:
        # A relative error in a value is an absolute one in its logarithm.
        middle, half = self._units
        offsets = (np.abs(middle) + [axis.log for axis in self._axes]) / half
        return shifted_rounding(self.point_size, offsets)

    def to_sphere(self, points: Array) -> Array:
        return unit(_lifted(self._positions(points)))

    def _positions(self, points: Array) -> Array:
        scaled = np.array(points, dtype=float)
        for column, axis in enumerate(self._axes):
            if axis.log:
                scaled[:, column] = axis.scaled(scaled[:, column])
        middle, half = self._units
        with np.errstate(over="ignore"):
            return np.asarray(np.clip((scaled - middle) / half, -LARGEST, LARGEST))

    def from_sphere(self, directions: Array) -> Array:
        height = directions[:, -1:]
        return self._nearest(
            directions[:, :-1] / np.copysign(np.maximum(np.abs(height), EPS), height)
        )

    def _nearest(self, positions: Array) -> Array:
        return np.column_stack([a.nearest(z) for a, z in zip(self._axes, positions.T, strict=True)])

    @property
    def box_axes(self) -> tuple[Axis, ...]:
        return self._axes

    def model_coordinates(self, points: Array) -> Array:
        return self._positions(points)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        first, last = self._positions(starts), self._positions(ends)
        return self._nearest(first + shares[:, None] * (last - first))

    def listed_points(self) -> tuple[Array, Array] | None:
        return self._listed

    @functools.cached_property
    def _listed(self) -> tuple[Array, Array] | None:
        if not 0 < math.prod(axis.count for axis in self._axes) <= 2**20:
            return None
        points = combinations([axis.value_at(np.arange(axis.count)) for axis in self._axes])
        return points, self.pdf(points)

    def contains(self, points: Array) -> Array:
        low, high = np.transpose([(axis.low, axis.high) for axis in self._axes])
        return np.asarray(((low <= points) & (points <= high)).all(axis=1))

    def can_ask(self, point: Array) -> bool:
        pairs = zip(self._axes, point, strict=True)
        return all(not axis.step or axis.is_step(x) for axis, x in pairs)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return np.column_stack([axis.quantile(rng.random(count)) for axis in self._axes])

    def pdf(self, points: Array) -> Array:
        """A density along parameters without steps, and a probability along those with."""
        values = self.contains(points).astype(float)
        for axis, column in zip(self._axes, points.T, strict=True):
            x = np.clip(column, axis.low, axis.high)
            if axis.step:
                values *= axis.is_step(x) * axis.mass_at(x)
            else:
                values /= 2 * axis.half * (x if axis.log else 1)
        return values

    def bound(self, certificate: alframe.Certificate) -> float:
        (normal,) = certificate.normals
        radius = certificate.radius + 2 * self.rounding
        bound = sweep_bound(self._axes, normal, radius)
        # Steps, or a boundary outside the limits, can keep the radius large with little in doubt.
        if all(axis.step for axis in self._axes):
            bound = min(bound, grid_bound(self._axes, certificate, radius))
        bound = min(bound, histogram_bound(self._axes, normal, radius, bound))
        if self._grid is None and (any(a.step for a in self._axes) or not _crosses(normal)):
            bound = min(bound, lattice_bound(self._axes, certificate, bound))
        return bound

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        """The all-low and all-high corners, then other points with the least certain first."""
        if self._grid is not None:
            points = self._grid
        elif _crosses(normal):
            points = self._on_boundary(normal, spread, rng)
        else:
            points = self._nearest(_corners(normal, spread, rng))
        directions = self.to_sphere(points)
        variances = np.einsum("ij,ij->i", directions @ spread, directions)
        certainty = np.abs(directions @ normal) / np.sqrt(np.maximum(variances, 1e-300))
        # Where every parameter pushes the same way, these two differ however small a side is.
        extremes = np.transpose([(axis.low, axis.top) for axis in self._axes])
        return np.vstack([extremes, points[np.argsort(certainty, kind="stable")[:MOST_OFFERED]]])

    @functools.cached_property
    def _grid(self) -> Array | None:
        """Every point that can be asked, where those are few."""
        if not 0 < math.prod(axis.count for axis in self._axes) <= LATTICE:
            return None
        return combinations([axis.value_at(np.arange(axis.count)) for axis in self._axes])

    def _on_boundary(self, normal: Array, spread: Array, rng: np.random.Generator) -> Array:
        """Points of the boundary with a large variance, and others between those."""
        scattered = best = _knapsack(normal, rng.standard_normal((STARTS, self.point_size)))
        for _ in range(CLIMBS):
            best = _knapsack(normal, _lifted(best) @ spread[:, :-1])
        stepped = any(axis.step for axis in self._axes)
        count = TRIES_ON_STEPS if stepped else STARTS
        start, end = rng.choice(best, count), rng.choice(scattered, count)
        positions = np.vstack([best, start + rng.random((count, 1)) * (end - start)])
        points = self._nearest(positions)
        if stepped:
            # Steps move points off the boundary. Each finer axis makes up for the coarser ones.
            positions = self._positions(points)
            jumps = np.abs(normal[:-1]) * [axis.gap for axis in self._axes]
            for column in np.argsort(-jumps, kind="stable"):
                if abs(normal[column]) > EPS:
                    axis, miss = self._axes[column], positions @ normal[:-1] + normal[-1]
                    points[:, column] = axis.nearest(positions[:, column] - miss / normal[column])
                    positions[:, column] = axis.position(points[:, column])
        return points

    def values(self, point: Array) -> dict[str, Any]:
        return {
            name: int(value) if axis.whole and value.is_integer() else value
            for name, axis, value in zip(self.names, self._axes, point.tolist(), strict=True)
        }

    def coefficients(self, normal: Array) -> dict[str, Any]:
        """Yes where coef_·x + intercept_ >= 0, with ln(x) for x where `log_` is true."""
        middle, half = self._units
        coef = normal[:-1] / half
        terms = {"coef_": coef, "intercept_": float(normal[-1] - coef @ middle)}
        logs = np.array([axis.log for axis in self._axes])
        return terms | {"log_": logs} if logs.any() else terms

    def rule(self, normal: Array) -> str:
        if not _crosses(normal):
            return f"{'always' if normal[-1] > 0 else 'never'}, within the limits"
        if self.point_size == 1:
            (axis,), slope = self._axes, np.sign(normal[0])
            edge = axis.nearest(-normal[1:] / normal[0])
            if axis.step and axis.position(edge) * normal[0] + normal[1] < 0:
                edge = axis.value_at(axis.steps_to(edge) + slope)  # the first step that says yes
            digits = 15 if axis.step else 9
            return f"{self.names[0]} {'>=' if slope > 0 else '<='} {edge[0]:.{digits}g}"
        terms = self.coefficients(normal)
        pairs = zip(self.names, self._axes, strict=True)
        names = [f"ln({name})" if axis.log else name for name, axis in pairs]
        return linear_rule(terms["coef_"], terms["intercept_"], names)


def _lifted(positions: Array) -> Array:
    return np.column_stack([positions, np.ones(len(positions))])


def _crosses(normal: Array) -> bool:
    """Whether the boundary meets the box."""
    return bool(abs(normal[-1]) <= np.abs(normal[:-1]).sum())


def _knapsack(normal: Array, gains: Array) -> Array:
    """For each row of gains, the position on the boundary with the greatest gains·z."""
    signs, weights = np.copysign(1, normal[:-1]), np.maximum(np.abs(normal[:-1]), 1e-100)
    # Start at the corner deepest in "no", and cross the axes that gain most for their weight.
    order = np.argsort(-gains * signs / weights, axis=1, kind="stable")
    costs = 2 * weights[order]
    left = weights.sum() - normal[-1] - (np.cumsum(costs, axis=1) - costs)
    positions = np.empty_like(gains)
    np.put_along_axis(positions, order, 2 * np.clip(left / costs, 0, 1) - 1, axis=1)
    return np.asarray(positions * signs)


def _corners(normal: Array, spread: Array, rng: np.random.Generator) -> Array:
    """Where a boundary outside the box would enter it: a side that is not empty holds a corner."""
    size = len(normal) - 1
    if size <= ALL_CORNERS_UP_TO:
        return combinations([np.array([-1.0, 1.0])] * size)
    scattered = best = np.copysign(1, rng.standard_normal((STARTS, size)))
    for _ in range(CLIMBS):
        best = np.copysign(1, _lifted(best) @ spread[:, :-1])
    closest = np.copysign(1, -normal[:-1] * normal[-1])
    return np.vstack([closest, best, -best, scattered])


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"ranges": Ranges}
