"""The questions of a run with a `design`, whatever its version space."""

from __future__ import annotations

import numpy as np

from alframe import registry
from alframe.analysis.design.objective import fit_objective, require_measured
from alframe.analysis.design.questions import Aim, first_points
from alframe.analysis.design.units import Units
from alframe.interfaces import Question, Role, Turn
from alframe.interfaces.context import DESIGN
from alframe.interfaces.roles import Roles
from alframe.loop.run import Run
from alframe.loop.setup import ASSUMES_NOTHING

EXPLORING = 4  # from yes and no alone, one question in this many is the version space's own


def require_objective(run: Run) -> None:
    if goal := run.setup.goal:
        told = [answer for answer in run.evidence.observed if answer.id is not None]
        require_measured(Roles(run.setup.manifold), goal, told, bool(run.setup.spec))


def aimed(run: Run, turn: Turn) -> list[Question]:
    """Empty where the version space's own questions serve better."""
    setup, evidence, goal = run.setup, run.evidence, run.setup.goal
    if not goal:
        return []
    require_objective(run)
    manifold, roles, answers = setup.manifold, Roles(setup.manifold), evidence.observed
    first, asked = (
        first_points(roles, evidence.context.stream(DESIGN)),
        len(answers) + len(turn.pending),
    )
    if asked < len(first):
        return turn.new_among((x for x in first if manifold.can_ask(x)), Role.CUT)[
            : len(first) - asked
        ]
    has_numbers = evidence.counts.has_numbers and setup.spec
    is_lost = len(evidence.labels_seen) < 2 and not has_numbers
    if not answers or is_lost or (not has_numbers and asked % EXPLORING == 0):
        return []
    if has_numbers and (repeat := _repeat(run, turn)):
        return repeat
    rule, points = evidence.hypotheses.rule, np.array([answer.point for answer in answers])
    units = Units(roles, rule, evidence.attempts.unanswered.rule)
    objective = fit_objective(roles, goal, answers, registry.version_space(ASSUMES_NOTHING))
    if goal.measurement and not objective:
        return []
    aim = Aim(units, goal, goal.risk(setup.settings.plain), objective, points, turn)
    return turn.new_among(aim.points(), Role.CUT)


def _repeat(run: Run, turn: Turn) -> list[Question]:
    """One question is asked twice, so that answers which scatter are noticed."""
    evidence = run.evidence
    roles = [question.role for question in (*run.ledger.questions, *turn.pending)]
    told = [answer for answer in evidence.observed if answer.id is not None and answer.measurements]
    if Role.REPEAT in roles or not (told and evidence.answers_are_final) or evidence.prover:
        return []
    nearest = min(told, key=lambda answer: np.abs(answer.margins(run.setup.spec)).min())
    return turn.new_among([Question(nearest.point, Role.REPEAT)], Role.REPEAT)
