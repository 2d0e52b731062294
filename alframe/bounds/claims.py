"""What a sample sets out to show: that few of some random points have an unexpected label."""

from __future__ import annotations

import functools
import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any, ClassVar

import attrs
import numpy as np

from alframe.fingerprint import digest
from alframe.geometry import Array, by_blocks
from alframe.interfaces import Density, Manifold, Rule
from alframe.interfaces.context import stream
from alframe.interfaces.roles import Roles
from alframe.sampling import shuffled

ANY_LABEL = -1  # expected at a point that cannot be a mistake, and so is never asked


def sample_seed(name: str, keys: Iterable[bytes]) -> int:
    """A seed that depends on all that a rule has seen, so that it is never tested on that."""
    return int.from_bytes(hashlib.sha256(b"".join([name.encode(), *keys])).digest()[:16])


def settings_subject(
    manifold: Manifold, spec: Iterable[Any], classes: Iterable[Any], points: Array
) -> str:
    """Names how often runs fail at the settings that some points stand for."""
    distinct = np.unique(points + 0.0, axis=0)
    values = [manifold.values(point) for point in distinct]  # a choice may change its number
    return digest(list(map(str, spec)), list(classes), distinct, str(values))[:24]


def predictions(rule: Rule, manifold: Manifold, points: Array) -> Array:
    return by_blocks(functools.partial(rule.labels, manifold), points).astype(int)


@attrs.frozen(eq=False, slots=False)
class Claim(ABC):
    """The share of mistakes is below `target`. All of it is fixed before a point is drawn."""

    rule: Rule
    manifold: Manifold
    density: Density
    target: float

    is_failure: ClassVar[bool] = False
    """Whether it shows that the user's goal is missed."""

    risk_share: ClassVar[float] = 1.0
    """Of a test's risk, what is left for counting the mistakes."""

    @property
    def block(self) -> int:
        """How many points are drawn at once."""
        return 256

    @abstractmethod
    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        """Independent points, and the label that is expected at each."""

    def drawn(self, seed: int, first: int) -> tuple[Array, Array]:
        """The block of a sample that begins with its point number `first`."""
        return self.draw(self.block, stream(seed, first))

    def data(self) -> dict[str, Any]:
        """What a journal must keep to make the same claim again, besides the rule."""
        return {}

    def error_bound(self, mistakes: float) -> float:
        """The rule's error, given a bound on the share of mistakes."""
        return 1.0

    def failure_bounds(self, mistakes: float) -> tuple[float, float]:
        """The least and the most that the failure probability can be, given the same."""
        return 0.0, 1.0

    @property
    def assumptions(self) -> tuple[str, ...]:
        return ()


@attrs.frozen(eq=False, slots=False)
class Passes(Claim):
    """The units that `within` draws seldom fail. Each has a point for each corner, in a row."""

    within: Callable[[int, np.random.Generator], Array]
    roles: Roles

    @property
    def block(self) -> int:
        return 256 * len(self.roles.corners)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        runs = self.roles.runs(shuffled(self.within, count // len(self.roles.corners), rng))
        return runs.swapaxes(0, 1).reshape(count, -1), np.ones(count, dtype=int)


class SmallError(Claim):
    """The rule is seldom wrong at points from the density."""

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Array, Array]:
        points = shuffled(self.density.sample, self.manifold, count, rng)
        return points, predictions(self.rule, self.manifold, points)

    def error_bound(self, mistakes: float) -> float:
        return mistakes
