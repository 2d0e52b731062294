"""What a run has proven."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Cell, Manifold

BLOCK = 1 << 19  # numbers handled at once, so that memory does not grow with the rows


def blocks(points: Array) -> Iterator[Array]:
    step = max(1, BLOCK // points.shape[1])
    for start in range(0, max(len(points), 1), step):
        yield np.asarray(points[start : start + step], dtype=float)


def point_key(point: Array) -> bytes:
    return (point + 0.0).tobytes()  # adding zero turns -0.0 into 0.0


@attrs.frozen(eq=False)
class Ball(Cell):
    """The normals within an angle of a center: a cell that is finished."""

    center: Array = attrs.field()
    radius: float = attrs.field(default=math.pi)

    def propose(self, request: object) -> list[Array]:
        return []

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        pass


@attrs.frozen(eq=False)
class Certificate:
    """One cell per factor of a manifold. The true normals lie in the cells."""

    manifold: Manifold
    cells: tuple[Cell, ...]
    tolerance: float = 0.0
    answered: Mapping[bytes, bool] = attrs.field(factory=dict, repr=False)
    """Labels that are proven because the oracle gave them, by the bytes of their points."""

    @property
    def normals(self) -> tuple[Array, ...]:
        return tuple(cell.center for cell in self.cells)

    @property
    def radii(self) -> tuple[float, ...]:
        return tuple(cell.radius for cell in self.cells)

    @property
    def radius(self) -> float:
        """The largest of the radii."""
        return max(self.radii)

    @property
    def factors(self) -> tuple[Certificate, ...]:
        """One certificate per factor."""
        if len(self.cells) == 1:
            return (attrs.evolve(self, manifold=self.manifold.factors[0]),)
        pairs = zip(self.manifold.factors, self.cells, strict=True)
        return tuple(Certificate(factor, (cell,), self.tolerance) for factor, cell in pairs)

    def certain(self, points: Array) -> Array:
        """A mask of the rows whose predicted label is proven."""
        return np.concatenate([self._certain(block) for block in blocks(points)])

    def _certain(self, points: Array) -> Array:
        predicted = np.ones(len(points), dtype=bool)
        all_yes, one_no = predicted.copy(), ~predicted
        parts = self.manifold.split(points)
        for factor, cell, part in zip(self.manifold.factors, self.cells, parts, strict=True):
            directions = factor.to_sphere(part)
            yes = directions @ cell.center >= 0
            decided = cell.decide(directions, self.tolerance + 2 * factor.rounding)
            predicted &= yes
            all_yes &= decided & yes
            one_no |= decided & ~yes
        certain = all_yes | one_no
        if self.answered:
            for row in np.flatnonzero(~certain):
                certain[row] = self.answered.get(point_key(points[row])) == bool(predicted[row])
        inside: Array = self.manifold.contains(points)
        return certain & inside
