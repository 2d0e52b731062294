"""Questions whose answers are supposedly proven.

Any answer to a bisecting question fits some classifier, so a false premise never shows there. A
wrong answer or a curve shows first just outside the undecided band, and a second face or limits
that interact at a vertex. An island shows at neither, so some questions are at random points.
"""

from __future__ import annotations

import bisect
import functools
import itertools
from collections.abc import Iterator

import numpy as np

from alframe.geometry import Array, random_directions, unit
from alframe.interfaces import Reach, Turn
from alframe.planes import vertices
from alframe.planes.cuts import AUDIT, Cuts
from alframe.planes.proposals import with_part

ATTEMPTS = 8
AT_RANDOM_EVERY = 5
NO_VERTEX = (2, 5, 9)  # of every ten questions: one beside the band on each side, one at random
SAMPLE = 256
LADDER = 2.0 ** (np.arange(-208, 1)[:, None] / 4)  # shares of the way from the boundary outward


class Audit:
    """Of the cells as they are after `count` cuts."""

    def __init__(self, cuts: Cuts) -> None:
        self._cuts, self.count = cuts, cuts.count
        self._certificate = cuts.cells_alone()
        self._proven_vertices: dict[int, Array] = {}  # by rank, as one row or none

    def point(self, turn: Turn, number: int) -> Array | None:
        """A new point with a proven label; None if nothing is proven."""
        if self._is_for_a_vertex(number) and (vertex := self._vertex(turn)) is not None:
            return vertex
        cuts = self._cuts
        rng = cuts.context.stream(AUDIT, cuts.count, number, turn.skips_in_a_row)
        for attempt in range(number, number + ATTEMPTS):
            factor, side = self._place(attempt)
            if cuts.one_sided or not side:
                parts = np.asarray(cuts.factors[factor].sample(ATTEMPTS, rng), dtype=float)
                points = self._whole_points(factor, parts, rng)
            else:
                parts = _outward(cuts, factor, side, rng)
                points = self._from_first_proven(self._whole_points(factor, parts, rng))
            for point in _distinct(points):
                if turn.is_new(point) and self._is_proven(point):
                    return point.copy()
        return None

    def _is_for_a_vertex(self, number: int) -> bool:
        if self._cuts.is_product:
            return self._place(number)[1] > 0
        return self._cuts.manifold.reach is Reach.REGION and number % 10 not in NO_VERTEX

    def _place(self, number: int) -> tuple[int, int]:
        """The factor to test, and on which side: 1 for yes, -1 for no, and 0 at random."""
        side = 1 - 2 * (number % 2)
        if not self._cuts.is_product:
            return 0, side * (number % AT_RANDOM_EVERY < AT_RANDOM_EVERY - 1)
        # One point tests the yes side of all factors, but each needs its own for the no side.
        lap, factor = divmod(number // 2, len(self._cuts.factors))
        count = number // 2 if side > 0 else lap
        return factor, side * (count % AT_RANDOM_EVERY < AT_RANDOM_EVERY - 1)

    def _is_proven(self, point: Array) -> bool:
        return bool(self._certificate.certain(point[None])[0])

    def _from_first_proven(self, points: Array) -> Array:
        return points[bisect.bisect(list(points), False, key=self._is_proven) :]

    def _whole_points(self, factor: int, parts: Array, rng: np.random.Generator) -> Array:
        """Complete the parts with random ones well inside yes, so that the answer tests them."""
        cuts = self._cuts
        if not cuts.is_product:
            return parts
        if self._sides:
            (yes,) = self._sides
            start = rng.choice(yes.inner, 1)
            base = cuts.manifold.points_between(start, yes.deepest[None], np.array([0.5]))[0]
        else:  # some factor's yes side is too small to find
            base = with_part(cuts, factor, parts[0])
        points = np.tile(base, (len(parts), 1))
        cuts.manifold.split(points)[factor][:] = parts
        return points

    @functools.cached_property
    def _sides(self) -> list[vertices.Side]:
        """Those that are convex: of a product, only where it says yes."""
        cuts, rng = self._cuts, self._cuts.context.stream(AUDIT, self.count)
        pairs = zip(cuts.factors, cuts.cells, strict=True)
        sides = [vertices.sides(factor, cell.center, rng) for factor, cell in pairs]
        if not cuts.is_product:
            return [side for side in sides[0] if side]
        parts = [yes for yes, _ in sides if yes]
        return [vertices.of_product(parts, rng)] if len(parts) == len(sides) else []

    @functools.cached_property
    def _vertices(self) -> list[tuple[Array, Array]]:
        """The most telling first, each with the deepest point of its side."""
        cuts, rng = self._cuts, self._cuts.context.stream(AUDIT, self.count, 0)
        answers = [answer for each in cuts.answers for answer in each]
        found = []
        for side in self._sides:
            label = cuts.normals().labels(cuts.manifold, side.deepest[None])[0]
            alike = [a.point for a in answers if a.label == label and a.question.part is None]
            # Few of many answers are extreme, and the first ones most often are.
            answered = np.reshape(alike[: vertices.SAMPLE], (-1, len(side.deepest)))
            ranked = vertices.ranked(cuts.manifold, side, answered, rng)
            found += [(gain, vertex, side.deepest) for gain, vertex in ranked]
        return [(vertex, end) for _, vertex, end in sorted(found, key=lambda each: -each[0])]

    def _vertex(self, turn: Turn) -> Array | None:
        for rank, (vertex, deepest) in enumerate(self._vertices):
            if rank not in self._proven_vertices:
                self._proven_vertices[rank] = self._proven_near(vertex, deepest)
            for point in filter(turn.is_new, self._proven_vertices[rank]):
                return np.array(point)
        return None

    def _proven_near(self, vertex: Array, deepest: Array) -> Array:
        if self._is_proven(vertex):
            return vertex[None]
        starts, ends = (np.tile(point, (len(LADDER), 1)) for point in (vertex, deepest))
        inward = self._cuts.manifold.points_between(starts, ends, LADDER[:, 0])
        return self._from_first_proven(inward)[:1].copy()


def _distinct(points: Array) -> Iterator[Array]:
    return (next(group) for _, group in itertools.groupby(points, key=np.ndarray.tobytes))


def _outward(cuts: Cuts, factor: int, side: int, rng: np.random.Generator) -> Array:
    """Points of one factor, in order from a random place on the boundary out to one side."""
    manifold, normal = cuts.factors[factor], side * cuts.cells[factor].center
    if manifold.reach is Reach.ANYWHERE:
        start = random_directions(1, manifold.normal_size, rng)[0]
        start, end = unit(start - (start @ normal) * normal), unit(normal + 1e-3 * start)
        return manifold.from_sphere(unit(start + LADDER * (end - start)))
    # The answered points hold both sides even where the boundary cuts off only a corner.
    answered = [cuts.manifold.split(a.point)[factor] for a in cuts.answers[factor]]
    points = np.vstack([manifold.sample(SAMPLE, rng), *answered], dtype=float)
    directions = manifold.to_sphere(points)
    margins = directions @ normal
    inside, outside = np.flatnonzero(margins > 0), np.flatnonzero(margins <= 0)
    if manifold.reach is Reach.FINITE or not (inside.size and outside.size):
        ordered: Array = points[np.argsort(np.abs(margins))]
        return ordered
    a, b = (rng.choice(rows, p=_weights(margins[rows])) for rows in (inside, outside))
    start = unit(directions[b] * margins[a] - directions[a] * margins[b])
    return manifold.from_sphere(unit(start + LADDER * (directions[a] - start)))


def _weights(margins: Array) -> Array:
    """Favours points far from the boundary: most answered points lie within the band."""
    weights: Array = np.abs(margins) + 1e-300
    return weights / float(weights.sum())
