"""What every sampler must do, whether a manifold's or a density's."""

from __future__ import annotations

from typing import Any

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Manifold
from alframe.interfaces.question import point_key
from alframe.testing.bounds import Measure
from alframe.testing.law import Example, require
from alframe.testing.statistics import margin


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


def follows_the_list(measure: Measure, points: Array, weights: Array, example: Example) -> None:
    """A proof's bound is a sum of these weights, so a point that is left out makes it false."""
    rng = example.rng()
    listed = [point_key(point) for point in np.asarray(points, dtype=float)]
    drawn = [point_key(point) for point in np.asarray(measure.sample(20_000, rng), dtype=float)]
    require(set(drawn) <= set(listed), "sample gives a point that is not listed")
    for part in (listed[: len(listed) // 2], listed[::3], drawn[:1]):
        chosen = set(part)
        claimed = float(weights[[key in chosen for key in listed]].sum() / weights.sum())
        share = sum(key in chosen for key in drawn[1:]) / len(drawn[1:])
        require(
            abs(share - claimed) <= margin(share, len(drawn)),
            f"some points weigh {claimed:.4f}, but hold {share:.4f} of the samples",
        )
