"""The scales on which a margin may be smoother, or its scatter more even, than as measured."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from alframe import Limit
from alframe.geometry import Array

LEAST_RATIO = 1e-9  # of a measurement to its limit


class Warp(NamedTuple):
    """An increasing function of a margin that keeps its sign."""

    pole: float = np.inf
    """The margin at which the measurement is zero, for a `power` of the measurement."""
    power: float = 0.0
    """0 is the logarithm."""
    knee: float = np.inf
    """The margin beyond which it grows as a logarithm, on both sides."""
    unit: float = 1.0

    @classmethod
    def of_powers(cls, powers: Iterable[float], limit: Limit, margins: Array) -> list[Warp]:
        """There are none unless the measurement keeps the sign of its limit."""
        pole = limit.value if limit.side == "max" else -limit.value
        return [cls(pole, power) for power in powers if pole and np.all(margins / pole <= 1)]

    def __call__(self, margins: Array) -> tuple[Array, Array]:
        """Its values and its slopes."""
        from scipy.special import boxcox1p

        values, slopes = margins, np.ones(len(margins))
        with np.errstate(all="ignore"):
            if np.isfinite(self.pole):
                excess = np.maximum(-margins / self.pole, LEAST_RATIO - 1)
                values = -self.pole * boxcox1p(excess, self.power)
                slopes = (1 + excess) ** (self.power - 1)
            elif np.isfinite(self.knee):
                values = self.knee * np.arcsinh(margins / self.knee)
                slopes = 1 / np.hypot(1, margins / self.knee)
            return values / self.unit, slopes / self.unit

    def where_usable(self, margins: Array) -> tuple[Array, Array]:
        """The same, with NaN at or beyond the pole and for values that would swamp the others."""
        values, slopes = self(margins)
        usable = (np.abs(values) < 1e6) & (margins / self.pole < 1 - LEAST_RATIO)
        return np.where(usable, values, np.nan), np.where(usable, slopes, np.nan)
