"""The user's points, whatever the shape of the region among them."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from alframe.geometry import Array
from alframe.interfaces.axis import Axis
from alframe.interfaces.points import read_points


class Reach(enum.StrEnum):
    """What can be asked."""

    ANYWHERE = "anywhere"  # every direction or its opposite
    REGION = "region"  # a convex set of directions
    FINITE = "finite"  # a list of points


class Domain(ABC):
    """The half of a manifold that knows no direction: what a point is, and what can be asked."""

    @property
    @abstractmethod
    def point_size(self) -> int:
        """How many numbers a point has."""

    @property
    def reach(self) -> Reach:
        return Reach.ANYWHERE

    @property
    def names(self) -> tuple[str, ...] | None:
        """Names for a point's numbers. Where they exist, tables are matched by column name."""
        return None

    @property
    def measure(self) -> str | None:
        """The own measure in a few words, for summaries, where "uniform" would mislead."""
        return None

    def contains(self, points: Array) -> Array:
        """A mask of the rows that belong to the space. Nothing is proven about the others."""
        return np.ones(len(points), dtype=bool)

    def can_ask(self, point: Array) -> bool:
        """Whether a point of the space, such as a user's example, may be part of a question."""
        return self.reach is not Reach.FINITE or self.index(point) is not None

    def index(self, point: Array) -> int | None:
        """The position of a point in a finite manifold's list, if it is there."""
        return None

    def values(self, point: Array) -> dict[str, Any]:
        """A point as a program or a person should see it."""
        names = self.names or [f"x{i}" for i in range(self.point_size)]
        return dict(zip(names, point.tolist(), strict=True))

    def points(self, data: Any) -> Array:
        """A user's list, array or table as rows of finite floats. One point gives one row.

        Names are matched where both sides have them. An unknown choice raises `OutsideError`.
        """
        choices = {k: axis.choices for k, axis in enumerate(self.box_axes or ()) if axis.choices}
        return read_points(data, self.point_size, self.names, choices)

    @property
    def box_axes(self) -> tuple[Axis, ...] | None:
        """Where the space is a box, or part of one, an axis for each of a point's numbers."""
        return None

    def listed_points(self) -> tuple[Array, Array] | None:
        """All points and their weights in the own measure, where they are few enough to list.

        With `Reach.FINITE` they come in the order of `index`.
        """
        return None

    def read_rows(self, data: Any) -> tuple[Self, Array]:
        """A user's rows to predict, and the manifold that understands them.

        That is this one, unless a point only stands for a row that the manifold keeps.
        """
        return self, self.points(data)

    def row_of(self, point: Array) -> Any:
        """What an oracle is called with: a copy of the point, or the row that it stands for."""
        return point.copy()

    @property
    def n_columns(self) -> int:
        """How wide a user's row is."""
        return self.point_size

    @property
    def row_labels(self) -> Any:
        """The pandas index of a finite manifold's rows, if they came with one."""
        return None

    def user_rows(self, points: Array) -> Any:
        """The points as the user gave them, for the user's own model."""
        return points

    def adopt_points(
        self, earlier: Mapping[str, Any], points: Array
    ) -> tuple[Array, list[str]] | None:
        """Points from a journal whose manifold had the `earlier` options, and what has changed.

        A point that has no place here any more is outside, or NaN. A change that alters what an
        answer means raises `ArgumentError`. None refuses every change.
        """
        return None
