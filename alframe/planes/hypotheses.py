"""The hypotheses of a run with planes: a cell for each factor."""

from __future__ import annotations

import copy
from collections.abc import Sequence

import numpy as np

from alframe.errors import ArgumentError
from alframe.geometry import Array, by_blocks
from alframe.interfaces import (
    Answer,
    Certificate,
    Hypotheses,
    PlaneBound,
    Proving,
    Question,
    Reach,
    Role,
    Turn,
    Vote,
)
from alframe.planes.audit import Audit
from alframe.planes.cuts import Cuts
from alframe.planes.normals import Normals
from alframe.planes.proof import PlaneProof
from alframe.planes.proposals import FactorRequest, from_factors, search_question
from alframe.planes.suspects import likeliest_wrong

CUTS_PER_COORDINATE = 12  # about what a run needs
SEARCH_TRIES = 4096  # for a product's positive point


class Planes(Hypotheses):
    """A cell for each factor. On a product, the search for a positive point comes first."""

    def __init__(self, cuts: Cuts) -> None:
        super().__init__(cuts.context)
        self._cuts = cuts

    def observe(self, answer: Answer) -> bool:
        before = self._cuts.count
        self._cuts.add(answer)
        return self._cuts.count > before

    @property
    def is_searching(self) -> bool:
        return self._cuts.and_of_factors and self._cuts.positive is None

    @property
    def certificate(self) -> Certificate:
        """It changes with every answer."""
        return self._cuts.certificate()

    def propose(self, turn: Turn) -> Sequence[Question]:
        cuts = self._cuts
        if cuts.hints and (cuts.version_space.takes_any_point or cuts.and_of_factors):
            hints = [Question(point) for point in cuts.hints.values() if turn.is_new(point)]
            if hints:
                return hints
        if not self.is_searching:
            return self._cut_questions(turn)
        first = self._searched(turn) + len(turn.pending)
        tries = self.context.settings.get("search", SEARCH_TRIES)
        guesses = (search_question(cuts, attempt) for attempt in range(first, tries))
        new = filter(turn.is_new, guesses)
        return [guess for _, guess in zip(range(turn.count), new, strict=False)]

    def _cut_questions(self, turn: Turn) -> list[Question]:
        return from_factors(self._cuts, turn, FactorRequest.from_cell)

    def _searched(self, turn: Turn) -> int:
        return self._cuts.n_searched + sum(q.role is Role.SEARCH for q in turn.skipped)

    def why_stuck(self, turn: Turn) -> str:
        cuts, reach = self._cuts, self.context.manifold.reach
        if self.is_searching:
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


class EstimatedPlanes(Planes):
    def __init__(self, cuts: Cuts) -> None:
        super().__init__(cuts)
        self._whole: list[Answer] = []  # the answers about whole points

    def observe(self, answer: Answer) -> bool:
        if answer.question.part is None:
            self._whole.append(answer)
        return super().observe(answer)

    @property
    def rule(self) -> Normals:
        cells = copy.deepcopy(self._cuts.cells)
        return Normals.of(self.context.manifold, [cell.center for cell in cells], cells)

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


class ProvenPlanes(Planes, Proving):
    converges = True

    def __init__(self, cuts: Cuts, density: PlaneBound) -> None:
        super().__init__(cuts)
        self._assumptions = _assumptions(cuts)
        self._audit: Audit | None = None
        self._diameter = cuts.context.settings.get("diameter")
        self.conflict = cuts.conflict
        self.stride = max(density.stride, *(cell.stride for cell in cuts.cells))

    @property
    def rule(self) -> Normals:
        return Normals.of(self.context.manifold, self._cuts.normals().normals)

    @property
    def proof(self) -> PlaneProof:
        return PlaneProof(self._cuts.certificate(), self._assumptions)

    @property
    def estimated_error(self) -> None:
        return None

    @property
    def meets_own_goal(self) -> bool:
        goal = self._diameter
        return goal is not None and all(cell.diameter < goal for cell in self.certificate.cells)

    def contradiction(self) -> Sequence[Answer]:
        """An answer that no cell could use, and that goes against what is proven by now."""
        if not (unused := self._cuts.unused):
            return ()
        verdicts = by_blocks(self.proof.verdicts, np.array([answer.point for answer in unused]))
        pairs = zip(unused, verdicts.tolist(), strict=True)
        return [answer for answer, verdict in pairs if verdict == (not answer.label)][:1]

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
        if cuts.is_unvoted(question):
            return None
        size = sum(factor.normal_size for factor in cuts.factors)
        among = CUTS_PER_COORDINATE * size
        return Vote(among, False if question.role is Role.SEARCH else None)

    def why_refuted(self) -> str:
        return (
            "the answers fit no classifier of this family. Likely causes: the boundary is curved "
            "or has several faces; an answer was wrong (set noise, if wrong answers come at "
            "random); or answers are imprecise near the boundary (set tolerance)."
        )


def certificate_of(hypotheses: Hypotheses) -> Certificate:
    """For experiments, the cells of a run with planes as they stand."""
    if not isinstance(hypotheses, Planes):
        raise ArgumentError("only a version space for planes has a certificate")
    return hypotheses.certificate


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
