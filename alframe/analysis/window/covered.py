"""A large box that passes a test which only says yes or no to a box, as a proof does.

Boxes grow from covered points one limit at a time, and the best is then shaken at random while
that makes it larger.
"""

from __future__ import annotations

import itertools
import math

import numpy as np

from alframe.analysis.window.box import SHRINKS, Box, Covers, Scales
from alframe.geometry import Array

MOST_STARTS, KEPT = 256, 8
MOST_COMBINATIONS = 256  # of choices, each of which needs a proof of its own
SHAKES, SHAKEN = 60, 48


class Search:
    def __init__(self, covers: Covers, scales: Scales) -> None:
        self._test, self._scales, self._rng = covers, scales, np.random.default_rng(0)

    def _covers(self, limits: Array, choices: Array) -> Array:
        """For boxes as two rows of values each, at one row of choices each."""
        scales = self._scales
        corners = np.zeros((2, len(limits), len(scales.axes)))
        corners[..., scales.ordered], corners[..., scales.unordered] = (
            limits.swapaxes(0, 1),
            choices,
        )
        lows, highs = limits[:, 0], limits[:, 1]
        covered = scales.allows(lows, highs) & (lows <= highs).all(axis=1)
        covered &= ~((scales.kept[0] < lows) | (scales.kept[1] > highs)).any(axis=1)
        if covered.any():
            covered[covered] = self._test(*corners[:, covered])
        return covered

    def _cover_all(self, limits: Array, choices: tuple[tuple[int, ...], ...]) -> Array:
        covered = np.full(len(limits), math.prod(map(len, choices)) <= MOST_COMBINATIONS)
        for combination in itertools.product(*choices):
            if not covered.any():
                break
            covered[covered] = self._covers(limits[covered], np.array(combination))
        return covered

    def holds(self, box: Box) -> bool:
        return bool(self._cover_all(np.array([[box.lows, box.highs]]), box.choices)[0])

    def _moved(self, limits: Array, moves: Array) -> Array:
        """Limits that stay keep their very value, which may be an answer's."""
        scales = self._scales
        values = scales.axis.nearest(scales.axis.position(limits) + moves)
        values = scales.snapped(values.reshape(2 * len(values), -1)).reshape(values.shape)
        return np.where(moves == 0, limits, values)

    def _volumes(self, limits: Array) -> Array:
        return self._scales.log_volumes(limits[:, 0], limits[:, 1])

    def _grown(self, limits: Array, choices: tuple[tuple[int, ...], ...], strides: Array) -> Array:
        limits = limits.copy()
        for stride, place, side in itertools.product(strides, range(limits.shape[2]), (0, 1)):
            moves = np.zeros(limits.shape)
            moves[:, side, place] = stride if side else -stride
            tried = self._moved(limits, moves)
            rows = np.flatnonzero((tried != limits).any(axis=(1, 2)))
            rows = rows[self._cover_all(tried[rows], choices)]
            limits[rows] = tried[rows]
        return limits

    def _shaken(self, limits: Array, choices: tuple[tuple[int, ...], ...]) -> Array:
        """One box, which trades width among its parameters."""
        scales, rng, size = self._scales, self._rng, 0.1
        for _ in range(SHAKES if limits.size else 0):
            ends = scales.axis.position(limits[0])
            shape, widths = (4 * SHAKEN, *ends.shape), ends[1] - ends[0] + 2 * scales.gaps
            moves = size * widths * rng.standard_normal(shape) * rng.random((shape[0], 1, 1))
            moves *= rng.random(shape) < max(0.5 * rng.random(), 1.5 / ends.size)
            tried = self._moved(np.broadcast_to(limits, shape), moves)
            tried = tried[self._volumes(tried) > self._volumes(limits)][:SHAKEN]
            if len(tried := tried[self._cover_all(tried, choices)]):
                limits = tried[[self._volumes(tried).argmax()]]
            size = min(max(size * (1.3 if len(tried) else 0.7), 0.02), 0.5)
        return limits

    def _around(self, box: Box) -> Array:
        """The box, smaller and smaller."""
        scales, limits = self._scales, np.array([box.lows, box.highs])
        ends = scales.axis.position(limits)
        moves = np.multiply.outer(SHRINKS, scales.core(ends) - ends)
        return self._moved(np.broadcast_to(limits, moves.shape), moves)

    def _solved(self, limits: Array, choices: tuple[tuple[int, ...], ...]) -> Box | None:
        limits = limits[self._cover_all(limits, choices)][:MOST_STARTS]
        if not len(limits):
            return None
        # Long strides first suit a staircase, and short ones a round region.
        evenly = self._grown(limits[:KEPT], choices, np.geomspace(0.005, 0.1, 6))
        limits = self._grown(np.vstack([limits, evenly]), choices, 2.0 ** -np.arange(-1, 5))
        limits = limits[np.argsort(-self._volumes(limits), kind="stable")[:KEPT]]
        limits = self._grown(limits, choices, 2.0 ** -np.arange(5, 9))
        best = self._shaken(limits[[self._volumes(limits).argmax()]], choices)
        lows, highs = self._grown(best, choices, 2.0 ** -np.arange(4, 13))[0]
        return self._scales.fitted(Box(lows, highs, choices), self.holds)

    def best(self, points: Array, predicted: Box | None) -> Box | None:
        """From the predicted box, and from those of the `points` that are covered."""
        scales = self._scales
        values, combinations = points[:, scales.ordered], points[:, scales.unordered].astype(int)
        inside = ((scales.axis.ends[0] <= values) & (values <= scales.axis.ends[1])).all(axis=1)
        limits = np.stack([np.fmin(values, scales.kept[0]), np.fmax(values, scales.kept[1])], 1)
        covered = inside & self._covers(limits, combinations)
        limits, combinations = limits[covered], combinations[covered]
        starts = np.vstack([self._around(predicted), limits]) if predicted else limits
        kinds, counts = np.unique(combinations, axis=0, return_counts=True)
        common = kinds[np.argsort(-counts, kind="stable")[:3]].tolist()
        singles = list(map(scales.choices_with, common))
        tries = dict.fromkeys([*singles, *([predicted.choices] if predicted else [])])
        found = (self._solved(starts, choices) for choices in tries)
        if (box := max(found, key=scales.log_volume, default=None)) is None:
            return None

        def solve(box: Box) -> Box | None:
            if self.holds(box):
                return box
            return self._solved(np.vstack([self._around(box), starts]), box.choices)

        return scales.with_more_choices(box, solve)
