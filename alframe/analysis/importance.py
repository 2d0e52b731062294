"""Each parameter's share in what decides pass or fail.

It is the squared component of the boundary's unit normal, averaged over the boundary by the
density. Points where the score is near zero, weighed by its slope, stand for the boundary.
"""

from __future__ import annotations

import numpy as np

from alframe.analysis.findings import Findings
from alframe.analysis.sampler import Margin, Sampler, WeightedPoints
from alframe.analysis.window.box import Scales
from alframe.geometry import Array, by_blocks
from alframe.interfaces import SCORE_SPAN, names_of, random_columns

MOST_PARAMETERS = 200
BAND = 0.08  # the share of either side's mass that counts as near the boundary
FEWEST, MOST = 12, 4000  # points near the boundary
MOST_SCORES = 2**17  # that the slopes may take
NUDGES = (0.005, 0.5)  # in deviations. The longer serves a score that changes in jumps


def find_importance(findings: Findings) -> dict[str, float]:
    manifold, density = findings.manifold, findings.density
    axes = findings.passing_axes("importance", MOST_PARAMETERS)

    def scores(points: Array) -> Array:
        return by_blocks(lambda block: findings.rule.scores(manifold, block), points)

    random = [column for column in random_columns(manifold) if not axes[column].choices]
    scales, rng = Scales(manifold, axes, random, {}), np.random.default_rng(0)
    sampler = Sampler(manifold, density, hints=findings.tested[-1000:])
    failing = sampler.event(scores, roughly=True)
    passing = sampler.event(lambda points: np.nextafter(-scores(points), -np.inf), roughly=True)
    if not (failing.probability and passing.probability):
        return {}
    shares = np.zeros(len(axes))
    if scales.unordered:
        rarer = min(failing, passing, key=lambda event: event.probability)
        points = resampled(rarer, MOST, rng)[0]
        flips = _flips(scores, points, density.sample(manifold, len(points), rng)) ** 2
        shares[scales.unordered] = flips[scales.unordered] / (flips.sum() or 1)
    if shares.sum() < 1 - 1e-9:
        width = min(_near(scores, event) for event in (failing, passing))
        band = sampler.event(lambda points: np.abs(scores(points)) - width, findings.is_costly)
        points, weights = resampled(
            band, min(MOST // (1 + findings.is_costly), MOST_SCORES // len(axes)), rng
        )
        shares += (1 - shares.sum()) * _squared_normal(scores, scales, points, weights)
    ranked = np.argsort(-shares, kind="stable").tolist() if shares.any() else []
    names, shares = names_of(manifold), shares / (shares.sum() or 1)
    return {names[column]: float(shares[column]) for column in ranked if axes[column].count != 1}


def resampled(event: WeightedPoints, most: int, rng: np.random.Generator) -> tuple[Array, Array]:
    """At most so many of its points, and weights with which they stand for all."""
    if len(event.points) <= most:
        return event.points, event.weights
    marks = (np.arange(most) + rng.random()) / most * event.weights.sum()
    rows = np.minimum(np.searchsorted(np.cumsum(event.weights), marks), len(event.points) - 1)
    return event.points[rows], np.full(most, event.weights.sum() / most)


def _near(scores: Margin, event: WeightedPoints) -> float:
    """The size of score below which a small share of the event lies, and a few of its points."""
    order = np.argsort(sizes := np.abs(scores(event.points)))
    row = np.searchsorted(np.cumsum(event.weights[order]), BAND * event.weights.sum())
    return float(sizes[order[min(max(int(row), FEWEST), len(order) - 1)]]) * (1 + 1e-9) + 1e-300


def _flips(scores: Margin, points: Array, others: Array) -> Array:
    """How often drawing one parameter anew changes the label.

    Across a plane that is about in proportion to the normal's component, and it suits choices too.
    """
    passes, alone = scores(points) >= 0, np.eye(points.shape[1], dtype=bool)
    return np.array([np.mean((scores(np.where(k, others, points)) >= 0) != passes) for k in alone])


def _squared_normal(scores: Margin, scales: Scales, points: Array, weights: Array) -> Array:
    """Each parameter counts in its own deviations, so that ranges and distributions compare."""
    slopes, lengths = np.zeros(points.shape), np.zeros(len(points))
    for nudge in NUDGES if len(points) else ():
        for column in (k for k in (*scales.ordered, *scales.random) if scales.axes[k].count != 1):
            (below, start), (above, end) = (
                _moved(scales, points, column, s * nudge) for s in (-1, 1)
            )
            slopes[:, column] = (scores(above) - scores(below)) / np.maximum(end - start, 1e-12)
        slopes[~np.isfinite(slopes)] = 0
        if np.mean((lengths := np.linalg.norm(slopes, axis=1)) > 0) > 0.5:
            break
    # A slope far above the others is a jump in the score, which happens to lie within the nudge.
    areas = weights * np.minimum(lengths, np.quantile(lengths, 0.99) if len(points) else 0)
    sums = areas @ (slopes / np.maximum(lengths, 1e-300)[:, None]) ** 2
    return np.asarray(sums / (sums.sum() or 1))


def _moved(scales: Scales, points: Array, column: int, nudge: float) -> tuple[Array, Array]:
    """The points with one column moved, and where it then stands, in deviations."""
    moved, axis = points.copy(), scales.axes[column]
    if column in scales.random and axis.count:
        deviation = scales.manifold.sample(512, np.random.default_rng(0))[:, column].std() or 1.0
        moved[:, column] += nudge * deviation
        return moved, moved[:, column] / deviation
    if column in scales.random:
        scores = axis.position(points[:, column]) * SCORE_SPAN + nudge
        moved[:, column] = axis.nearest(scores / SCORE_SPAN)
        return moved, scores
    gap = scales.gaps[scales.ordered.index(column)]
    deviation = np.sqrt((1 + gap) / 3)  # of even steps, or of a range
    positions = np.clip(axis.position(points[:, column]) + nudge * deviation, -1, 1)
    moved[:, column] = np.clip(axis.value(positions), *axis.ends)
    return moved, positions / deviation
