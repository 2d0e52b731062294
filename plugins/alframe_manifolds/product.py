"""Products of manifolds (Definition 6)."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import MAX_DIM

ALFRAME_API = 1


class Factored(alframe.Manifold):
    """A manifold that only delegates to its `factors`. Directions are concatenated like points."""

    @property
    def point_size(self) -> int:
        return sum(factor.point_size for factor in self.factors)

    @property
    def normal_size(self) -> int:
        return sum(factor.normal_size for factor in self.factors)

    @property
    def reach(self) -> alframe.Reach:
        anywhere = all(factor.reach is alframe.Reach.ANYWHERE for factor in self.factors)
        return alframe.Reach.ANYWHERE if anywhere else alframe.Reach.REGION

    @property
    def names(self) -> tuple[str, ...] | None:
        names = tuple(name for factor in self.factors for name in factor.names or ())
        return names if len(set(names)) == self.point_size else None

    def _parts(self, points: Array) -> Iterable[tuple[alframe.Manifold, Array]]:
        return zip(self.factors, self.split(points), strict=True)

    def to_sphere(self, points: Array) -> Array:
        return np.hstack([factor.to_sphere(part) for factor, part in self._parts(points)])

    def from_sphere(self, directions: Array) -> Array:
        edges = np.cumsum([factor.normal_size for factor in self.factors])
        parts = zip(self.factors, np.split(directions, edges[:-1], axis=1), strict=True)
        return np.hstack([factor.from_sphere(part) for factor, part in parts])

    def contains(self, points: Array) -> Array:
        return np.asarray(np.all([f.contains(part) for f, part in self._parts(points)], axis=0))

    def can_ask(self, point: Array) -> bool:
        return all(factor.can_ask(part) for factor, part in self._parts(point))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return np.hstack([factor.sample(count, rng) for factor in self.factors])

    @property
    def why_no_planes(self) -> str | None:
        return next(filter(None, (factor.why_no_planes for factor in self.factors)), None)

    @property
    def box_axes(self) -> tuple[Any, ...] | None:
        axes = tuple(axis for factor in self.factors for axis in factor.box_axes or ())
        return axes if len(axes) == self.point_size else None

    def model_coordinates(self, points: Array) -> Array:
        return np.hstack([factor.model_coordinates(part) for factor, part in self._parts(points)])

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        parts = zip(self.factors, self.split(starts), self.split(ends), strict=True)
        return np.hstack(
            [factor.points_between(start, end, shares) for factor, start, end in parts]
        )

    def listed_points(self) -> tuple[Array, Array] | None:
        return self._listed

    @functools.cached_property
    def _listed(self) -> tuple[Array, Array] | None:
        points, weights = np.zeros((1, 0)), np.ones(1)
        for factor in self.factors:
            listed = factor.listed_points()
            if listed is None or len(points) * len(listed[0]) > 2**20:
                return None
            earlier, own = np.indices((len(points), len(listed[0]))).reshape(2, -1)
            points = np.hstack([points[earlier], listed[0][own]])
            weights = weights[earlier] * listed[1][own]
        return points, weights

    def pdf(self, points: Array) -> Array:
        return np.asarray(np.prod([f.pdf(part) for f, part in self._parts(points)], axis=0))

    def values(self, point: Array) -> dict[str, Any]:
        if not self.names:
            return super().values(point)
        return {k: v for f, part in self._parts(point) for k, v in f.values(part).items()}


def _flattened(factors: Any) -> tuple[alframe.Manifold, ...]:
    if isinstance(factors, str | Mapping) or not isinstance(factors, Iterable):
        raise alframe.ArgumentError(f"factors must be a list of manifolds, not {factors!r}")
    flat: list[alframe.Manifold] = []
    for factor in factors:
        if isinstance(factor, str):
            factor = alframe.manifold(factor)
        elif isinstance(factor, Mapping) and "name" in factor:
            options = dict(factor)
            factor = alframe.manifold(options.pop("name"), **options)
        if not isinstance(factor, alframe.Manifold):
            raise alframe.ArgumentError(f"each factor must be a manifold, not {factor!r}")
        if factor.reach is alframe.Reach.FINITE:
            raise alframe.ArgumentError("a finite set of rows cannot be a factor")
        flat += factor.factors
    if not 1 <= sum(factor.normal_size - 1 for factor in flat) <= MAX_DIM:
        raise alframe.ArgumentError(f"the factors' dimensions must add up to 1 to {MAX_DIM:,}")
    return tuple(flat)


@attrs.frozen
class Product(Factored):
    """Says yes where every factor does. A point is the factors' points, concatenated."""

    factors: tuple[alframe.Manifold, ...] = attrs.field(converter=_flattened)


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"product": Product}
