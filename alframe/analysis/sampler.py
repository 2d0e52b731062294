"""Finds and weighs the points at which a margin is negative, however rare they are."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Callable, Mapping
from typing import NamedTuple

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Manifold, NormalScores, Reach, in_scores
from alframe.statistics.rare_events import RareEvent, TooConstrainedError, rare_event

Margin = Callable[[Array], Array]  # of points; negative in an event

DOUBT = 0.025  # a point with this chance of the other label counts toward the likely range
DEVIATIONS = 1.96
# The error aimed at and the rows of a level, finely and roughly; and the same among many scores.
EFFORTS = ((0.012, 4000), (0.04, 2000)), ((0.02, 2000), (0.06, 1000))
MANY_SCORES = 64
SAMPLING_DEVIATIONS = 2.6  # more than the model's, since a sure model leaves only this error
ENOUGH = 4000  # failures, at which plain sampling ends
MOST_DRAWN, MOST_NUMBERS = 2**21, 2**25
RATE_BANDS = 0.03 * 0.01 ** np.arange(6)


class WeightedPoints(NamedTuple):
    """Weighted points at which a margin is negative."""

    points: Array
    weights: Array
    """Each point's probability."""
    error: float = 0.0
    """The relative standard error of their sum."""
    counted: int = 0
    """If they were counted among a sample, its size."""
    sampled: RareEvent | None = None

    @property
    def probability(self) -> float:
        return min(float(self.weights.sum()), 1.0)

    def range(self, mass: float) -> tuple[float, float]:
        """For a mass that was measured on these points, what sampling leaves open at 95%."""
        from scipy.special import betaincinv

        if count := self.counted:
            hits = min(mass * count, count)
            low = betaincinv(hits, count - hits + 1, DOUBT) if hits else 0.0
            high = betaincinv(hits + 1, count - hits, 1 - DOUBT) if hits < count else 1.0
            return float(low), float(high)
        factor = math.exp(SAMPLING_DEVIATIONS * self.error)
        return mass / factor, min(
            mass * factor or (self.sampled.resolution if self.sampled else 0), 1
        )


@attrs.frozen(eq=False)
class Sampler:
    """Finds events under a density, with some columns `held`. Each call draws the same."""

    manifold: Manifold
    density: Density
    held: Mapping[int, float] = attrs.field(factory=dict)
    hints: Array | None = None
    """Points that are known to fail. A rule's score need not lead to each way of failing."""

    def event(
        self, margin: Margin, roughly: bool = False, known: WeightedPoints | None = None
    ) -> WeightedPoints:
        """By counting where points can be listed, in the scores if there are any, or by drawing."""
        manifold, density, rng = self.manifold, self.density, np.random.default_rng(0)
        has_scores = density.is_own_measure and isinstance(manifold, NormalScores)
        if not (has_scores and self.held) and (listed := density.listed_points(manifold)):
            return self._counted(margin, *listed)
        if has_scores:
            assert isinstance(manifold, NormalScores)
            effort = EFFORTS[manifold.point_size > MANY_SCORES][roughly]
            with contextlib.suppress(TooConstrainedError):
                scored, start = (
                    in_scores(manifold, margin, self.held),
                    known.sampled if known else None,
                )
                found = rare_event(
                    scored, manifold.point_size, rng, *effort, start, self._scored_hints
                )
                points = manifold.from_scores(found.particles, self.held)
                return WeightedPoints(points, found.weights, found.error, sampled=found)
        return self._drawn(margin, rng)

    @property
    def _scored_hints(self) -> Array | None:
        if self.hints is None or not len(self.hints):
            return None
        assert isinstance(self.manifold, NormalScores)
        scores = self.manifold.to_scores(self.hints)
        scores[:, list(self.held)] = 0
        return scores

    def rated(self, rates: Callable[[Array], Array]) -> WeightedPoints:
        """Points weighted by the share of their runs that fail, in bands of that share."""
        points, weights, errors, top = [], [], [], np.inf
        for floor in RATE_BANDS:
            band = self.event(lambda x, f=floor: np.log(f / (rates(x) + 1e-300)), roughly=True)  # type: ignore[misc]
            own = by_blocks(rates, band.points) if len(band.points) else np.zeros(0)
            points.append(band.points[own <= top])
            weights.append((band.weights * own)[own <= top])
            errors.append(band.error * weights[-1].sum())
            if len(own) and (band.sampled or band.counted):  # the rates vary among the points too
                even = band.weights * weights[-1].sum() / band.weights.sum()
                errors.append(np.linalg.norm(band.weights * own * (own <= top) - even))
            total, top = sum(each.sum() for each in weights), floor
            if floor * (1 - band.probability) <= total / 100:
                break
        return WeightedPoints(
            np.vstack(points), np.hstack(weights), math.hypot(*errors) / (total or 1)
        )

    def _placed(self, points: Array) -> tuple[Array, Array]:
        """The points with the held values, and a mask of those that are then in the space."""
        if not self.held:
            return points, np.ones(len(points), dtype=bool)
        points = np.array(points, dtype=float)
        points[:, list(self.held)] = list(self.held.values())
        if not (inside := self.manifold.contains(points)).any():
            raise ArgumentError("the constraints leave next to no point with the values in at")
        return points[inside], inside

    def _counted(self, margin: Margin, points: Array, masses: Array) -> WeightedPoints:
        points, inside = self._placed(points)
        weights, failing = masses[inside] / masses[inside].sum(), by_blocks(margin, points) < 0
        # A grid's steps are the whole space, but a user's rows are only a sample of theirs.
        is_sample = not self.density.is_own_measure or self.manifold.reach is Reach.FINITE
        rows = round(1 / weights[weights > 0].min()) * is_sample
        return WeightedPoints(points[failing], weights[failing], counted=rows)

    def _drawn(self, margin: Margin, rng: np.random.Generator) -> WeightedPoints:
        most, found = min(MOST_DRAWN, MOST_NUMBERS // self.manifold.point_size), list[Array]()
        tried = drawn = 0
        while tried < most and sum(map(len, found)) < ENOUGH:
            count = min(max(tried, 2**13), most // 16)
            points, _ = self._placed(self.density.sample(self.manifold, count, rng))
            found.append(points[by_blocks(margin, points) < 0])
            tried, drawn = tried + count, drawn + len(points)
        hits = len(points := np.vstack(found))
        error = math.sqrt((1 - hits / drawn) / hits) if hits else 0.0
        return WeightedPoints(points, np.full(hits, 1 / drawn), error, counted=drawn)
