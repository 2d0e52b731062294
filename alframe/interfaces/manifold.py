"""A data space and its family of classifiers."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Collection
from typing import Any, TypeAlias

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import EPS, Array, random_directions, unit
from alframe.interfaces.domain import Domain, Reach

Certificate: TypeAlias = Any  # alframe.Certificate, which itself holds a manifold

HALVINGS = 52
NEAR = 0.1  # a distance from the boundary, in spreads, within which a cut loses next to nothing


class Manifold(Domain):
    """Maps the user's points to directions on a sphere, and back.

    A classifier is a unit normal c, and says yes at x when <to_sphere(x), c> >= 0. A product
    has one sphere and one normal per factor, and says yes where all its factors do.
    """

    @property
    @abstractmethod
    def normal_size(self) -> int:
        """How many numbers a direction has."""

    @abstractmethod
    def to_sphere(self, points: Array) -> Array:
        """The unit direction of each row."""

    @abstractmethod
    def from_sphere(self, directions: Array) -> Array:
        """For each row, a point whose direction is that row or its opposite.

        Where there is none, a point nearby that can be asked. The learner maps each point back
        with `to_sphere`, so it finds the sign itself and counts any miss in the bound.
        """

    @property
    def why_no_planes(self) -> str | None:
        """Why a plane means nothing here, if so. Then the directions are never used."""
        return None

    @property
    def boundary_name(self) -> str:
        """What a plane among the directions is among the points, to follow "the boundary is"."""
        is_linear = "coef_" in self.coefficients(unit(np.ones(self.normal_size)))
        return "a plane" if is_linear else "a plane in the manifold's features"

    @property
    def whole_sphere(self) -> bool:
        """Whether the own measure is uniform on the whole sphere, and not on half of it.

        If so, `from_sphere` keeps each direction's sign.
        """
        return False

    @property
    def factors(self) -> tuple[Manifold, ...]:
        """The one-sphere manifolds whose points, concatenated, make a point of this one."""
        return (self,)

    @property
    def rounding(self) -> float:
        """The angle by which float64 arithmetic may misplace a point against a boundary."""
        return (self.normal_size + 16) * EPS / 2

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Points from the own measure. With `Reach.ANYWHERE` it is uniform, up to sign."""
        return self.sample_along(random_directions(count, self.normal_size, rng), rng)

    def model_coordinates(self, points: Array) -> Array:
        """Numbers of about unit size for a model, in which near points are alike."""
        return self.to_sphere(points)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        """For each row, a point that can be asked, about that share of the way to its end."""
        first, last = self.to_sphere(starts), self.to_sphere(ends)
        return self.from_sphere(unit(first + shares[:, None] * (last - first)))

    def sample_along(self, directions: Array, rng: np.random.Generator) -> Array:
        """Like `from_sphere`, but where many points share a direction, a random one of them."""
        return self.from_sphere(directions)

    def pdf(self, points: Array) -> Array:
        """The density function of the own measure, in the points' coordinates. Optional."""
        raise ArgumentError(f"{type(self).__name__} has no density function")

    def bound(self, certificate: Certificate) -> float:
        """A bound on the probability of a wrong prediction under the own measure.

        Proposition 3 gives it where directions are uniform. Other manifolds override this.
        """
        return certificate.radius / np.pi if self.reach is Reach.ANYWHERE else 1.0

    def offer(
        self, normal: Array, spread: Array, rng: np.random.Generator, taken: Collection[int]
    ) -> Array:
        """Points that can be asked, near the boundary of `normal`, for a cell to choose among.

        `spread` is the covariance of the normals still possible: a good direction u has a large
        u·spread·u. `taken` holds the `index` of each point that must not be offered again.
        """
        if self.reach is Reach.ANYWHERE:
            directions = random_directions(16, self.normal_size, rng)
            for _ in range(4):
                directions = unit(directions - np.outer(directions @ normal, normal)) @ spread
            return self.from_sphere(unit(directions - np.outer(directions @ normal, normal)))
        points = self.sample(256, rng)
        directions = self.to_sphere(points)
        margins = (directions @ normal)[:, None]
        yes, no = np.flatnonzero(margins > 0), np.flatnonzero(margins < 0)
        if not (yes.size and no.size):
            return points
        yes, no = rng.choice(yes, len(points)), rng.choice(no, len(points))
        chords = unit(directions[no] * margins[yes] - directions[yes] * margins[no])
        offered = self.from_sphere(chords)
        if _splits(self.to_sphere(offered), normal, spread).any():
            return offered
        # Where the map is curved, a chord's crossing is no point's direction.
        inside, outside = points[yes], points[no]
        for _ in range(HALVINGS):
            middles = self.points_between(inside, outside, np.full(len(points), 0.5))
            directions = self.to_sphere(middles)
            if _splits(directions, normal, spread).all():
                break
            says_yes = (directions @ normal > 0)[:, None]
            inside, outside = np.where(says_yes, (middles, outside), (inside, middles))
        return np.vstack([offered, middles])

    def coefficients(self, normal: Array) -> dict[str, Any]:
        """A classifier in the user's terms. Each entry becomes an attribute of the classifier."""
        return {}

    def rule(self, normal: Array) -> str:
        """A classifier as a condition that a person can read."""
        entries = self.coefficients(normal) or {"normal": normal}
        with np.printoptions(precision=6, threshold=8, linewidth=10_000):
            return ", ".join(f"{name} = {np.asarray(value)}" for name, value in entries.items())

    def portable(self) -> Manifold:
        """The manifold to save with a classifier: the same map, without any bulk data."""
        return self

    def split(self, points: Array) -> list[Array]:
        """Each factor's columns."""
        edges = itertools.accumulate((factor.point_size for factor in self.factors), initial=0)
        return [points[..., start:stop] for start, stop in itertools.pairwise(edges)]


def _splits(directions: Array, normal: Array, spread: Array) -> Array:
    """A mask of the rows that about halve the possible normals."""
    variances = np.einsum("ij,ij->i", directions @ spread, directions)
    return np.asarray((directions @ normal) ** 2 <= NEAR**2 * variances)
