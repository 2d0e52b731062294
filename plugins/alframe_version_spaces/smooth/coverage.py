"""The parts of a space that hold no answer, where a model may be wrong without knowing it."""

from collections.abc import Sequence

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.region import Region, least_means

PARTS = 200  # balls, and as many half-spaces
RISK = 0.05


def empty_balls(centers: Array, asked: Array, probes: Array) -> Array:
    """Around each center, the share of the probes that are nearer than any asked row."""
    radii = squared_distances(centers, asked).min(axis=1)
    return np.asarray(np.mean(squared_distances(centers, probes) < radii[:, None], axis=1))


def depths(regions: Sequence[Region], rows: Array) -> Array:
    """Two columns: how deep each row is predicted to lie in the yes side, and in the no side."""
    return np.outer(least_means(regions, rows), [1, -1])


def unseen(
    regions: Sequence[Region], answered: Array, probes: Array, rng: np.random.Generator
) -> float:
    """The mass at which one ball or half-space in twenty, placed at random, holds no answer.

    For k answers drawn from the density that is 1 - 0.05^(1/k), as it is for a part of any shape.
    What lies deeper in a predicted side than any answer counts in full.
    """
    directions = rng.standard_normal((probes.shape[1], PARTS))
    halves = np.mean(probes @ directions > (answered @ directions).max(axis=0), axis=0)
    balls = empty_balls(probes[:PARTS], answered, probes)
    deep = np.mean(depths(regions, probes) > depths(regions, answered).max(axis=0), axis=0)
    drawn = 1 - RISK ** (1 / len(answered))  # which the probes are too few to show, when small
    return float(max(np.quantile(halves, 1 - RISK), np.quantile(balls, 1 - RISK), *deep, drawn))
