"""The map between a continuous distribution's values and their normal scores."""

from __future__ import annotations

import contextlib
import functools
import math
import warnings
from typing import Any

import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import FARTHEST, LARGEST

BODY, FINE, COARSE = 8, 512, 32  # up to which score the table has so many entries in one unit
ROUND_TRIP = 1e-3  # in scores; where SciPy's functions differ by more, its tail is not trusted
KNEE = 100  # spreads, from which on a tail without a limit is tabulated by its logarithm
REMOTE = 1e6  # spreads; a limit farther from the median does not shape the table


class ScoreMap:
    """A table of scores against values, on a scale on which both tails are nearly straight.

    Its scores are right to about 1e-6, and for Cauchy's tails to 3e-5. It has an exact inverse,
    and is as quick for one distribution as for another. Beyond what SciPy or float64 can resolve,
    it goes on straight. Every value lies strictly within the limits.
    """

    def __init__(self, law: Any, low: float, high: float) -> None:
        with np.errstate(all="ignore"), warnings.catch_warnings(action="ignore"):
            first, last = map(float, law.support())
            if not first < last:
                raise ArgumentError("these arguments are not possible for this distribution")
            self.law, self.low, self.high = law, max(first, low), min(last, high)
            self._below = law.cdf([self.low, self.high])
            self._above = law.sf([self.low, self.high])
            lower = self._below[0] < 0.5
            self._mass = float(np.diff(self._below if lower else -self._above)[0])
            if not (self.low < self.high and self._mass > 1e-100):
                raise ArgumentError(
                    f"low and high leave nothing of the distribution, whose median is "
                    f"{law.median():.6g}"
                )
            is_whole = (self.low, self.high) == (first, last)
            self._tabulate(is_straight=is_whole and law.dist.name in ("norm", "lognorm"))

    def _exact_value(self, score: float) -> float:
        from scipy.special import ndtr

        below = self._below[0] + ndtr(score) * self._mass
        above = self._above[1] + ndtr(-score) * self._mass
        return float(self.law.ppf(below) if below < above else self.law.isf(above))

    def _exact_scores(self, values: Array) -> Array:
        """Each tail from its own side, or the upper one would be lost near a score of 8."""
        from scipy.special import ndtri

        cdf, sf = self.law.cdf(values), self.law.sf(values)
        below = cdf - self._below[0] if self._below[0] < 0.5 else self._above[0] - sf
        above = sf - self._above[1] if self._above[1] < 0.5 else self._below[1] - cdf
        return np.asarray(np.sign(above - below) * ndtri(np.minimum(below, above) / self._mass))

    def _tail(self, sign: int) -> list[float]:
        """The values at the scores 1, 2 and so on, as far as they can be trusted."""
        values = []
        with contextlib.suppress(ArithmeticError, ValueError, RuntimeError):
            for score in range(sign, sign * (FARTHEST + 1), sign):
                value = self._exact_value(score)
                miss = abs(self._exact_scores(np.array([value]))[0] - score)
                if not (miss < ROUND_TRIP and abs(value) < LARGEST):
                    break
                values.append(value)
        return values

    def _tabulate(self, is_straight: bool) -> None:
        lower, upper, self.median = self._tail(-1), self._tail(1), self._exact_value(0)
        if not (lower and upper):
            raise ArgumentError("float64 cannot tell this distribution's values apart")
        self.spread = (upper[0] - lower[0]) / 2
        self._knee = self.spread * (1e12 if is_straight and self.low == -math.inf else KNEE)
        self._has_low = self.median - self.low < REMOTE * self.spread
        self._has_high = self.high - self.median < REMOTE * self.spread
        self._inner = (
            max(math.nextafter(self.low, math.inf), -LARGEST),
            min(math.nextafter(self.high, -math.inf), LARGEST),
        )
        whole = np.arange(-len(lower), len(upper) + 1)
        wanted = np.union1d(
            np.arange(-BODY * FINE, BODY * FINE) / FINE,
            np.arange(-FARTHEST * COARSE, FARTHEST * COARSE + 1) / COARSE,
        )
        if is_straight and (self._has_low or self.low == -math.inf):
            wanted = np.array([-1.0, 1.0])  # which is exact, and several times quicker
        wanted = wanted[(whole[0] <= wanted) & (wanted <= whole[-1])]
        coarse = self._straightened(np.array([*lower[::-1], self.median, *upper]))
        values = np.unique(self._bent(np.interp(wanted, whole, coarse)))
        scores, table = self._exact_scores(values), self._straightened(values)
        scores, table = scores[np.isfinite(scores)], table[np.isfinite(scores)]
        rising = (np.diff(np.maximum.accumulate(scores)) > 0) & (np.diff(table) > 0)
        scores, table = scores[np.append(True, rising)], table[np.append(True, rising)]
        reach = FARTHEST + 1
        inner = np.interp([scores[0] + 1, scores[-1] - 1], scores, table)
        first = table[0] - (scores[0] + reach) * (inner[0] - table[0])
        last = table[-1] + (reach - scores[-1]) * (table[-1] - inner[1])
        self._scores, self._table = np.r_[-reach, scores, reach], np.r_[first, table, last]

    def _straightened(self, values: Any) -> Any:
        """The logarithm of the distance to each limit, so that tails toward it stay apart."""
        values = np.clip(values, *self._inner)
        if not (self._has_low or self._has_high):
            return np.arcsinh((values - self.median) / (self._knee))
        above = np.log(values - self.low) if self._has_low else 0
        return above - (np.log(self.high - values) if self._has_high else 0)

    def _bent(self, entries: Any) -> Any:
        entries = np.clip(entries, -700, 345)
        if self._has_low and self._has_high:
            near = (self.high - self.low) / (1 + np.exp(np.abs(entries)))
            values = np.where(entries < 0, self.low + near, self.high - near)
        elif self._has_low:
            values = self.low + np.exp(entries)
        elif self._has_high:
            values = self.high - np.exp(-entries)
        else:
            values = self.median + self._knee * np.sinh(np.maximum(entries, -345))
        return np.clip(values, *self._inner)

    def values(self, scores: Any) -> Any:
        return self._bent(np.interp(scores, self._scores, self._table))

    def scores(self, values: Any) -> Any:
        return np.interp(self._straightened(values), self._table, self._scores)

    def pdf(self, values: Array) -> Array:
        return np.asarray(self.law.pdf(values) / self._mass)

    @functools.cached_property
    def has_variance(self) -> bool:
        """Whether the tails' shares of it dwindle. SciPy gives a number for some that have none."""
        scores = np.array([[-6.0, 6.0], [-7.0, 7.0]])
        near, far = np.abs(self.values(scores) - self.median) * np.exp(-(scores**2) / 4)
        return bool(math.isfinite(self.high - self.low) or (far < near).all())


@functools.lru_cache(maxsize=256)
def score_map(
    family: str, arguments: tuple[tuple[str, float], ...], low: float, high: float
) -> ScoreMap:
    """For one of `scipy.stats`, by its name there, and truncated to the limits."""
    from scipy import stats

    return ScoreMap(vars(stats)[family](**dict(arguments)), low, high)
