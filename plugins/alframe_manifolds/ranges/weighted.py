"""Counts and states as random inputs: listed values or choices, each with its probability."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array
from alframe_manifolds.ranges.axis import Choices, Listed
from alframe_manifolds.ranges.distribution import Distribution

MAX_VALUES = 100_000
TAIL = 1e-20  # a tail that is less likely is left out
TAIL_SCORE = 9.27


@attrs.frozen(slots=False)
class Weighted(Listed):
    weights: tuple[float, ...] = attrs.field(kw_only=True)
    given: dict[str, Any] | None = attrs.field(kw_only=True, default=None, eq=False)
    """The distribution that they come from, if any."""

    @property
    def is_random(self) -> bool:
        return True

    @property
    def options(self) -> dict[str, Any]:
        return dict(self.given or super().options | {"weights": list(self.weights)})

    def __str__(self) -> str:
        text = ", ".join(f"{key} {value}" for key, value in self.options.items() if key != "log")
        return text if len(text) <= 200 else f"{super().__str__()}, with weights"

    @functools.cached_property
    def _tails(self) -> tuple[Array, Array]:
        """The mass below each value and from it on. Each is exact where it is small."""
        masses = np.divide(self.weights, math.fsum(self.weights))
        return np.append(0, np.cumsum(masses)), np.append(np.cumsum(masses[::-1])[::-1], 0)

    @functools.cached_property
    def _scores(self) -> tuple[Array, Array]:
        """Those between the values, and those of the middle of each one's mass."""
        from scipy.special import ndtri

        def scores(below: Array, above: Array) -> Array:
            return np.asarray(np.sign(above - below) * ndtri(np.minimum(below, above)))

        middles = ((tail[1:] + tail[:-1]) / 2 for tail in self._tails)
        return scores(*self._tails)[1:-1], scores(*middles)

    def from_scores(self, scores: Array) -> Array:
        return self.value_at(np.searchsorted(self._scores[0], scores))

    def to_scores(self, values: Array) -> Array:
        return np.asarray(self._scores[1][self.rank(values)])

    def quantile(self, shares: Array) -> Array:
        return self.value_at(np.searchsorted(self._tails[0][1:], shares, side="right"))

    def mass(self, first: Array, last: Array) -> Array:
        (below, above), start, end = self._tails, self.rank(first), self.rank(last) + 1
        masses = below[end] - below[start], above[start] - above[end]
        return np.asarray(np.where(below[start] < 0.5, *masses))


@attrs.frozen(slots=False)
class WeightedChoices(Weighted):
    names: tuple[str, ...] = attrs.field(kw_only=True)

    choices, shown = Choices.choices, Choices.shown

    @property
    def options(self) -> dict[str, Any]:
        return {"choices": list(self.names), "weights": list(self.weights)}


def counted(law: Any, given: Mapping[str, Any]) -> Weighted:
    """From a discrete distribution of SciPy's."""
    with np.errstate(all="ignore"):
        if not math.isfinite(median := float(law.median())):
            raise ArgumentError("these arguments are not possible for this distribution")
        first, last = law.support()
        cuts = {key: x for key, x in given.items() if key not in law.kwds}  # randint has its own
        low, high = max(first, cuts.get("low", first)), min(last, cuts.get("high", last))
        values = median + round(np.clip(median, low, high) - median)
        values = values + np.arange(-MAX_VALUES, MAX_VALUES + 1)
        values = values[(low <= values) & (values <= high)]
        return _without_tails(values, law.pmf(values), given)


def stepped(axis: Distribution, step: float) -> Weighted:
    """Rounded to the nearest multiple of the step, counted from `low` if that is given."""
    from scipy.special import ndtr

    origin = axis.given.get("low", 0.0)
    first, last = np.round((axis.from_scores(np.array([-1, 1]) * TAIL_SCORE) - origin) / step)
    _require_few(last - first + 1)
    steps = np.arange(first, last + 1)
    values = np.array([float(f"{origin + k * step:.14g}") for k in steps]) + 0.0
    values = values[values <= axis.given.get("high", math.inf)]
    edges = np.r_[-np.inf, axis.to_scores(values[:-1] + step / 2), np.inf]
    masses = np.where(edges[1:] < 0, np.diff(ndtr(edges)), -np.diff(ndtr(-edges)))
    return _without_tails(values, masses[: len(values)], axis.given | {"step": step})


def _without_tails(values: Array, masses: Array, given: Mapping[str, Any]) -> Weighted:
    tails = np.minimum(np.cumsum(masses), np.cumsum(masses[::-1])[::-1])
    kept = (tails > TAIL * masses.sum()) & (masses > 0)
    _require_few(kept.sum())
    if kept.sum() < 2:
        raise ArgumentError("it takes fewer than two values. To fix it, give the value itself")
    listed, weights = tuple(values[kept].tolist()), tuple(masses[kept].tolist())
    return Weighted(listed[0], listed[-1], values=listed, weights=weights, given=dict(given))


def _require_few(count: float) -> None:
    if count > MAX_VALUES:
        raise ArgumentError(
            f"it takes over {MAX_VALUES:,} values. Cut its tails with low and high, or give a "
            "continuous distribution without a step"
        )
