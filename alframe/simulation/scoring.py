"""Counts the test points that each of many classifiers gets wrong."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence

import numpy as np

from alframe.geometry import BLOCK, Array
from alframe.interfaces import Density, Manifold

GROUP = 255  # points scored at once: the most whose count fits a byte, and bytes add fastest
ROUNDING = 1e-9  # far more than the rounding of a margin or a distance


def draw_directions(
    manifold: Manifold, density: Density, count: int, rng: np.random.Generator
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
    # float32 is twice as fast. Classifiers with a margin within its error are scored again.
    coarse = [np.ascontiguousarray(normals.T, dtype=np.float32) for normals in centers]
    doubt = (max(map(len, truth)) + 4) * float(np.finfo(np.float32).eps) / 2
    for start in range(0, len(order), GROUP):
        group = order[start : start + GROUP]
        steps = np.count_nonzero(reach >= abs(margins[group[0]]))
        if not steps:
            break
        rows, labels = [factor[group] for factor in directions], margins[group, None] >= 0
        scores = _least(
            r.astype(np.float32) @ c[:, :steps] for r, c in zip(rows, coarse, strict=True)
        )
        says = scores > doubt
        again = np.flatnonzero(_count(scores >= -doubt) != _count(says))
        says[:, again] = _least(r @ c[again].T for r, c in zip(rows, centers, strict=True)) >= 0
        says ^= labels
        wrong[:steps] += _count(says)
    return wrong / len(order)


def _least(margins: Iterable[Array]) -> Array:
    return np.asarray(functools.reduce(np.minimum, margins))


def _count(mask: Array) -> Array:
    return np.asarray(mask.view(np.uint8).sum(axis=0, dtype=np.uint8))
