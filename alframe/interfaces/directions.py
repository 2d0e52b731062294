"""What the paper's planes need of a manifold and of a density."""

from __future__ import annotations

import itertools
from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import EPS, Array, by_blocks, random_directions, unit
from alframe.interfaces.cell import Cell
from alframe.interfaces.manifold import Manifold, Reach
from alframe.interfaces.question import point_key
from alframe.sampling import in_random_order

HALVINGS = 52
NEAR = 0.1  # a distance from the boundary, in spreads, within which a cut loses next to nothing


class Directions(Manifold):
    """A manifold that maps its points to directions on a sphere, and back.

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

        Unless `reach` says that there are limits, the miss must be within 1e-7 rad.
        """

    @property
    def reach(self) -> Reach:
        """By default, every direction or its opposite can be asked."""
        return Reach.ANYWHERE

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
    def is_affine(self) -> bool:
        """Whether a direction is that of (z, 1), with each z linear in its own axis's position."""
        return False

    @property
    def whole_sphere(self) -> bool:
        """Whether the own measure is uniform on the whole sphere, and not on half of it.

        If so, `from_sphere` keeps each direction's sign.
        """
        return False

    @property
    def factors(self) -> tuple[Directions, ...]:
        """The one-sphere manifolds whose points, concatenated, make a point of this one."""
        return (self,)

    @property
    def rounding(self) -> float:
        """The angle by which float64 arithmetic may misplace a point against a boundary.

        The default is ``normal_size + 16`` half ulps. Raise it if the map loses digits.
        """
        return (self.normal_size + 16) * EPS / 2

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Points from the own measure. With `Reach.ANYWHERE` it is uniform, up to sign."""
        return self.sample_along(random_directions(count, self.normal_size, rng), rng)

    def model_coordinates(self, points: Array) -> Array:
        return self.to_sphere(points)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        first, last = self.to_sphere(starts), self.to_sphere(ends)
        return self.from_sphere(unit(first + shares[:, None] * (last - first)))

    def sample_along(self, directions: Array, rng: np.random.Generator) -> Array:
        """Like `from_sphere`, but where many points share a direction, a random one of them."""
        return self.from_sphere(directions)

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
        """A classifier in the user's terms. Each entry becomes an attribute of the classifier.

        `coef_` and `intercept_` alone mean a plane in the point's own numbers.
        """
        return {}

    def rule(self, normal: Array) -> str:
        """A classifier as a condition that a person can read."""
        entries = self.coefficients(normal) or {"normal": normal}
        with np.printoptions(precision=6, threshold=8, linewidth=10_000):
            return ", ".join(f"{name} = {np.asarray(value)}" for name, value in entries.items())

    def split(self, points: Array) -> list[Array]:
        """Each factor's columns."""
        edges = itertools.accumulate((factor.point_size for factor in self.factors), initial=0)
        return [points[..., start:stop] for start, stop in itertools.pairwise(edges)]


@attrs.frozen(eq=False)
class Certificate:
    """One cell per factor of a manifold. The true normals lie in the cells."""

    manifold: Directions
    """The run's space."""
    cells: tuple[Cell, ...]
    """For each factor, the normals that are still possible."""
    tolerance: float = 0.0
    """The angle from the boundary within which answers may be wrong."""
    answered: tuple[Mapping[bytes, bool], ...] = attrs.field(repr=False)
    """For each factor, the labels that the oracle gave outright, by the bytes of their points."""

    @answered.default
    def _nothing_answered(self) -> tuple[Mapping[bytes, bool], ...]:
        return ({},) * len(self.cells)

    @property
    def normals(self) -> tuple[Array, ...]:
        """For each factor, the normal that predicts."""
        return tuple(cell.center for cell in self.cells)

    @property
    def radii(self) -> tuple[float, ...]:
        """For each factor, the largest angle from that normal to the true one, from 0 to π."""
        return tuple(cell.radius for cell in self.cells)

    @property
    def radius(self) -> float:
        """The largest of the radii."""
        return max([cell.radius for cell in self.cells])

    @property
    def factors(self) -> tuple[Certificate, ...]:
        """One certificate per factor."""
        factors = self.manifold.factors
        if factors[0] is self.manifold:  # read after every answer, so worth the shortcut
            return (self,)
        parts = zip(factors, self.cells, self.answered, strict=True)
        return tuple(Certificate(f, (cell,), self.tolerance, (given,)) for f, cell, given in parts)

    def certain(self, points: Array) -> Array:
        """A mask of the rows whose predicted label is proven."""
        return by_blocks(self._certain, points)

    def _certain(self, points: Array) -> Array:
        all_yes, one_no = np.ones(len(points), dtype=bool), np.zeros(len(points), dtype=bool)
        parts = self.manifold.factors, self.cells, self.answered, self.manifold.split(points)
        for factor, cell, answered, part in zip(*parts, strict=True):
            directions = factor.to_sphere(part)
            yes = directions @ cell.center >= 0
            decided = np.array(cell.decide(directions, self.tolerance + 2 * factor.rounding))
            for row in np.flatnonzero(~decided) if answered else ():
                decided[row] = answered.get(point_key(part[row])) == bool(yes[row])
            all_yes &= decided & yes
            one_no |= decided & ~yes
        return np.asarray((all_yes | one_no) & self.manifold.contains(points))


def with_planes(manifold: Manifold) -> Directions | None:
    """The manifold, if a plane means something on it.

    Parameters
    ----------
    manifold : Manifold
        The space.

    Returns
    -------
    Directions or None

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"gas": {"choices": ["Ar", "He", "Ne"]}})
    >>> print(alframe.with_planes(space))
    None
    """
    return manifold if isinstance(manifold, Directions) and not manifold.why_no_planes else None


def require_directions(manifold: Manifold) -> Directions:
    """The manifold, for code that cannot do without its directions.

    Parameters
    ----------
    manifold : Manifold
        The space.

    Returns
    -------
    Directions

    Raises
    ------
    ArgumentError
        If it has no directions.

    Examples
    --------
    >>> import alframe
    >>> alframe.require_directions(alframe.manifold("circle")).normal_size
    2
    """
    if not isinstance(manifold, Directions):
        raise ArgumentError(f"{type(manifold).__name__} does not map its points to directions")
    return manifold


def factors_of(manifold: Manifold) -> tuple[Manifold, ...]:
    """The factors of a product, or else the manifold alone."""
    return manifold.factors if isinstance(manifold, Directions) else (manifold,)


def _splits(directions: Array, normal: Array, spread: Array) -> Array:
    """A mask of the rows that about halve the possible normals."""
    variances = np.einsum("ij,ij->i", directions @ spread, directions)
    return np.asarray((directions @ normal) ** 2 <= NEAR**2 * variances)
