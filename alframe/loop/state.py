"""Where a run stands, and what it asks next. Reading it changes nothing."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from alframe.geometry import Array
from alframe.interfaces import Context, Question, Role, Turn
from alframe.loop.check import Check
from alframe.loop.checks import Checks, is_checked
from alframe.loop.evidence import RECENT, Evidence
from alframe.loop.gauge import Gauge
from alframe.loop.ledger import Entry, Ledger
from alframe.loop.setup import Setup

MAX_SKIPS_IN_A_ROW = 200
AUDIT_SHARE = 5  # with max_labels as the only stop, the audit may take one label in this many


class State:
    def __init__(self, setup: Setup, context: Context, ledger: Ledger) -> None:
        self.setup, self.ledger = setup, ledger
        self.evidence = evidence = Evidence(setup, context, ledger.entries, ledger.changed_at)
        checked = is_checked(evidence)
        self.gauge = Gauge(evidence, ledger.entries)
        self.checks = Checks(evidence, ledger) if checked else None
        limit = setup.settings.max_labels
        self._limit = math.inf if limit is None else limit
        self._reserve = 0
        if not setup.settings.has_goal:
            self._reserve = min(setup.audit, (limit or 0) // AUDIT_SHARE)

    def add(self, entry: Entry) -> tuple[float | None, float | None]:
        """Take the ledger's newest entry. Gives the bound and the estimate, if they were read."""
        self.evidence.add(entry)
        bound, estimate = self.gauge.update(entry)
        if self.checks:
            self.checks.advance()
            bound = self.bound if self.check else bound
        return bound, estimate

    @property
    def labels_left(self) -> float:
        return self._limit - self.evidence.n_labels

    @property
    def check(self) -> Check | None:
        return self.checks.current if self.checks else None

    @property
    def bound(self) -> float | None:
        """The better of the latest proven bound and the check's."""
        proven, checked = self.gauge.bound, self.check.bound if self.check else 1.0
        return checked if checked < (1 if proven is None else proven) else proven

    @property
    def reached(self) -> bool:
        return self.gauge.reached or bool((check := self.check) and check.passed)

    @property
    def trouble(self) -> str | None:
        """Why asking on would be of no use, whatever the version space could propose."""
        evidence = self.evidence
        if evidence.declined_in_a_row >= MAX_SKIPS_IN_A_ROW:
            moved = ", or answered at another point, which no vote can use" * bool(evidence.votes)
            return f"{MAX_SKIPS_IN_A_ROW} questions in a row were skipped{moved}."
        if evidence.repeats and sum(evidence.repeats) > RECENT // 2:
            return (
                "the points that are tested differ from those asked, and tell nothing new. If the "
                "bench can only set certain values, give each parameter that step and resume."
            )
        return self.checks.hopeless if self.checks else None

    def questions(self, count: int) -> list[Question]:
        """Up to `count` that can be answered in any order, beside those that are open."""
        evidence, waiting = self.evidence, list(self.ledger.open.values())
        left = self._limit - evidence.n_labels - len(waiting)
        count = count if count <= left else int(left)
        if count <= 0 or evidence.conflict or evidence.declined_in_a_row >= MAX_SKIPS_IN_A_ROW:
            return []
        if evidence.votes and (repeats := self._repeats(waiting)):
            return repeats[:count]
        if evidence.hypotheses.searching:
            return self._lessons(count, waiting)
        auditing = bool(waiting) and any(question.role is Role.AUDIT for question in waiting)
        learning = not (self.gauge.reached or auditing or self.trouble)
        if learning and self.checks and (check := self.checks.current):
            if check.running:
                return check.questions(count, waiting)
            learning = not check.passed
        room = count if count <= left - self._reserve else int(left - self._reserve)
        if learning and room > 0 and (lessons := self._lessons(room, waiting)):
            return lessons
        if waiting and not auditing:
            return []
        audit = self._audit(
            min(count, self.setup.audit - evidence.n_audits - len(waiting)), waiting
        )
        if learning and left <= self._reserve and not (audit or waiting or evidence.n_audits):
            return [] if evidence.refutation else self._lessons(count, waiting)  # nothing is proven
        return audit

    def _lessons(self, count: int, waiting: Sequence[Question]) -> list[Question]:
        turn = self.evidence.turn(count, waiting)
        turn.left = self._limit - self.evidence.n_labels - len(waiting) - self._reserve
        return _new(self.evidence.hypotheses.propose(turn), turn, Role.CUT)

    def _audit(self, count: int, waiting: Sequence[Question]) -> list[Question]:
        evidence, questions = self.evidence, list[Question]()
        while len(questions) < count and not evidence.refutation:
            turn = evidence.turn(count - len(questions), [*waiting, *questions])
            points = evidence.hypotheses.challenges(turn, evidence.n_audits + len(turn.pending))
            if not (more := _new(points, turn, Role.AUDIT)):
                break
            questions += more
        return questions

    def _repeats(self, waiting: Sequence[Question]) -> list[Question]:
        """The votes that are still open."""
        assert self.evidence.votes
        busy, can_ask = {question.key for question in waiting}, self.setup.manifold.can_ask
        questions = (tally.question for tally in self.evidence.votes.open.values())
        return [q for q in questions if q.key not in busy and can_ask(q.point)]


def _new(wanted: Iterable[Array | Question], turn: Turn, role: Role) -> list[Question]:
    chosen: dict[bytes, Question] = {}
    for each in wanted:
        question = each if isinstance(each, Question) else Question(np.array(each, float), role)
        if turn.is_new(question):
            chosen.setdefault(question.key, question)
            if len(chosen) == turn.count:
                break
    return list(chosen.values())
