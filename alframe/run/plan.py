"""What to ask next, and why a run has ended."""

from __future__ import annotations

import math
from collections.abc import Sequence

from alframe import registry
from alframe.interfaces import Reach
from alframe.run.audit import audit_question
from alframe.run.evidence import Evidence
from alframe.run.ledger import Question, Role
from alframe.run.proposals import cut_questions, search_question

MAX_SKIPS_IN_A_ROW = 200
AUDIT_SHARE = 5  # with max_labels as the only stop, the audit may take one label in this many


def labels_left(evidence: Evidence) -> float:
    limit = evidence.setup.settings.max_labels
    return math.inf if limit is None else limit - evidence.n_labels


def next_questions(
    evidence: Evidence, count: int, waiting: Sequence[Question], reached: bool, seed: int
) -> list[Question]:
    """Up to `count` questions that can be answered in any order, beside those `waiting`."""
    left = labels_left(evidence) - len(waiting)
    count = int(min(count, left))
    if count <= 0 or evidence.conflict or evidence.skips_in_a_row >= MAX_SKIPS_IN_A_ROW:
        return []
    if evidence.votes and (repeats := _repeats(evidence, waiting)):
        return repeats[:count]
    setup, settings = evidence.setup, evidence.setup.settings
    if lacks_positive(evidence):
        first = evidence.n_searched + len(waiting)
        attempts = range(first, min(first + count, settings.search))
        return [search_question(evidence, attempt, seed) for attempt in attempts]
    audit = settings.audit if setup.version_space.guaranteed else 0
    reserve = 0 if settings.has_goal else min(audit, (settings.max_labels or 0) // AUDIT_SHARE)
    auditing = any(question.role is Role.AUDIT for question in waiting)
    room = 0 if reached or auditing else int(min(count, left - reserve))
    if room > 0 and (cuts := cut_questions(evidence, room, waiting, seed)):
        return cuts
    if waiting and not auditing:
        return []
    questions = _audit(
        evidence, min(count, audit - len(evidence.audits) - len(waiting)), waiting, seed
    )
    if not (questions or waiting or reached or evidence.audits) and left <= reserve:
        return cut_questions(evidence, count, waiting, seed)  # nothing is proven yet to audit
    return questions


def _audit(
    evidence: Evidence, count: int, waiting: Sequence[Question], seed: int
) -> list[Question]:
    evidence.check(evidence.unused)
    questions: list[Question] = []
    while not evidence.conflict and len(questions) < count:
        if (question := audit_question(evidence, [*waiting, *questions], seed)) is None:
            break
        questions.append(question)
    return questions


def _repeats(evidence: Evidence, waiting: Sequence[Question]) -> list[Question]:
    """The votes still open, then the examples that must be voted on before they are trusted."""
    assert evidence.votes
    questions = [tally.question for tally in evidence.votes.open.values()]
    if evidence.setup.version_space.takes_any_point or evidence.and_of_factors:
        hints = (Question(Role.CUT, point) for point in evidence.hints.values())
        questions += [hint for hint in hints if evidence.signature(hint) not in evidence.seen]
    questions = [q for q in questions if evidence.setup.manifold.can_ask(q.point)]
    unique = {evidence.signature(question): question for question in reversed(questions)}
    busy = {evidence.signature(question) for question in waiting}
    return [question for key, question in reversed(unique.items()) if key not in busy]


def lacks_positive(evidence: Evidence) -> bool:
    return evidence.and_of_factors and evidence.positive is None


def why_refuted(evidence: Evidence) -> str:
    classes = registry.installed().of_kind("version-space")
    tolerant = [n for n, kind in classes.items() if kind.takes_any_point and not kind.guaranteed]
    fallback = (
        f" For an estimate from the same family, with no bound, go on with the version space "
        f"{tolerant[0]!r} and a max_labels, from the same journal (whose answers count towards "
        "it) or with these answers as examples."
        if tolerant
        else ""
    )
    return (
        "the answers fit no classifier of this family. Likely causes: the boundary is curved, "
        "or is several limits at once (use a product); "
        "an answer was wrong (set noise, if wrong answers come at random); or answers are "
        f"imprecise near the boundary (set tolerance).{fallback}"
    )


def remark(evidence: Evidence) -> str:
    """What a reader must know whatever the status."""
    if (label := evidence.only_label()) is None or lacks_positive(evidence):
        return ""
    return (
        f" So far every answer was {'yes' if label else 'no'}, so no boundary was found. If you "
        f"know a point that gives {'no' if label else 'yes'}, give it in examples."
    )


def why_out_of_budget(evidence: Evidence) -> str:
    if lacks_positive(evidence):
        return (
            f"no positive point was found in {evidence.n_searched} tries, and a product cannot be "
            "learned without one. Give one in examples, or raise search and max_labels."
        )
    return "max_labels is spent."


def why_stuck(evidence: Evidence) -> str:
    if evidence.skips_in_a_row >= MAX_SKIPS_IN_A_ROW:
        moved = ", or answered at another point, which no vote can use" if evidence.votes else ""
        return f"{MAX_SKIPS_IN_A_ROW} questions in a row were skipped{moved}."
    if evidence.positive_is_doubtful():
        return (
            "the positive point may lie within the tolerance of a boundary, so no answer built on "
            "it can be trusted. Give a point well inside the positive region as the first example."
        )
    if evidence.only_label() is not None and evidence.setup.manifold.reach is not Reach.ANYWHERE:
        return "no question is left that could tell more."
    if evidence.setup.manifold.reach is Reach.FINITE:
        return "no row is left that could tell more."
    causes = ["the tolerance" if evidence.tolerance else "float64 rounding"]
    if evidence.setup.manifold.reach is Reach.REGION:
        causes.append("the limits and steps of what can be asked")
    if any(evidence.skipped):
        causes.append("the skipped questions")
    return f"no question can narrow the result further, given {' and '.join(causes)}."
