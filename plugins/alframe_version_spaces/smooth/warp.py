"""Learning one margin from its numbers, on the scale where they are smoothest."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from alframe import Limit
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face, Prior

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
FIRST = 12  # runs, which lie far apart and so show how much a margin varies
TRIAL_STEPS = 8
TUNING_STEPS = 10
SWEEPS = 4
FLIP = 1e-4
PENALTY = 1e4  # the factor between a number and the next smaller, from which on it is a penalty
CENSORED_BEYOND = 0.5  # of the most extreme number on their side, which censored ones exceed
RESOLVED = 1e-3  # of how much the numbers vary
CONTRADICTED = 1.5  # deviations


class Warp(NamedTuple):
    """An increasing function of a margin that keeps its sign."""

    pole: float = np.inf
    """The margin at which the measurement is zero, for its logarithm."""
    knee: float = np.inf
    """The margin beyond which it grows as a logarithm, on both sides."""
    unit: float = 1.0

    def __call__(self, margins: Array) -> tuple[Array, Array]:
        """Its values, NaN where it has none, and its slopes."""
        with np.errstate(all="ignore"):
            if np.isfinite(self.pole):
                values = -self.pole * np.log1p(-margins / self.pole)
                slopes = 1 / (1 - margins / self.pole)
            elif np.isfinite(self.knee):
                values = self.knee * np.arcsinh(margins / self.knee)
                slopes = 1 / np.hypot(1, margins / self.knee)
            else:
                values, slopes = margins, np.ones(len(margins))
            values = values / self.unit
        return np.where(np.abs(values) < 1e6, values, np.nan), slopes / self.unit


def informative(margins: Array) -> Array:
    """The margins, but NaN for those that are censored and so tell only their side.

    Those are infinite, or far larger than all others as a penalty is, or clipped: tied for the
    most or the least.
    """
    numbers = np.where(np.isfinite(margins), margins, np.nan)
    sizes = np.abs(numbers)
    # Later numbers may be all but zero, so the search for a gap starts among the first.
    if len(first := np.sort(sizes[sizes > 0][: FIRST // 2])) > 2:
        ladder = np.sort(sizes[sizes >= first[min(2, len(first) - 2)]])
        if len(gaps := np.flatnonzero(ladder[1:] / PENALTY > ladder[:-1])):
            numbers[sizes > ladder[gaps[0]]] = np.nan
            return numbers
    for extreme in np.fmin.reduce(numbers), np.fmax.reduce(numbers):
        if np.count_nonzero(tied := numbers == extreme) > 1:
            numbers[tied] = np.nan
    return numbers


def spread(numbers: Array) -> float:
    """How much they vary over the space. Later ones crowd at the limit."""
    size = np.abs(numbers).max()
    return float(size * max(np.std(numbers[:FIRST] / size), np.std(numbers / size)))


class Regression(NamedTuple):
    """A margin is its number, or an infinity where only its sign is known."""

    warp: Warp
    face: Face
    has_cliff: bool = False
    """Whether censored failures lie where the numbers do not lead to them. It leaves those out."""
    score: float = 0.0
    """How well it predicts each number from the others."""

    @classmethod
    def search(cls, rows: Array, margins: Array, limit: Limit) -> Regression:
        """With the warp that best predicts each number from the others, those near zero most."""
        numbers = informative(margins)
        present = ~np.isnan(numbers)
        numbers = numbers[present]
        typical = float(np.median(np.abs(numbers[numbers != 0][:FIRST])))
        warps = [Warp()]
        pole = limit.value if limit.side == "max" else -limit.value
        if pole and np.all(numbers / pole < 1):
            warps.append(Warp(pole=pole))
        nearness = 1 / np.hypot(1, numbers / typical) ** 2
        trials = []
        plain = [(warp, PRIOR) for warp in (*warps, Warp(knee=typical / 2))]
        for raw, prior in (*plain, (warps[-1], LOOSE)):
            unit = spread(raw._replace(unit=np.abs(numbers).max())(numbers)[0])
            # Clipped numbers show only a part of their range.
            warp = raw._replace(unit=unit * np.abs(numbers).max() / present.mean())
            values, slopes = warp(numbers)
            face = Face(rows[present], prior, values)
            for _ in range(TRIAL_STEPS):
                face.condition(tune=True)
            misses = (values - face.means) ** 2 / face.spreads
            densities = np.log(slopes) - np.log(face.spreads) / 2 - 3 * np.log1p(misses / 5)
            trials.append((float(nearness @ densities), cls(warp, face)))
        score, best = max(trials, key=lambda trial: trial[0])
        has_cliff = best._is_contradicted(rows, margins)
        if has_cliff:
            kept = ~censored_failures(margins)
            rows, margins = rows[kept], margins[kept]
        face = best.fit(rows, margins)
        for _ in range(TUNING_STEPS):
            _revise_censored(face, margins)
            face.condition(tune=True)
        return cls(best.warp, face, has_cliff, score)

    def _is_contradicted(self, rows: Array, margins: Array) -> bool:
        if not (failed := censored_failures(margins)).any():
            return False
        means, variances, _ = self.face.process().moments(rows[failed])
        level = _levels(self.face.values)[0]
        return bool(np.any((means > 0) | (means - level > CONTRADICTED * np.sqrt(variances))))

    def fit(self, rows: Array, margins: Array) -> Face:
        values = self.warp(informative(margins))[0]
        if self.has_cliff:
            kept = ~censored_failures(margins)
            rows, margins, values = rows[kept], margins[kept], values[kept]
        face = Face(rows, self.face.prior, values)
        face.tuning = self.face.tuning
        face.condition()
        for _ in range(SWEEPS * bool(np.isnan(values).any())):
            _revise_censored(face, margins)
            face.condition()
        return face

    def deviates(self, rows: Array, margins: Array) -> Array:
        """Of each margin, given the others. Beyond a cliff it is taken to be known."""
        deviates, face = np.full(len(rows), -np.inf), self.fit(rows, margins)
        # The sign of a number that is all but zero, and is predicted so, is not worth knowing.
        is_resolved = np.abs(face.values) + np.abs(face.means) < RESOLVED
        own = np.where(is_resolved, np.where(face.values < 0, -np.inf, np.inf), face.deviates)
        deviates[~(self.has_cliff & censored_failures(margins))] = own
        return deviates


def censored_failures(margins: Array) -> Array:
    return np.asarray(np.isnan(informative(margins)) & (margins < 0))


def _levels(values: Array) -> Array:
    """What a censored failure is taken to be below, and a clipped pass above."""
    extremes = np.fmin.reduce(values, initial=0), np.fmax.reduce(values, initial=0)
    return np.multiply(CENSORED_BEYOND, extremes)


def _revise_censored(face: Face, margins: Array) -> None:
    below, above = _levels(face.values)
    levels = np.select([margins < 0, np.isfinite(margins)], [below, above], 0.0)
    face.revise(np.where(margins >= 0, 1.0, -1.0), FLIP, 1 - 2 * FLIP, levels)
