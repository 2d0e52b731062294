"""A margin that scatters: one process for its mean, and one for the logarithm of its variance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe import Limit
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.scatter.rule import KNOTS, WIDEST, Cause

MEAN = Prior((2.7, 0.7), (1.0, 0.7), (1.0, 1.2), (1e-4, 0.1), (1.0, 1.0), (0.6, 0.7))
EVEN = MEAN._replace(nugget=(0.1, 1.5))  # for a first fit, whose scatter is the same everywhere
VARIANCE = Prior((2.5, 0.5), (0.7, 0.7), (0.7, 0.8), (1e-2, 0.1), (1.0, 1.0), (0.4, 0.6))
POWERS = (0.5, 0.0, -0.5)  # of a measurement that keeps the sign of its limit
TRIAL_STEPS, TUNING_STEPS, UPDATES = 10, 14, 3
LEAST_VARIANCE = 1e-7  # of a margin whose spread over the space is 1
FARTHEST = 4.5  # deviations, beyond which a residual counts for no more
HEAVY_TAILS = 1.5  # by which squared residuals vary more than normal ones would
NORMAL_PRIOR = 50  # the residuals that a belief in normal scatter is worth


class Warp(NamedTuple):
    """An increasing function of a margin that keeps its sign, and has a spread of about 1."""

    pole: float = np.inf  # the margin at which the measurement is zero
    power: float = 1.0
    knee: float = np.inf
    unit: float = 1.0

    def __call__(self, margins: Array) -> tuple[Array, Array]:
        """Its values and its slopes."""
        from scipy.special import boxcox

        values, slopes = margins, np.ones(len(margins))
        if np.isfinite(self.pole):
            ratios = np.maximum(1 - margins / self.pole, 1e-9)
            values, slopes = -self.pole * boxcox(ratios, self.power), ratios ** (self.power - 1)
        elif np.isfinite(self.knee):
            values = self.knee * np.arcsinh(margins / self.knee)
            slopes = 1 / np.hypot(1, margins / self.knee)
        return values / self.unit, slopes / self.unit


class Fit(NamedTuple):
    warp: Warp
    mean: Face
    variance: Face
    offset: float
    residuals: Array
    """Each answer's, from a fit to the others, in its own deviations."""

    @classmethod
    def search(cls, rows: Array, margins: Array, limit: Limit) -> Fit:
        """On the scale where the scatter is nearest to normal, and the mean is smoothest."""
        warps = [Warp(), Warp(knee=float(np.median(np.abs(margins))) or 1.0)]
        pole = limit.value if limit.side == "max" else -limit.value
        if pole and np.all(margins / pole < 1):
            warps += [Warp(pole, power) for power in POWERS]
        trials = [cls._trial(rows, margins, warp) for warp in warps]
        best = max(trials, key=lambda trial: trial[0])[1]
        return best._settled(best.warp(margins)[0], best.variance.means, TUNING_STEPS, tune=True)

    @classmethod
    def _trial(cls, rows: Array, margins: Array, warp: Warp) -> tuple[float, Fit]:
        warp = warp._replace(unit=float(np.sqrt(np.mean(warp(margins)[0] ** 2))) or 1.0)
        values, slopes = warp(margins)
        even = Face(rows, EVEN)
        _observe(even, values, np.full(len(rows), LEAST_VARIANCE))
        for _ in range(TRIAL_STEPS):
            even.condition(tune=True)
        offset = float(np.log(np.median((values - even.means) ** 2) / 0.455 + LEAST_VARIANCE))
        mean = Face(rows, MEAN)
        mean.tuning = np.where(np.arange(len(even.tuning)) == 3, 0, even.tuning)
        fit = cls(warp, mean, Face(rows, VARIANCE), offset, values)
        fit = fit._settled(values, np.zeros(len(rows)), UPDATES + 1, tune=False)
        densities = (
            np.log(slopes) - np.log(fit.mean.spreads) / 2 - 5.5 * np.log1p(fit.residuals**2 / 10)
        )
        return float(densities.sum()), fit

    def _settled(self, values: Array, logs: Array, steps: int, tune: bool) -> Fit:
        """Fit the mean under the variances, and those to its residuals by Fisher scoring."""
        mean, variance, residuals = self.mean, self.variance, self.residuals
        for step in range(steps):
            is_tuning = tune and step < steps - 2
            own = np.exp(self.offset + logs) + LEAST_VARIANCE
            _observe(mean, values, own)
            mean.condition(is_tuning)
            residuals = (values - mean.means) / np.sqrt(mean.spreads)
            share = own / mean.spreads  # of a residual's variance. The rest is the mean's doubt
            wanted = logs + (np.minimum(residuals**2, FARTHEST**2) - 1) / share
            _observe(variance, wanted, 2 * HEAVY_TAILS / share**2)
            variance.condition(is_tuning)
            logs = np.clip(logs + np.clip(variance.means - logs, -1.5, 1.5), -WIDEST, WIDEST)
        return self._replace(residuals=residuals)

    def extended(self, rows: Array, margins: Array) -> Fit:
        """The same scale and kernels, on these answers."""
        mean, variance = Face(rows, MEAN), Face(rows, VARIANCE)
        mean.tuning, variance.tuning = self.mean.tuning, self.variance.tuning
        logs = np.clip(self.variance.process().means(rows), -WIDEST, WIDEST)
        fit = self._replace(mean=mean, variance=variance)
        return fit._settled(self.warp(margins)[0], logs, UPDATES, tune=False)

    def cause(self, limit: int) -> Cause:
        from scipy.special import ndtr, ndtri

        # The shape of the scatter matters only where runs both pass and fail.
        near = np.abs(self.mean.means) < 4 * np.sqrt(self.mean.spreads)
        residuals, width = np.clip(self.residuals[near], -6, 6), 0.35
        smoothed = ndtr((KNOTS[:, None] + residuals * np.sqrt(1 - width**2)) / width).sum(axis=1)
        count = len(residuals) + NORMAL_PRIOR
        scores = ndtri((smoothed + NORMAL_PRIOR * ndtr(KNOTS)) / count)
        processes = self.mean.process(), self.variance.process()
        return Cause(*processes, self.offset, scores, 1 / np.sqrt(count), limit=limit)


def _observe(face: Face, values: Array, variances: Array) -> None:
    face.precisions, face.shifts = 1 / variances, values / variances
