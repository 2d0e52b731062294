"""Counts the test points that each of many classifiers gets wrong."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from alframe.geometry import BLOCK, Array
from alframe.interfaces import Density, Directions

GROUP = 256  # points scored at once
ROUNDING = 1e-9  # far more than the rounding of a margin or a distance


def draw_directions(
    manifold: Directions, density: Density, count: int, rng: np.random.Generator
) -> list[Array]:
    """Test points, as each factor's directions."""
    directions = [np.empty((count, factor.normal_size)) for factor in manifold.factors]
    step = max(1, BLOCK // manifold.normal_size)
    for start in range(0, count, step):
        parts = manifold.split(density.sample(manifold, min(step, count - start), rng))
        for factor, part, rows in zip(manifold.factors, parts, directions, strict=True):
            rows[start : start + step] = factor.to_sphere(part)
    return directions


def error_rates(
    directions: Sequence[Array], truth: Sequence[Array], centers: Sequence[Array]
) -> Array:
    """The share of the points on which each classifier differs from the truth.

    Each argument has one entry per factor, and row t of `centers` is classifier t. A normal that
    moves by d moves a margin by at most d, so a point farther than that from the true boundary
    is right without being scored. This rests on the true normals, never on a cell's bound.
    """
    margins = np.min([rows @ normal for rows, normal in zip(directions, truth, strict=True)], 0)
    moves = [np.linalg.norm(c - normal, axis=1) for c, normal in zip(centers, truth, strict=True)]
    # The farthest that this classifier or any later one is from the truth.
    reach = np.maximum.accumulate(np.max(moves, axis=0)[::-1])[::-1] + ROUNDING
    order = np.argsort(np.abs(margins))
    wrong = np.zeros(len(reach), dtype=np.int64)
    for start in range(0, len(order), GROUP):
        group = order[start : start + GROUP]
        steps = np.count_nonzero(reach >= abs(margins[group[0]]))
        scores = (rows[group] @ c[:steps].T for rows, c in zip(directions, centers, strict=True))
        says = functools.reduce(np.minimum, scores) >= 0
        wrong[:steps] += np.count_nonzero(says != (margins[group, None] >= 0), axis=0)
    return wrong / len(order)
