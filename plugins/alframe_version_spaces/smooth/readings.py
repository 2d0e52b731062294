"""What a margin's readings say. Some give a number, and others only a side."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

import alframe
from alframe.geometry import Array

FIRST = 12  # runs, which lie far apart and so show how much a margin varies
PENALTY = 1e4  # the factor between a number and the next smaller, from which on it is a penalty


def worst_margins(spec: Sequence[alframe.Limit], answers: Sequence[alframe.Answer]) -> Array:
    """A row an answer and a column a limit. NaN where the run gave no numbers."""
    return np.reshape([answer.margins(spec) for answer in answers], (len(answers), len(spec)))


class Readings(NamedTuple):
    margins: Array
    """As measured, or an infinity where only the sign is known."""
    numbers: Array
    """What they say of the smooth quantity behind them. NaN where that is only its side."""
    censored: Array
    """A mask of those that lie beyond all the numbers on their side."""
    step: float = 0.0
    """Between two readings at the limit, if they come in steps."""
    boundary: float = 0.0
    """The margin between those two, from which `numbers` count."""

    @classmethod
    def of(cls, margins: Array) -> Readings:
        """Readings that several points share are clipped if they are the most or the least.

        Others show steps. The boundary then lies between the last reading that passes and the
        first that fails, and not at the limit.
        """
        numbers = _without_penalties(margins)
        is_penalty = np.isnan(numbers)
        levels, counts = np.unique(numbers[~is_penalty], return_counts=True)
        shared, first_pass = counts > 1, np.searchsorted(levels, 0)
        beside = np.s_[max(first_pass - 1, 0) : first_pass + 1]
        clipped = np.isin(numbers, np.intersect1d(levels[shared], [*levels[:1], *levels[-1:]]))
        if not (shared[beside].any() and shared[1:-1].any()):
            has_penalty = np.isfinite(margins[is_penalty]).any()  # then the most is not a clip
            censored = is_penalty | (clipped & ~has_penalty)
            return cls(margins, np.where(censored, np.nan, numbers), censored)
        step = float(np.diff(levels[max(first_pass - 2, 0) : first_pass + 2]).min())
        ends, vague = levels[beside], clipped & ~np.isin(numbers, levels[beside])
        if len(ends) == 2:  # nearly all questions go there, and only their signs differ
            vague = clipped | np.isin(numbers, ends[shared[beside]])
        boundary = _boundary(ends[shared[beside]], step)
        return cls(margins, np.where(vague, np.nan, numbers - boundary), is_penalty, step, boundary)

    @property
    def passed(self) -> Array:
        return np.asarray(self.margins >= 0)

    @property
    def is_clipped_at_the_limit(self) -> bool:
        """Whether one side has nothing but censored readings."""
        return any(side.any() and self.censored[side].all() for side in (self.passed, ~self.passed))

    @property
    def n_levels(self) -> int:
        return len(np.unique(self.numbers[~np.isnan(self.numbers)]))

    def at(self, index: Array) -> Readings:
        return Readings(self.margins[index], self.numbers[index], self.censored[index], *self[3:])


def _without_penalties(margins: Array) -> Array:
    """NaN for those that are infinite, or far larger than all the others."""
    numbers = np.where(np.isfinite(margins), margins, np.nan)
    sizes = np.abs(numbers)
    # Later numbers may be all but zero, so the search for a gap starts among the first.
    if len(first := np.sort(sizes[sizes > 0][: FIRST // 2])) > 2:
        ladder = np.sort(sizes[sizes >= first[min(2, len(first) - 2)]])
        if len(gaps := np.flatnonzero(ladder[1:] / PENALTY > ladder[:-1])):
            numbers[sizes > ladder[gaps[0]]] = np.nan
    return numbers


def _boundary(shared: Array, step: float) -> float:
    """Half a step from the shared readings beside the limit, toward the other side."""
    return float(np.mean(shared - np.where(shared >= 0, step, -step) / 2))
