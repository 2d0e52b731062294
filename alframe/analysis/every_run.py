"""A rule about units, each of which must pass in several runs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import attrs
import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Manifold, Rule


@attrs.frozen(eq=False)
class EveryRun(Rule):
    rule: Rule
    runs: Callable[[Array], Array]
    """For some points, a block of as many for each run."""

    def _each(
        self, function: Callable[..., Any], manifold: Manifold, points: Array, *more: float
    ) -> Any:
        values = [function(manifold, run, *more) for run in self.runs(points)]
        return None if values[0] is None else np.array(values)

    def scores(self, manifold: Manifold, points: Array) -> Array:
        return np.asarray(self._each(self.rule.scores, manifold, points).min(axis=0))

    @property
    def has_probabilities(self) -> bool:
        return self.rule.has_probabilities

    def probabilities(self, manifold: Manifold, points: Array) -> Array:
        each = self._each(self.rule.probabilities, manifold, points)
        return np.column_stack([each[..., 0].max(axis=0), each[..., 1].min(axis=0)])

    def margins(self, manifold: Manifold, points: Array) -> Array | None:
        each = self._each(self.rule.margins, manifold, points)
        return None if each is None else each.min(axis=0)

    def margin(self, manifold: Manifold, points: Array, limit: int) -> Array:
        return np.asarray(self._each(self.rule.margin, manifold, points, limit).min(axis=0))

    @property
    def chance(self) -> float | None:
        return self.rule.chance

    def fail_rates(self, manifold: Manifold, points: Array, deviations: float = 0) -> Array | None:
        return _in_any(self._each(self.rule.fail_rates, manifold, points, deviations))

    def limit_rates(self, manifold: Manifold, points: Array, deviations: float = 0) -> Array | None:
        return _in_any(self._each(self.rule.limit_rates, manifold, points, deviations))


def _in_any(rates: Array | None) -> Array | None:
    """Runs scatter independently."""
    return None if rates is None else -np.expm1(np.log1p(-rates.clip(0, 1 - 1e-16)).sum(axis=0))
