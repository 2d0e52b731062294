"""Questions whose answers would prove the labels of several given points."""

from __future__ import annotations

import functools
from collections.abc import Callable

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.shapes.shape import Shape

NEIGHBOURS = 96
HALVINGS = 8
MOST_MISSES = 16  # points that nothing would prove, after which the rest are given up too
SAFE = 0.9  # the model's chance for the label that is hoped for, where a ray ends


@attrs.frozen(eq=False, slots=False)
class Covers:
    shape: Shape
    chances: Callable[[Array], Array]
    """A model's, for yes at each point."""
    turn: alframe.Turn
    directly: bool
    """Whether an answer settles its own point. With a tolerance, that holds only in a check."""

    def of(self, points: Array) -> list[Array]:
        """For the first point, a question that settles it and as many others as can be. Then
        the same for the first that this would leave, and so on. It may be the point itself."""
        turn, chances = self.turn, self.chances(points)
        labels, left = chances >= 0.5, np.ones(len(points), dtype=bool)
        if turn.pending:
            pending = np.array([question.point for question in turn.pending])
            hoped = self.chances(pending) >= 0.5
            for label in (False, True):
                settled = self.shape.settles(pending[hoped == label], label, points)
                left &= ~(settled.any(axis=0) & (labels == label))
        chosen, misses = list[Array](), 0
        while left.any() and len(chosen) < turn.count and (self.directly or misses < MOST_MISSES):
            first = int(left.argmax())
            rows = self._around(points, first, left & (labels == labels[first]))
            left[first] = False
            if best := self._best(points[rows], bool(labels[first]), chosen):
                chosen.append(best[0])
                left[rows[best[1]]] = False
            misses += not best
        return chosen

    def _around(self, points: Array, first: int, among: Array) -> Array:
        """The rows nearest to the first, which leads."""
        scale = self.shape.scale
        rows = np.flatnonzero(among & scale.alike(points, points[first]))
        positions = scale.positions(points[rows])
        gaps = ((positions - positions[0]) ** 2).sum(axis=1)
        return rows[np.argsort(gaps, kind="stable")[:NEIGHBOURS]]

    def _best(self, points: Array, label: bool, chosen: list[Array]) -> tuple[Array, Array] | None:
        """The question for the first point, and a mask of those that it would settle."""
        directly = self.directly and can_ask(self.shape, self.turn, points[0])
        candidates = np.vstack(
            [points[:1], self._ray_ends(points, label, SAFE if directly else 0.5)]
        )
        settled = self.shape.settles(candidates, label, points)
        settled[0, 0] = directly
        chances = self._chances(candidates, label)
        merits = chances * settled.sum(axis=1) * settled[:, 0]
        # At the point itself either answer settles it, or at least shows which way to look.
        merits[0] = settled[0].sum() if directly else 0.1 * (chances[0] < 0.99)
        merits[1:] *= self.shape.is_open(candidates[1:])
        for row in np.argsort(-merits, kind="stable"):
            is_fresh = not any(np.array_equal(candidates[row], other) for other in chosen)
            if merits[row] > 0 and is_fresh and can_ask(self.shape, self.turn, candidates[row]):
                return candidates[row], settled[row]
        return None

    def _ray_ends(self, points: Array, label: bool, least: float) -> Array:
        """From the first point along some rays, as far as the label has the `least` chance."""
        scale, first = self.shape.scale, points[0]
        if not self._is_model_learning or self._chances(points[:1], label)[0] < least:
            return points[:0]

        def is_safe(positions: Array) -> Array:
            tried = scale.moved(first, positions)
            return (self._chances(tried, label) >= least) & scale.manifold.contains(tried)

        start = scale.positions(points[:1])
        rays = self.shape.rays(points, label, is_safe, self.turn.rng) - start
        reach = np.zeros((len(rays), 1))
        for step in 0.5 ** np.arange(1, HALVINGS + 1 if len(rays) else 0):
            reach[is_safe(start + (reach + step) ** 2 * rays)] += step  # finer near the start
        return np.unique(scale.moved(first, start + reach**2 * rays), axis=0)

    @functools.cached_property
    def _is_model_learning(self) -> bool:
        """One that still denies the latest answer would lose the same bet again and again."""
        points, labels = self.shape.points[-1:], self.shape.labels[-1:]
        return bool(len(labels) and self._chances(points, labels[0])[0] > 2 * (1 - SAFE))

    def _chances(self, points: Array, label: bool) -> Array:
        return self.chances(points) if label else 1 - self.chances(points)


def can_ask(shape: Shape, turn: alframe.Turn, point: Array) -> bool:
    manifold = shape.scale.manifold
    return bool(
        turn.is_new(point) and manifold.contains(point[None])[0] and manifold.can_ask(point)
    )


def halvings(shape: Shape, turn: alframe.Turn, lines: Array) -> list[Array]:
    """With one ordered parameter: the middles of the undecided gaps between questions, the widest
    first. `lines` has a point for each combination of the other parameters."""
    scale, middles, widths = shape.scale, [], []
    asked = np.vstack([shape.points, *(q.point for q in (*turn.pending, *turn.skipped))])
    for line in lines:
        edges = np.unique([-1, 1, *scale.positions(asked[scale.alike(asked, line)])[:, 0]])
        middles.append(scale.moved(line, (edges[1:, None] + edges[:-1, None]) / 2))
        widths.append(np.diff(edges))
    points, width = np.vstack(middles), np.concatenate(widths)
    width *= shape.is_open(points) & (width > scale.slack[0] / 2)
    widest = points[np.argsort(-width, kind="stable")[: np.count_nonzero(width)]]
    return [point for point in widest[: turn.count + 16] if can_ask(shape, turn, point)]
