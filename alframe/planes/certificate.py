"""What a run has proven about its normals."""

from __future__ import annotations

from collections.abc import Mapping

import attrs
import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces import Directions
from alframe.interfaces.question import point_key
from alframe.planes.cell import Cell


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
