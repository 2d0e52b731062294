"""A method of learning, with its options."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from typing import Any, ClassVar

from alframe.errors import ArgumentError
from alframe.geometry import Array
from alframe.interfaces.context import Context
from alframe.interfaces.hypotheses import Hypotheses
from alframe.interfaces.manifold import Manifold, Reach
from alframe.interfaces.rule import Rule


class VersionSpace(ABC):
    """A way to choose questions and to keep what their answers tell. Write `begin`.

    It holds only options. What a run learns is in the `Hypotheses` that it begins. For planes,
    the capability `PlaneVersionSpace` is the short way.
    """

    takes_any_point: ClassVar[bool] = False
    """Whether it uses answers that it did not ask for, and asks only what a manifold allows."""

    multiclass: ClassVar[bool] = False
    """Whether it takes more than two classes."""

    @abstractmethod
    def begin(self, manifold: Manifold, context: Context) -> Hypotheses:
        """Hypotheses that know nothing. It raises `ArgumentError` for settings it cannot serve."""

    def refusal(self, manifold: Manifold) -> str | None:
        """Why it does not work on a manifold, or None where it does."""
        if manifold.reach is Reach.ANYWHERE or self.takes_any_point:
            return None
        return "it must be free to ask anywhere, and this space has limits"

    def optional_settings(self, manifold: Manifold) -> Collection[str]:
        """Those that it serves, of the settings that not every version space does.

        The learner refuses the others. They are `tolerance`, `audit`, `chance`, `diameter`,
        `search` and `per_factor`. The first two count only if its hypotheses are `Proving`.
        """
        return "tolerance", "audit"

    def regression(
        self, manifold: Manifold, points: Array, numbers: Array
    ) -> Callable[[Array, float], Array]:
        """A model of a measurement, for a design's objective. The learner uses that of ``smooth``.

        At any points it gives the value, plus so many of its standard deviations.
        """
        raise ArgumentError(f"{type(self).__name__} models no measurement")

    @classmethod
    def load_rule(cls, manifold: Manifold, data: Any) -> Rule:
        """The rule whose `data` this is, after JSON. A file may hold anything, so validate it."""
        raise ArgumentError(f"{cls.__name__} cannot load a rule")
