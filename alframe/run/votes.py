"""Repeating a question until its answer is settled."""

from __future__ import annotations

import math

import attrs

from alframe.run.ledger import Question


@attrs.define
class Tally:
    question: Question
    needed: int
    lead: int = 0  # yes minus no


class Votes:
    """Settles labels so that all are right with probability `confidence`.

    If each answer flips independently with probability at most p, the wrong answer ever leads
    by k with probability at most (p/(1-p))^k. Each vote spends that from a budget of
    1 - confidence. It may take one part in `horizon` of what is left, and `horizon` grows by
    one each time, so the budget lasts for any number of votes.
    """

    def __init__(self, noise: float, confidence: float, horizon: int) -> None:
        self.odds = noise / (1 - noise)
        self.budget = 1 - confidence
        self.horizon = horizon
        self.open: dict[bytes, Tally] = {}

    def add(self, key: bytes, question: Question, label: bool, harmless: bool | None) -> bool:
        """Count an answer, and say whether its label is now settled.

        No bound rests on the `harmless` label, so a lead of one settles that.
        """
        if key not in self.open:
            needed = math.ceil(math.log(self.budget / self.horizon, self.odds))
            self.budget -= self.odds**needed
            self.horizon += 1
            self.open[key] = Tally(question, needed)
        tally = self.open[key]
        tally.lead += 1 if label else -1
        settled = (tally.lead if label else -tally.lead) >= (
            1 if label is harmless else tally.needed
        )
        if settled:
            del self.open[key]
        return settled
