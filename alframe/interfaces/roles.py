"""Which parameters a user sets, which scatter, and which are corners."""

from __future__ import annotations

import functools
import itertools
import math
from typing import Any

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.axis import Axis
from alframe.interfaces.manifold import Manifold, names_of
from alframe.interfaces.scores import NormalScores, random_columns

MOST_CORNERS = 256
ALONG_RANGES = (9, 5, 3)  # values that stand for each range of corners, if there are 1, 2 or more


@attrs.frozen(eq=False, slots=False)
class Roles:
    """A *unit* is built to a setting, has one draw of all that scatters, and meets every corner."""

    manifold: Manifold
    given: frozenset[int] = frozenset()
    """Random inputs and corners to which the user gives values, so that they count as settings."""

    @functools.cached_property
    def axes(self) -> tuple[Axis, ...]:
        return self.manifold.box_axes or ()

    @functools.cached_property
    def toleranced(self) -> list[int]:
        return [k for k, axis in enumerate(self.axes) if axis.setting is not axis]

    @functools.cached_property
    def scattering(self) -> list[int]:
        return sorted({*random_columns(self.manifold)} - self.given | {*self.toleranced})

    @functools.cached_property
    def cornered(self) -> list[int]:
        return [k for k, axis in enumerate(self.axes) if axis.every and k not in self.given]

    @functools.cached_property
    def chosen(self) -> list[int]:
        """The columns of the settings."""
        unset = {*self.scattering, *self.cornered} - {*self.toleranced}
        return [k for k, axis in enumerate(self.axes) if k not in unset and axis.count != 1]

    @property
    def is_plain(self) -> bool:
        """Whether a setting is a whole point."""
        return not (self.scattering or self.cornered)

    @property
    def has_designs(self) -> bool:
        return bool(self.chosen) and not self.is_plain

    def names(self, columns: list[int]) -> list[str]:
        names = names_of(self.manifold)
        return [names[column] for column in columns]

    @functools.cached_property
    def settings(self) -> Settings:
        if not self.chosen:
            raise ArgumentError(
                "there is no setting to choose. Give each parameter that you can set a range, or "
                "a range as its mean"
            )
        return Settings(self)

    @functools.cached_property
    def corners(self) -> Array:
        """Every combination that constraints allow. A range has even steps, with both its ends."""
        axes = [self.axes[column] for column in self.cornered]
        along = ALONG_RANGES[min(sum(not axis.count for axis in axes), 3) - 1]
        if (count := math.prod(axis.count or along for axis in axes)) > MOST_CORNERS:
            raise ArgumentError(f"there are {count:,} corners, above the limit of {MOST_CORNERS}")
        values = (
            axis.value_at(np.arange(axis.count))
            if axis.count
            else axis.nearest(np.linspace(-1, 1, along))
            for axis in axes
        )
        corners = np.array(list(itertools.product(*values))).reshape(count, len(axes))
        rows, limits = self.inequalities_among(self.cornered)
        return np.asarray(corners[_keeps(corners, rows[:, self.cornered], limits).all(axis=1)])

    def inequalities_among(self, columns: list[int]) -> tuple[Array, Array]:
        """Those that name no other."""
        rows, limits = self.manifold.inequalities
        own = ~np.delete(rows, columns, axis=1).any(axis=1)
        return rows[own], limits[own]

    def units(self, settings: Array, scores: Array) -> Array:
        """A point for each row of settings and of normal scores. Its corner is any."""
        manifold, points = self.manifold, np.zeros((len(scores), len(self.axes)))
        if isinstance(manifold, NormalScores):
            points[:, self.scattering] = scores
            return manifold.from_scores(points, dict(zip(self.chosen, settings.T, strict=True)))
        points[:, self.chosen], points[:, self.cornered] = settings, self.corners[0]
        return points

    def runs(self, units: Array) -> Array:
        """For each corner, all the units."""
        runs = np.repeat(units[None], len(self.corners), axis=0)
        runs[:, :, self.cornered] = self.corners[:, None]
        return runs

    @functools.cached_property
    def is_cut(self) -> bool:
        """Whether constraints cut the distribution of what scatters."""
        return bool(self.scattering) and getattr(self.manifold, "is_constrained", False)

    def drawn(self, settings: Array, rng: np.random.Generator) -> Array:
        """A random unit for each setting."""
        units, left = np.zeros((len(settings), len(self.axes))), np.arange(len(settings))
        for _ in range(10_000):
            scores = rng.standard_normal((len(left), len(self.scattering)))
            units[left] = (runs := self.runs(self.units(settings[left], scores)))[0]
            if not len(left := left[~np.all(list(map(self.manifold.contains, runs)), axis=0)]):
                return units
        raise ArgumentError("the setting breaks a constraint, at some corner or for most inputs")


@attrs.frozen(eq=False, slots=False)
class Settings(Manifold):
    """The space of what a user chooses."""

    roles: Roles

    @functools.cached_property
    def box_axes(self) -> tuple[Axis, ...]:
        axes = (self.roles.axes[column].setting for column in self.roles.chosen)
        return tuple(attrs.evolve(axis, every=False) if axis.every else axis for axis in axes)

    @property
    def point_size(self) -> int:
        return len(self.box_axes)

    @functools.cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(self.roles.names(self.roles.chosen))

    def values(self, point: Array) -> dict[str, Any]:
        each = zip(self.names, self.box_axes, point.tolist(), strict=True)
        return {name: axis.shown(value) for name, axis, value in each}

    @functools.cached_property
    def inequalities(self) -> tuple[Array, Array]:
        """A setting must keep them at every corner."""
        roles = self.roles
        rows, limits = roles.inequalities_among([*roles.chosen, *roles.cornered])
        worst = (roles.corners @ rows[:, roles.cornered].T).max(axis=0)
        own = rows[:, roles.chosen].any(axis=1)
        return rows[own][:, roles.chosen], (limits - worst)[own]

    def contains(self, points: Array) -> Array:
        low, high = np.transpose([(axis.low, axis.high) for axis in self.box_axes])
        kept = np.hstack([low <= points, points <= high, _keeps(points, *self.inequalities)])
        return np.asarray(kept.all(axis=1))

    def can_ask(self, point: Array) -> bool:
        is_on_steps = np.array_equal(self.snapped(point[None])[0], point)
        return is_on_steps and bool(self.contains(point[None])[0])

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        roles, found = self.roles, list[Array]()
        while sum(map(len, found)) < count:
            if len(found) > 200:
                raise ArgumentError("the constraints leave next to no setting")
            points = roles.manifold.sample(count if not found else count + 512, rng)
            for column in roles.toleranced:
                axis = roles.axes[column]
                points[:, column] = axis.setting.nearest(axis.position(points[:, column]))
            found.append(points[:, roles.chosen][self.contains(points[:, roles.chosen])])
        return np.vstack([np.zeros((0, self.point_size)), *found])[:count]

    def positions(self, points: Array) -> Array:
        return np.transpose([a.position(x) for a, x in zip(self.box_axes, points.T, strict=True)])

    def nearest(self, positions: Array) -> Array:
        return np.transpose([a.nearest(z) for a, z in zip(self.box_axes, positions.T, strict=True)])

    def snapped(self, points: Array) -> Array:
        return np.transpose([a.snapped(x) for a, x in zip(self.box_axes, points.T, strict=True)])

    def model_coordinates(self, points: Array) -> Array:
        pairs = zip(self.box_axes, points.T, strict=True)
        return np.column_stack(
            [x[:, None] == np.arange(a.count) if a.choices else a.position(x) for a, x in pairs]
        ).astype(float)

    def points_between(self, starts: Array, ends: Array, shares: Array) -> Array:
        first, last = self.positions(starts), self.positions(ends)
        unordered = [bool(axis.choices) for axis in self.box_axes]
        shares = np.where(unordered, shares[:, None] >= 0.5, shares[:, None])
        return self.nearest(first + shares * (last - first))


def _keeps(points: Array, rows: Array, limits: Array) -> Array:
    """A column for each inequality."""
    rounding = 1e-15 * (np.abs(points) @ np.abs(rows.T) + np.abs(limits))
    return np.asarray(points @ rows.T <= limits + rounding)
