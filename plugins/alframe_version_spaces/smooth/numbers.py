"""Learning one margin from its numbers, on the scale where they are smoothest."""

from __future__ import annotations

from typing import NamedTuple

import attrs
import numpy as np

from alframe import Limit
from alframe.geometry import Array
from alframe_version_spaces.smooth import relevance
from alframe_version_spaces.smooth.face import Face, Prior
from alframe_version_spaces.smooth.readings import FIRST, Readings
from alframe_version_spaces.smooth.region import Region
from alframe_version_spaces.smooth.warp import LEAST_RATIO, Warp

PRIOR = Prior(
    length=(2.7, 0.7),
    slope=(1.0, 0.7),
    height=(1.0, 1.5),
    nugget=(1e-4, 3.0),
    relative_noise=(1e-2, 2.0),
    anisotropy=(0.7, 0.7),
)
# For numbers with cliffs or kinks: only those near the limit are taken at their word.
LOOSE = PRIOR._replace(length=(4.4, 0.5), relative_noise=(0.35, 0.15))
# For a few inputs among many. The others' slopes must stay alike, or some would be found by luck.
SPARSE = PRIOR._replace(height=(0.3, 1.5), slope=(1.0, 0.3), anisotropy=(0.7, 0.05))
TRIAL_STEPS = 8
TUNING_STEPS = 10
SWEEPS, SIGN_SWEEPS = 4, 10
FLIP = 1e-4
SHARP = 0.03  # the share of the numbers' roughness that is still allowed in the signs
ROUNDING = 12**-0.5  # the deviation of a reading from the smooth quantity, in steps
CENSORED_BEYOND = 0.5  # of the most extreme number on their side, which censored ones exceed
RESOLVED = 1e-3  # of how much the numbers vary
CLEAR = 0.1  # likewise, the margin of a clear pass
SURENESS = np.geomspace(1, 1e-3, 31)  # factors on a fit's deviates
HUMBLING = 4.0  # in log likelihood, what it costs to shrink them by a factor of e
CONTRADICTED = 1.5  # deviations


def spread(numbers: Array) -> float:
    """How much they vary over the space. Later ones crowd at the limit."""
    size = np.abs(numbers).max()
    return float(size * max(np.std(numbers[:FIRST] / size), np.std(numbers / size)))


class Regression(NamedTuple):
    warp: Warp
    face: Face
    has_cliff: bool = False
    """Whether censored failures lie where the numbers do not lead to them. It leaves those out."""
    score: float = 0.0
    """How well it predicts each number from the others."""

    @classmethod
    def search(cls, rows: Array, readings: Readings, limit: Limit) -> Regression:
        """With the warp that best predicts each number from the others, those near zero most."""
        present = ~np.isnan(readings.numbers)
        numbers = readings.numbers[present]
        typical = float(np.median(np.abs(numbers[numbers != 0][:FIRST])))
        warps = [Warp(), *Warp.of_powers([0.0], limit, numbers)]
        nearness = 1 / np.hypot(1, numbers / typical) ** 2
        # A decay may round to zero, and then tells the logarithm only its side.
        is_compared, trials = numbers / warps[-1].pole < 1 - LEAST_RATIO, []
        plain = [(warp, PRIOR) for warp in (*warps, Warp(knee=typical / 2))]
        sparse = [(warp, SPARSE) for warp in warps if rows.shape[1] >= relevance.MANY]
        for raw, usual in (*plain, (warps[-1], LOOSE), *sparse):
            unit = spread(raw._replace(unit=np.abs(numbers).max())(numbers)[0])
            # Clipped numbers show only a part of their range.
            warp = raw._replace(unit=unit * np.abs(numbers).max() / np.mean(~readings.censored))
            values, slopes = warp.where_usable(numbers)
            prior = relevance.narrowed(usual, rows[present], values) if usual is SPARSE else usual
            if prior is None:
                continue
            face = Face(rows[present], prior, values, ROUNDING * readings.step * slopes)
            for _ in range(TRIAL_STEPS):
                face.condition(tune=True)
            misses = (values - face.means) ** 2 / face.spreads
            densities = np.log(slopes) - np.log(face.spreads) / 2 - 3 * np.log1p(misses / 5)
            trials.append((float(nearness[is_compared] @ densities[is_compared]), cls(warp, face)))
        score, best = max(trials, key=lambda trial: trial[0])
        best = best._replace(has_cliff=best._is_contradicted(rows, readings), score=score)
        kept = best.accounts_for(readings)
        rows, readings = rows[kept], readings.at(kept)
        face = best._fitted(rows, readings)
        for _ in range(TUNING_STEPS):
            _revise_signs(face, readings)
            face.condition(tune=True)
        return best._replace(face=face)

    def _is_contradicted(self, rows: Array, readings: Readings) -> bool:
        if not (failed := readings.censored & ~readings.passed).any():
            return False
        means, variances, _ = self.face.process().moments(rows[failed])
        level = _levels(self.face.values)[0]
        return bool(np.any((means > 0) | (means - level > CONTRADICTED * np.sqrt(variances))))

    def accounts_for(self, readings: Readings) -> Array:
        """A mask of all the readings but those beyond a cliff."""
        return np.asarray(~(self.has_cliff & readings.censored & ~readings.passed))

    def fit(self, rows: Array, readings: Readings) -> Face:
        """To readings that it accounts for. Where rough numbers would overrule a sign, the
        roughness is put down to the numbers, since the signs are right."""
        face = self._fitted(rows, readings)
        if np.array_equal(face.fitted >= 0, readings.passed):
            return face
        return self._fitted(rows, readings, SHARP)

    def _fitted(self, rows: Array, readings: Readings, blur: float = 1.0) -> Face:
        values, slopes = self.warp.where_usable(readings.numbers)
        face = Face(rows, self.face.prior, values, ROUNDING * readings.step * slopes, blur)
        face.tuning = self.face.tuning
        face.condition()
        sweeps = SWEEPS * bool(np.isnan(values).any())
        for _ in range(SIGN_SWEEPS if blur < 1 or readings.step else sweeps):
            _revise_signs(face, readings)
            face.condition()
        return face

    def deviates(self, rows: Array, readings: Readings) -> Array:
        """Of each margin, given the others. Beyond a cliff it is taken to be known."""
        deviates, kept = np.full(len(rows), -np.inf), self.accounts_for(readings)
        face = self.fit(rows[kept], readings.at(kept))
        # The sign of a number that is all but zero, and is predicted so, is not worth knowing.
        is_resolved = np.abs(face.values) + np.abs(face.means) < RESOLVED
        signs = np.where(readings.passed[kept], np.inf, -np.inf)
        deviates[kept] = np.where(is_resolved, signs, face.deviates)
        return deviates

    def region(self, rows: Array, readings: Readings) -> Region | None:
        """No surer than its held-out signs allow. None if it contradicts one of its answers."""
        from scipy.special import log_ndtr

        kept = self.accounts_for(readings)
        face, passed = self.fit(rows[kept], readings.at(kept)), readings.passed[kept]
        is_resolved = np.abs(face.values) + np.abs(face.fitted) < RESOLVED
        if np.any(((face.fitted >= 0) != passed) & ~is_resolved):
            return None
        held_out = np.where(passed, face.deviates, -face.deviates)
        fits = log_ndtr(np.outer(SURENESS, held_out)).sum(axis=1) + HUMBLING * np.log(SURENESS)
        process = face.process()
        # A smaller mean with the same variance is the same boundary, with more doubt.
        process = attrs.evolve(process, weights=process.weights * SURENESS[fits.argmax()])
        surprises = face.rows[~passed & (face.means > CLEAR)]
        return Region((process,), measured=True, surprises=tuple(surprises))


def _levels(values: Array) -> Array:
    """What a censored failure is taken to be below, and a clipped pass above."""
    extremes = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    return np.multiply(CENSORED_BEYOND, extremes)


def _revise_signs(face: Face, readings: Readings) -> None:
    below, above = _levels(face.values)
    levels = np.select([~readings.passed, np.isfinite(readings.margins)], [below, above], 0.0)
    face.revise(
        np.where(readings.passed, 1.0, -1.0), FLIP, 1 - 2 * FLIP, levels * readings.censored
    )
