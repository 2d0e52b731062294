"""Yes and no that scatter: a probit between a floor and a ceiling, all three learned."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import attrs
import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause

# Stiffer than for exact labels, since each of these tells far less.
PRIOR = Prior((1.7, 0.3), (1.0, 0.6), (1.2, 0.4), (0.4, 0.35), (1.0, 1.0), (0.35, 0.6))
# For outliers, whose rate changes slowly and has no floor or ceiling.
GRADUAL = Prior((2.0, 0.3), (0.15, 0.7), (0.12, 0.7), (0.4, 0.05), (1.0, 1.0), (0.35, 0.6))
# Each with its prior weight. A forced choice among k is right one time in k by luck.
GUESSES = {
    0.0: 0.7,
    0.03: 0.03,
    0.1: 0.02,
    0.17: 0.02,
    0.25: 0.04,
    1 / 3: 0.04,
    0.42: 0.01,
    0.5: 0.13,
    0.6: 0.01,
}
LAPSES = {0.0: 0.6} | {
    lapse: 0.03 / (1 + (lapse / 0.1) ** 2) for lapse in np.geomspace(0.005, 0.32, 19).tolist()
}
FIRST_GUESSES = (0.0, 0.5)  # from which fits start, since a low slope can mimic a floor
SLIGHT = 1e-3  # the least chance of any label, so that one odd answer cannot bend the fit
SEARCH_SWEEPS, UPDATE_SWEEPS = 26, 5


class Fit(NamedTuple):
    face: Face
    guess: float
    lapse: float
    score: float = 0.0
    """How well it predicts each label from the others, with the prior of its floor and ceiling."""
    ranges: tuple[tuple[float, float], ...] = ()
    """As a `Cause` has them."""

    @classmethod
    def search(cls, rows: Array, labels: Array, prior: Prior) -> Fit:
        guesses = [0.0] if prior is GRADUAL else FIRST_GUESSES
        starts = (cls(Face(rows, prior), guess, 0.02 * bool(guess)) for guess in guesses)
        fits = (start._settled(labels, SEARCH_SWEEPS, tune=True) for start in starts)
        return max(fits, key=lambda fit: fit.score)

    def _settled(self, labels: Array, sweeps: int, tune: bool) -> Fit:
        """By expectation propagation."""
        fit, face, signs = self, self.face, np.where(labels, 1.0, -1.0)
        for sweep in range(sweeps):
            face.condition(tune and 2 < sweep < sweeps - 2)
            if tune and sweep > sweeps // 2:
                fit = fit._with_likeliest_rates(labels)
            guess, lapse = max(fit.guess, SLIGHT), max(fit.lapse, SLIGHT)
            face.revise(signs, np.where(labels, guess, lapse), 1 - guess - lapse)
        face.condition()
        return fit._with_likeliest_rates(labels) if tune else fit

    def _with_likeliest_rates(self, labels: Array) -> Fit:
        from scipy.special import logsumexp, ndtr

        if self.face.prior is GRADUAL:
            return self
        guesses, lapses = (np.maximum(list(rates), SLIGHT) for rates in (GUESSES, LAPSES))
        floor, rise = guesses[:, None, None], (1 - guesses[:, None] - lapses)[:, :, None]
        yes = floor + rise * ndtr(self.face.deviates)
        scores = np.log(np.where(labels, yes, 1 - yes)).sum(axis=2)
        scores += np.log(np.outer(list(GUESSES.values()), list(LAPSES.values())))
        best = int(logsumexp(scores, axis=1).argmax())
        guess, (fewest, _, most) = (
            list(GUESSES)[best],
            _quantiles(GUESSES, logsumexp(scores, axis=1)),
        )
        low, lapse, high = _quantiles(LAPSES, scores[best])
        ranges = (min(fewest, guess), max(most, guess)), (1 - high, 1 - low)
        return Fit(self.face, guess, lapse, float(logsumexp(scores)), ranges)

    def extended(self, rows: Array, labels: Array, known: Array) -> Fit:
        """The same kernel on more answers, among which its own have the positions `known`."""
        fit = self._replace(face=self.face.moved_to(rows, known))
        return fit._settled(labels, UPDATE_SWEEPS, tune=False)

    def cause(self, limit: int) -> Cause:
        mean = self.face.process()
        offset = 2 * float(np.log(mean.kernel.nugget))
        cause = Cause(
            mean, None, offset, KNOTS, 0.0, self.guess, 1 - self.lapse, limit, self.ranges
        )
        # A site ignores how a surprise widens the belief, and so claims too much above a floor.
        # The doubt therefore follows from what the labels tell on average.
        variances = mean.moments(mean.centers)[1] / mean.kernel.nugget**2
        noise = cause.label_noise(mean.centers, variances) * mean.kernel.nugget**2
        return cause._replace(mean=attrs.evolve(mean, noise=noise))


def _quantiles(rates: Iterable[float], scores: Array) -> list[float]:
    """The median of some rates with these log beliefs, between the ends of their 95% range."""
    from scipy.special import softmax

    return [list(rates)[k] for k in softmax(scores).cumsum().searchsorted([0.025, 0.5, 0.975])]
