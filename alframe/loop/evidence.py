"""What the answers imply. Replaying the same answers always gives the same state."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from alframe.interfaces import Answer, Context, Proving, Question, Role, Turn
from alframe.interfaces.rule import UNDECIDED
from alframe.interfaces.spec import is_missing
from alframe.loop.attempts import Attempts
from alframe.loop.counts import Counts
from alframe.loop.ledger import Entry, Ledger
from alframe.loop.setup import Setup
from alframe.loop.votes import Votes


class Evidence:
    """Passes each answer to the hypotheses, once any vote on it has ended."""

    def __init__(
        self, setup: Setup, context: Context, ledger: Ledger, entries: Iterable[Entry]
    ) -> None:
        self.setup, self.context = setup, context
        self.hypotheses = hypotheses = setup.version_space.begin(setup.manifold, context)
        self.prover = hypotheses if isinstance(hypotheses, Proving) else None
        self.converges = self.prover is not None and self.prover.converges
        self.risk = 1 - setup.settings.confidence
        """What the votes may spend, and the sample tests too."""
        self.votes = None
        if context.noise and self.prover:
            self.risk /= 1 if self.converges and context.failure_below is None else 2
            self.votes = Votes(self.prover, context.noise, self.risk)
        self.counts = Counts(context.spec, bool(self.votes), ledger.changed_at)
        self.observed: list[Answer] = []
        self.labels_seen: set[int] = set()
        self.known: dict[bytes, Answer] = {}
        """The sure answers, by their question's key."""
        self.closed: set[bytes] = set()
        """Questions that are answered or skipped."""
        self.outdated: set[bytes] = set()
        """Those that only an earlier version of the oracle has seen."""
        self.skipped: list[Question] = []
        self.attempts = Attempts(setup, context, ledger)
        self.n_changes = 0
        """How many answers have changed the hypotheses."""
        self.n_audits = self.n_audited = 0  # since the latest change: asked, and proven too
        self._oracle_changed_at = ledger.oracle_changed_at
        self._conflict: Sequence[Answer] = ()
        self._contradiction: Sequence[Answer] | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        question = entry.question
        self.counts.add(entry, question.key in self.closed)
        self.attempts.add(entry)
        if entry.asked:
            self._set_aside(entry.asked)
        elif self.skipped and question.key in self.closed:  # it crashed, and has now been answered
            self.skipped = [each for each in self.skipped if each.key != question.key]
        if not entry.skipped:
            proven = self._proven_label(question) if question.role is Role.AUDIT else None
            sure = self.votes.settle(entry, proven) if self.votes else not self.context.noise
            if sure is not None:
                self._observe(self._as_answer(entry, sure), proven)
        if self._oracle_changed_at >= 0:
            self._note_age(entry)

    def _set_aside(self, question: Question) -> None:
        """It was skipped, or answered at another point."""
        self.closed.add(question.key)
        self.skipped.append(question)
        if self.votes:
            self.votes.abandon(question)

    def _note_age(self, entry: Entry) -> None:
        """A changed oracle earns its audit and its sample tests afresh."""
        if entry.position < self._oracle_changed_at:
            self.outdated.add(entry.question.key)
            self.n_audits = self.n_audited = 0
        elif entry.question.key in self.outdated:
            self.outdated.remove(entry.question.key)
            if not (entry.skipped or self.context.noise):
                self.known[entry.question.key] = entry

    def _as_answer(self, entry: Entry, sure: bool) -> Answer:
        """As the hypotheses get it: a run that lacks a limited measurement has no numbers."""
        numbers, spec = entry.measurements, self.context.spec
        if sure and not numbers:
            return entry
        if not (numbers and spec) or any(is_missing(numbers[limit.name]) for limit in spec):
            numbers = None
        return Answer(entry.question, entry.label, sure, numbers, entry.id)

    def _proven_label(self, question: Question) -> bool | None:
        verdict = self.prover.proof.verdicts(question.point[None])[0] if self.prover else UNDECIDED
        return None if verdict == UNDECIDED else bool(verdict)

    def _observe(self, answer: Answer, proven: bool | None) -> None:
        question = answer.question
        self.observed.append(answer)
        if not (self.votes and self.votes.may_come_again(answer)):
            self.closed.add(question.key)
        if question.part is None and (answer.sure or not self.prover):
            self.labels_seen.add(answer.label)
        if answer.sure:
            self._compare(answer, proven)
        has_changed = self.hypotheses.observe(answer) is not False
        self._contradiction = None
        if question.role is Role.AUDIT:
            self.n_audits += 1
            self.n_audited += proven is not None
        elif has_changed:
            self.n_changes += 1
            self.n_audits = self.n_audited = 0

    def _compare(self, answer: Answer, proven: bool | None) -> None:
        """With an earlier answer at its point, and with the label that was proven there."""
        earlier = self.known.setdefault(answer.question.key, answer)
        if earlier is not answer and not self.context.tolerance and self._differ(earlier, answer):
            self._conflict = self._conflict or (earlier, answer)
        if proven is not None and proven != answer.label:
            self._conflict = self._conflict or (answer,)

    def _differ(self, first: Answer, second: Answer) -> bool:
        """In their labels, or in numbers that scatter by enough to have changed the label."""
        spec = self.context.spec
        allowed = np.fmax(np.abs(first.margins(spec)) / 5, [1e-9 * abs(x.value) for x in spec])
        return first.label != second.label or first.differs(second, spec, allowed)

    @property
    def answers_are_final(self) -> bool:
        """Whether a point that has its answer would get the same one again."""
        return bool(self.votes) or not (self.context.noise or self.hypotheses.scatters)

    @property
    def is_searching(self) -> bool:
        return self.hypotheses.is_searching

    @property
    def conflict(self) -> Sequence[Answer]:
        """The answers that refuted the run as they came."""
        if not self.prover:
            return ()
        return (
            self._conflict if len(self._conflict) == 2 else self.prover.conflict or self._conflict
        )

    @property
    def refutation(self) -> Sequence[Answer]:
        """The conflict, or else what a thorough search for one finds."""
        if self.conflict or not self.prover:
            return self.conflict
        if self._contradiction is None:
            self._contradiction = self.prover.contradiction()
        return self._contradiction

    def turn(self, count: int, pending: Sequence[Question], left: float = math.inf) -> Turn:
        counts, seed = self.counts, self.context.seed
        skips = self.skipped, counts.skips_in_a_row
        return Turn(count, pending, *skips, self.closed, seed, counts.entries, left)
