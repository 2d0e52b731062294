"""Directions and angles, accurate at every scale."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

EPS = math.ulp(1.0)
BLOCK = 1 << 19  # numbers handled at once, so that memory does not grow with the rows


def blocks(count: int, width: int) -> Iterator[slice]:
    """Slices of `count` rows, each of which takes a few megabytes with `width` numbers a row."""
    step = max(1, BLOCK // max(width, 1))
    return (slice(start, start + step) for start in range(0, count, step))


def by_blocks(function: Callable[[Array], Array], points: Array, width: int = 0) -> Array:
    """Apply a `function` of rows to a few of the `points` at a time, which keeps memory small.

    `width` is how many numbers it makes of a row, if that is more than a point has.
    """
    rows = blocks(max(len(points), 1), max(points.shape[1], width))
    return np.concatenate([function(np.asarray(points[block], dtype=float)) for block in rows])


def lifted(positions: Array) -> Array:
    """Each row with a 1 after it, so that any plane is one through the origin."""
    return np.column_stack([positions, np.ones(len(positions))])


def length(vector: Array) -> float:
    """The Euclidean length of one vector."""
    return math.sqrt(vector.dot(vector))


def unit(vectors: Array) -> Array:
    """Scale along the last axis to length one, without overflow. Zero stays zero."""
    is_single = vectors.size == vectors.shape[-1]
    if is_single and 1e-200 < (square := float(np.vdot(vectors, vectors))) < 1e200:
        return vectors / math.sqrt(square)
    squares = np.einsum("...i,...i->...", vectors, vectors)
    if not np.all((squares > 1e-200) & (squares < 1e200)):
        largest = np.abs(vectors).max(axis=-1, keepdims=True)
        vectors = vectors / np.where(largest > 0, largest, 1)
        squares = np.maximum(np.einsum("...i,...i->...", vectors, vectors), 1)
    scaled: Array = vectors / np.sqrt(squares)[..., None]
    return scaled


def angle(a: Array, b: Array) -> float:
    """The angle between two unit vectors. Unlike arccos it resolves angles near zero."""
    return 2 * math.atan2(length(a - b), length(a + b))


def random_directions(count: int, size: int, rng: np.random.Generator) -> Array:
    """Rows drawn uniformly from the unit sphere in `size` coordinates."""
    return unit(rng.standard_normal((count, size)))


def random_frame(size: int, rng: np.random.Generator) -> Array:
    """A uniformly random orthogonal matrix."""
    # scipy.stats.ortho_group does this too, but importing it takes longer than most runs.
    orthogonal, triangular = np.linalg.qr(rng.standard_normal((size, size)))
    return np.ascontiguousarray((orthogonal * np.copysign(1, np.diag(triangular))).T)


def log_sphere_volume(dim: int) -> float:
    """The logarithm of the surface measure of S^dim, which itself underflows in high dimension."""
    half = (dim + 1) / 2
    return math.log(2) + half * math.log(math.pi) - math.lgamma(half)
