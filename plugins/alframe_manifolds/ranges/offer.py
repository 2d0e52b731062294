"""Points of `ranges` near a plane. Normals and spreads are those of the box's positions."""

import numpy as np

from alframe.geometry import EPS, Array, lifted, unit
from alframe_manifolds.ranges.box import Box, combinations, crosses
from alframe_manifolds.ranges.remainder import ALL_CORNERS_UP_TO, Remainder

STARTS = 16  # of the search for the boundary's most uncertain point
CLIMBS = 4
TRIES_ON_STEPS = 256
PAIRS = 128
HALVINGS = 56
MOST_OFFERED = 2**ALL_CORNERS_UP_TO


def offer(box: Box, normal: Array, spread: Array, rng: np.random.Generator) -> Array:
    """The lowest and the highest corner, then other points with the least certain first."""
    if box.grid is not None:
        points = box.grid
    elif isinstance(box, Remainder):
        points = np.vstack([_on_steps(box, normal, _crossings(box, normal, rng)), box.corners])
    elif crosses(normal):
        count = TRIES_ON_STEPS if any(axis.count for axis in box.axes) else STARTS
        points = _on_steps(box, normal, _on_boundary(normal, spread, count, rng))
    else:
        points = box.nearest(_corners(normal, spread, rng))
    directions = unit(lifted(box.positions(points)))
    variances = np.einsum("ij,ij->i", directions @ spread, directions)
    certainty = np.abs(directions @ normal) / np.sqrt(np.maximum(variances, 1e-300))
    # Where every parameter pushes the same way, these two differ however small a side is.
    ends = box.ends
    if isinstance(box, Remainder):
        heights = box.positions(box.corners).sum(axis=1)
        ends = box.corners[[heights.argmin(), heights.argmax()]]
    return np.vstack([ends, points[np.argsort(certainty, kind="stable")[:MOST_OFFERED]]])


def _on_boundary(normal: Array, spread: Array, count: int, rng: np.random.Generator) -> Array:
    """Positions on the boundary with a large variance, and `count` others between those."""
    scattered = best = _knapsack(normal, rng.standard_normal((STARTS, len(normal) - 1)))
    for _ in range(CLIMBS):
        best = _knapsack(normal, lifted(best) @ spread[:, :-1])
    start, end = rng.choice(best, count), rng.choice(scattered, count)
    return np.vstack([best, start + rng.random((count, 1)) * (end - start)])


def _crossings(box: Remainder, normal: Array, rng: np.random.Generator) -> Array:
    """Positions on the boundary, between corners and between samples on its two sides."""

    def says_yes(points: Array) -> Array:
        return np.asarray(box.positions(points) @ normal[:-1] + normal[-1] >= 0)

    pairs = [np.empty((2, 0, len(box.axes)))]
    for points in (box.corners, np.vstack([box.corners, box.cloud])):
        sides = says_yes(points)
        if sides.any() and not sides.all():
            pairs.append(np.array([rng.choice(points[side], PAIRS) for side in (sides, ~sides)]))
    yes, no = np.hstack(pairs)
    for _ in range(HALVINGS):  # in the user's units, where the remainder is convex
        middle = (yes + no) / 2
        yes, no = np.where(says_yes(middle)[:, None], (middle, no), (yes, middle))
    return box.positions(yes)


def _on_steps(box: Box, normal: Array, positions: Array) -> Array:
    """Steps move points off the boundary. Each finer axis makes up for the coarser ones."""
    points = box.on_axes(positions)
    if any(axis.count for axis in box.axes):
        positions = box.positions(points)
        jumps = np.abs(normal[:-1]) * [axis.gap for axis in box.axes]
        for column in np.argsort(-jumps, kind="stable"):
            if abs(normal[column]) > EPS:
                axis, miss = box.axes[column], positions @ normal[:-1] + normal[-1]
                points[:, column] = axis.nearest(positions[:, column] - miss / normal[column])
                positions[:, column] = axis.position(points[:, column])
    return box.pulled_in(points)


def _knapsack(normal: Array, gains: Array) -> Array:
    """For each row of gains, the position on the boundary with the greatest gains·z."""
    signs, weights = np.copysign(1, normal[:-1]), np.maximum(np.abs(normal[:-1]), 1e-100)
    # Start at the corner deepest in "no", and cross the axes that gain most for their weight.
    order = np.argsort(-gains * signs / weights, axis=1, kind="stable")
    costs = 2 * weights[order]
    left = weights.sum() - normal[-1] - (np.cumsum(costs, axis=1) - costs)
    positions = np.empty_like(gains)
    np.put_along_axis(positions, order, 2 * np.clip(left / costs, 0, 1) - 1, axis=1)
    return np.asarray(positions * signs)


def _corners(normal: Array, spread: Array, rng: np.random.Generator) -> Array:
    """Where a boundary outside the box would enter it: a side that is not empty holds a corner."""
    size = len(normal) - 1
    if size <= ALL_CORNERS_UP_TO:
        return combinations([np.array([-1.0, 1.0])] * size)
    scattered = best = np.copysign(1, rng.standard_normal((STARTS, size)))
    for _ in range(CLIMBS):
        best = np.copysign(1, lifted(best) @ spread[:, :-1])
    closest = np.copysign(1, -normal[:-1] * normal[-1])
    return np.vstack([closest, best, -best, scattered])
