"""Under noise: search without votes, then vote only on the faces that the bound rests on.

Only a label that won its vote reaches a cell, and a vote counts no answer from the search. So
the search decides what is voted on, and the risk that the votes spend covers the whole bound.
"""

from __future__ import annotations

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Protocol, cast

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import (
    Answer,
    Ball,
    Cell,
    Certificate,
    Context,
    PlaneBound,
    Question,
    Request,
    Role,
    Turn,
    VersionSpace,
    Vote,
)
from alframe.planes.cuts import NOISY_SEARCH, Cuts
from alframe.planes.hypotheses import CUTS_PER_COORDINATE, ProvenPlanes
from alframe.planes.proposals import FactorRequest, from_factors

FEW_WRONG = 0.03  # expected wrong answers in a run, below which one answer settles a vote
PATIENCE = 25  # bits for each coordinate, in which a search must halve its radius
USUAL_RISK = 0.04
MOST_SKIPS = 8  # in a row, after which the cells look for something that can be answered
# Labels kept back from the search, over those that one vote on each face should take.
SPARE, SPARE_WITH_A_GOAL = 2.0, 1.5
# Beyond one for each face. With fewer, the first votes of a batch would take much more of the risk
# than the rest, and wrong answers that arrive first would get those.
SPARE_VOTES = 6


class Guess(Protocol):
    """A cell that guesses where another will end, from answers of which some are wrong.

    Nothing is proven with it, so a poor one only costs labels.
    """

    @property
    def center(self) -> Array:
        """The likeliest normal."""

    @property
    def radius(self) -> float:
        """What the other's should be once the faces are confirmed."""

    def propose(self, request: Request) -> Sequence[Array]:
        """Directions to ask about once; none when that would tell no more."""

    def observe(self, direction: Array, label: bool, slack: float, sure: bool) -> None:
        """Take an answer. The other cell has had the sure ones just before."""

    def faces(self, request: Request) -> Sequence[Array]:
        """Directions to vote on, whose likely labels would narrow the other cell to the guess."""


class GuessingCell(Cell):
    """A cell that is searched for under `noise`. With any other, every cut is voted on."""

    @abstractmethod
    def guess(self, noise: float, rng: np.random.Generator) -> Guess:
        """What searches ahead of this cell."""


class SearchedCuts(Cuts):
    """The cells, with a guess for each if a search can help."""

    def __init__(
        self,
        version_space: VersionSpace,
        start: Callable[[Array], Cell],
        context: Context,
        density: PlaneBound,
    ) -> None:
        super().__init__(version_space, start, context)
        noise, sizes = context.noise, [factor.normal_size for factor in self.factors]
        self.guesses: list[Guess] = []
        able = [cell for cell in self.cells if isinstance(cell, GuessingCell)]
        are_votes_costly = noise * CUTS_PER_COORDINATE * sum(sizes) >= FEW_WRONG
        if are_votes_costly and len(able) == len(sizes) and not (self.finite or self.per_factor):
            rng = context.stream(NOISY_SEARCH)
            self.guesses = [cell.guess(noise, rng) for cell in able]
        self.has_begun = False
        """Whether any answer was taken without a vote."""
        self._density, self._diameter = density, context.settings.get("diameter")
        self._counts = [0] * len(sizes)  # of the answers that each guess has observed
        self._enough = [False] * len(sizes)
        self._halved = [(math.pi, 0)] * len(sizes)  # to which radius, and at which count
        capacity = 1 + noise * math.log2(noise) + (1 - noise) * math.log2(1 - noise)
        self._patience = [PATIENCE * size / max(capacity, 1e-9) for size in sizes]
        faces = 2 * sum(sizes)
        lead = math.ceil(math.log(USUAL_RISK / faces, noise / (1 - noise)))
        spare = SPARE if context.error is None and self._diameter is None else SPARE_WITH_A_GOAL
        self._labels_to_confirm = spare * faces * lead / (1 - 2 * noise)

    def n_answers(self, factor: int) -> int:
        return self._counts[factor]

    def progress(self, factor: int) -> tuple[int, ...]:
        return (self._counts[factor],)

    def best_cells(self) -> tuple[Cell, ...]:
        """A cell that proves nothing yet gives way to its guess's better center."""
        if not self.has_begun:
            return self.cells
        pairs = zip(self.cells, self.guesses, strict=True)
        return tuple(cell if cell.radius < math.pi else Ball(guess.center) for cell, guess in pairs)

    def _take_unvoted(self, answer: Answer) -> None:
        for factor in self.informed(answer):
            if answer.question.tag in (None, factor):
                self._observe(factor, answer, sure=False)

    def _cut(self, factor: int, answer: Answer) -> None:
        super()._cut(factor, answer)
        self._observe(factor, answer, sure=True)

    def _observe(self, factor: int, answer: Answer, sure: bool) -> None:
        self.guesses[factor].observe(*self._reading(factor, answer), sure)
        self._counts[factor] += 1
        self.has_begun |= not sure
        if (radius := self.guesses[factor].radius) < self._halved[factor][0] / 2:
            self._halved[factor] = radius, self._counts[factor]
        if sure or self._counts[factor] % self._density.stride == 0:
            self._enough[factor] = radius < math.pi and self._would_reach_goal(factor)

    def _would_reach_goal(self, factor: int) -> bool:
        """Whether the guess, once confirmed, would take no more than this factor's share."""
        error, guesses = self.context.error, cast("Sequence[Cell]", self.guesses)
        guess = guesses[factor]
        if self._diameter is not None and guess.diameter < self._diameter:
            return True
        if error is None:
            return False
        cells = tuple(g if g is guess else Ball(g.center, 0.0) for g in guesses)
        bound = self._density.bound(Certificate(self.manifold, cells, self.tolerance))
        return bound <= error / len(cells)

    def is_worth_it(self, turn: Turn) -> bool:
        """With few labels, voting on every cut gets further."""
        can_pay = self.has_begun or turn.left > 1.3 * self._labels_to_confirm
        return can_pay and turn.skips_in_a_row < MOST_SKIPS

    def from_guess(self, request: FactorRequest, turn: Turn) -> list[Question]:
        """Search until the guess is good enough, and then confirm its faces."""
        factor, guess = request.factor, self.guesses[request.factor]
        # Where no plane fits, a search would never end by itself.
        is_stalled = self._counts[factor] - self._halved[factor][1] > self._patience[factor]
        if not (self._enough[factor] or is_stalled) and turn.left > self._labels_to_confirm:
            search = list(
                filter(turn.is_new, request.questions(guess.propose(request), Role.SEARCH))
            )
            if search or any(q.role is Role.SEARCH and q.tag == factor for q in turn.pending):
                return search
        return list(filter(turn.is_new, request.questions(guess.faces(request))))


class SearchedPlanes(ProvenPlanes):
    _cuts: SearchedCuts

    def _cut_questions(self, turn: Turn) -> list[Question]:
        """The guesses' while they have any, and then the cells' own."""
        cuts = self._cuts
        if cuts.is_worth_it(turn):
            if questions := from_factors(
                cuts, turn, lambda request: cuts.from_guess(request, turn)
            ):
                return questions
            if turn.pending and any(cell.radius >= math.pi for cell in cuts.cells):
                return []  # the guesses only wait for answers
        return super()._cut_questions(turn)

    def vote(self, question: Question) -> Vote | None:
        # Until a search has begun, votes count as they do without one, or stored ones would reopen.
        if (vote := super().vote(question)) and self._cuts.has_begun:
            size = sum(factor.normal_size for factor in self._cuts.factors)
            return vote._replace(among=2 * size + SPARE_VOTES)
        return vote
