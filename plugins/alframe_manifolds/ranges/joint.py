"""A box with distributions or correlations, under constraints."""

from __future__ import annotations

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import attrs
import numpy as np

from alframe import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe_manifolds.ranges.axis import Axis
from alframe_manifolds.ranges.box import Box
from alframe_manifolds.ranges.constraints import Inequalities
from alframe_manifolds.ranges.copula import Copula
from alframe_manifolds.ranges.parameters import Parameter
from alframe_manifolds.ranges.remainder import constrained

PILOT = 8192
FEWEST_LEFT = 0.01  # the share of samples that constraints on random parameters must leave


def joint(
    parameters: Mapping[str, Parameter], constraints: Sequence[Mapping[str, Any]], copula: Copula
) -> Box:
    """The points that can be asked, with their measure."""
    names = [name for name, axis in parameters.items() if isinstance(axis, Axis)]
    random = {name for name, axis in zip(names, copula.axes, strict=True) if axis.is_random}
    random |= {names[column] for column in copula.columns}
    if not random:
        return constrained(parameters, constraints)
    # Each keeps its place in both lists, so that a message gives it the user's number.
    idle: dict[str, Any] = {"terms": {}}
    ours = [c if random & c["terms"].keys() else idle for c in constraints]
    others = [idle if random & c["terms"].keys() else c for c in constraints]
    rest = constrained(parameters, others)
    box = Joint(rest.axes, rest, copula, Inequalities.of(rest, parameters, ours))
    if len(box.inequalities.rows) and len(box.pilot) < FEWEST_LEFT * PILOT:
        raise ArgumentError(
            f"the constraints leave under {FEWEST_LEFT:.0%} of the distributions. Truncate those "
            "with low and high instead"
        )
    return box


@attrs.frozen(eq=False, slots=False)
class Joint(Box):
    """Constraints that name no random parameter are left to the `rest`. The others reject."""

    rest: Box
    copula: Copula
    inequalities: Inequalities

    def _try(self, count: int, rng: np.random.Generator) -> Array:
        points = self.rest.sample(count, rng)
        if columns := self.copula.columns:
            scores = rng.standard_normal(points.shape)
            points[:, columns] = self.copula.from_scores(scores, {})[:, columns]
        return np.asarray(points[self.inequalities.keep(points)])

    @functools.cached_property
    def pilot(self) -> Array:
        """Some samples, the same each time."""
        return self._try(PILOT, np.random.default_rng(0))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        batches = [self._try(count, rng)]
        while (missing := count - sum(map(len, batches))) > 0:
            tries = int(1.2 * (missing + 4) * PILOT / len(self.pilot))
            batches.append(self._try(min(tries, 8 * PILOT), rng))
        return np.vstack(batches)[:count]

    def contains(self, points: Array) -> Array:
        inside = self.rest.contains(points)
        if len(self.inequalities.rows) and inside.any():
            inside[inside] = by_blocks(self.inequalities.hold, points[inside])
        return inside

    def pulled_in(self, points: Array) -> Array:
        points = self.rest.pulled_in(points)
        return self.inequalities.pulled_toward(self.pilot[0], points, self.rest)

    def pdf(self, points: Array) -> Array:
        if len(self.inequalities.rows):
            raise ArgumentError("with constraints, ranges has no density function")
        return np.asarray(self.rest.pdf(points) * self.copula.ratio(points))
