"""How much an answer would shrink the uncertainty about a boundary, summed over the density."""

from collections.abc import Sequence

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.region import Region, all_but_each

WIDEST = 0.5
NEGLIGIBLE = 0.02  # a face with this share of the uncertainty of another is left out


class Uncertainty:
    """What an answer at each of some rows, with its `noise`, would tell about one process.

    The `weights` say how much its variance matters at the first of those rows.
    """

    def __init__(self, covariance: Array, noise: Array, weights: Array) -> None:
        self._covariance, self._noise, self._weights = covariance, noise, weights

    def utilities(self) -> Array:
        gains = self._covariance[:, : len(self._weights)] ** 2 @ self._weights
        return np.asarray(gains / (np.abs(self._covariance.diagonal()) + self._noise))

    def condition_on(self, row: int) -> None:
        """Leave the uncertainty that remains whatever the answer there."""
        along = self._covariance[row].copy()
        self._covariance -= np.outer(along, along / (abs(along[row]) + self._noise[row]))


def uncertainties_at(regions: Sequence[Region], rows: Array, masses: Array) -> list[Uncertainty]:
    """One for each face that matters. Each row stands for its share of the `masses`."""
    from scipy.special import ndtr

    moments = [[face.moments(rows) for face in region.faces] for region in regions]
    deviates = [
        np.array(
            [m / np.sqrt(v + f.kernel.nugget**2) for f, (m, v, _) in zip(r.faces, own, strict=True)]
        )
        for r, own in zip(regions, moments, strict=True)
    ]
    insides = np.array([ndtr(own).prod(axis=0) for own in deviates])
    passes = np.where([[region.side > 0] for region in regions], insides, 1 - insides)
    parts = []
    for region, own, scores, inside, matters in zip(
        regions, moments, deviates, insides, all_but_each(passes), strict=True
    ):
        # How fast the chance of the region's label changes with each face.
        slopes = all_but_each(ndtr(scores)) * np.exp(-(scores**2) / 2)
        for face, (_, variances, explained), slope in zip(region.faces, own, slopes, strict=True):
            weights = masses * matters * slope
            near = np.flatnonzero(weights > 1e-4 * weights.max())
            # How far the boundary may be off, which is what costs mass.
            steepness = np.linalg.norm(face.gradients(rows[near]), axis=1) + 1e-9
            widths = np.zeros(len(rows))
            widths[near] = np.minimum(np.sqrt(variances[near]) / steepness, WIDEST)
            gains = slope**2 / (2 * np.pi * (inside * (1 - inside) + 1e-3))
            gains = np.ones(len(rows)) if region.measured else gains
            totals = 1.001 * variances + face.kernel.nugget**2 + 1e-10
            # A label tells as much as a measurement with this noise.
            noise = totals / np.maximum(gains, 1e-100) - variances
            parts.append((weights * widths, totals, noise, face, explained))
    least = NEGLIGIBLE * max(part[0].sum() for part in parts)
    return [
        Uncertainty(face.covariance(rows, explained), noise, weights / totals)
        for weights, totals, noise, face, explained in parts
        if weights.sum() >= least
    ]
