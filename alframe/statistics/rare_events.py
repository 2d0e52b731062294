"""Small probabilities under independent standard normal scores.

The event is that a margin, any function of rows of scores, is negative. Where the margin is NaN
the row is no part of the space, and probabilities are conditional on the rest. Subset simulation
(Au and Beck, 2001) finds the event through a chain of likelier ones. Importance sampling around
what it finds then measures the probability.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array

Margin = Callable[[Array], Array]

RAREST = 1e-16  # the probability at which the search for the event ends
ACCEPTED = 0.4  # the share of moves at which the length of a step is aimed
CORRELATION = 4.0  # about how much a level's chains raise its variance over independent draws
FEWEST_INSIDE = 2e-3  # the share of scores that constraints must leave
BATCH, MOST_NUMBERS = 8192, 2**21  # rows, and numbers in them
MOST_BATCHES = 24
MOST_HINTS, HINTED = 32, 0.15  # and the share of importance samples around them
MANY = 32  # scores
WIDE = 0.1  # the share of importance samples that look in every direction, for a lost mode


class TooConstrainedError(ArgumentError):
    """So few scores lie in the space that they cannot be drawn."""


class Population(NamedTuple):
    """Weighted scores that stand for the whole space, and are densest where the margin is least."""

    scores: Array
    margins: Array
    weights: Array
    """They add up to 1."""
    error: float
    """About the relative standard error of the smallest weights."""
    inside: float
    """The share of all scores that lie in the space."""


class RareEvent(NamedTuple):
    probability: float
    error: float
    """Its standard error by sampling, as a share of it."""
    particles: Array
    """Scores in the event. There are none if it was not found."""
    weights: Array
    """Each particle's probability. They add up to `probability`."""
    resolution: float = 0.0
    """If the event was not found, the probability down to which it was sought."""


def subset_simulation(
    margin: Margin, size: int, rng: np.random.Generator, count: int = 3000, chain: int = 4
) -> Population:
    """Levels of `count` rows of `size` scores, each the least `1 / chain` of the one before."""
    scores, margins, inside = _first_level(margin, size, rng, count)
    levels, mass, step, variance = [], 1.0, 0.6, 0.0
    while mass > RAREST:
        threshold = np.partition(margins, len(margins) // chain)[len(margins) // chain]
        if threshold < 0 or not (kept := margins < threshold).any():
            break
        levels.append((scores[~kept], margins[~kept], mass / len(scores)))
        mass *= kept.mean()
        variance += CORRELATION * (1 / kept.mean() - 1) / len(scores)
        seeds = np.resize(rng.permutation(np.flatnonzero(kept)), count // chain)
        states = [(scores[seeds], margins[seeds])]
        for _ in range(chain - 1):
            # This move keeps the normal law in any dimension, so only the margin can refuse it.
            here, own = states[-1]
            tried = math.sqrt(1 - step**2) * here + step * rng.standard_normal(here.shape)
            moved = (values := margin(tried)) < threshold
            states.append((np.where(moved[:, None], tried, here), np.where(moved, values, own)))
            step = min(step * math.exp(1.5 * (moved.mean() - ACCEPTED)), 1.0)
        scores, margins = map(np.concatenate, zip(*states, strict=True))
    levels.append((scores, margins, mass / len(scores)))
    last = float(np.mean(margins >= 0)) / max(int(np.sum(margins < 0)), 1)
    variance += last * (CORRELATION if len(levels) > 1 else 1)
    return Population(
        np.vstack([level[0] for level in levels]),
        np.concatenate([level[1] for level in levels]),
        np.concatenate([np.full(len(level[1]), level[2]) for level in levels]),
        math.sqrt(variance),
        inside,
    )


def _first_level(
    margin: Margin, size: int, rng: np.random.Generator, count: int
) -> tuple[Array, Array, float]:
    batches, found, tried = [], 0, 0
    while found < count:
        scores = rng.standard_normal((count if not tried else max(count, BATCH), size))
        inside = ~np.isnan(margins := margin(scores))
        batches.append((scores[inside], margins[inside]))
        found, tried = found + int(inside.sum()), tried + len(scores)
        if (found + 10) / tried < FEWEST_INSIDE:
            raise TooConstrainedError(
                f"the constraints leave under {FEWEST_INSIDE:.1%} of the parameters' box"
            )
    scores, margins = map(np.concatenate, zip(*batches, strict=True))
    return scores[:count], margins[:count], found / tried


def rare_event(
    margin: Margin,
    size: int,
    rng: np.random.Generator,
    error: float = 0.015,
    count: int = 3000,
    known: RareEvent | None = None,
    hints: Array | None = None,
) -> RareEvent:
    """The probability that `margin` is negative, and weighted scores at which it is.

    Parameters
    ----------
    margin
        Gives a number for each row of `size` scores. It should fall toward the event.
    size
        How many scores a row has.
    rng
        The source of randomness.
    error
        The relative standard error that is aimed at. The result states what was reached.
    count
        How many rows each level of the search has.
    known
        A part of the event, which the margin need not lead to.
    hints
        Scores that may lie in or beside such a part. Only the likeliest are used.

    Returns
    -------
    RareEvent

    Raises
    ------
    TooConstrainedError
        If the margin is NaN nearly everywhere.

    Examples
    --------
    >>> import numpy as np
    >>> from alframe.statistics.rare_events import rare_event
    >>> event = rare_event(lambda u: 5 - u[:, 0], 3, np.random.default_rng(0))
    >>> f"{event.probability:.0e}"
    '3e-07'
    """
    population = subset_simulation(margin, size, rng, count)
    failing, inside = population.margins < 0, population.inside
    weights = population.weights[failing]
    found = RareEvent(float(weights.sum()), population.error, population.scores[failing], weights)
    if not found.probability:
        found = found._replace(error=0.0, resolution=3 * float(population.weights.min()))
    del population  # among many scores it is large
    parts = [part for part in (found, known) if part and part.probability]
    hints = np.zeros((0, size)) if hints is None else hints
    if not (parts or len(hints)):
        return found
    sample = functools.partial(_importance_sampling, margin, rng, error, inside)
    sampled = sample(_Mixture.around(parts, hints, rng), batches=2)
    if sampled.probability and sampled.error > error:
        # Fresh draws, so that the choice of the mixture does not bias the estimate.
        mixture = _Mixture.around([*parts, sampled], hints, rng)
        sampled = sample(mixture, batches=MOST_BATCHES)
    is_more = sampled.probability * (1 - 2 * sampled.error) > found.probability
    if sampled.probability and (sampled.error < found.error or is_more or not found.probability):
        # The share inside the constraints was counted in the first level.
        counted = (1 - inside) / count
        return sampled._replace(error=math.sqrt(sampled.error**2 + counted))
    return max([found, *parts], key=lambda part: part.probability)


def _importance_sampling(
    margin: Margin,
    rng: np.random.Generator,
    goal: float,
    inside: float,
    mixture: _Mixture,
    batches: int,
) -> RareEvent:
    kept, probability, error = list[tuple[Array, Array]](), 0.0, math.inf
    batch = min(BATCH, MOST_NUMBERS // mixture.means.shape[1])
    while error > goal and len(kept) < batches:
        scores = mixture.sample(batch, rng)
        scores = scores[margin(scores) < 0]
        kept.append((scores, mixture.weights(scores) / inside))
        drawn = batch * len(kept)
        weights = np.concatenate([each[1] for each in kept]) / drawn
        if probability := float(weights.sum()):
            error = math.sqrt(max(np.sum((weights / probability) ** 2) - 1 / drawn, 0))
        if len(kept) >= 2 and error > 0.3:  # the mixture does not suit the event
            break
    return RareEvent(min(probability, 1.0), error, np.vstack([b[0] for b in kept]), weights)


class _Mixture(NamedTuple):
    """Normal laws, each with independent scores."""

    means: Array
    spreads: Array
    shares: Array

    @classmethod
    def around(cls, parts: list[RareEvent], hints: Array, rng: np.random.Generator) -> _Mixture:
        """Two laws at each cluster: one as wide as it is, and one whose weights are bounded."""
        laws, size = [], hints.shape[1]
        for part in parts:
            rows = rng.choice(len(part.weights), 2000, p=part.weights / part.weights.sum())
            particles = part.particles[rows]
            # The noise in a cluster's mean costs more with every score.
            groups = clusters(particles, int(np.clip(64 // size, 1, 12)))
            for group in np.unique(groups):
                own = particles[groups == group]
                share = (len(own) / len(rows)) ** 0.7
                mean, spreads = own.mean(axis=0), np.maximum(1.1 * own.std(axis=0), 0.15)
                if size > MANY:
                    mean, spreads = _without_noise(mean, spreads)
                laws += [(mean, np.ones(size), share), (mean, spreads, share)]
        total = sum(law[2] for law in laws) or 1.0
        hints = hints[np.argsort((hints**2).sum(axis=1))[:MOST_HINTS]]
        laws += [(hint, np.ones(size), total * HINTED / len(hints)) for hint in hints]
        spread = max(float(np.sqrt(np.mean((parts[0].particles if parts else hints) ** 2))), 1.0)
        laws.append((np.zeros(size), np.full(size, spread), total * WIDE / (1 - WIDE)))
        means, spreads, shares = map(np.array, zip(*laws, strict=True))
        return cls(means, spreads, shares / shares.sum())

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        laws = rng.choice(len(self.shares), count, p=self.shares)
        scores = rng.standard_normal((count, self.means.shape[1]))
        scores *= self.spreads[laws]
        scores += self.means[laws]
        return scores

    def weights(self, scores: Array) -> Array:
        """The standard normal density over this one."""
        precisions = self.spreads**-2.0
        logs = scores**2 @ (1 - precisions).T / 2 + scores @ (self.means * precisions).T
        logs += np.log(self.shares) - np.log(self.spreads).sum(axis=1)
        logs -= (self.means**2 * precisions).sum(axis=1) / 2
        peaks = logs.max(axis=1, initial=-np.inf)
        return np.asarray(np.exp(-peaks) / np.exp(logs - peaks[:, None]).sum(axis=1))


def _without_noise(mean: Array, spreads: Array) -> tuple[Array, Array]:
    """Scores that do not stand out keep a spread of 1, and their means shrink as James and Stein's.

    Most means are mere noise, unless all scores matter. Then the scatter of the spreads shows it.
    """
    offsets = np.abs(spreads / np.median(spreads) - 1)
    error = 1.48 * float(min(np.median(np.abs(mean)), 3 * np.median(offsets)))
    is_idle = np.abs(mean) < 3 * error
    kept = max(1 - is_idle.sum() * error**2 / (np.sum(mean[is_idle] ** 2) + 1e-300), 0)
    return np.where(is_idle, kept * mean, mean), np.where(offsets < 3 * error, 1.0, spreads)


def clusters(rows: Array, count: int) -> Array:
    """A group for each row, by k-means from starts that lie far apart."""

    def distances(centers: Array) -> Array:
        return np.asarray((centers**2).sum(axis=1) - 2 * rows @ centers.T)

    centers, squares = rows[:1], (rows**2).sum(axis=1)
    while len(centers) < count:
        centers = np.vstack([centers, rows[(distances(centers).min(axis=1) + squares).argmax()]])
    for _ in range(6):
        members = distances(centers).argmin(axis=1) == np.arange(len(centers))[:, None]
        members = members[members.any(axis=1)]
        centers = members @ rows / members.sum(axis=1, keepdims=True)
    return np.asarray(distances(centers).argmin(axis=1))
