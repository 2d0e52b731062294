"""The user's points, whatever the shape of the region among them."""

from __future__ import annotations

import enum
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.axis import Axis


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
