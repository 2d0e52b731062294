"""The choice of questions where inputs are random, and a failure may be very rare.

Samples of the density would never come near such a failure. So subset simulation on the model
leads there, once by its mean, and once by a pessimistic mean that finds further ways to fail.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import attrs
import numpy as np

import alframe
from alframe.geometry import Array, unit
from alframe.statistics.rare_events import subset_simulation
from alframe_version_spaces.smooth.candidates import Points
from alframe_version_spaces.smooth.coverage import PARTS, RISK
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.questions import Chooser
from alframe_version_spaces.smooth.region import Region, least_deviates
from alframe_version_spaces.smooth.rule import SmoothRule
from alframe_version_spaces.smooth.schedule import batch_of, batch_starts, last_refit

PESSIMISM = 2.0  # deviations
PARTICLES = 600  # in each level
GROWTH = 7  # particles are drawn afresh whenever the answers have grown by one part in this many
CANDIDATES = 200
FARTHEST = 8.0  # the greatest score that is asked
EXPLORING, EXPLORING_SIGNS, EXPLORING_SETTLED = 5, 9, 2  # one question in so many explores
TRACING, FEWEST_TRACED = 3, 6  # likewise, traces a failure, from so many random inputs on
SETTLED = 0.02  # the mass in doubt, as a share of the failing mass
MINOR = 0.05  # the share of the probability down to which another way to fail is sought


def serves(context: alframe.Context) -> bool:
    """Whether the density is the stated distributions, and their scores can be sampled."""
    manifold = context.manifold
    if not (
        alframe.random_columns(manifold)
        and context.density.is_own_measure
        and context.n_classes == 2
    ):
        return False
    assert isinstance(manifold, alframe.NormalScores)
    scores = context.stream(3).standard_normal((4096, manifold.point_size))
    return bool(manifold.contains(manifold.from_scores(scores)).mean() > 0.008)


@attrs.frozen(eq=False)
class TailChooser(Chooser):
    """Its `probes` are weighted, and reach far into the tails."""

    weights: Array

    def _candidates(self, regions: Sequence[Region]) -> tuple[Points, Array]:
        from scipy.special import log_ndtr

        doubts = log_ndtr(-np.abs(least_deviates(regions, self.probes.rows)))
        # Gumbel noise draws without replacement, each in proportion to its mass in doubt.
        keys = np.log(self.weights) + doubts + self.source.turn.rng.gumbel(size=len(doubts))
        order = np.argsort(-keys)[: 4 * CANDIDATES]
        order = order[self.source.is_wanted(self.probes.points[order])]
        order = order if len(order) else np.argsort(-keys)
        order, last = order[:CANDIDATES], keys[order[:CANDIDATES][-1]]
        masses = np.maximum(np.log(self.weights[order]), last - np.maximum(doubts[order], -12))
        return self.probes.at(order), np.exp(masses - masses.max())


class Tails:
    def __init__(
        self, context: alframe.Context, fit: Callable[[Sequence[alframe.Answer]], SmoothRule]
    ) -> None:
        assert isinstance(context.manifold, alframe.NormalScores)
        self._context, self._manifold, self._fit = context, context.manifold, fit
        self._random = np.isin(np.arange(self._manifold.point_size), self._manifold.random_columns)
        self._latest: tuple[int, list[tuple[Array, Array]]] = -1, []

    def _points(self, scores: Array) -> Array:
        return self._manifold.from_scores(np.clip(scores, -FARTHEST, FARTHEST))

    @functools.cached_property
    def _design(self) -> Array:
        """The medians, and then a Latin hypercube at two or three times the spread."""
        from scipy.special import ndtri

        rng, size = self._context.stream(2), len(self._random)
        count = int(np.clip(2 * size, 9, 16))
        strata = rng.permuted(np.tile(np.arange(count), (size, 1)), axis=1).T
        scores = ndtri((strata + rng.uniform(0.3, 0.7, strata.shape)) / count)
        spread = np.where(self._random, 3.0 if self._random.sum() <= 4 else 2.0, 1.0)
        return self._points(np.vstack([np.zeros(size), scores * spread]))

    def _particles(self, answers: Sequence[alframe.Answer]) -> list[tuple[Array, Array]]:
        """Points and their weights, by the mean and by the pessimistic mean."""
        due = last_refit(batch_of(len(answers), self._context).start, GROWTH)
        if self._latest[0] != (count := next(k for k in batch_starts(self._context) if k >= due)):
            rule, rng = self._fit(answers[:count]), self._context.stream(4, count)
            self._latest = count, [self._drawn(rule, shift, rng) for shift in (0, PESSIMISM)]
        return self._latest[1]

    def _drawn(
        self, rule: SmoothRule, shift: float, rng: np.random.Generator
    ) -> tuple[Array, Array]:
        manifold = self._manifold
        margin = alframe.in_scores(manifold, lambda x: rule.lowered(manifold, x, shift).min(1))
        population = subset_simulation(margin, len(self._random), rng, PARTICLES)
        _, rows, repeats = np.unique(population.scores[:, 0], return_index=True, return_counts=True)
        return self._points(population.scores[rows]), population.weights[rows] * repeats

    def expected_error(self, answers: Sequence[alframe.Answer], rule: SmoothRule) -> float:
        points, weights = self._particles(answers)[1]
        return float(weights @ rule.probabilities(self._manifold, points).min(axis=1))

    def unseen(self, answers: Sequence[alframe.Answer]) -> float:
        """The mass at which one half-space of scores in twenty holds no answer."""
        from scipy.special import ndtr

        scores = self._manifold.to_scores(np.array([answer.point for answer in answers]))
        directions = unit(self._context.stream(1).standard_normal((PARTS, scores.shape[1])))
        return float(np.quantile(ndtr(-(scores @ directions.T).max(axis=0)), 1 - RISK))

    def next_points(
        self,
        chooser: Chooser,
        answers: Sequence[alframe.Answer],
        fitted: Callable[[], SmoothRule],
        count: int,
    ) -> list[Array]:
        source, asked = chooser.source, len(answers) + len(chooser.pending.rows)
        if asked < len(self._design):
            design = self._design[source.is_wanted(self._design)]
            if first := list(filter(source.is_open, design))[:count]:
                return first
        is_one_sided = len({answer.label for answer in answers}) < 2
        if len(answers) < 6 or (is_one_sided and not (self._context.spec and asked % 3)):
            return self._widely(chooser, asked, count)
        particles, rule = self._particles(answers), fitted()
        regions, chooser = rule.regions, chooser.in_frame(rule.frame)
        if not self._context.noise and (beside := chooser.confirm(regions, count)):
            return beside
        points, weights = particles[(asked if count == 1 else source.turn.rng.integers(2)) % 2]
        probes = chooser.source.located(points)
        failing, doubt = _masses(regions, probes.rows, weights)
        every = EXPLORING if any(region.measured for region in regions) else EXPLORING_SIGNS
        n_settled = EXPLORING_SETTLED * (doubt < SETTLED * failing)
        n_far = sum(k % every == 0 or k % 4 < n_settled for k in range(asked, asked + count))
        n_traced = sum(k % TRACING == 0 for k in range(asked, asked + count))
        far = self._traced(chooser, answers, regions)[:n_traced] if n_traced else []
        if n_far := min(n_far, count - len(far)):
            far += self._explore(chooser, regions, failing, n_far)
        # Far above the level at which the failure begins, doubt is only the model's Gaussian tail.
        weights = np.minimum(weights, 16 * weights.min())
        tail = TailChooser(chooser.source, probes, *chooser.asked, weights)
        return tail.refine(regions, count, far) or self._widely(chooser, asked, count)

    def _traced(
        self, chooser: Chooser, answers: Sequence[alframe.Answer], regions: Sequence[Region]
    ) -> list[Array]:
        """A surprising failure with the smaller half of its scores at 0, and so on while it fails.

        Among many inputs one such run does not show its cause, and a fit takes it for an island.
        """
        failed = chooser.answered.at(np.flatnonzero([not answer.label for answer in answers]))
        if self._random.sum() < FEWEST_TRACED or not len(failed.rows):
            return []
        scores = self._manifold.to_scores(failed.points)
        sizes = np.abs(scores[:, self._random])
        is_due = (sizes < 1e-6).sum(axis=1) >= sizes.shape[1] // 2
        for row in (row for region in regions for row in region.surprises):
            is_due |= np.isclose(failed.rows, row).all(axis=1)
        is_due &= (sizes > 1e-6).any(axis=1)
        scores, sizes = scores[is_due][::-1], sizes[is_due][::-1]
        middles = np.reshape([np.median(row[row > 1e-6]) for row in sizes], (-1, 1))
        scores[:, self._random] *= sizes >= middles
        points = self._points(scores.round(6))
        return list(filter(chooser.source.is_open, points[chooser.source.is_wanted(points)]))

    def _widely(self, chooser: Chooser, asked: int, count: int) -> list[Array]:
        """Ever farther out while nothing fails, and inward if all do."""
        rng = chooser.source.turn.rng
        spread = np.where(self._random, min(1.5 + asked / 8, 6.0) if asked % 4 else 1.0, 1.0)
        return self._farthest(
            chooser, spread * rng.standard_normal((8 * count + 8, len(spread))), count
        )

    def _explore(
        self, chooser: Chooser, regions: Sequence[Region], failing: float, count: int
    ) -> list[Array]:
        """Points that are predicted to pass, as far out as a failure would still matter."""
        from scipy.special import ndtri

        rng, size = chooser.source.turn.rng, int(self._random.sum())
        axes = np.eye(size)[rng.permutation(size)[:32]]
        directions = np.vstack([axes, -axes, unit(rng.standard_normal((96, size)))])
        # A random direction meets a face at a slant, the more so among many inputs.
        slant = np.where(np.arange(len(directions)) < 2 * len(axes), 1, size**0.25)
        scores = rng.standard_normal((len(directions), len(self._random)))
        index = -ndtri(max(MINOR * failing, 1e-15))
        scores[:, self._random] = directions * index * np.maximum(slant / 1.19, 1)[:, None]
        rows = chooser.source.located(self._points(scores)).rows
        return self._farthest(chooser, scores[least_deviates(regions, rows) > 0], count)

    def _farthest(self, chooser: Chooser, scores: Array, count: int) -> list[Array]:
        """Of these scores, those that lie farthest from every question, for their length."""
        asked, chosen = Points.joined(*chooser.asked).points, list[Array]()
        candidates = chooser.source.located(self._points(scores))
        allowed = chooser.allowed(candidates)
        scores = self._manifold.to_scores(candidates.points)  # many lead to the same count
        gaps = squared_distances(scores, self._manifold.to_scores(asked)).min(axis=1, initial=1e6)
        lengths = (scores**2).sum(axis=1) + 1e-9
        while len(chosen) < count:
            if (best := chooser.best(candidates, allowed * gaps / lengths, chosen)) is None:
                break
            gaps = np.minimum(gaps, squared_distances(scores, scores[best, None])[:, 0])
        return chosen


def _masses(regions: Sequence[Region], rows: Array, weights: Array) -> tuple[float, float]:
    """That which is predicted to fail, and that which is likely to be predicted wrongly."""
    from scipy.special import ndtr

    deviates = least_deviates(regions, rows)
    return float(weights @ (deviates < 0)), float(weights @ ndtr(-np.abs(deviates)))
