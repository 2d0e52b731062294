"""Settings within which `Result.check` can limit how often runs fail."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe.analysis.line import any_point, held_at
from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, NormalScores, names_of, random_columns
from alframe.sampling import in_random_order
from alframe.wording import values_text


class Within(ABC):
    """One setting, or a window of them."""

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


@attrs.frozen(eq=False)
class OneSetting(Within):
    """A value for each parameter. Those that have a distribution may stay random."""

    manifold: Manifold
    held: Mapping[int, float]

    @classmethod
    def at(cls, manifold: Manifold, values: Any) -> OneSetting:
        held, random = held_at(manifold, values), random_columns(manifold)
        names = enumerate(names_of(manifold))
        if free := [name for k, name in names if k not in held and k not in random]:
            raise ArgumentError(f"within must give a value to {', '.join(map(repr, free)):.300}")
        return cls(manifold, held)

    @in_random_order
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        manifold, size = self.manifold, self.manifold.point_size
        points = np.tile([self.held.get(column, 0.0) for column in range(size)], (count, 1))
        if len(self.held) < size and isinstance(manifold, NormalScores):
            tries = count * (100 if manifold.is_constrained else 1)
            points = manifold.from_scores(rng.standard_normal((tries, size)), self.held)
        points = points[manifold.contains(points)][:count]
        if len(points) < count or not manifold.can_ask(points[0]):
            raise ArgumentError("the setting in within breaks a constraint, or is not on its steps")
        return points

    @property
    def caption(self) -> str:
        point = any_point(self.manifold)
        point[list(self.held)] = list(self.held.values())
        names, values = names_of(self.manifold), self.manifold.values(point)
        return (
            f"at {values_text({names[k]: values.get(names[k], x) for k, x in self.held.items()})}"
        )
