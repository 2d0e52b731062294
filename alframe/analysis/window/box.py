"""Boxes of settings, and the scales on which they are measured."""

from __future__ import annotations

import bisect
import decimal
import functools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import NamedTuple

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Axis, Manifold

Covers = Callable[[Array, Array], Array]  # as `Proof.covers`

DIGITS = 300  # a limit is rounded by at most this part of its width
SHRINKS = (0, 0.002, 0.005, 0.01, 0.02, 0.04, 0.07, 0.12, 0.2, 0.3, 0.45, 0.6, 0.8, 0.95, 1)
NEAR = 0.03  # of its width, within which a limit tries the end of its range
THINNEST = 1e-9  # in positions


class Box(NamedTuple):
    """Limits on the ordered parameters, as values, and the choices that are allowed."""

    lows: Array
    highs: Array
    choices: tuple[tuple[int, ...], ...]


@attrs.frozen(eq=False, slots=False)
class Scales:
    """The columns that a user sets. Positions run from -1 to 1, and ignore the steps."""

    manifold: Manifold
    axes: tuple[Axis, ...]
    random: list[int]
    """The columns that have a distribution."""
    including: Mapping[int, list[float]]
    """Values that every box must hold, by column."""

    @functools.cached_property
    def unordered(self) -> list[int]:
        return [column for column, axis in enumerate(self.axes) if axis.choices]

    @functools.cached_property
    def ordered(self) -> list[int]:
        return [k for k in range(len(self.axes)) if k not in (*self.random, *self.unordered)]

    @functools.cached_property
    def axis(self) -> Axis:
        """For rows of the ordered parameters."""
        return Axis.spanning([self.axes[column] for column in self.ordered])

    @functools.cached_property
    def gaps(self) -> Array:
        """The width that one step counts for; 0 without steps."""
        counts = np.array([self.axes[column].count for column in self.ordered])
        return np.where(counts > 0, 2 / np.maximum(counts - 1, 1), 0.0)

    @functools.cached_property
    def kept(self) -> Array:
        """Two rows: the least and the greatest value to be included, or NaN where none is."""
        values = [self.including.get(column, [np.nan]) for column in self.ordered]
        return np.reshape([(min(each), max(each)) for each in values], (-1, 2)).T

    def core(self, ends: Array) -> Array:
        """The positions toward which a box shrinks: its middle, or what it must hold."""
        return np.asarray(
            np.where(np.isnan(self.kept), ends.mean(0), self.axis.position(self.kept))
        )

    def choices_with(self, combination: Sequence[int]) -> tuple[tuple[int, ...], ...]:
        """One choice for each unordered parameter, or else those that must be included."""
        pairs = zip(self.unordered, combination, strict=True)
        return tuple(tuple(sorted(set(map(int, self.including.get(k, [x]))))) for k, x in pairs)

    @functools.cached_property
    def inequalities(self) -> tuple[Array, Array]:
        """The constraints among the ordered parameters. The others only cut a distribution."""
        rows, limits = self.manifold.inequalities
        own = ~rows[:, self.random].any(axis=1)
        return rows[own][:, self.ordered], limits[own]

    def slopes(self, values: Array) -> Array:
        """Of values by positions."""
        return np.asarray(self.axis.units[1] * np.where(self.axis.log, values, 1))

    def snapped(self, values: Array) -> Array:
        """Rows of values, each on its nearest step."""
        values = values.copy()
        for place in np.flatnonzero(self.gaps):
            values[:, place] = self.axes[self.ordered[place]].snapped(values[:, place])
        return values

    def rank(self, place: int, value: float) -> int:
        """How many steps lie below a value, by more than rounding."""
        axis = self.axes[self.ordered[place]]

        def position(rank: int) -> float:
            return float(axis.position(axis.value_at(np.array([rank])))[0])

        wanted = float(axis.position(np.array([value]))[0]) - 1e-13
        return bisect.bisect_left(range(axis.count), wanted, key=position)

    def step(self, place: int, rank: int) -> float:
        axis = self.axes[self.ordered[place]]
        return float(axis.value_at(np.array([min(max(rank, 0), axis.count - 1)]))[0])

    def log_volumes(self, lows: Array, highs: Array) -> Array:
        """As shares of the ordered parameters' ranges."""
        widths = np.maximum(self.axis.position(highs) - self.axis.position(lows), 0) + self.gaps
        return np.asarray(np.log(np.maximum(widths, 1e-300) / (2 + self.gaps)).sum(axis=-1))

    def log_volume(self, box: Box | None) -> float:
        if box is None:
            return -math.inf
        pairs = zip(self.unordered, box.choices, strict=True)
        chosen = sum(math.log(len(some) / self.axes[column].count) for column, some in pairs)
        return float(self.log_volumes(box.lows, box.highs)) + chosen

    def inside(self, box: Box, points: Array) -> Array:
        """A mask of the points whose settings lie in a box."""
        values = points[:, self.ordered]
        masks = map(np.isin, points[:, self.unordered].T, box.choices)
        return np.asarray(
            np.all([*((box.lows <= values) & (values <= box.highs)).T, *masks], axis=0)
        )

    def allows(self, lows: Array, highs: Array) -> Array:
        """A mask of the boxes, one a row, that keep every constraint, up to rounding."""
        rows, limits = self.inequalities
        sums = highs @ np.maximum(rows.T, 0) + lows @ np.minimum(rows.T, 0)
        # Steps may meet a limit exactly, as 0.1 + 0.2 meets 0.3.
        rounding = 2e-16 * (np.maximum(np.abs(lows), np.abs(highs)) @ np.abs(rows.T) + abs(limits))
        return np.asarray((sums <= limits + rounding).all(axis=-1))

    def rounded(self, box: Box) -> Box:
        """Inward, to steps and to numbers that are short to write."""
        lows, highs = box.lows.copy(), box.highs.copy()
        widths = (self.axis.position(highs) - self.axis.position(lows)) / DIGITS
        units = self.slopes(np.array([lows, highs])) * widths
        for place, (low, high) in enumerate(zip(box.lows, box.highs, strict=True)):
            if self.gaps[place]:
                first, last = self.rank(place, low), self.rank(place, high)
                last -= self.step(place, last) > high + 1e-13 * abs(high)
                if first > last:  # no step lies between them
                    lows[place] = highs[place] = self.snapped((lows + highs)[None] / 2)[0, place]
                else:
                    lows[place], highs[place] = self.step(place, first), self.step(place, last)
            elif widths[place] > 0:
                if low > self.axis.ends[0, place]:
                    lows[place] = _round(low, units[0, place], decimal.ROUND_CEILING)
                if high < self.axis.ends[1, place]:
                    highs[place] = _round(high, units[1, place], decimal.ROUND_FLOOR)
        return Box(np.fmin(lows, self.kept[0]), np.fmax(highs, self.kept[1]), box.choices)

    def fitted(self, box: Box, holds: Callable[[Box], bool]) -> Box | None:
        """A rounded box of about that size for which `holds` is true, if there is one."""

        def is_good(tried: Box) -> bool:
            widths = self.axis.position(tried.highs) - self.axis.position(tried.lows) + self.gaps
            is_wide = bool((widths > THINNEST).all())
            return is_wide and bool(self.allows(tried.lows, tried.highs)) and holds(tried)

        best = next(filter(is_good, map(self.rounded, self._shrunk(box))), None)
        if best is None:
            return None
        # In turns, so that no parameter takes all the room that rounding has left.
        growing = {(side, place): 1 for place in range(len(self.ordered)) for side in (0, 1)}
        while growing:
            for (side, place), stride in list(growing.items()):
                wider = self._widened(best, side, place, stride)
                if wider and is_good(wider):
                    best, growing[side, place] = wider, 2 * stride
                elif wider and stride > 1:
                    growing[side, place] = max(stride // 4, 1)
                else:
                    del growing[side, place]
        return best

    def _shrunk(self, box: Box) -> Iterator[Box]:
        ends = self.axis.position(np.array([box.lows, box.highs]))
        yield box
        for share in SHRINKS[1:]:
            lows, highs = self.axis.nearest(ends + share * (self.core(ends) - ends))
            yield Box(lows, highs, box.choices)

    def _widened(self, box: Box, side: int, place: int, stride: int) -> Box | None:
        """With one limit so many steps further out, or at the end of its range if that is near."""
        limits = np.array([box.lows, box.highs])
        value, end = limits[side, place], self.axis.ends[side, place]
        positions = self.axis.position(limits)[:, place]
        if self.gaps[place]:
            end = self.step(place, self.rank(place, value) + (stride if side else -stride))
        elif 1 - positions[side] * (2 * side - 1) > NEAR * np.ptp(positions):
            return None
        limits[side, place] = end
        return Box(limits[0], limits[1], box.choices) if end != value else None

    def with_more_choices(self, box: Box, solve: Callable[[Box], Box | None]) -> Box:
        """Allows one choice after another, where the narrower limits that it needs are worth it."""
        for place, column in enumerate(self.unordered):
            for choice in range(self.axes[column].count):
                if choice not in (allowed := box.choices[place]):
                    choices = [*box.choices]
                    choices[place] = tuple(sorted([*allowed, choice]))
                    tried = solve(box._replace(choices=tuple(choices)))
                    if tried and self.log_volume(tried) > self.log_volume(box):
                        box = tried
        return box


def _round(value: float, unit: float, direction: str) -> float:
    digit = decimal.Decimal(1).scaleb(math.floor(math.log10(unit)))
    context = decimal.Context(prec=400, rounding=direction)
    return float(context.quantize(decimal.Decimal(repr(float(value))), digit)) + 0.0
