"""Settings within which `Result.check` can limit how often runs fail."""

from __future__ import annotations

import functools
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.analysis.line import held_at
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, names_of
from alframe.interfaces.roles import Roles
from alframe.sampling import in_random_order
from alframe.wording import values_text


class Within(ABC):
    """One setting, or a window of them."""

    @property
    @abstractmethod
    def roles(self) -> Roles:
        """A unit is asked at each of their corners."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Independent points among them."""

    @property
    @abstractmethod
    def caption(self) -> str:
        """Which settings, for a report."""

    def worst_points(self) -> Sequence[Array]:
        """Points to ask besides, where a failure is likeliest."""
        return ()


@attrs.frozen(eq=False, slots=False)
class OneSetting(Within):
    """A value for each setting. Random inputs that have none stay random, and so with corners."""

    manifold: Manifold
    held: Mapping[int, float]

    @staticmethod
    def at(manifold: Manifold, values: Any) -> OneSetting:
        setting = OneSetting(manifold, held_at(manifold, values))
        roles, names = setting.roles, names_of(manifold)
        needed = roles.chosen if roles.axes else range(len(names))
        if free := [names[column] for column in needed if column not in setting.held]:
            raise ArgumentError(f"within must give a value to {', '.join(map(repr, free)):.300}")
        return setting

    @functools.cached_property
    def roles(self) -> Roles:
        return Roles(self.manifold, frozenset(self.held))

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        roles, columns = self.roles, self.roles.chosen or sorted(self.held)
        points = np.tile([self.held[column] for column in columns], (count, 1))
        points = roles.drawn(points, rng) if roles.axes else points
        if not (self.manifold.contains(points[:1])[0] and self.manifold.can_ask(points[0])):
            raise ArgumentError("the setting in within breaks a constraint, or is not on its steps")
        return points

    @property
    def caption(self) -> str:
        names, axes = names_of(self.manifold), self.roles.axes
        values = {names[k]: axes[k].setting.shown(x) if axes else x for k, x in self.held.items()}
        return f"at {values_text(values)}" if values else "from the parameters' distributions"
