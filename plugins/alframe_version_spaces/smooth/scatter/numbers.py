"""A margin that scatters: one process for its mean, and one for the logarithm of its variance."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe import Limit
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.process import squared_distances
from alframe_version_spaces.smooth.scatter.rule import KNOTS, LIKELY, WIDEST, Cause, along
from alframe_version_spaces.smooth.warp import Warp

MEAN = Prior((2.7, 0.7), (1.0, 0.7), (1.0, 1.2), (1e-4, 0.1), (1.0, 1.0), (0.6, 0.7))
EVEN = MEAN._replace(nugget=(0.1, 1.5))  # for a first fit, whose scatter is the same everywhere
VARIANCE = Prior((2.5, 0.5), (0.7, 0.7), (0.7, 0.8), (1e-2, 0.1), (1.0, 1.0), (0.4, 0.6))
POWERS = (0.5, 0.0, -0.5)  # of a measurement that keeps the sign of its limit
TRIAL_STEPS, TUNING_STEPS, UPDATES = 10, 14, 3
LEAST_VARIANCE = 1e-7  # of a margin whose spread over the space is 1
FARTHEST = 4.5  # deviations, beyond which a residual counts for no more
HEAVY_TAILS = 1.5  # by which squared residuals vary more than normal ones would, at least
NORMAL_PRIOR = 50  # the residuals that a belief in normal scatter is worth
WEAK_PRIOR = 10  # the same, where the doubt about the tail is judged
SMOOTHING = 0.35  # of the residuals, in deviations
RARE = 0.005  # the share of outliers that is expected
FREEDOM = 4  # degrees, of the usual scatter
NEIGHBOURS, UNLIKE = 9, 8.0  # and the multiple of a typical offset from them that is suspect


class Fit(NamedTuple):
    """Each number is either usual, or an outlier that may lie anywhere among the values."""

    warp: Warp
    mean: Face
    variance: Face
    offset: float
    usual: Array
    """For each answer, the chance that it is no outlier."""
    residuals: Array
    """Each answer's, from a fit to the others, in its own deviations."""
    score: float = 0.0
    """How well it predicts each value from the others."""

    @classmethod
    def search(cls, rows: Array, margins: Array, limit: Limit) -> Fit:
        """On the scale where the scatter is nearest to normal, and the mean is smoothest."""
        warps = [Warp(), Warp(knee=float(np.median(np.abs(margins))) or 1.0)]
        warps += Warp.of_powers(POWERS, limit, margins)
        trials = [cls._trial(rows, margins, warp) for warp in warps]
        best = max(trials, key=lambda fit: fit.score + np.log(fit.warp(margins)[1]).sum())
        return best._settled(best.warp(margins)[0], best.variance.means, TUNING_STEPS, tune=True)

    @classmethod
    def _trial(cls, rows: Array, margins: Array, warp: Warp) -> Fit:
        usual = _like_their_neighbours(rows, warp(margins)[0])
        warp = warp._replace(unit=float(np.sqrt(np.mean(warp(margins[usual])[0] ** 2))) or 1.0)
        values, even = warp(margins)[0], Face(rows[usual], EVEN)
        _observe(even, values[usual], np.full(usual.sum(), LEAST_VARIANCE))
        for _ in range(TRIAL_STEPS):
            even.condition(tune=True)
        squares = (values[usual] - even.means) ** 2
        offset = float(np.log(np.median(squares) / 0.455 + LEAST_VARIANCE))
        mean = Face(rows, MEAN)
        mean.tuning = np.where(np.arange(len(even.tuning)) == 3, 0, even.tuning)
        fit = cls(warp, mean, Face(rows, VARIANCE), offset, 1.0 * usual, values)
        return fit._settled(values, np.zeros(len(rows)), UPDATES + 1, tune=False)

    def _settled(self, values: Array, logs: Array, steps: int, tune: bool) -> Fit:
        """Fit the mean under the variances, and those to its residuals by Fisher scoring."""
        fit, mean, variance = self, self.mean, self.variance
        for step in range(steps):
            is_tuning = tune and step < steps - 2
            own = np.exp(self.offset + logs) + LEAST_VARIANCE
            _observe(mean, values, own / (fit.usual + 1e-9))
            mean.condition(is_tuning)
            fit = fit._judged(values, mean.means, spreads := mean.variances + own)
            share = own / spreads  # of a residual's variance. The rest is the mean's doubt
            squares, weights = np.minimum(fit.residuals**2, FARTHEST**2), fit.usual + 1e-9
            noise = max(np.average((squares - 1) ** 2, weights=weights), 2 * HEAVY_TAILS)
            _observe(variance, logs + (squares - 1) / share, noise / share**2 / weights)
            variance.condition(is_tuning)
            logs = np.clip(logs + np.clip(variance.means - logs, -1.5, 1.5), -WIDEST, WIDEST)
        return fit

    def _judged(self, values: Array, means: Array, spreads: Array) -> Fit:
        """With the outliers that these predictions show. Usual scatter may be Student's."""
        from scipy.stats import t

        residuals = (values - means) / np.sqrt(spreads)
        share = min((np.sum(1 - self.usual) + RARE * 10) / (len(values) + 10), 0.45)
        usual = (1 - share) * t.pdf(residuals, FREEDOM) / np.sqrt(spreads)
        either = usual + share / (np.ptp(values) or 1.0)
        score = float(np.log(either).sum())
        return self._replace(usual=usual / either, residuals=residuals, score=score)

    def extended(self, rows: Array, margins: Array) -> Fit:
        """The same scale and kernels, on these answers."""
        mean, variance, values = Face(rows, MEAN), Face(rows, VARIANCE), self.warp(margins)[0]
        mean.tuning, variance.tuning = self.mean.tuning, self.variance.tuning
        logs = np.clip(self.variance.process().means(rows), -WIDEST, WIDEST)
        means, variances, _ = self.mean.process().moments(rows)
        fit = self._judged(values, means, variances + np.exp(self.offset + logs) + LEAST_VARIANCE)
        return fit._replace(mean=mean, variance=variance)._settled(values, logs, UPDATES, False)

    def stalls(self, margins: Array, chance: float) -> Array:
        """A mask of the outliers that are a second way to fail, with a rate of its own.

        A few that could not reach the limit from afar are just the tail of the usual scatter.
        """
        values, means = self.warp(margins)[0], self.mean.means
        broken = (self.usual < 0.5) & (values < np.minimum(means, 0))
        is_gross = np.any((means - values)[broken] > means.max())
        return np.asarray(broken & (is_gross or broken.mean() > (1 - chance) / 2))

    def cause(self, limit: int, chance: float, stalls: Array) -> Cause:
        """Of the other runs."""
        # The shape of the scatter matters only where runs both pass and fail.
        spreads = self.mean.variances + (self.usual + 1e-9) / self.mean.precisions
        near = (np.abs(self.mean.means) < 4 * np.sqrt(spreads)) & ~stalls
        residuals = np.clip(self.residuals[near], -6, 6)
        scores = _scores(residuals, NORMAL_PRIOR)
        doubt = _doubt(residuals, scores, chance)
        processes = self.mean.process(), self.variance.process()
        return Cause(*processes, self.offset, scores, doubt, limit=limit)


def _scores(residuals: Array, prior: float) -> Array:
    """The normal score of the pass rate at each knot, given so many normal residuals besides."""
    from scipy.special import ndtr, ndtri

    smoothed = ndtr((KNOTS[:, None] + residuals * np.sqrt(1 - SMOOTHING**2)) / SMOOTHING)
    return np.asarray(
        ndtri((smoothed.sum(axis=1) + prior * ndtr(KNOTS)) / (len(residuals) + prior))
    )


def _doubt(residuals: Array, scores: Array, chance: float) -> float:
    """How far the quantile for `chance` may be off, beyond what the mean and variance are.

    A share of the residuals has a binomial error, and a heavy tail turns that into a long way.
    """
    from scipy.special import ndtri

    chance, count = float(np.clip(chance, 0.01, 0.99)), len(residuals) + WEAK_PRIOR
    score, error = ndtri(chance), LIKELY * np.sqrt(chance * (1 - chance) / count)
    # Past the last residual, a share is left as it would be by one more.
    least = min(1 / (count + 1), chance / 5, (1 - chance) / 5)
    shares = np.clip([chance - error, chance + error], least, 1 - least)
    ends = along(ndtri(shares), _scores(residuals, WEAK_PRIOR), KNOTS)
    deviation = np.abs(ends - along(np.array(score), scores, KNOTS)).max() / LIKELY
    return float(np.sqrt(max(deviation**2 - (1 + score**2 / 2) / count, 1 / count)))


def _like_their_neighbours(rows: Array, values: Array) -> Array:
    """A first mask of the usual values. A fit would be drawn toward the others, and hide them."""
    nearest = np.argsort(squared_distances(rows, rows), axis=1)[:, 1 : NEIGHBOURS + 1]
    offsets = np.abs(values - np.median(values[nearest], axis=1))
    typical = np.quantile(offsets, 0.6) or np.inf
    return np.asarray(offsets <= UNLIKE * typical)


def _observe(face: Face, values: Array, variances: Array) -> None:
    face.precisions, face.shifts = 1 / variances, values / variances
