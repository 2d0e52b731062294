"""The vertices of a side, where a second face or a limit that moves with another shows.

Whatever a plane cuts off a convex side holds one of its vertices. There are too many to ask, so
a few are chosen that between them lie in most of a set of random cuts.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe.geometry import Array, unit
from alframe.interfaces import Directions

SAMPLE = 512
THREATS = 512  # random cuts of each side
CUT_OFF = 0.02  # the share of its side that each takes
OFFERS = 4
MOST = 32  # vertices of a side
ON_BOUNDARY = 1e-9


class Side(NamedTuple):
    """Points on one side of a boundary."""

    outline: Array
    """Candidates for its vertices. Any that one should ask in any case come first."""
    inner: Array
    """A sample of it."""
    deepest: Array


def sides(manifold: Directions, normal: Array, rng: np.random.Generator) -> list[Side | None]:
    """The yes and the no side of one factor. An empty one is None."""
    sample = np.asarray(manifold.sample(SAMPLE, rng), dtype=float)
    directions = manifold.to_sphere(sample)
    # A manifold offers its extremes: along the boundary, and facing a plane that passes outside.
    outside = 2 * np.sqrt(len(normal)) * unit(directions.mean(axis=0))
    normals = [*[normal] * OFFERS, unit(outside + normal), unit(outside - normal)]
    offers = [manifold.offer(each, np.eye(len(normal)), rng, ()) for each in normals]
    points = np.unique(np.vstack(offers, dtype=float), axis=0)
    margins, inside = manifold.to_sphere(points) @ normal, directions @ normal > 0
    return [_side(points, margins, sample[inside]), _side(points, -margins, sample[~inside])]


def _side(points: Array, margins: Array, inner: Array) -> Side | None:
    rows = np.flatnonzero(margins > -ON_BOUNDARY)
    outline = points[rows[np.argsort(-margins[rows], kind="stable")]]
    if margins.max(initial=0) <= ON_BOUNDARY:
        outline = np.vstack([inner[:1], outline]) if len(inner) else inner
    return Side(outline, inner if len(inner) else outline[:1], outline[0]) if len(outline) else None


def of_product(parts: list[Side], rng: np.random.Generator) -> Side:
    """Where every factor says yes. First comes the corner at which all are at their limit."""
    corner = np.hstack([part.outline[-1] for part in parts])
    outline = np.hstack([rng.choice(part.outline, SAMPLE) for part in parts])
    inner = np.hstack([rng.choice(part.inner, SAMPLE) for part in parts])
    return Side(np.vstack([corner, outline]), inner, np.hstack([part.deepest for part in parts]))


def ranked(
    manifold: Directions, side: Side, answered: Array, rng: np.random.Generator
) -> list[tuple[int, Array]]:
    """Vertices, each with how many cuts it would show that no answer or earlier vertex does."""
    inner = manifold.model_coordinates(side.inner)
    threats = rng.standard_normal((inner.shape[1], THREATS))
    heights = inner @ threats
    levels = np.sort(heights, axis=0)[int((1 - CUT_OFF) * len(inner))]
    shows = manifold.model_coordinates(np.vstack([side.outline, answered])) @ threats >= levels
    count = len(side.outline)
    shows = shows[:count, ~shows[count:].any(axis=0) & ~shows[0]]
    chosen = [(THREATS, side.outline[0])]
    while len(chosen) < MOST and (gains := shows.sum(axis=1)).any():
        best = gains.argmax()
        chosen.append((int(gains[best]), side.outline[best]))
        shows = shows[:, ~shows[best]]
    return chosen
