"""The best setting by a model: a scan finds starts, and SLSQP goes on from those."""

from __future__ import annotations

import bisect
import contextlib
import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.analysis.design.draws import Draws, around_quantile
from alframe.analysis.design.units import Units
from alframe.geometry import Array
from alframe.interfaces import Axis

Cost = Callable[[Array], Array]  # of settings

SCANNED = 32  # draws at each setting of a scan
NUDGE = 1e-4  # in positions
CLEARANCE = 3e-4  # in positions, by which a setting keeps inside, so that it can be rounded
PENALTY = 30.0  # on missing the risk, in spreads of the cost for each spread of the room
FOR_SLOPES, FOR_EACH_PART = 64, 8  # draws
BACK_IN = 4  # steps
APART = 0.4  # in positions, from which on two starts may lead to different settings


class Found(NamedTuple):
    loss: float
    setting: Array
    room: float


@attrs.frozen(eq=False, slots=False)
class Search:
    """For the least `cost` among allowed settings, or without a cost for the most room."""

    units: Units
    risk: float
    deviations: float
    cost: Cost | None
    candidates: Array

    @functools.cached_property
    def _scan(self) -> tuple[Array, Array]:
        some = self.candidates[:: 1 + len(self.candidates) // 4]
        draws = self.units.draws(SCANNED, self.risk, some)
        rooms = self.units.fate(self.candidates, draws, self.risk, self.deviations).room
        return self.cost(self.candidates) if self.cost else np.zeros(len(rooms)), rooms

    @functools.cached_property
    def _spreads(self) -> tuple[float, float]:
        costs, rooms = (np.subtract(*np.quantile(each, [0.85, 0.15])) for each in self._scan)
        return float(costs) or 1.0, float(rooms) or 1.0

    def _loss(self, costs: Any, rooms: Any, penalty: float = PENALTY) -> Any:
        rooms = rooms / self._spreads[1]
        return costs / self._spreads[0] - penalty * np.minimum(rooms, 0) if self.cost else -rooms

    def starts(self, count: int) -> list[Array]:
        """The best of the candidates that lie apart."""
        rows, found = self.units.roles.settings.model_coordinates(self.candidates), list[int]()
        losses = self._loss(*self._scan, penalty=4.0)
        while len(found) < count and np.isfinite(losses).any():
            found.append(int(losses.argmin()))
            losses[np.abs(rows - rows[found[-1]]).max(axis=1) < APART] = np.inf
        return list(self.candidates[found])

    def _found(self, setting: Array, cost: float, room: float) -> Found:
        if not self.units.roles.settings.contains(setting[None])[0]:
            return Found(np.inf, setting, -np.inf)
        return Found(float(self._loss(cost, room)), setting, float(room))

    def judged(self, setting: Array, draws: Draws) -> Found:
        room = self.units.fate(setting[None], draws, self.risk, self.deviations).room[0]
        return self._found(setting, self.cost(setting[None])[0] if self.cost else 0, room)

    def improved(self, start: Array, draws: Draws, free: list[int], steps: int) -> Found:
        """With the columns `free` moved, as if they had no steps. It reads `steps` settings."""
        from scipy.optimize import minimize

        if not free:
            return self.judged(start, draws)
        space = self.units.roles.settings
        axis = Axis.spanning([space.box_axes[column] for column in free])

        rows, limits = space.inequalities
        sizes = np.abs(rows[:, free]) @ np.ptp(axis.ends, axis=0) + 1e-300
        tried: list[Found] = []

        @functools.cache
        def read(*positions: float) -> tuple[Array, Array]:
            """The values of the cost, the constraints and the rooms, and their slopes."""
            if len(tried) == steps:
                raise StopIteration
            nudges = np.where(np.greater(positions, 0), -NUDGE, NUDGE)
            settings = np.tile(start, (len(free) + 1, 1))
            settings[:, free] = axis.nearest(positions + np.vstack([0 * nudges, np.diag(nudges)]))
            costs = self.cost(settings) if self.cost else np.zeros(len(settings))
            rooms, kept = self._rooms(settings, draws), (limits - settings @ rows.T) / sizes
            tried.append(self._found(settings[0], costs[0], rooms[0].min()))
            values = np.column_stack([costs / self._spreads[0], kept, rooms / self._spreads[1]])
            return values[0], ((values[1:] - values[0]) / nudges[:, None]).T

        # A last variable is the least room. For a cost, it says by how much the risk is missed.
        origin = np.clip(axis.position(start[free]), -1, 1)
        values, slopes = read(*origin)
        is_room = np.arange(1, len(values)) > len(limits)
        spare = CLEARANCE * np.linalg.norm(slopes[1:], axis=1)
        weight, least = PENALTY if self.cost else 1.0, float(values[1:][is_room].min())
        latest = [origin]
        # Sampled slopes are rough near the end, where line searches would go on for long.
        with contextlib.suppress(StopIteration):
            minimize(  # type: ignore[call-overload]
                lambda x: (read(*x[:-1])[0][0] - weight * x[-1], [*read(*x[:-1])[1][0], -weight]),
                [*origin, min(least, 0) if self.cost else least],
                jac=True,
                method="SLSQP",
                bounds=[(-1, 1)] * len(free) + [(None, 0 if self.cost else None)],
                constraints={
                    "type": "ineq",
                    "fun": lambda x: read(*x[:-1])[0][1:] - spare - is_room * x[-1],
                    "jac": lambda x: np.column_stack([read(*x[:-1])[1][1:], -1.0 * is_room]),
                },
                options={"ftol": 1e-6},
                callback=lambda x: latest.append(x[:-1].clip(-1, 1)),
            )
        # It nears a curved boundary from outside, so Newton's method leads back in.
        here, steps = latest[-1], len(tried) + BACK_IN
        for _ in range(BACK_IN):
            values, slopes = (each[1:] for each in read(*here))
            near = (values < spare) & (bool(self.cost) | ~is_room)
            if not (values[near] < 0).any():
                break
            movable = slopes[near] * (np.abs(here) < 1 - 1e-9)
            here = np.clip(here + np.linalg.lstsq(movable, (spare - values)[near], 0.05)[0], -1, 1)
        return min(tried, key=lambda each: each.loss)

    def _rooms(self, settings: Array, draws: Draws) -> Array:
        """That of the unit, and of each limit at each corner, which has no kink where two meet.

        The settings lie so near the first that a few of its draws give their differences.
        """

        def margins(settings: Array, draws: Draws) -> tuple[Array, Array]:
            parts, weights = self.units.parts(settings, draws, self.deviations)
            parts = parts.reshape(len(settings), -1, len(draws.weights))
            return np.hstack([parts.min(axis=1, keepdims=True), parts]), weights

        (first,), weights = margins(settings[:1], draws)
        shares = around_quantile(first, weights, self.risk)
        rooms, ranked = (shares * first).sum(axis=1), np.argsort(-shares, axis=1)
        tightest = ranked[np.argsort(rooms)[:8], :FOR_EACH_PART]
        rows = np.union1d(ranked[0, :FOR_SLOPES], tightest)
        shares = shares[:, rows] + 1e-12
        changes = (margins(settings[1:], draws.at(rows))[0] - first[:, rows]) * shares
        rooms = np.vstack([rooms, rooms + changes.sum(axis=2) / shares.sum(axis=1)])
        return rooms if len(draws.weights) > 1 else rooms[:, 1:]

    def solved(self, start: Array, draws: Draws, steps: int) -> Found:
        """On its steps: each in turn takes the better of its two neighbours, and the rest adapt."""
        axes = self.units.roles.settings.box_axes
        free = [column for column, axis in enumerate(axes) if not axis.choices]
        found = self.improved(start, draws, free, steps)
        for column in sorted((k for k in free if axes[k].count), key=lambda k: axes[k].count):
            free = [other for other in free if other != column]
            tries = np.tile(found.setting, (2, 1))
            tries[:, column] = _steps_beside(axes[column], found.setting[column])
            each = (self.improved(tried, draws, free, steps) for tried in np.unique(tries, axis=0))
            found = min(each, key=lambda each: each.loss)
        if any(axis.count for axis in axes):  # rounding may have lost more than the search gained
            return min(found, self.judged(start, draws), key=lambda each: each.loss)
        return found


def _steps_beside(axis: Axis, value: float) -> tuple[float, float]:
    def step(rank: int) -> float:
        return float(axis.value_at(np.array([min(max(rank, 0), axis.count - 1)]))[0])

    rank = bisect.bisect_left(range(axis.count), value, key=step)
    return step(rank - 1), step(rank)
