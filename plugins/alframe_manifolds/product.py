"""Products of manifolds (Definition 6)."""

import functools
from collections.abc import Iterable, Mapping
from typing import Any

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe.options import MAX_DIM
from alframe.sampling import in_random_order, shuffled
from alframe_manifolds.ranges import Ranges
from alframe_manifolds.ranges.box import MOST_LISTED

ALFRAME_API = 1

IDENTIFYING = 3  # sampled points, by which journals know a space, and which must stay as they are


class Factored(alframe.Directions):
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

    def _parts(self, points: Array) -> Iterable[tuple[alframe.Directions, Array]]:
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

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        if count <= IDENTIFYING:
            return np.hstack([factor.sample(count, rng) for factor in self.factors])
        # Two factors that each come in blocks would otherwise go together.
        return np.hstack([shuffled(factor.sample, count, rng) for factor in self.factors])

    @property
    def why_no_planes(self) -> str | None:
        return next(filter(None, (factor.why_no_planes for factor in self.factors)), None)

    @property
    def box_axes(self) -> tuple[alframe.Axis, ...] | None:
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
            if listed is None or len(points) * len(listed[0]) > MOST_LISTED:
                return None
            earlier, own = np.indices((len(points), len(listed[0]))).reshape(2, -1)
            points = np.hstack([points[earlier], listed[0][own]])
            weights = weights[earlier] * listed[1][own]
        points.flags.writeable = weights.flags.writeable = False
        return points, weights

    def pdf(self, points: Array) -> Array:
        return np.asarray(np.prod([f.pdf(part) for f, part in self._parts(points)], axis=0))

    def values(self, point: Array) -> dict[str, Any]:
        if self.names:
            return {k: v for f, part in self._parts(point) for k, v in f.values(part).items()}
        numbered = super().values(point)
        for key, axis in zip(numbered, self._axes(), strict=True):
            if axis and axis.choices:
                numbered[key] = axis.choices[int(numbered[key])]
        return numbered | {k: v for f in self.factors for k, v in _fixed(f).items()}

    def _axes(self) -> list[alframe.Axis | None]:
        return [axis for f in self.factors for axis in f.box_axes or [None] * f.point_size]


def _fixed(factor: alframe.Directions) -> Mapping[str, Any]:
    return factor.fixed if isinstance(factor, Ranges) else {}


def _flattened(factors: Any) -> tuple[alframe.Directions, ...]:
    if isinstance(factors, str | Mapping) or not isinstance(factors, Iterable):
        raise alframe.ArgumentError(f"factors must be a list of manifolds, not {factors!r}")
    flat: list[alframe.Directions] = []
    for factor in factors:
        if isinstance(factor, str):
            factor = alframe.manifold(factor)
        elif isinstance(factor, Mapping) and "name" in factor:
            options = dict(factor)
            factor = alframe.manifold(options.pop("name"), **options)
        if not isinstance(factor, alframe.Directions):
            raise alframe.ArgumentError(
                f"each factor must be a manifold with directions, not {factor!r}"
            )
        if factor.reach is alframe.Reach.FINITE:
            raise alframe.ArgumentError("a finite set of rows cannot be a factor")
        if any(axis.setting is not axis for axis in factor.box_axes or ()):
            raise alframe.ArgumentError("a part with a tolerance cannot be in a product")
        flat += factor.factors
    if not 1 <= sum(factor.normal_size - 1 for factor in flat) <= MAX_DIM:
        raise alframe.ArgumentError(f"the factors' dimensions must add up to 1 to {MAX_DIM:,}")
    varied = {name for factor in flat for name in factor.names or ()}
    fixed: dict[str, Any] = {}
    for name, value in (item for factor in flat for item in _fixed(factor).items()):
        if name in varied or fixed.setdefault(name, value) != value:
            raise alframe.ArgumentError(
                f"one factor fixes {name!r}, and another gives it other values"
            )
    return tuple(flat)


@attrs.frozen
class Product(Factored):
    """Says yes where every factor does. A point is the factors' points, concatenated.

    Use it only where no factor moves another's limit. Its own measure is the factors' own,
    independently.

    Parameters
    ----------
    factors : list
        Manifolds with directions, or their names, or dicts of a `name` and options. Their
        dimensions may add up to 4,096. A pool cannot be a factor.

    Notes
    -----
    These notes are about planes. To learn one factor, the learner varies that factor's part of a
    positive point. It takes the first positive among `examples` that lies on any steps. Without one
    it searches for at most `search` tries, which count as labels. On k whole spheres 2^k tries
    always suffice. Elsewhere positives can be as rare as one likes, and a search that fails ends as
    ``budget`` and asks for an example.

    Two classifiers on k whole spheres never differ on more than 2^(1−k) of the points. So with many
    factors a small error says little: read ``result.radii``, or stop on `diameter`.

    With a `tolerance`, a no may come from a part of the positive point that lies near its boundary.
    So the run claims no bound until it has proven that point positive with the tolerance to spare.
    That is sound if at most one part is so close, which the result lists as an assumption. A first
    example from well inside the region avoids the matter.

    Examples
    --------
    >>> import alframe
    >>> volts = alframe.manifold("ranges", parameters={"volts": (0.7, 1.2)})
    >>> celsius = alframe.manifold("ranges", parameters={"celsius": (-20, 120)})
    >>> space = alframe.manifold("product", factors=[volts, celsius])
    >>> settings = {"version_space": "polytope", "error": 0.01, "seed": 0}
    >>> result = alframe.learn(space, lambda x: x[0] > 0.93 and x[1] < 85, **settings)
    >>> result.verdicts([[1.0, 25], [1.0, 100]]).tolist()
    ['yes', 'no']
    """

    factors: tuple[alframe.Directions, ...] = attrs.field(converter=_flattened)

    def adopt_points(
        self, earlier: Mapping[str, Any], points: Array
    ) -> tuple[Array, list[str]] | None:
        try:
            before = Product([{"name": f["name"], **f["options"]} for f in earlier["factors"]])
        except alframe.ArgumentError:  # a factor is not installed, or hides its options
            return None
        if len(before.factors) != len(self.factors):
            raise alframe.ArgumentError(
                f"it had {len(before.factors)} factors, and now has {len(self.factors)}"
            )
        parts, lines = [], []
        olds = zip(earlier["factors"], before.factors, before.split(points), strict=True)
        for factor, (stored, old, part) in zip(self.factors, olds, strict=True):
            if type(old) is not type(factor):
                return None
            adopted = factor.adopt_points(stored["options"], part)
            if adopted is None and not _alike(old, factor, stored["options"]):
                return None
            parts.append(adopted[0] if adopted else part)
            lines += adopted[1] if adopted else []
        # If no factor has changed for all that it knows, then a hidden option may have.
        return (np.hstack(parts), lines) if lines else None


def _alike(old: alframe.Directions, new: alframe.Directions, options: Iterable[str]) -> bool:
    if not all(np.array_equal(getattr(old, key), getattr(new, key)) for key in options):
        return False
    probes = old.sample(3, np.random.default_rng(0))
    return old.point_size == new.point_size and np.allclose(
        old.to_sphere(probes), new.to_sphere(probes)
    )


@alframe.hookimpl
def alframe_components() -> dict[str, type]:
    return {"product": Product}
