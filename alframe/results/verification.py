"""What `Result.check` is asked for, and what it finds."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces import Manifold, NormalScores, names_of, random_columns
from alframe.results.line import held_at
from alframe.sampling import in_random_order


class Settings(ABC):
    """Settings within which `Result.check` can limit how often runs fail."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Independent points among them."""

    def worst_points(self) -> Sequence[Array]:
        """Points to ask besides, where a failure is likeliest."""
        return ()


@attrs.frozen(eq=False)
class OneSetting(Settings):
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


class Request(NamedTuple):
    oracle: Any
    n: int
    within: Mapping[str, Any] | Settings | None
    confidence: float
    seed: int | None
    workers: int
    callback: Callable[[Array, Any], object] | None


@attrs.frozen
class Verification:
    """What `Result.check` found at random points."""

    limit: float
    """With probability `confidence`, the classifier and the oracle differ on at most this share.

    With `within`, it is the most that the share of failing runs can be there. For a window
    that is the average over it, and its worst setting may fail more often.
    """
    confidence: float
    """The probability with which `limit` holds."""
    n: int
    """How many points were drawn."""
    mistakes: int
    """The points where they differed, or with `within` failed. One left unanswered counts."""
    failed_corners: list[dict[str, Any]]
    """Of a window's worst corners, which are asked besides the sample, those that failed."""
    contradiction: str | None
    """How the sample contradicts the result, whose bound is then withdrawn; or None."""
    pairs: list[tuple[Array, Any]] = attrs.field(repr=False, eq=False)
    """The answers that were paid for, ready to be the `examples` of another run."""
