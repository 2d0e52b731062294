"""Yes and no that scatter: a probit between a floor and a ceiling, all three learned."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.scatter.rule import KNOTS, Cause

# Stiffer than for exact labels, since each of these tells far less.
PRIOR = Prior((4.5, 0.35), (1.0, 0.6), (2.0, 0.9), (0.12, 1.0), (1.0, 1.0), (0.35, 0.6))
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
LAPSES = {0.0: 0.6, 0.01: 0.12, 0.02: 0.12, 0.04: 0.09, 0.08: 0.05, 0.16: 0.02}
FIRST_GUESSES = (0.0, 0.5)  # from which fits start, since a low slope can mimic a floor
SLIGHT = 1e-3  # the least chance of any label, so that one odd answer cannot bend the fit
SEARCH_SWEEPS, UPDATE_SWEEPS = 26, 5
DOUBT = 4.5  # over the root of the number of answers, for the kernel that the fit takes as known


class Fit(NamedTuple):
    face: Face
    guess: float
    lapse: float
    score: float = 0.0
    """How well it predicts each label from the others, with the prior of its floor and ceiling."""

    @classmethod
    def search(cls, rows: Array, labels: Array) -> Fit:
        starts = (cls(Face(rows, PRIOR), guess, 0.02 * bool(guess)) for guess in FIRST_GUESSES)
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
        from scipy.special import ndtr

        guesses, lapses = (np.maximum(list(rates), SLIGHT) for rates in (GUESSES, LAPSES))
        floor, rise = guesses[:, None, None], (1 - guesses[:, None] - lapses)[:, :, None]
        yes = floor + rise * ndtr(self.face.deviates)
        scores = np.log(np.where(labels, yes, 1 - yes)).sum(axis=2)
        scores += np.log(np.outer(list(GUESSES.values()), list(LAPSES.values())))
        guess, lapse = np.unravel_index(scores.argmax(), scores.shape)
        return Fit(self.face, list(GUESSES)[guess], list(LAPSES)[lapse], float(scores.max()))

    def extended(self, rows: Array, labels: Array, known: Array) -> Fit:
        """The same kernel on more answers, among which its own have the positions `known`."""
        fit = self._replace(face=self.face.moved_to(rows, known))
        return fit._settled(labels, UPDATE_SWEEPS, tune=False)

    def cause(self, limit: int) -> Cause:
        mean = self.face.process()
        offset, doubt = 2 * float(np.log(mean.kernel.nugget)), DOUBT / np.sqrt(len(self.face.rows))
        return Cause(mean, None, offset, KNOTS, doubt, self.guess, 1 - self.lapse, limit)
