"""The space that is searched: what a point is, and what can be asked."""

from __future__ import annotations

import enum
import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.axis import Axis
from alframe.interfaces.points import PointReader

MOST_SAMPLED = 2**16  # points, among which a manifold that can only sample is asked


class Reach(enum.StrEnum):
    """What can be asked."""

    ANYWHERE = "anywhere"
    """Every direction or its opposite. The own measure is uniform, up to sign."""
    REGION = "region"
    """A part of space, and with directions a convex set of them.

    Write `contains` and `sample`, and for planes `bound`.
    """
    FINITE = "finite"
    """A list of points. Write `sample` and `index`, and for planes `bound` and `offer`."""


class Manifold(ABC):
    """Says what a point is, and draws points. Only `point_size` and `sample` must be written.

    The distribution that `sample` draws from is the manifold's *own measure*. Points are passed
    as 2-D float arrays, one a row. Models learn in `model_coordinates`, so write that if the
    distance between two points says little about how alike they are.

    The capabilities are `Directions` and `NormalScores`.
    """

    @property
    @abstractmethod
    def point_size(self) -> int:
        """How many numbers a point has."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Independent points from the own measure."""

    # How a user sees a point.

    @property
    def names(self) -> tuple[str, ...] | None:
        """Names for a point's numbers. Where they exist, tables are matched by column name."""
        return None

    def values(self, point: Array) -> dict[str, Any]:
        """A point as a program or a person should see it."""
        return dict(zip(names_of(self), point.tolist(), strict=True))

    def points(self, data: Any) -> Array:
        """A user's list, array or table as rows of finite floats. One point gives one row."""
        return point_reader(self).read(data)

    def row_of(self, point: Array) -> Any:
        """What an oracle is called with: a copy of the point, or the row that it stands for."""
        return point.copy()

    def user_rows(self, points: Array) -> Any:
        """The points as the user gave them, for the user's own model."""
        return points

    # What can be asked.

    @property
    def reach(self) -> Reach:
        """Whether a region can be asked, a list of points, or every direction."""
        return Reach.REGION

    def contains(self, points: Array) -> Array:
        """A mask of the rows that belong to the space. Nothing is proven about the others."""
        return np.ones(len(points), dtype=bool)

    def can_ask(self, point: Array) -> bool:
        """Whether a point of the space, such as a user's example, may be part of a question."""
        return self.reach is not Reach.FINITE or self.index(point) is not None

    def index(self, point: Array) -> int | None:
        """The position of a point in a finite manifold's list, if it is there."""
        return None

    @property
    def box_axes(self) -> tuple[Axis, ...] | None:
        """Where the space is a box, or part of one, an `Axis` for each of a point's numbers.

        ``"monotone"``, ``"convex"``, edges and windows need them.
        """
        return None

    @property
    def inequalities(self) -> tuple[Array, Array]:
        """Linear constraints that cut the box: each point has ``rows @ point <= limits``.

        Of a part with a tolerance they limit the mean.
        """
        return np.zeros((0, self.point_size)), np.zeros(0)

    def at(self, values: Mapping[int, float]) -> Manifold:
        """The space of one design, in which the settings have these values, by column. Optional."""
        raise ArgumentError("at needs a space of ranges, whose settings can be held")

    # The own measure.

    @property
    def measure(self) -> str | None:
        """A few words on the own measure for summaries, where "uniform" would mislead."""
        return None

    def listed_points(self) -> tuple[Array, Array] | None:
        """All points and their weights, where they are few. They come in the order of `index`."""
        return None

    def pdf(self, points: Array) -> Array:
        """The own measure's density function, in the points' coordinates. Optional."""
        raise ArgumentError(f"{type(self).__name__} has no density function")

    # For a manifold that holds a user's table, for whose rows its points may only stand.

    def read_rows(self, data: Any) -> tuple[Self, Array]:
        """A user's new rows as points, and the manifold that understands those."""
        return self, self.points(data)

    @property
    def n_columns(self) -> int:
        """How wide a user's row is."""
        return self.point_size

    @property
    def row_labels(self) -> Any:
        """The pandas index of the rows, if any, by which a Series of examples is matched."""
        return None

    def portable(self) -> Manifold:
        """The same map without the table, to save with a classifier. JSON must hold its options."""
        return self

    # For journals.

    def adopt_points(
        self, earlier: Mapping[str, Any], points: Array
    ) -> tuple[Array, list[str]] | None:
        """Points that were stored under the `earlier` options, and lines on what has changed.

        A point that has no place here any more is outside, or NaN. A change that alters what an
        answer means raises `ArgumentError`. None, the default, refuses every change.
        """
        return None

    # For models.

    def model_coordinates(self, points: Array) -> Array:
        """Numbers of about unit size, in which near points are alike. Models learn in these."""
        center, spread = self._sample.mean, self._sample.spread
        return np.asarray((points - center) / spread)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        """For each row, a point that can be asked, about that share of the way to its end.

        By default it is the nearest of 65,536 sampled points, since nothing else is known to
        belong. Override it to let a model find the boundary more finely than they lie.
        """
        return self._sample.nearest(starts + shares[:, None] * (ends - starts))

    @functools.cached_property
    def _sample(self) -> _Sample:
        return _Sample(np.asarray(self.sample(MOST_SAMPLED, np.random.default_rng(0)), float))


class _Sample:
    def __init__(self, points: Array) -> None:
        from scipy.spatial import KDTree

        self.mean, self.spread = points.mean(axis=0), points.std(axis=0)
        self.spread[self.spread == 0] = 1
        self._points, self._tree = points, KDTree((points - self.mean) / self.spread)

    def nearest(self, points: Array) -> Array:
        # An exact search takes long among many numbers, and a near point serves as well.
        _, rows = self._tree.query((points - self.mean) / self.spread, eps=1.0)
        return np.asarray(self._points[rows])


def names_of(manifold: Manifold) -> tuple[str, ...]:
    """A manifold's own names, or else x0, x1 and so on.

    Parameters
    ----------
    manifold : Manifold
        The space.

    Returns
    -------
    tuple of str

    Examples
    --------
    >>> import alframe
    >>> alframe.names_of(alframe.manifold("torus", dim=2))
    ('x0', 'x1')
    """
    return manifold.names or tuple(f"x{column}" for column in range(manifold.point_size))


def point_reader(manifold: Manifold) -> PointReader:
    axes, names, fixed = manifold.box_axes or (), manifold.names, {}
    if axes and names:
        values = manifold.values(np.array([axis.ends[0] for axis in axes]))
        varied = set(names)
        fixed = {name: value for name, value in values.items() if name not in varied}
    choices = {k: axis.choices for k, axis in enumerate(axes) if axis.choices}
    return PointReader(manifold.point_size, names, choices, fixed)
