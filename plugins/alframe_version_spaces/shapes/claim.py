"""A version space that claims a shape."""

from __future__ import annotations

from abc import abstractmethod
from typing import Any, ClassVar

import alframe
from alframe_version_spaces.shapes.hypotheses import Shaped
from alframe_version_spaces.shapes.rule import ShapedRule
from alframe_version_spaces.shapes.shape import Shape
from alframe_version_spaces.smooth import Smooth

MOST_TOLERANCE = 0.5


class Claim(alframe.VersionSpace):
    takes_any_point: ClassVar[bool] = True

    def refusal(self, manifold: alframe.Manifold) -> str | None:
        if not manifold.box_axes:
            return (
                "it needs parameters within limits. For a table, give its columns to 'ranges' and "
                "its rows to the 'empirical' density"
            )
        return self._misfit(manifold) or Smooth().refusal(manifold)

    def begin(self, manifold: alframe.Manifold, context: alframe.Context) -> Shaped:
        if context.tolerance >= MOST_TOLERANCE:
            raise alframe.ArgumentError(
                f"here tolerance is a share of each range, and from {MOST_TOLERANCE} on nothing "
                f"can be proven; it is {context.tolerance:g}"
            )
        return Shaped(context, self.blank(manifold, context.tolerance))

    @classmethod
    def load_rule(cls, manifold: alframe.Manifold, data: Any) -> ShapedRule:
        def blank(options: Any, tolerance: float) -> Shape:
            claim = cls(**options)
            if reason := claim.refusal(manifold):
                raise ValueError(reason)
            return claim.blank(manifold, tolerance)

        return ShapedRule.load(manifold, data, blank)

    @abstractmethod
    def _misfit(self, manifold: alframe.Manifold) -> str | None:
        """Why the claim does not suit this box."""

    @abstractmethod
    def blank(self, manifold: alframe.Manifold, tolerance: float) -> Shape:
        """The shape before any answer."""
