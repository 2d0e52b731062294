"""Repeating a question until its answer is settled."""

from __future__ import annotations

import math

import attrs

from alframe.interfaces import Question, Vote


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

    def __init__(self, noise: float, risk: float) -> None:
        self.odds = noise / (1 - noise)
        self.risk = risk
        self.count = 0
        self.open: dict[bytes, Tally] = {}

    def add(self, question: Question, label: bool, vote: Vote) -> bool:
        """Count an answer, and say whether the vote has ended, with this label."""
        if question.key not in self.open:
            needed = math.ceil(math.log(self.risk / max(vote.among + self.count, 2), self.odds))
            self.risk -= self.odds**needed
            self.count += 1
            self.open[question.key] = Tally(question, needed)
        tally = self.open[question.key]
        tally.lead += 1 if label else -1
        lead = tally.lead if label else -tally.lead
        ended = lead >= (1 if label is vote.harmless else tally.needed)
        if ended:
            del self.open[question.key]
        return ended
