"""Repeating a question until its answer is settled."""

from __future__ import annotations

import math

import attrs

from alframe.interfaces import Answer, Proving, Question, Role, Vote


@attrs.define
class Tally:
    question: Question
    needed: int
    lead: int = 0  # yes minus no


class Votes:
    """Settles labels so that all are right, but for a chance of `risk`.

    If each answer flips independently with probability at most p, the wrong answer ever leads
    by k with probability at most (p/(1-p))^k. Each vote spends that from the risk. It may take
    one part in n of what is left, and n grows by one each time, so that lasts for any number.
    """

    def __init__(self, prover: Proving, noise: float, risk: float) -> None:
        self._prover = prover
        self.odds = noise / (1 - noise)
        self.risk = risk
        self.count = 0
        self._open: dict[bytes, Tally] = {}

    @property
    def unsettled(self) -> list[Question]:
        return [tally.question for tally in self._open.values()]

    def settle(self, answer: Answer, proven: bool | None) -> bool | None:
        """Whether the answer's label is sure now, or None while its vote goes on.

        `proven` is the label that an audit expects.
        """
        question, label = answer.question, bool(answer.label)
        vote = None if answer.id is None else self._prover.vote(question)
        if vote is None or (question.role is Role.AUDIT and proven is None):
            return False
        if proven is not None:
            vote = vote._replace(harmless=proven)
        return label is not vote.harmless if self.add(question, label, vote) else None

    def abandon(self, question: Question) -> None:
        self._open.pop(question.key, None)

    def may_come_again(self, answer: Answer) -> bool:
        """An example may be asked, and so may a search's point that had no vote."""
        question = answer.question
        return answer.id is None or (
            question.role is Role.SEARCH and not self._prover.vote(question)
        )

    def add(self, question: Question, label: bool, vote: Vote) -> bool:
        """Count an answer, and say whether the vote has ended, with this label."""
        if question.key not in self._open:
            needed = math.ceil(math.log(self.risk / max(vote.among + self.count, 2), self.odds))
            self.risk -= self.odds**needed
            self.count += 1
            self._open[question.key] = Tally(question, needed)
        tally = self._open[question.key]
        tally.lead += 1 if label else -1
        lead = tally.lead if label else -tally.lead
        ended = lead >= (1 if label is vote.harmless else tally.needed)
        if ended:
            del self._open[question.key]
        return ended
