"""The box's search under noise: Bayesian bisection of each ratio."""

import math
from collections.abc import Sequence

import numpy as np

import alframe
from alframe.geometry import Array
from alframe_version_spaces.box import BoxCell

TAIL = 0.12  # the belief left beyond each face. Less costs more search, and more costs more votes
SURE = 1e-9  # the odds of a wrong answer that won its vote


class Belief:
    """A distribution of one ratio, even in its arctangent between the thresholds asked."""

    def __init__(self, scale: float) -> None:
        self._scale = scale
        self._angles, self._below = np.array([-math.pi / 2, math.pi / 2]), np.array([0.0, 1.0])

    def quantile(self, share: float) -> float:
        return self._scale * math.tan(np.interp(share, self._below, self._angles))

    def observe(self, threshold: float, is_above: bool, odds: float) -> None:
        angle = math.atan(threshold / self._scale)
        share = np.interp(angle, self._angles, self._below)
        place = np.searchsorted(self._angles, angle)
        self._angles = np.concatenate([self._angles[:place], [angle], self._angles[place:]])
        left, right = np.append(self._below[:place], share), self._below[place:] - share
        left, right = (left * odds, right) if is_above else (left, right * odds)
        below = np.concatenate([left, left[-1] + right])
        self._below = below / below[-1]


class BoxGuess(BoxCell):
    """A box whose intervals hold most of each belief.

    It finds a pivot as any box does, since a wrong answer there only gives a poorer pivot. But
    every ratio rests on the pivot's sign, so that is the first face to be confirmed.
    """

    finest = 2.0

    def __init__(self, proven: BoxCell, noise: float) -> None:
        super().__init__(proven.frame)
        self._proven, self._odds = proven, noise / (1 - noise)
        self._beliefs: list[Belief] = []

    def propose(self, request: alframe.Request) -> Sequence[Array]:
        return super().propose(request) if self.contests_left or self._beliefs else []

    def _threshold(self, axis: int, skipped: bool, request: alframe.Request) -> float:
        if not self._beliefs:
            return super()._threshold(axis, skipped, request)
        return self._beliefs[axis].quantile(request.rng.uniform(0.2, 0.8) if skipped else 0.5)

    def observe(self, direction: Array, label: bool, slack: float, sure: bool) -> None:
        proven = self._proven
        if proven.pivot is None:
            self.cut(direction, label, slack)
        elif not self._beliefs or (self.pivot, self.pivot_sign) != (
            proven.pivot,
            proven.pivot_sign,
        ):
            self._start_from(proven.pivot)
        elif comparison := self._comparison(direction, slack):
            axis, threshold, self.slacks[comparison[0]] = comparison
            expected = threshold < self.low[axis] if label else threshold > self.high[axis]
            # A face that is confirmed stays where it is.
            if not (sure and (expected or self._is_at_face(axis, threshold, label))):
                self._beliefs[axis].observe(threshold, label, SURE if sure else self._odds)
                self._fit(axis)

    def _is_at_face(self, axis: int, threshold: float, label: bool) -> bool:
        face = (self.low if label else self.high)[axis]
        return bool(abs(threshold - face) <= (self.high[axis] - self.low[axis]) / 100)

    def _start_from(self, pivot: int) -> None:
        proven = self._proven
        self.frame, self.contests_left = proven.frame, 0
        self._axes.clear()
        self._beliefs = [Belief(0.7 * math.sqrt(self.first_square)) for _ in self.frame]
        for axis in range(len(self.frame)):
            self._fit(axis)
        self._crown(pivot, proven.pivot_sign, proven.pivot_slack)

    def _fit(self, axis: int) -> None:
        belief = self._beliefs[axis]
        self.low[axis], self.high[axis] = belief.quantile(TAIL), belief.quantile(1 - TAIL)

    def faces(self, request: alframe.Request) -> Sequence[Array]:
        proven = self._proven
        if not self._beliefs:
            return [] if self.pivot is None else [self.frame[self.pivot]]
        widths = np.tile(self.high - self.low, 2)
        gains = np.concatenate([self.low - proven.low, proven.high - self.high])
        for direction in request.pending:
            if comparison := self._comparison(direction, 0.0):
                axis, threshold, _ = comparison
                gains[axis + len(self.low) * (2 * threshold > self.low[axis] + self.high[axis])] = 0
        skipped = [self._axis(direction) for direction in request.skipped]
        order = np.argsort(-gains, kind="stable")
        cuts = []
        for face in order[gains[order] > widths[order] / 10][: request.count].tolist():
            is_high, axis = divmod(face, len(self.low))
            outward = 0.0
            if axis in skipped:
                outward = request.rng.uniform(0, min(widths[face], gains[face]) / 2)
            cuts.append((axis, self.high[axis] + outward if is_high else self.low[axis] - outward))
        return self._directions(cuts)
