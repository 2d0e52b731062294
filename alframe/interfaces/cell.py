"""What a version space for planes keeps on one sphere."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol

import attrs
import numpy as np

from alframe.geometry import Array


class Request(Protocol):
    """What the learner wants from `Cell.propose`."""

    @property
    def count(self) -> int:
        """How many new directions are wanted. Fewer will do."""

    @property
    def pending(self) -> Sequence[Array]:
        """Directions that have been asked and await their labels."""

    @property
    def skipped(self) -> Sequence[Array]:
        """Directions that the oracle declined to answer."""

    @property
    def rng(self) -> np.random.Generator:
        """The only randomness that a cell may use."""

    @property
    def offer(self) -> Callable[[Array, Array], Array]:
        """`offer(normal, spread)`: directions, perhaps none, of new points that can be asked.

        Unless the manifold can be asked anywhere, propose rows of this, unchanged.
        """


class Cell(ABC):
    """The normals still possible on one sphere.

    What a cell proposes depends only on its frame, its cuts and the request, so that replaying
    the cuts rebuilds it. It can be copied and pickled.
    """

    stride: int = 1
    """Cuts between two readings of the radius, for cells where a reading is costly."""

    conflict: tuple[int, ...] = ()
    """The positions of some cuts that no normal satisfies together, once there are such."""

    @abstractmethod
    def propose(self, request: Request) -> Sequence[Array]:
        """Unit directions to ask about, best first; none when it cannot be narrowed further.

        The learner drops one that is open, answered or skipped already, and ends the run as
        ``precision`` when nothing is left.
        """

    @abstractmethod
    def cut(self, direction: Array, label: bool, slack: float) -> None:
        """Learn that ``direction @ normal >= -slack`` if `label`, and ``<= slack`` otherwise.

        `slack` covers the tolerance and the manifold's rounding; add your own rounding. Cuts may
        come in another order than they were proposed. Ignoring one is always sound.
        """

    @property
    @abstractmethod
    def center(self) -> Array:
        """The unit normal to predict with, even before the first cut."""

    @property
    @abstractmethod
    def radius(self) -> float:
        """No possible normal is farther from the center than this angle. π says nothing."""

    @property
    def diameter(self) -> float:
        """No two possible normals are farther apart than this angle."""
        return min(2 * self.radius, math.pi)

    def decide(self, directions: Array, margin: float) -> Array:
        """A mask of the rows that every possible normal puts on the center's side, by `margin`."""
        if self.radius >= math.pi / 2:
            return np.zeros(len(directions), dtype=bool)
        decided: Array = np.abs(directions @ self.center) > math.sin(self.radius) + margin
        return decided

    def probability(self, directions: Array) -> Array | None:
        """For a cell that is an estimate, each row's probability of yes."""
        return None


@attrs.frozen(eq=False)
class Ball(Cell):
    """The normals within an angle of a center: a cell that is finished."""

    center: Array = attrs.field()
    radius: float = attrs.field(default=math.pi)

    def propose(self, request: object) -> list[Array]:
        return []

    def cut(self, direction: Array, label: bool, slack: float) -> None:
        pass
