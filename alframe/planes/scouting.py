"""Under noise: search without votes, then vote only on the faces that the bound rests on.

Only a label that won its vote reaches a cell, and a vote counts no answer from the search. So
the search decides what is voted on, and the risk that the votes spend covers the whole bound.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import cast

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Context
from alframe.planes.cell import Ball, Cell, Scout
from alframe.planes.certificate import Certificate

CUTS_PER_COORDINATE = 12  # about what a run needs
FEW_WRONG = 0.03  # expected wrong answers in a run, below which one answer settles a vote
PATIENCE = 25  # bits for each coordinate, in which a search must halve its radius
USUAL_RISK = 0.04
# Labels kept back from the search, over those that one vote on each face should take.
SPARE, SPARE_WITH_A_GOAL = 2.0, 1.5


class Scouting:
    """A scout for each factor's cell, and when each has searched enough."""

    def __init__(self, scouts: Sequence[Scout], context: Context) -> None:
        self.scouts, self._context = scouts, context
        self.counts = [0] * len(scouts)  # of the answers heard
        self.begun = False
        """Whether any answer was taken without a vote."""
        self._enough = [False] * len(scouts)
        self._halved = [(math.pi, 0)] * len(scouts)  # to which radius, and at which count
        noise, sizes = context.noise, [factor.normal_size for factor in context.manifold.factors]
        capacity = 1 + noise * math.log2(noise) + (1 - noise) * math.log2(1 - noise)
        self._patience = [PATIENCE * size / max(capacity, 1e-9) for size in sizes]
        faces = 2 * sum(sizes)
        lead = math.ceil(math.log(USUAL_RISK / faces, noise / (1 - noise)))
        has_goal = context.error is not None or context.diameter is not None
        spare = SPARE_WITH_A_GOAL if has_goal else SPARE
        self._labels_to_confirm = spare * faces * lead / (1 - 2 * noise)

    @classmethod
    def of(
        cls, cells: Sequence[Cell], context: Context, rng: np.random.Generator
    ) -> Scouting | None:
        """None where a cell has no scout, or where votes cost next to nothing."""
        size = sum(factor.normal_size for factor in context.manifold.factors)
        if context.noise * CUTS_PER_COORDINATE * size < FEW_WRONG:
            return None
        scouts = [scout for cell in cells if (scout := cell.scout(context.noise, rng))]
        return cls(scouts, context) if len(scouts) == len(cells) else None

    def hear(self, factor: int, direction: Array, label: bool, slack: float, sure: bool) -> None:
        self.scouts[factor].hear(direction, label, slack, sure)
        self.counts[factor] += 1
        self.begun |= not sure
        if (radius := self.scouts[factor].radius) < self._halved[factor][0] / 2:
            self._halved[factor] = radius, self.counts[factor]
        if sure or self.counts[factor] % self._context.density.stride == 0:
            self._enough[factor] = radius < math.pi and self._would_reach_goal(factor)

    def _would_reach_goal(self, factor: int) -> bool:
        """Whether the guess, once confirmed, would take no more than this factor's share."""
        context, guesses = self._context, cast("Sequence[Cell]", self.scouts)
        guess = guesses[factor]
        if context.diameter is not None and guess.diameter < context.diameter:
            return True
        if context.error is None:
            return False
        cells = tuple(g if g is guess else Ball(g.center, 0.0) for g in guesses)
        certificate = Certificate(context.manifold, cells, math.sin(context.tolerance))
        return context.density.bound(certificate) <= context.error / len(cells)

    def is_worth_it(self, labels_left: float) -> bool:
        """With few labels, voting on every cut gets further."""
        return self.begun or labels_left > 1.3 * self._labels_to_confirm

    def goes_on(self, factor: int, labels_left: float) -> bool:
        """Whether to search on. Where no plane fits, a search would never end by itself."""
        stalled = self.counts[factor] - self._halved[factor][1] > self._patience[factor]
        return not (self._enough[factor] or stalled) and labels_left > self._labels_to_confirm
