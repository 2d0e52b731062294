"""What a shape proves from a list of answers."""

from __future__ import annotations

import functools
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, ClassVar, Self

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, by_blocks
from alframe_version_spaces.shapes.scale import Scale

Test = Callable[[Array], Array]

UNDECIDED = -1
MOST_HELD_STEPS = 1024
NEIGHBOURS, MOST_JUMPS = 24, 256


@attrs.frozen(eq=False, slots=False)
class Shape(alframe.Proof):
    """A region's shape and some sure answers. One label is called inside, the other outside.

    All rests on one relation, `implies`: if this point is inside, so is that one. A point is
    proven inside if an answer inside implies it, and outside if it implies an answer outside.
    """

    scale: Scale
    points: Array
    labels: Array
    margins: Array | None = attrs.field(default=None, kw_only=True)
    """With a spec, a column for each limit. They guide the audit, and prove nothing."""

    has_shortcuts: ClassVar[bool] = True
    """Whether one answer can settle many other points."""

    @property
    def inside(self) -> bool:
        return True

    def given(self, points: Array, labels: Array, margins: Array | None = None) -> Self:
        """The same shape with these answers, which begin with its own."""
        return attrs.evolve(self, points=points, labels=labels, margins=margins)

    @property
    def assumptions(self) -> tuple[str, ...]:
        return self.premise, self.scale.assumption

    def verdicts(self, points: Array) -> Array:
        def proven(block: Array) -> Array:
            verdicts = np.full(len(block), UNDECIDED, dtype=np.int8)
            if len(self.points) and len(block):
                inside = self.scale.manifold.contains(block)
                verdicts[inside] = self._verdicts(block[inside])
            return verdicts

        return by_blocks(proven, points, width=128)

    def decides(self, lows: Array, highs: Array) -> Array:
        """A mask of the boxes, given by two corners, in which every point is proven."""
        return np.asarray(self._box_verdicts(lows, highs) != UNDECIDED)

    def covers(self, lows: Array, highs: Array) -> Array:
        covered = self._box_verdicts(lows, highs) == 1
        for column in self.scale.held:  # each of its steps needs a proof of its own
            if len(rows := np.flatnonzero(covered & (lows[:, column] < highs[:, column]))):
                axis = self.scale.axes[column]
                if axis.count > MOST_HELD_STEPS:
                    covered[rows] = False
                    continue
                steps = axis.value_at(np.arange(axis.count))
                inside = (lows[rows, column, None] <= steps) & (steps <= highs[rows, column, None])
                boxes, places = np.nonzero(inside)
                first, last = lows[rows[boxes]], highs[rows[boxes]]
                first[:, column] = last[:, column] = steps[places]
                covered[rows[boxes[~self.covers(first, last)]]] = False
        return np.asarray(covered)

    def is_open(self, points: Array) -> Array:
        return np.asarray(self.verdicts(points) == UNDECIDED)

    def settles(self, asked: Array, label: bool, points: Array) -> Array:
        """For each point asked, a mask of the points that this answer there would prove."""
        if label == self.inside:
            return self.implies(asked, points)
        return self.implies(points, asked).T

    @functools.cached_property
    def positions(self) -> Array:
        return self.scale.positions(self.points)

    @functools.cached_property
    def jumps(self) -> Array:
        """Points midway between neighbours that pass with very different numbers, worst first.

        A pole or a ridge may lie between them, and asking there again and again closes in on it.
        """
        from scipy.spatial import KDTree

        if self.margins is None:
            return self.points[:0]
        rows = np.flatnonzero(self.labels & np.isfinite(self.margins).all(axis=1))
        if len(rows) < 3:
            return self.points[:0]
        positions, margins = self.positions[rows], self.margins[rows]
        margins = margins / (np.ptp(margins, axis=0) + 1e-300)
        tree, count = KDTree(positions), min(NEIGHBOURS + 1, len(rows))
        gaps, near = tree.query(positions, count)
        first, second, gaps = np.repeat(np.arange(len(rows)), count), np.ravel(near), np.ravel(gaps)
        middles = (positions[first] + positions[second]) / 2
        changes = np.abs(margins[first] - margins[second]).max(axis=1) / np.sqrt(gaps + 1e-12)
        worst = np.argsort(-changes, kind="stable")[:MOST_JUMPS]
        worst = worst[KDTree(self.positions).query(middles[worst])[0] > 0.499 * gaps[worst]]
        return self.scale.moved(self.points[rows[first[worst]]], middles[worst], far=True)

    @abstractmethod
    def _verdicts(self, points: Array) -> Array:
        """For a few thousand points of the manifold."""

    @abstractmethod
    def implies(self, these: Array, those: Array) -> Array:
        """For each of these points, a mask of those that are inside if it is."""

    @abstractmethod
    def _box_verdicts(self, lows: Array, highs: Array) -> Array:
        """The label proven throughout each box, whose two corners agree in all that is held."""

    @abstractmethod
    def rays(self, points: Array, label: bool, is_safe: Test, rng: np.random.Generator) -> Array:
        """Positions, on the way to which this label would prove the first point's, and maybe the
        others'. `is_safe` marks the positions at which the label can be expected."""

    @abstractmethod
    def weak_spots(self, count: int, rng: np.random.Generator) -> Array:
        """Points that are proven with little to spare, among others."""

    @abstractmethod
    def conflict(self) -> Sequence[int]:
        """The rows of a few answers that break the shape, if any do."""

    @abstractmethod
    def fault(self, rows: Sequence[int], scores: Callable[[Array], Array]) -> str:
        """How the answers in conflict break the shape. `scores` are those of a model."""

    @abstractmethod
    def options(self) -> dict[str, Any]:
        """Those of the version space that claims this shape."""
