"""The questions that try to refute a proof: at proven points, and again at answered ones."""

from __future__ import annotations

import numpy as np

from alframe.interfaces import Answer, Question, Role, Turn
from alframe.loop.evidence import Evidence

REPEAT_ONE_IN = 6  # of the audit's questions
FEWEST_FOR_A_REPEAT = 3
LATEST = 200  # answers, among which those nearest to the boundary are sought


def audit_questions(evidence: Evidence, turn: Turn) -> list[Question]:
    """The repeats are spread out, so that an audit that a budget cuts short has both kinds."""
    assert evidence.prover
    context, size = evidence.context, evidence.setup.audit
    done = evidence.n_audits + len(turn.pending)
    expects_the_same = not (context.noise or context.tolerance) and size >= FEWEST_FOR_A_REPEAT
    n_repeats = max(size // REPEAT_ONE_IN, 1) * expects_the_same
    lap, place = divmod(done, REPEAT_ONE_IN)
    if place == 1 and lap < n_repeats and (answer := _nearest(evidence, turn, lap)):
        return [Question(answer.point, Role.AUDIT)]
    points = evidence.prover.challenges(turn, done - min(lap + (place > 1), n_repeats))
    return turn.new_among(points, Role.AUDIT)[:1]


def _nearest(evidence: Evidence, turn: Turn, number: int) -> Answer | None:
    """An answer near the boundary, where scatter shows best. Yes and no take turns."""
    manifold, busy = evidence.context.manifold, {q.key for q in (*turn.pending, *turn.skipped)}
    busy |= {a.question.key for a in evidence.observed if a.question.role is Role.AUDIT}
    usable = [
        answer
        for answer in evidence.observed[-LATEST:]
        if answer.id is not None and answer.question.part is None
        if answer.question.key not in busy and manifold.can_ask(answer.point)
    ]
    if not (usable := [answer for answer in usable if answer.label != number % 2] or usable):
        return None
    scores = evidence.hypotheses.rule.scores(manifold, np.array([a.point for a in usable]))
    return usable[int(np.abs(scores).argmin())]
