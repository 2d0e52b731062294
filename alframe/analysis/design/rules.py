"""The design space as a rule over the settings, and a quick sketch of that rule."""

from __future__ import annotations

import functools
import math
from typing import Any

import attrs
import numpy as np

from alframe.analysis.design.draws import Draws, quantile
from alframe.analysis.design.units import Fate, Units
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Manifold, Rule

STAGES = (128, 1024, 8192)  # draws. A setting gets more only while it may be on either side
FOR_SKETCH, FOR_LEVELS = 1024, 256
SAMPLING = 0.02  # the standard error that the most draws leave, as a share of the probability
NODES, MOST_NODES = 48, 160  # for each setting, and in all, of each round of a sketch


@attrs.frozen(eq=False, slots=False)
class Allowed(Rule):
    """Yes where a unit is predicted to fail with a probability of at most `risk`."""

    units: Units
    risk: float

    @functools.cached_property
    def draws(self) -> Draws:
        """Aimed at the failures of settings near the boundary."""
        settings = self.units.roles.settings.sample(128, np.random.default_rng(0))
        rough = self.units.draws(32, self.risk, settings[:8])
        nearest = np.argsort(np.abs(self.units.fate(settings, rough, self.risk).room))[:24]
        return self.units.draws(STAGES[-1], self.risk, settings[nearest])

    def fate(self, settings: Array, deviations: float = 0, stages: Any = STAGES) -> Fate:
        found, rows = np.zeros((3, len(settings))), np.arange(len(settings))
        for count in stages if self.units.size else stages[:1]:
            fate = self.units.fate(settings[rows], self.draws.first(count), self.risk, deviations)
            found[:, rows] = fate
            error = np.maximum(fate.error, self.risk * np.sqrt(10 / count))
            rows = rows[np.abs(fate.failure - self.risk) < (3 if count < 1000 else 1.5) * error]
        return Fate(*found)

    def scores(self, manifold: Manifold, points: Array) -> Array:
        return self.fate(points).room

    @property
    def has_probabilities(self) -> bool:
        return self.units.rule.has_probabilities

    def probabilities(self, manifold: Manifold, points: Array) -> Array:
        """The model's errors are taken to go together, which is the widest case."""
        draws = self.draws.first(STAGES[0])
        rooms = self.units.fate(points, draws, self.risk).room
        lowered = self.units.fate(points, draws, self.risk * (1 - 2 * SAMPLING), 2).room
        return _chances(self.scores(manifold, points), (rooms - lowered) / 2)

    def sketch(self) -> Sketch | Allowed:
        """Its nodes lie everywhere, and then ever nearer the boundary."""
        if not self.units.size:
            return self
        space, rng = self.units.roles.settings, np.random.default_rng(0)
        count = min(NODES * space.point_size, MOST_NODES)
        sketch = Sketch(self)
        for round in range(3):
            settings = space.sample(8 * count, rng)
            outer = space.nearest(1.3 * space.positions(settings[::2]))
            settings[::2] = np.where(space.contains(outer)[:, None], outer, settings[::2])
            nearness = np.abs(sketch.scores(space, settings)) if round else np.zeros(len(settings))
            sketch = sketch.refined(settings[np.argsort(nearness, kind="stable")[:count]])
        return sketch

    def refined(self, settings: Array) -> Allowed:
        """Where nothing scatters, the rule is quick enough to be its own sketch."""
        return self


@attrs.frozen(eq=False, slots=False)
class Sketch(Rule):
    """Interpolates between exact readings, for searches and pictures that read many settings.

    The room has a ridge where two limits meet, so it goes by the least of their own rooms.
    """

    exact: Allowed
    nodes: Array | None = None
    readings: Array | None = None
    """At each node the root of the room's deviation, by how much the room at each of the `levels`
    exceeds the least of the limits', and the room of each limit."""

    @property
    def levels(self) -> list[float]:
        """Rising probabilities of failure for a map. The second is the one allowed."""
        risk = self.exact.risk
        return sorted({risk / 10, risk, max(float(f"{math.sqrt(risk / 2):.1g}"), risk), 0.5})

    def _read(self, settings: Array) -> Array:
        exact, risk, units = self.exact, self.exact.risk, self.exact.units
        rough = (units.fate(settings, exact.draws.first(64), risk, k).room for k in (0, 2))
        doubts = np.sqrt(np.abs(np.subtract(*rough)) / 2)
        parts, weights = units.parts(settings, exact.draws.first(FOR_LEVELS), 0)
        own = quantile(parts.min(axis=1), weights[:, None], risk)
        rooms = np.transpose([quantile(parts.min(axis=(1, 2)), weights, p) for p in self.levels])
        rooms += exact.fate(settings, 0, (STAGES[0], FOR_SKETCH)).room[:, None] - rooms[:, [1]]
        return np.column_stack([doubts, rooms - own.min(axis=1, keepdims=True), own])

    def refined(self, settings: Array) -> Sketch:
        width = 4 * FOR_LEVELS * len(self.exact.units.roles.corners)
        readings = by_blocks(self._read, settings, width)
        if self.nodes is not None and self.readings is not None:
            settings = np.vstack([settings, self.nodes])
            readings = np.vstack([readings, self.readings])
        rows = np.unique(settings, axis=0, return_index=True)[1]
        return Sketch(self.exact, settings[rows], readings[rows])

    @functools.cached_property
    def _interpolation(self) -> Any:
        from scipy.interpolate import RBFInterpolator

        assert self.nodes is not None and self.readings is not None
        rows = self.exact.units.roles.settings.model_coordinates(self.nodes)
        how: dict[str, Any] = {"kernel": "multiquadric", "epsilon": 3.0, "smoothing": 1e-4}
        return RBFInterpolator(rows, self.readings, **how)

    def rooms(self, manifold: Manifold, points: Array) -> tuple[Array, Array]:
        """A column for each of the `levels`, and the deviations."""
        read = self._interpolation(manifold.model_coordinates(points))
        roots, excesses, own = np.split(read, [1, 1 + len(self.levels)], axis=1)
        return excesses + own.min(axis=1, keepdims=True), roots[:, 0] ** 2

    def scores(self, manifold: Manifold, points: Array) -> Array:
        return self.rooms(manifold, points)[0][:, 1]

    def probabilities(self, manifold: Manifold, points: Array) -> Array:
        rooms, deviations = self.rooms(manifold, points)
        return _chances(rooms[:, 1], deviations)


def _chances(rooms: Array, deviations: Array) -> Array:
    from scipy.special import ndtr

    return np.asarray(ndtr(np.outer(rooms / (np.abs(deviations) + 1e-300), [-1, 1])))
