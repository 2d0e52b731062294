"""A model of one measurement, such as a cost, which need not have a limit."""

from __future__ import annotations

import itertools

import attrs
import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.smooth.face import Face
from alframe_version_spaces.smooth.frame import Frame, frames
from alframe_version_spaces.smooth.numbers import PRIOR
from alframe_version_spaces.smooth.process import Process

STEPS = 12
MOST_NUMBERS = 300  # the latest


@attrs.frozen(eq=False)
class Measurement:
    manifold: alframe.Manifold
    frame: Frame
    process: Process
    center: float
    scale: float
    is_log: bool

    def __call__(self, points: Array, deviations: float) -> Array:
        def values(rows: Array) -> Array:
            if not deviations:
                return self.process.means(rows)
            means, variances, _ = self.process.moments(rows)
            return np.asarray(means + deviations * np.sqrt(variances))

        found = self.frame.apply(values, self.manifold, points, [self.process])
        found = self.center + self.scale * found
        return np.asarray(np.exp(np.minimum(found, 700)) if self.is_log else found)


def fit(manifold: alframe.Manifold, points: Array, numbers: Array) -> Measurement:
    """In the frame, and on the scale, in which each number is best predicted from the others."""
    points, numbers, trials = points[-MOST_NUMBERS:], numbers[-MOST_NUMBERS:], []
    scales = [False, True] if numbers.min() > 0 else [False]
    for frame, is_log in itertools.product(frames(manifold, np.random.default_rng(0)), scales):
        values = np.log(numbers) if is_log else numbers
        center, scale = float(values.mean()), float(values.std()) or 1e-9
        face = Face(frame.rows(manifold, points), PRIOR, (values - center) / scale)
        for _ in range(STEPS):
            face.condition(tune=True)
        misses = (face.values - face.means) ** 2 / face.spreads
        densities = -np.log(scale**2 * face.spreads) / 2 - 3 * np.log1p(misses / 5)
        model = Measurement(manifold, frame, face.process(), center, scale, is_log)
        trials.append((float(np.sum(densities - is_log * values)), model))
    return max(trials, key=lambda trial: trial[0])[1]
