"""The stretch of each parameter that a picture shows."""

from __future__ import annotations

import contextlib
import math

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Axis, Reach, names_of, random_columns
from alframe.interfaces.roles import Roles
from alframe.report.outcome import Outcome

MARGIN = 0.02  # of each axis, so that points at the limits show in full
MOST_TICKS = 12
SAMPLE = 20_000


@attrs.frozen
class Extent:
    name: str
    shown: Axis
    """The stretch that is drawn, on the scale of the picture."""
    axis: Axis = attrs.Factory(lambda self: self.shown, takes_self=True)
    """The parameter's own."""

    @property
    def label(self) -> str:
        return f"{self.name} ({self.axis.unit})" if self.axis.unit else self.name

    def at(self, shares: Array) -> Array:
        """The values that far across the picture."""
        return np.asarray(self.shown.value(2 * shares - 1))

    def share(self, values: Array) -> Array:
        return np.asarray((self.shown.position(values) + 1) / 2)

    def padded(self, margin: float = 0.0) -> Extent:
        """With a `margin` on each side, and room for the first and the last step."""
        if self.axis.count:
            margin = max(margin, 0.5 / max(self.axis.count - 1, 1))
        low, high = self.at(np.array([-margin, 1 + margin])).tolist()
        return attrs.evolve(self, shown=Axis(low, high, self.shown.log)) if margin else self

    @property
    def steps(self) -> dict[float, str]:
        """The values to label, with their names. Empty unless there are choices or few steps."""
        count, choices = self.axis.count, self.axis.choices
        if not (choices or 0 < count <= MOST_TICKS):
            return {}
        values = self.axis.value_at(np.arange(0, count, math.ceil(count / MOST_TICKS))).tolist()
        return {x: choices[int(x)] if choices else f"{x + 0.0:.9g}" for x in values}

    def rounded(self, share: float) -> float:
        """A value about there that is easy to read."""
        value, beside = self.at(np.array([share, share + 0.05])).tolist()
        if not self.axis.count and beside > value:
            value = round(value, -math.floor(math.log10(beside - value)))
        return float(self.axis.snapped(np.clip([value], *self.shown.ends))[0]) + 0.0  # not -0


def find_extents(result: Outcome, marked: Array) -> list[Extent]:
    """The limits of a box. Otherwise where most points lie, and the `marked` ones."""
    manifold, rng = result.classifier.manifold, np.random.default_rng(0)
    names = names_of(manifold)
    if axes := manifold.box_axes:
        random = random_columns(manifold)
        return [_whole(names[k], axis, k in random) for k, axis in enumerate(axes)]
    own = manifold.sample(SAMPLE, rng)
    shown = np.vstack([own, result.history.points])
    if manifold.reach is Reach.ANYWHERE:
        shown = _bulk(own)
        with contextlib.suppress(ArgumentError):  # a density that cannot sample
            shown = np.vstack([shown, _bulk(result.density.sample(manifold, SAMPLE, rng))])
        shown = np.vstack([shown, _nearest_of_each_label(result, shown)])
    found = []
    for name, values, sample in zip(names, np.vstack([shown, marked]).T, own.T, strict=True):
        low, high = float(values.min()), float(values.max())
        spare = (low == high) * MARGIN * (abs(low) or 1)
        is_log = manifold.reach is Reach.REGION and low > 0 and _is_logarithmic(sample)
        found.append(Extent(name, Axis(low - spare, high + spare, is_log)))
    return found


def setting_extents(roles: Roles) -> list[Extent]:
    space, random = roles.settings, random_columns(roles.manifold)
    each = zip(space.names, space.box_axes, roles.chosen, strict=True)
    return [_whole(name, axis, column in random) for name, axis, column in each]


def _whole(name: str, axis: Axis, is_random: bool) -> Extent:
    low, high = axis.ends.tolist()
    if is_random and not axis.count:  # a long tail would squeeze the usual values into a corner
        median = float(axis.nearest(np.zeros(1))[0])
        is_log = low > 0 and high > 30 * median > 30 * low > median / 1e4
        return Extent(name, Axis(low, high, is_log), axis)
    # Listed values such as 8, 16, 64 and 256 would crowd at one end.
    crowded = 0 < axis.count <= MOST_TICKS and _is_logarithmic(axis.value_at(np.arange(axis.count)))
    return Extent(name, Axis(low, high, axis.log or crowded), axis)


def _bulk(points: Array) -> Array:
    """Two opposite corners of a box that leaves out heavy tails."""
    first, third = np.quantile(points, [0.25, 0.75], axis=0)
    fences = [first - 1.5 * (third - first), third + 1.5 * (third - first)]
    return np.asarray(np.clip(fences, points.min(axis=0), points.max(axis=0)))


def _nearest_of_each_label(result: Outcome, corners: Array) -> Array:
    """Points that bring a far boundary into view, with some room beyond it."""
    middle, size = corners.mean(axis=0), np.ptp(corners, axis=0)
    points = result.history.points
    distances = np.abs((points - middle) / np.where(size > 0, size, 1)).max(axis=1)
    order = np.argsort(distances)
    nearest = order[np.unique(result.history.labels[order], return_index=True)[1]]
    return np.asarray(middle + 1.5 * (points[nearest[distances[nearest] > 0.5]] - middle))


def _is_logarithmic(values: Array) -> bool:
    """Whether the values are spread more evenly on a log scale."""
    if not 0 < values.min() < values.max():
        return False
    linear, logarithmic = (
        abs((v.mean() - v.min()) / np.ptp(v) - 0.5) for v in (values, np.log(values))
    )
    return bool(logarithmic + 0.02 < linear)
