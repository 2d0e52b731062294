"""Where the oracle gives no answer, learned as a region of its own."""

from __future__ import annotations

import functools

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Answer, Context, Hypotheses, Rule, VersionSpace


@attrs.frozen(eq=False, slots=False)
class Unanswered:
    """The questions of a run, each labelled yes if it got an answer."""

    outcomes: tuple[Answer, ...]
    context: Context
    version_space: VersionSpace
    """One that assumes nothing."""
    by_chance: float
    """The share of runs that crashed at points which do have an answer."""

    @functools.cached_property
    def points(self) -> Array:
        """Those that were skipped, or at which the oracle keeps failing."""
        points = [outcome.point for outcome in self.outcomes if not outcome.label]
        return np.reshape(points, (-1, self.context.manifold.point_size))

    def hypotheses(self) -> Hypotheses | None:
        if not len(self.points) or self.version_space.refusal(self.context.manifold):
            return None
        hypotheses = self.version_space.begin(self.context.manifold, self.context)
        for outcome in self.outcomes:
            hypotheses.observe(outcome)
        return hypotheses

    @functools.cached_property
    def rule(self) -> Rule | None:
        """Yes where an answer is predicted. None while no point lacks one."""
        return hypotheses.rule if (hypotheses := self.hypotheses()) else None
