"""Claims that bound the probability of failure.

Each rests on the mass that a frozen rule predicts to fail, which is measured by sampling the rule
alone, and on a sample test of how often the rule is wrong on one side.
"""

from __future__ import annotations

import math
from typing import Any, ClassVar

import attrs
import numpy as np

from alframe.bounds.claims import ANY_LABEL, Claim, predictions
from alframe.geometry import Array
from alframe.interfaces import NormalScores
from alframe.sampling import shuffled

TEST_RISK = 0.9  # of a test's risk. The rest is for measuring the rule
BATCH = 2**14
RESOLVED = 1e-4  # how near a score must come back from its value


def widened(probability: float, spread: float) -> float:
    """The least that a convex yes side, which fails so often, fails at a wider spread.

    With the inverse of the spread it leads back. A half-space reaches it (Landau and Shepp, 1970).
    """
    from scipy.special import ndtr, ndtri

    if spread == 1:
        return min(probability, 1.0)
    return float(ndtr(ndtri(probability) / spread)) if probability < 0.5 else 1.0


@attrs.frozen(eq=False, slots=False)
class FailsSeldom(Claim):
    """Failures are the predicted ones at most, plus the wrong yes's, which are tested."""

    spread: float = 1.0
    """By which the normal scores are stretched. Above 1, the yes side must be convex."""
    mass: float | None = None
    """The most that the rule predicts to fail at that spread. With None, every failure counts."""

    risk_share: ClassVar[float] = TEST_RISK

    @property
    def block(self) -> int:
        return (
            256 if self.target > 1e-3 else max(256, min(2**16, 2**20 // self.manifold.point_size))
        )

    def judged(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Random points, and a mask of those that count as predicted to pass.

        Far out, float64 clamps a bounded distribution, and the premise does not speak of such
        scores. They count as failing, which keeps the yes side convex.
        """
        manifold = self.manifold
        if self.spread == 1:
            points = shuffled(self.density.sample, manifold, count, rng)
            return points, predictions(self.rule, manifold, points) == 1
        points, is_clamped = self.widely(count, rng)
        return points, ~is_clamped & (predictions(self.rule, manifold, points) == 1)

    def widely(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Points at the wider spread, and a mask of those that are clamped."""
        manifold = self.manifold
        assert isinstance(manifold, NormalScores)
        scores = self.spread * rng.standard_normal((count, manifold.point_size))
        points = manifold.from_scores(scores)
        misses = np.abs(manifold.to_scores(points) - scores)[:, manifold.random_columns]
        return points, ~(misses.max(axis=1) < RESOLVED)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        if self.mass is None:
            return shuffled(self.density.sample, self.manifold, count, rng), np.ones(count, int)
        points, passes = self.judged(count, rng)
        return points, np.where(passes, 1, ANY_LABEL)

    def count_failures(self, n: int, rng: np.random.Generator) -> int:
        """Among `n` points, as the rule predicts them."""
        sizes = (min(BATCH, n - first) for first in range(0, n, BATCH))
        return sum(int(np.sum(~self.judged(size, rng)[1])) for size in sizes)

    def for_goal(self, goal: float) -> FailsSeldom:
        return attrs.evolve(self, target=widened(goal, self.spread) - (self.mass or 0))

    def data(self) -> dict[str, Any]:
        return {"failure": "below", "spread": self.spread, "mass": self.mass, "clamps": True}

    def failure_bounds(self, mistakes: float) -> tuple[float, float]:
        return 0.0, widened((self.mass or 0) + mistakes, 1 / self.spread)

    @property
    def assumptions(self) -> tuple[str, ...]:
        if self.spread == 1:
            return ()
        return (f"this holds far out too: points were drawn at {self.spread:g} times the spread",)


@attrs.frozen(eq=False, slots=False)
class FailsOften(Claim):
    """Failures are the predicted ones at least, less the wrong no's, which are tested.

    Rare ones are drawn from normal laws around `centers`. A draw is kept with the probability
    min(w, cap) / cap, for its importance weight w. So the kept ones that fail are, as a share of
    all draws, at most the probability of failure over `cap`.
    """

    mass: float = 0.0
    """The least that `cap` times the share of kept draws can be."""
    centers: Array | None = None
    """In the normal scores. With None, points come from the density itself."""
    cap: float = 1.0

    is_failure: ClassVar[bool] = True
    risk_share: ClassVar[float] = TEST_RISK

    @property
    def block(self) -> int:
        return 32

    def weights(self, scores: Array) -> Array:
        from scipy.special import logsumexp

        assert self.centers is not None
        shifts = scores @ self.centers.T - (self.centers**2).sum(axis=1) / 2
        return np.asarray(np.exp(math.log(len(self.centers)) - logsumexp(shifts, axis=1)))

    def kept(self, count: int, rng: np.random.Generator) -> Array:
        """Of so many draws, those that are kept and predicted to fail."""
        manifold = self.manifold
        if self.centers is None:
            points = shuffled(self.density.sample, manifold, count, rng)
        else:
            assert isinstance(manifold, NormalScores)
            scores = rng.choice(self.centers, count) + rng.standard_normal(
                (count, manifold.point_size)
            )
            points = manifold.from_scores(
                scores[self.cap * rng.random(count) < self.weights(scores)]
            )
            points = points[manifold.contains(points)]
        return np.asarray(points[predictions(self.rule, manifold, points) == 0])

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        points = self.kept(BATCH, rng)
        while len(points) < count:
            points = np.vstack([points, self.kept(BATCH, rng)])
        return points[:count], np.zeros(count, dtype=int)

    def for_goal(self, goal: float) -> FailsOften:
        return attrs.evolve(self, target=min(1 - goal / max(self.mass, goal), 0.9))

    def data(self) -> dict[str, Any]:
        centers = None if self.centers is None else self.centers.tolist()
        return {"failure": "above", "mass": self.mass, "centers": centers, "cap": self.cap}

    def failure_bounds(self, mistakes: float) -> tuple[float, float]:
        return self.mass * (1 - mistakes), 1.0
