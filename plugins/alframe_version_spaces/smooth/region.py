"""A region with several faces."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.process import Process

NEAREST = 24  # probes, which show how much mass lies near the boundary


class Region(NamedTuple):
    """Where every face is positive; with a `side` of -1, everywhere else."""

    faces: tuple[Process, ...]
    side: int = 1
    measured: bool = False
    """Whether an answer tells its faces' values, and not only a sign."""
    outliers: tuple[Array, ...] = ()
    """The rows of answers that go against what all the others predict."""
    limits: tuple[int, ...] = ()
    """For the region where runs give usable numbers, the limits that are broken outside it."""
    whole: Region | None = None
    """If it leaves out runs that break another limit, the rougher fit to all of them."""
    surprises: tuple[Array, ...] = ()
    """The rows of runs that failed, where the other runs' numbers lead to a clear pass."""

    def means(self, rows: Array) -> Array:
        return np.asarray(self.side * np.min([face.means(rows) for face in self.faces], axis=0))

    def lowered(self, rows: Array, deviations: float) -> Array:
        moments = (face.moments(rows) for face in self.faces)
        each = [self.side * m - deviations * np.sqrt(variances) for m, variances, _ in moments]
        return np.asarray(np.min(each, axis=0) if self.side > 0 else np.max(each, axis=0))

    def deviates(self, rows: Array) -> Array:
        return np.asarray(self.side * np.min([face.deviates(rows) for face in self.faces], axis=0))


def least_means(regions: Sequence[Region], rows: Array) -> Array:
    """Positive where a row is predicted to lie in all the regions."""
    return np.asarray(np.min([region.means(rows) for region in regions], axis=0))


def least_deviates(regions: Sequence[Region], rows: Array) -> Array:
    return np.asarray(np.min([region.deviates(rows) for region in regions], axis=0))


def expected_error(deviates: Array) -> float:
    """The mean chance of a wrong label, from the deviates at random probes."""
    from scipy.special import ndtr

    deviates = np.sort(np.abs(deviates))
    # The uncertain band may be too thin to hold any probe. Across it they lie evenly.
    reach = deviates[min(NEAREST, len(deviates) - 1)]
    if reach > 3 and deviates[-1] > 2 * reach:
        return float(NEAREST / len(deviates) / (reach * np.sqrt(2 * np.pi)))
    return float(np.mean(ndtr(-deviates)))


def all_but_each(chances: Array) -> Array:
    """For each row of chances, the product of the other rows."""
    chances = np.maximum(chances, 1e-12)
    return np.asarray(chances.prod(axis=0) / chances)


def everywhere(size: int, mean: float, variance: float) -> Region:
    """A region that is as likely to hold one row of this size as any other."""
    return Region((Process.constant(size, mean, variance),))
