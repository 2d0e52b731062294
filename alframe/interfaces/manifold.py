"""A data space and its family of classifiers."""

from __future__ import annotations

import enum
import itertools
from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import EPS, Array, random_directions, unit

if TYPE_CHECKING:
    from alframe.certificate import Certificate


class Reach(enum.StrEnum):
    """What can be asked."""

    ANYWHERE = "anywhere"  # every direction or its opposite
    REGION = "region"  # a convex set of directions
    FINITE = "finite"  # a list of points


class Manifold(ABC):
    """Maps the user's points to directions on a sphere, and back.

    A classifier is a unit normal c, and says yes at x when <to_sphere(x), c> >= 0. A product
    has one sphere and one normal per factor, and says yes where all its factors do.
    """

    @property
    @abstractmethod
    def point_size(self) -> int:
        """How many numbers a point has."""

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
    def reach(self) -> Reach:
        return Reach.ANYWHERE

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
    def names(self) -> tuple[str, ...] | None:
        """Names for a point's numbers. Where they exist, tables are matched by column name."""
        return None

    @property
    def measure(self) -> str | None:
        """The own measure in a few words, for summaries, where "uniform" would mislead."""
        return None

    @property
    def rounding(self) -> float:
        """The angle by which float64 arithmetic may misplace a point against a boundary."""
        return (self.normal_size + 16) * EPS / 2

    def contains(self, points: Array) -> Array:
        """A mask of the rows that belong to the space. Nothing is proven about the others."""
        return np.ones(len(points), dtype=bool)

    def can_ask(self, point: Array) -> bool:
        """Whether a point of the space, such as a user's example, may be part of a question."""
        return self.reach is not Reach.FINITE or self.index(point) is not None

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Points from the own measure. With `Reach.ANYWHERE` it is uniform, up to sign."""
        return self.sample_along(random_directions(count, self.normal_size, rng), rng)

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
        return self.from_sphere(unit(directions[no] * margins[yes] - directions[yes] * margins[no]))

    def index(self, point: Array) -> int | None:
        """The position of a point in a finite manifold's list, if it is there."""
        return None

    def values(self, point: Array) -> dict[str, Any]:
        """A point as a program or a person should see it."""
        names = self.names or [f"x{i}" for i in range(self.point_size)]
        return dict(zip(names, point.tolist(), strict=True))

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

    def points(self, data: Any) -> Array:
        """A user's list, array or DataFrame as rows of finite floats. One point gives one row."""
        if self.names:
            data = _by_name(data, self.names)
        try:
            rows = np.asarray(data)
            if rows.dtype.kind == "c":
                raise TypeError("they are complex")
            rows = rows if rows.dtype.kind == "f" else rows.astype(float)
        except (TypeError, ValueError) as error:
            raise ArgumentError(f"points must be rows of real numbers: {error}") from None
        if rows.ndim < 2 and (self.point_size == 1 or rows.size in (0, self.point_size)):
            rows = rows.reshape(-1, self.point_size)
        if rows.ndim != 2 or rows.shape[1] != self.point_size:
            raise ArgumentError(
                f"a point has {self.point_size} numbers, but these have shape {rows.shape}"
            )
        if rows.size and not (np.isfinite(rows.min()) and np.isfinite(rows.max())):
            row, column = np.argwhere(~np.isfinite(rows))[0]
            name = repr(self.names[column]) if self.names else column
            raise ArgumentError(f"row {row}, column {name} is NaN or infinite")
        return rows


def _by_name(data: Any, names: tuple[str, ...]) -> Any:
    """Whatever has named entries, in the order of `names`: tables, dicts, rows, lists of those."""
    if isinstance(data, list | tuple):
        return [_by_name(row, names) if hasattr(row, "keys") else row for row in data]
    if not hasattr(data, "keys"):
        return data
    keys = {str(key): key for key in data.keys()}  # noqa: SIM118 (a Series iterates its values)
    is_series = not (isinstance(data, Mapping) or hasattr(data, "columns"))
    if is_series and not keys.keys() & set(names):
        return data  # a column of values, whose index holds no names
    if missing := [name for name in names if name not in keys]:
        raise ArgumentError(f"missing column: {', '.join(map(repr, missing))}")
    if hasattr(data, "columns"):
        return data[[keys[name] for name in names]]
    return np.transpose([data[keys[name]] for name in names])
