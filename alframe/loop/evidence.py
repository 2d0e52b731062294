"""What the answers imply. Replaying the same answers always gives the same state."""

from __future__ import annotations

import collections
from collections.abc import Iterable, Sequence

import numpy as np

from alframe.geometry import by_blocks
from alframe.interfaces import Answer, Context, Question, Role, Turn
from alframe.interfaces.rule import UNDECIDED
from alframe.interfaces.spec import is_missing
from alframe.loop.ledger import Entry
from alframe.loop.setup import Setup
from alframe.loop.votes import Votes

TEACHING = (Role.CUT, Role.SEARCH)
RECENT = 8  # answers, among which repeats show that a bench cannot set what is asked


class Evidence:
    """Passes answers to the hypotheses, once their votes have ended, and keeps count."""

    def __init__(
        self, setup: Setup, context: Context, entries: Iterable[Entry], changed_at: int = -1
    ) -> None:
        self.setup, self.context = setup, context
        self.hypotheses = setup.version_space.begin(setup.manifold, context)
        self.proves = self.hypotheses.proof is not None
        self.risk = 1 - setup.settings.confidence
        """What the votes may spend, and the checks too."""
        self.votes = None
        if context.noise and self.proves:
            self.risk /= 2 if self.hypotheses.checked else 1
            self.votes = Votes(context.noise, self.risk)
        self.observed: list[Answer] = []
        self.known: dict[bytes, Answer] = {}  # sure answers, by their question's key
        self.closed: set[bytes] = set()  # questions that are dealt with
        self.skipped: list[Question] = []
        self.labels_seen: set[int] = set()
        self.repeats: collections.deque[bool] = collections.deque(maxlen=RECENT)
        self.n_entries = self.n_labels = self.n_taught = self.skips_in_a_row = 0
        self.declined_in_a_row = 0  # those of the skips that were no failure
        self.revision = 0
        self.n_audits = self.n_audited = 0  # since the latest revision: asked, and proven too
        self._changed_at = changed_at
        self._conflict: Sequence[Answer] = ()
        self._contradiction: Sequence[Answer] | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        question, asked = entry.question, entry.asked
        self.n_entries += 1
        self._contradiction = None
        if entry.id is not None:
            self.n_labels += not entry.skipped
            self.n_taught += not entry.skipped and question.role in TEACHING
            lost = entry.skipped or (asked and self.votes)  # a vote needs the same point again
            self.skips_in_a_row = self.skips_in_a_row + 1 if lost else 0
            self.declined_in_a_row = self.declined_in_a_row + (not entry.failed) if lost else 0
            if (asked or self.repeats) and not entry.skipped and question.role is not Role.AUDIT:
                self._note_repeat(entry)
        if asked:
            self.closed.add(asked.key)
            self.skipped.append(asked)
            if self.votes:
                self.votes.open.pop(asked.key, None)
        if entry.skipped:
            return
        proven = self._proven_label(question) if question.role is Role.AUDIT else None
        sure = not self.context.noise
        if self.votes and entry.id is not None:
            if (settled := self._vote(self.votes, question, bool(entry.label), proven)) is None:
                return
            sure = settled
        # Under votes an example may be asked again, and so may a search that had no vote.
        unvoted = self.votes and question.role is Role.SEARCH and not self.hypotheses.vote(question)
        if not (self.votes and (entry.id is None or unvoted)):
            self.closed.add(question.key)
        self._observe(entry if sure and not entry.measurements else self._seen(entry, sure), proven)

    def _seen(self, entry: Entry, sure: bool) -> Answer:
        """As the hypotheses get it: a run that lacks a limited measurement has no numbers."""
        numbers, spec = entry.measurements, self.context.spec
        if not (numbers and spec) or any(is_missing(numbers[limit.name]) for limit in spec):
            numbers = None
        return Answer(entry.question, entry.label, sure, numbers, entry.id)

    def _note_repeat(self, entry: Entry) -> None:
        # The check cannot use an answer from elsewhere, and nothing gains from one that it has.
        useless = entry.question.key in self.closed or entry.question.role is Role.CHECK
        self.repeats.append(bool(entry.asked) and useless and entry.position > self._changed_at)

    def _proven_label(self, question: Question) -> bool | None:
        proof = self.hypotheses.proof
        verdict = proof.verdicts(question.point[None])[0] if proof else UNDECIDED
        return None if verdict == UNDECIDED else bool(verdict)

    def _vote(
        self, votes: Votes, question: Question, label: bool, proven: bool | None
    ) -> bool | None:
        """Whether the label is sure, or None while the vote goes on."""
        vote = self.hypotheses.vote(question)
        if vote is None or (question.role is Role.AUDIT and proven is None):
            return False
        if proven is not None:
            vote = vote._replace(harmless=proven)
        return label is not vote.harmless if votes.add(question, label, vote) else None

    def _observe(self, answer: Answer, proven: bool | None) -> None:
        hypotheses, question = self.hypotheses, answer.question
        self.observed.append(answer)
        if question.part is None and (answer.sure or not self.proves):
            self.labels_seen.add(answer.label)
        if answer.sure:
            earlier = self.known.setdefault(question.key, answer)
            if earlier.label != answer.label and self.proves and not self.context.tolerance:
                self._conflict = self._conflict or (earlier, answer)
            if proven is not None and proven != answer.label:
                self._conflict = self._conflict or (answer,)
        hypotheses.observe(answer)
        is_audit = question.role is Role.AUDIT
        revision = hypotheses.revision
        revision = self.revision + (not is_audit) if revision is None else revision
        if revision != self.revision:
            self.revision, self.n_audits, self.n_audited = revision, 0, 0
        if is_audit:
            self.n_audits += 1
            self.n_audited += proven is not None

    @property
    def conflict(self) -> Sequence[Answer]:
        """The answers that refuted the run as they came."""
        return (self.hypotheses.conflict or self._conflict) if self.proves else ()

    @property
    def refutation(self) -> Sequence[Answer]:
        """The conflict, or else an unused answer that contradicts what is proven by now."""
        unused = self.hypotheses.unused
        if self.conflict or not unused:
            return self.conflict
        if self._contradiction is None:
            self._contradiction = ()
            if proof := self.hypotheses.proof:
                verdicts = by_blocks(proof.verdicts, np.array([answer.point for answer in unused]))
                pairs = zip(unused, verdicts.tolist(), strict=True)
                self._contradiction = [a for a, v in pairs if v not in (UNDECIDED, a.label)][:1]
        return self._contradiction

    def turn(self, count: int, pending: Sequence[Question]) -> Turn:
        seed, skips = self.context.seed, self.skips_in_a_row
        return Turn(count, pending, self.skipped, skips, self.closed, seed, self.n_entries)
