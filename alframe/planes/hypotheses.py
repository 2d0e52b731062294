"""Cells behind the seam."""

from __future__ import annotations

import copy
from collections.abc import Callable, Sequence

import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces import (
    Answer,
    Context,
    Hypotheses,
    Question,
    Reach,
    Role,
    Strategy,
    Turn,
    Vote,
)
from alframe.planes.audit import Audit
from alframe.planes.cell import Cell
from alframe.planes.certificate import Certificate
from alframe.planes.cuts import Cuts
from alframe.planes.normals import Normals
from alframe.planes.proof import PlaneProof
from alframe.planes.proposals import cut_questions, search_question
from alframe.planes.scouting import CUTS_PER_COORDINATE
from alframe.planes.suspects import likeliest_wrong

# Beyond one for each face. With fewer, the first votes of a batch would take much more of the risk
# than the rest, and wrong answers that arrive first would get those.
SPARE_VOTES = 6


class Planes(Hypotheses):
    def __init__(
        self, strategy: Strategy, start: Callable[[Array], Cell], context: Context
    ) -> None:
        super().__init__(context)
        self._cuts = cuts = Cuts(strategy, start, context)
        self._proves = strategy.guaranteed
        self._assumptions = _assumptions(cuts)
        self._audit: Audit | None = None
        self._whole: list[Answer] = []  # for an estimate, the answers about whole points
        self.checked = not strategy.guaranteed
        self.stride = max(cell.stride for cell in cuts.cells)
        self.unused, self.revision, self.searching = cuts.unused, 0, cuts.and_of_factors

    def observe(self, answer: Answer) -> None:
        cuts = self._cuts
        cuts.add(answer)
        if not self._proves and answer.question.part is None:
            self._whole.append(answer)
        self.revision, self.conflict = cuts.count, cuts.conflict
        self.searching = cuts.and_of_factors and cuts.positive is None

    def propose(self, turn: Turn) -> Sequence[Question]:
        cuts = self._cuts
        if cuts.hints and (cuts.strategy.takes_any_point or cuts.and_of_factors):
            hints = [Question(point) for point in cuts.hints.values() if turn.is_new(point)]
            if hints:
                return hints
        if not self.searching:
            return cut_questions(cuts, turn)
        first = self._searched(turn) + len(turn.pending)
        guesses = (search_question(cuts, attempt) for attempt in range(first, self.context.search))
        new = filter(turn.is_new, guesses)
        return [guess for _, guess in zip(range(turn.count), new, strict=False)]

    def _searched(self, turn: Turn) -> int:
        return self._cuts.n_searched + sum(q.role is Role.SEARCH for q in turn.skipped)

    @property
    def rule(self) -> Normals:
        cells = self._cuts.best_cells()
        estimates = () if self._proves else copy.deepcopy(cells)
        return Normals.checked(self.context.manifold, [cell.center for cell in cells], estimates)

    @property
    def estimated_error(self) -> float | None:
        """A cell expects some wrong answers anywhere. That counts as far as answers bear it out."""
        rule, manifold = self.rule, self.context.manifold
        if not (rule.has_probabilities and self._whole):
            return super().estimated_error
        doubts = by_blocks(lambda x: rule.probabilities(manifold, x).min(1), self.context.probes)
        predicted = rule.labels(manifold, np.array([answer.point for answer in self._whole]))
        contradicted = np.mean(predicted != [answer.label for answer in self._whole])
        return float(doubts.mean() - max(doubts.min() - contradicted, 0))

    @property
    def certificate(self) -> Certificate:
        return self._cuts.certificate()

    @property
    def proof(self) -> PlaneProof | None:
        return PlaneProof(self._cuts.certificate(), self._assumptions) if self._proves else None

    @property
    def narrow_enough(self) -> bool:
        goal = self.context.diameter
        return goal is not None and all(cell.diameter < goal for cell in self.certificate.cells)

    def challenges(self, turn: Turn, done: int) -> Sequence[Array]:
        if self._audit is None or self._audit.count != self._cuts.count:
            self._audit = Audit(self._cuts)
        point = self._audit.point(turn, done)
        return [] if point is None else [point]

    def suspects(self, answers: Sequence[Answer], conflict: Sequence[Answer]) -> Sequence[Answer]:
        blamed = likeliest_wrong(self._cuts, answers, conflict) if conflict else ()
        return super().suspects(answers, blamed)

    def vote(self, question: Question) -> Vote | None:
        cuts = self._cuts
        if cuts.is_scouted(question):
            return None
        size = sum(factor.normal_size for factor in cuts.factors)
        # Journals without scouted answers must count as they always did, or votes would reopen.
        is_confirming = cuts.scouting and cuts.scouting.begun
        among = 2 * size + SPARE_VOTES if is_confirming else CUTS_PER_COORDINATE * size
        return Vote(among, False if question.role is Role.SEARCH else None)

    def why_refuted(self) -> str:
        return (
            "the answers fit no classifier of this family. Likely causes: the boundary is curved "
            "or has several faces; an answer was wrong (set noise, if wrong answers come at "
            "random); or answers are imprecise near the boundary (set tolerance)."
        )

    def why_stuck(self, turn: Turn) -> str:
        cuts, reach = self._cuts, self.context.manifold.reach
        if self.searching:
            return (
                f"no positive point was found in {self._searched(turn)} tries, and a product "
                "cannot be learned without one. Give one in examples, or raise search and "
                "max_labels."
            )
        if cuts.positive_is_doubtful():
            return (
                "the positive point may lie within the tolerance of a boundary, so no answer "
                "built on it can be trusted. Give a point well inside the positive region as the "
                "first example."
            )
        if reach is Reach.FINITE or (cuts.one_sided and reach is Reach.REGION):
            return super().why_stuck(turn)
        causes = ["the tolerance" if cuts.tolerance else "float64 rounding"]
        if reach is Reach.REGION:
            causes.append("the limits and steps of what can be asked")
        if turn.skipped:
            causes.append("the skipped questions")
        return f"no question can narrow the result further, given {' and '.join(causes)}."


def _assumptions(cuts: Cuts) -> tuple[str, ...]:
    context = cuts.context
    slack = f"{max(cuts.slacks):.0e} rad (float64 rounding)"
    if context.tolerance:
        slack = f"{context.tolerance:g} rad"
    assumptions = ["the true boundary is one of this manifold's classifiers"]
    if context.noise:
        assumptions.append(f"within {slack} of the boundary, answers may be anything")
    else:
        assumptions.append(f"every answer is right, except within {slack} of the boundary")
    if context.tolerance and cuts.and_of_factors:
        assumptions.append("at most one part of the first positive point is within the tolerance")
    return tuple(assumptions)
