"""Fitting one process: its sites, and the kernel under which they are likeliest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.expectation import sites
from alframe_version_spaces.smooth.process import JITTER, Kernel, Process, inverse_root

DAMPING = 0.75  # sites that are revised all at once overshoot
LEAST_SITE = 1e-6  # the share of its variance that any site removes, so that its noise is finite
NEGLIGIBLE = 1e-3  # a site that does less is left out of predictions
FIRST_STEP = 0.3  # of the search for a kernel, in deviations of the prior
FARTHEST = 4.0


class Prior(NamedTuple):
    """Log-normal beliefs about a kernel: each a median, and the deviation of the logarithm."""

    length: tuple[float, float]
    slope: tuple[float, float]
    height: tuple[float, float]
    nugget: tuple[float, float]
    relative_noise: tuple[float, float]
    """The noise of a measured value, as a share of that value."""
    anisotropy: tuple[float, float]
    """How much the logarithms of the lengths, and of the slopes, differ between coordinates."""
    lengths: Array | float = 1.0
    slopes: Array | float = 1.0
    """Factors on each coordinate's medians."""


class Face:
    """A function whose sign is known at some rows, and whose value is measured at some of those.

    The share `blur` of the nugget blurs the function and its signs. The rest is only in the values,
    as is the deviation `rounding`.
    """

    def __init__(
        self,
        rows: Array,
        prior: Prior,
        values: Array | None = None,
        rounding: Array | float = 0.0,
        blur: float = 1.0,
    ) -> None:
        self.rows, self.prior, self._rounding, self._blur = rows, prior, rounding, blur
        self.values = np.full(len(rows), np.nan) if values is None else values
        self._is_measured = ~np.isnan(self.values)
        self.precisions, self.shifts = np.full(len(rows), LEAST_SITE), np.zeros(len(rows))
        size = rows.shape[1]
        self._medians, common = np.transpose(prior[:5])
        self._spreads = np.concatenate([common, np.repeat(prior.anisotropy, size)])
        self.tuning = np.zeros(5 + 2 * size)
        """The kernel, in deviations of the prior: five common terms, then lengths and slopes."""
        self._steps = np.full(len(self.tuning), FIRST_STEP)
        self._last = np.zeros(len(self.tuning))
        self._covariance: Array | None = None

    def moved_to(self, rows: Array, known: Array, values: Array | None = None) -> Face:
        """The same fit on more rows, among which the present ones have the positions `known`."""
        face = Face(rows, self.prior, values)
        face.tuning = self.tuning
        face.precisions[known], face.shifts[known] = self.precisions, self.shifts
        return face

    def condition(self, tune: bool = False) -> None:
        """Set `means` and `variances`, for each row given all the others. Perhaps tune a step."""
        from scipy.linalg import lapack

        rows = self.rows
        if tune or self._covariance is None:
            logs = self.tuning * self._spreads
            length, slope, height, nugget, relative_noise = self._medians * np.exp(logs[:5])
            lengths, slopes = np.exp(logs[5:]).reshape(2, -1)
            lengths, slopes = lengths * self.prior.lengths, slopes * self.prior.slopes
            self._kernel = Kernel(length * lengths, slope * slopes, height, self._blur * nugget)
            relative = (relative_noise * self.values) ** 2
            self._errors = relative + (1 - self._blur**2) * nugget**2 + self._rounding**2
            self._relative = np.where(self._is_measured, relative, 0)
            curved, bend = self._kernel.curved(rows, rows)
            self._covariance = curved + self._kernel.flat(rows, rows)
        targets, own = self._with_values(self.shifts / self.precisions, 1 / self.precisions)
        nuggets = self._kernel.nugget**2 + JITTER * self._covariance.diagonal()
        self._noise = own + nuggets
        root = inverse_root(self._covariance, self._noise)
        self._weights = (root @ targets) @ root
        diagonal = np.einsum("ij,ij->j", root, root)
        self.means = targets - self._weights / diagonal
        self.variances = np.maximum(1 / diagonal - own, nuggets)
        self.spreads = 1 / diagonal
        """The variances with each row's own noise."""
        if tune:
            half = lapack.dlauum(root, lower=True, overwrite_c=True)[0]
            excess = np.outer(self._weights, self._weights) - half - half.T
            excess.flat[:: len(rows) + 1] += diagonal
            self._climb(self._gradient(excess, curved, bend, self._relative))

    def _with_values(self, means: Array, variances: Array) -> tuple[Array, Array]:
        """Normal beliefs about the rows, once they take in the measured values."""
        if not self._is_measured.any():
            return means, variances
        gains = variances / (variances + self._errors)
        means = np.where(self._is_measured, (1 - gains) * means + gains * self.values, means)
        return means, np.where(self._is_measured, gains * self._errors, variances)

    def _gradient(self, excess: Array, curved: Array, bend: Array, measured: Array) -> Array:
        """Of the log evidence by the logarithms; each is half the trace of `excess` times dK."""
        rows, kernel = self.rows, self._kernel
        bend *= excess
        lengths = bend.sum(axis=1) @ rows**2 - np.einsum("ij,ij->j", bend @ rows, rows)
        lengths *= 2 / kernel.lengths**2
        slopes = np.einsum("ij,ij->j", excess @ rows, rows) * kernel.slopes**2
        noises = excess.trace() * kernel.nugget**2, excess.diagonal() @ measured
        common = lengths.sum(), slopes.sum(), np.vdot(excess, curved), *noises
        return np.concatenate([common, lengths, slopes])

    def _climb(self, gradient: Array) -> None:
        """Rprop, which goes by signs alone and so does not mind that the sites move too."""
        signs = np.sign(gradient * self._spreads - self.tuning)
        turned = signs * self._last < 0
        self._steps *= np.where(turned, 0.5, np.where(self._last, 1.2, 1))
        self._last = np.where(turned, 0, signs)
        self.tuning = np.clip(self.tuning + self._last * self._steps, -FARTHEST, FARTHEST)

    def revise(
        self, signs: Array, floor: Array | float, rise: Array | float, levels: Array | float = 0.0
    ) -> None:
        """Move the sites toward a likelihood of `floor`, plus `rise` where the value is on the
        side of its level that `signs` gives."""
        means, variances = self._with_values(self.means, self.variances)
        precisions, shifts, _ = sites(signs * (means - levels), variances, floor, rise, LEAST_SITE)
        self.precisions += DAMPING * (precisions - self.precisions)
        self.shifts += DAMPING * (signs * shifts + precisions * levels - self.shifts)

    @property
    def deviates(self) -> Array:
        return np.asarray(self.means / np.sqrt(self.variances))

    @property
    def fitted(self) -> Array:
        """The means at the rows, given all of them."""
        return np.asarray(self._covariance @ self._weights)

    def process(self) -> Process:
        """What predicts, as of the last `condition`."""
        covariance = self._covariance
        assert covariance is not None
        effects = np.maximum(self.variances / self._noise, self._weights**2 * self.variances)
        kept = np.flatnonzero(effects >= min(NEGLIGIBLE, effects.max()))
        targets = (covariance @ self._weights + self._noise * self._weights)[kept]
        root = inverse_root(covariance[np.ix_(kept, kept)], self._noise[kept])
        return Process(self._kernel, self.rows[kept], (root @ targets) @ root, self._noise[kept])
