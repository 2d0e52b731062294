"""Questions whose answers are supposedly proven.

Any answer to a bisecting question fits some classifier, so a wrong answer or a curved boundary
never shows there. It shows first just outside the undecided band. An island shows only away from
it, so some questions are at random points, and all are where no boundary was found.
"""

from __future__ import annotations

import bisect
import itertools
from collections.abc import Iterator

import numpy as np

from alframe.geometry import Array, random_directions, unit
from alframe.interfaces import Reach, Turn
from alframe.planes.cuts import AUDIT, Cuts
from alframe.planes.proposals import with_part

ATTEMPTS = 8
AT_RANDOM_EVERY = 5
SAMPLE = 256
LADDER = 2.0 ** (np.arange(-208, 1)[:, None] / 4)  # shares of the way from the boundary outward


def audit_point(cuts: Cuts, turn: Turn, number: int) -> Array | None:
    """A new point with a proven label; None if nothing is proven."""
    rng = cuts.context.stream(AUDIT, cuts.count, number, turn.skips_in_a_row)
    certificate = cuts.cells_alone()

    def proven(point: Array) -> bool:
        return bool(certificate.certain(point[None])[0])

    one_sided = cuts.one_sided
    for attempt in range(number, number + ATTEMPTS):
        lap, factor = divmod(attempt, len(cuts.factors))
        if one_sided or lap % AT_RANDOM_EVERY == AT_RANDOM_EVERY - 1:
            parts = np.asarray(cuts.factors[factor].sample(ATTEMPTS, rng), dtype=float)
            points = _whole_points(cuts, factor, parts)
        else:
            parts = _outward(cuts, factor, 1 - 2 * (lap % 2), rng)
            points = _whole_points(cuts, factor, parts)
            points = points[bisect.bisect(list(points), False, key=proven) :]
        for point in _distinct(points):
            if turn.is_new(point) and proven(point):
                return point.copy()
    return None


def _distinct(points: Array) -> Iterator[Array]:
    return (next(group) for _, group in itertools.groupby(points, key=np.ndarray.tobytes))


def _whole_points(cuts: Cuts, factor: int, parts: Array) -> Array:
    """Complete the parts with positive ones, so that the answer tests this factor."""
    points = np.tile(with_part(cuts, factor, parts[0]), (len(parts), 1))
    for other, columns in enumerate(cuts.manifold.split(points)):
        manifold = cuts.factors[other]
        if other == factor:
            columns[:] = parts
        elif manifold.whole_sphere:
            columns[:] = manifold.from_sphere(cuts.cells[other].center[None])
    return points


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
