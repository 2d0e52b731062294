"""Weighted quasi-random normal scores, which serve every setting alike."""

from __future__ import annotations

import functools
import math
from typing import NamedTuple

import numpy as np

from alframe.geometry import Array

COMMON = 0.03  # a probability from which on plain draws are as good as any
WIDE = 0.25  # the share of draws that is not aimed at known failures
BAND = 0.2  # in the logarithm of the probability: how far a quantile's neighbours reach


class Draws(NamedTuple):
    scores: Array
    weights: Array
    """Each one's probability."""

    def first(self, count: int) -> Draws:
        """Any first 2ⁿ are an even sample too."""
        weights = self.weights[:count]
        return Draws(self.scores[:count], weights * len(self.weights) / len(weights))

    def at(self, rows: Array) -> Draws:
        return Draws(self.scores[rows], self.weights[rows])


@functools.lru_cache(maxsize=16)
def _even(count: int, size: int) -> tuple[Array, Array]:
    from scipy.special import ndtri
    from scipy.stats import qmc

    shares = qmc.Sobol(size + 1, seed=1).random(count).clip(1e-12, 1 - 1e-12)
    return ndtri(shares[:, :-1]), shares[:, -1]


def draw(count: int, size: int, risk: float, centers: Array | None = None) -> Draws:
    """For a small `risk`, they come from a wider normal law, and from some around `centers`."""
    from scipy.special import logsumexp, ndtri

    if not size:
        return Draws(np.zeros((1, 0)), np.ones(1))
    scores, turns = _even(count, size)
    if risk >= COMMON:
        return Draws(scores, np.full(count, 1 / count))
    centers = np.zeros((0, size)) if centers is None else centers
    spread = min(math.sqrt(1 + ndtri(risk) ** 2 / size), 2.0)
    shares = np.append(np.full(len(centers), 1 - WIDE) / max(len(centers), 1), WIDE)
    law = np.searchsorted(np.cumsum(shares := shares / shares.sum())[:-1], turns)
    is_wide = (law == len(centers))[:, None]
    scores = np.where(is_wide, spread * scores, scores + np.vstack([centers, np.zeros(size)])[law])
    wide = (scores**2).sum(axis=1) * (1 - spread**-2) / 2 - size * math.log(spread)
    ratios = np.column_stack([scores @ centers.T - (centers**2).sum(axis=1) / 2, wide])
    return Draws(scores, np.exp(-logsumexp(ratios + np.log(shares), axis=1)) / count)


def around_quantile(margins: Array, weights: Array, risk: float) -> Array:
    """Shares that add up to 1 along the last axis. With them, the mean margin is its quantile.

    An average of neighbouring order statistics is smooth, and has a slope where no draw fails.
    """
    order = np.argsort(margins, axis=-1)
    masses = np.take_along_axis(np.broadcast_to(weights, margins.shape), order, axis=-1) + 1e-300
    below = np.cumsum(masses, axis=-1) - masses / 2
    logs = np.log(masses / below) - (np.log(below / risk) / BAND) ** 2 / 2
    near, shares = np.exp(logs - logs.max(axis=-1, keepdims=True)), np.empty(margins.shape)
    np.put_along_axis(shares, order, near / near.sum(axis=-1, keepdims=True), axis=-1)
    return shares


def quantile(margins: Array, weights: Array, risk: float) -> Array:
    return np.asarray((around_quantile(margins, weights, risk) * margins).sum(axis=-1))
