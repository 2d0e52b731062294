"""A method of learning, with its options."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Collection
from typing import Any, ClassVar

from alframe.errors import ArgumentError
from alframe.interfaces.capability import Interface
from alframe.interfaces.context import Context
from alframe.interfaces.hypotheses import Hypotheses
from alframe.interfaces.manifold import Manifold, Reach
from alframe.interfaces.rule import Rule


class VersionSpace(metaclass=Interface):
    """A way to choose questions and to keep what their answers tell. Write `begin`.

    It holds only options. What a run learns is in the `Hypotheses` that it begins. For planes,
    the capability `PlaneVersionSpace` is the short way.
    """

    guaranteed: ClassVar[bool] = True
    """Whether its hypotheses are `Proving`. If not, it only estimates."""

    takes_any_point: ClassVar[bool] = False
    """Whether it uses answers that it did not ask for, and asks only what a manifold allows."""

    multiclass: ClassVar[bool] = False
    """Whether it takes more than two classes."""

    reads_measurements: ClassVar[bool] = False
    """Whether it learns from a spec's numbers. That makes it the default with a spec."""

    is_fallback: ClassVar[bool] = False
    """Whether it suits a region of any shape, and so is advised after a refutation."""

    default_for: ClassVar[Reach | None] = None
    """The manifolds on which it is the default, unless an earlier plugin is."""

    @abstractmethod
    def begin(self, manifold: Manifold, context: Context) -> Hypotheses:
        """Hypotheses that know nothing. It raises `ArgumentError` for settings it cannot serve."""

    def refusal(self, manifold: Manifold) -> str | None:
        """Why it does not work on a manifold, or None where it does."""
        if manifold.reach is Reach.ANYWHERE or self.takes_any_point:
            return None
        return "it must be free to ask anywhere, since it does not set takes_any_point"

    def optional_settings(self, manifold: Manifold) -> Collection[str]:
        """Those that it serves, of the settings that not every version space does.

        The learner refuses the others. They are `tolerance`, `audit`, `chance`, `diameter`,
        `search` and `per_factor`.
        """
        return ("tolerance", "audit") if self.guaranteed else ()

    @classmethod
    def load_rule(cls, manifold: Manifold, data: Any) -> Rule:
        """The rule whose `data` this is, after JSON. A file may hold anything, so validate it."""
        raise ArgumentError(f"{cls.__name__} cannot load a rule")
