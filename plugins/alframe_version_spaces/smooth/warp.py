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
    blur=(1e-4, 3.0),
    slack=(1e-2, 2.0),
    unlike=(0.7, 0.7),
)
# For numbers with cliffs or kinks: only those near the limit are taken at their word.
LOOSE = PRIOR._replace(length=(4.4, 0.5), slack=(0.35, 0.15))
FIRST = 12  # runs, which lie far apart and so show how much a margin varies
TRIAL_STEPS = 8
TUNING_STEPS = 10
SWEEPS = 4
FLIP = 1e-4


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
    """The margins, but NaN for those that are infinite or clipped: tied for the most or least."""
    numbers = np.where(np.isfinite(margins), margins, np.nan)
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
        best = max(trials, key=lambda trial: trial[0])[1]
        face = best.fit(rows, margins)
        for _ in range(TUNING_STEPS):
            _heed_signs(face, margins)
            face.condition(tune=True)
        return cls(best.warp, face)

    def fit(self, rows: Array, margins: Array) -> Face:
        values = self.warp(informative(margins))[0]
        face = Face(rows, self.face.prior, values)
        face.tuning = self.face.tuning
        face.condition()
        for _ in range(SWEEPS * bool(np.isnan(values).any())):
            _heed_signs(face, margins)
            face.condition()
        return face


def _heed_signs(face: Face, margins: Array) -> None:
    face.revise(np.where(margins >= 0, 1.0, -1.0), FLIP, 1 - 2 * FLIP)
