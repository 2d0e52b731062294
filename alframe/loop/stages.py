"""What a run asks next."""

from __future__ import annotations

from alframe.interfaces import Question, Role
from alframe.loop import shared_noise, stops
from alframe.loop.aiming import aimed
from alframe.loop.audit import audit_questions
from alframe.loop.run import Run

Questions = list[Question] | None  # None lets the next stage ask; an empty list waits for answers


def next_questions(run: Run, count: int) -> list[Question]:
    """Up to `count` questions that can be answered in any order, beside those that are open."""
    count = int(min(count, run.unspent))
    if count <= 0 or stops.stop_asking(run):
        return []
    is_learning = not (stops.stop_learning(run) or run.is_auditing)
    for stage in LEARNING if is_learning else FINISHING:
        if (questions := stage(run, count)) is not None:
            return questions
    return []


def vote(run: Run, count: int) -> Questions:
    """Under `noise`, ask a question again until one answer leads by enough."""
    if not (votes := run.evidence.votes):
        return None
    busy, can_ask = {question.key for question in run.pending}, run.setup.manifold.can_ask
    return [q for q in votes.unsettled if q.key not in busy and can_ask(q.point)][:count] or None


def search(run: Run, count: int) -> Questions:
    """Find what the version space needs before it can learn."""
    return _proposed(run, count) if run.evidence.is_searching else None


def retry(run: Run, count: int) -> Questions:
    """Ask again where the oracle crashed, which tells bad luck from a bad place, or retreat."""
    if not _may_follow_up(run):
        return None
    is_over = stops.stop_learning(run) or run.is_auditing or run.unspent <= run.reserve
    turn = run.evidence.turn(1, run.pending)
    attempts = run.evidence.attempts
    question = attempts.retry(turn, [Role.AUDIT] if is_over else list(Role))
    question = question or (None if is_over else attempts.retreat(turn))
    return [question] if question else None


def test(run: Run, count: int) -> Questions:
    """Ask at random points, for a bound that holds with a confidence."""
    return run.test.questions(count, run.pending) if run.test and run.test.is_running else None


def follow_up(run: Run, count: int) -> Questions:
    """Find how far the points without an answer reach."""
    evidence, setup = run.evidence, run.setup
    if not (_may_follow_up(run) and setup.manifold.box_axes and len(setup.classes) <= 2):
        return None
    if run.unspent <= run.reserve:
        return None
    turn, attempts = evidence.turn(1, run.pending), evidence.attempts
    question = attempts.probe(turn, lambda: evidence.hypotheses.rule)
    return [question] if question else None


def learn(run: Run, count: int) -> Questions:
    """Ask what the version space proposes, but keep some labels for the audit."""
    count = int(min(count, run.unspent - run.reserve))
    return (_proposed(run, count) or None) if count > 0 else None


def audit(run: Run, count: int) -> Questions:
    """Ask at proven points, where a false assumption would show."""
    evidence, pending, questions = run.evidence, run.pending, list[Question]()
    if pending and not run.is_auditing:
        return []
    count = min(count, run.setup.audit - evidence.n_audits - len(pending))
    while evidence.prover and len(questions) < count and not evidence.refutation:
        turn = evidence.turn(count - len(questions), [*pending, *questions])
        if not (more := audit_questions(evidence, turn)):
            break
        questions += more
    return questions or None


def use_reserve(run: Run, count: int) -> Questions:
    """Where nothing is proven that could be audited, learn with the audit's labels too."""
    is_spare = run.unspent <= run.reserve and not (run.evidence.n_audits or run.evidence.refutation)
    return _proposed(run, count) if is_spare else None


LEARNING = (vote, search, retry, test, follow_up, learn, audit, use_reserve)
FINISHING = (vote, search, retry, audit)


def _may_follow_up(run: Run) -> bool:
    evidence = run.evidence
    return bool(evidence.skipped and run.setup.version_space.takes_any_point and not evidence.votes)


def _proposed(run: Run, count: int) -> list[Question]:
    turn = run.evidence.turn(count, run.pending, run.unspent - run.reserve)
    own = shared_noise.probe(run, turn) or aimed(run, turn)
    return own or turn.new_among(run.evidence.hypotheses.propose(turn), Role.CUT)
