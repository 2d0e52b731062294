"""What every sampler must do, whether a manifold's or a density's."""

from __future__ import annotations

from typing import Any

import numpy as np

from alframe.interfaces import Manifold
from alframe.testing.bounds import Measure
from alframe.testing.law import Example, require


def require_rows(rows: Any, count: int | None, size: int, source: str) -> None:
    require(isinstance(rows, np.ndarray), f"{source} gave a {type(rows).__name__}, not an array")
    wanted = (len(rows) if count is None else count, size)
    require(rows.shape == wanted, f"{source} gave the shape {rows.shape}, not {wanted}")
    require(np.isfinite(rows).all(), f"{source} gave NaN or an infinite number")


def require_inside(manifold: Manifold, points: Any, source: str) -> None:
    inside = manifold.contains(np.asarray(points, dtype=float))
    is_mask = inside.shape == (len(points),) and inside.dtype == bool
    require(is_mask, "contains must give one bool a row")
    require(inside.all(), f"{source} gave {points[~inside][:1]}, which `contains` rejects")


def gives_rows(measure: Measure, example: Example, *, inside: bool) -> None:
    rng = example.rng()
    for count in (1, 2, 7, 1000):
        example.show(count=count)
        points = measure.sample(count, rng)
        require_rows(points, count, measure.manifold.point_size, "sample")
        if inside:
            require_inside(measure.manifold, points, "sample")


def follows_the_rng(measure: Measure, example: Example) -> None:
    rng = example.rng()
    first, second = measure.sample(200, rng), measure.sample(200, rng)
    if len(np.unique(first, axis=0)) > 1 and np.array_equal(first, second):
        # Where one point has nearly all the mass, a coincidence is possible but does not last.
        repeats = all(np.array_equal(first, measure.sample(200, rng)) for _ in range(30))
        require(not repeats, "sample gives the same points whatever the state of its rng")
