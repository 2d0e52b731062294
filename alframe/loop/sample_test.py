"""A sample within a run. It goes on until it shows its claim, or gives up."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Sequence

import numpy as np

from alframe.bounds.claims import Claim
from alframe.bounds.sample import NO_ANSWER, Draw, Sample, SampleRecord
from alframe.geometry import Array
from alframe.interfaces import Question, Role
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.evidence import Evidence
from alframe.statistics import betting

PROVEN_AT_ONCE = 64
MOST_WEIGHED = 2048  # undecided points, for which a version space may suggest shortcuts
LONGEST = 200  # a test ends after this many points, times 1/target


class SampleTest(Sample):
    """Its limit holds for the whole sequence of points, so no reading of it is a second look.

    A point whose label is proven, or was answered before, costs no question.
    """

    def __init__(
        self, record: SampleRecord, claim: Claim, evidence: Evidence, failures: int
    ) -> None:
        self.risk = record.data["share"] * claim.risk_share * evidence.risk
        self.reused = False
        """Whether an earlier answer stood for a drawn point."""
        self.is_patient = False
        """Whether it goes on however many mistakes it meets."""
        self._evidence = evidence
        self._failed_tests = failures  # of the tests before it
        self._best = 1.0
        self._askable: dict[int, bool] = {}
        self._proven: dict[int, int] = {}
        self._unproven: set[int] = set()  # at the latest reading
        size = betting.points_needed(claim.target, 0, self.risk)
        super().__init__(record, claim, size, evidence.answers_are_final)

    @property
    def passed(self) -> bool:
        return self.n >= self.size

    @property
    def failed(self) -> bool:
        return not self.passed and self._gives_up()

    @property
    def is_running(self) -> bool:
        return not (self.passed or self.failed)

    @property
    def limit(self) -> float:
        """On the share of mistakes."""
        limit = min(self._best, betting.limit(self.n, len(self.mistaken), self.risk))
        return min(limit, self.claim.target) if self.passed else limit

    @property
    def error_bound(self) -> float:
        return self.claim.error_bound(self.limit)

    @property
    def failure_bounds(self) -> tuple[float, float]:
        low, high = self.claim.failure_bounds(self.limit) if self.limit < 1 else (0.0, 1.0)
        if self.passed and (goal := self._evidence.context.failure_below):  # despite rounding
            return (max(low, goal), high) if self.claim.is_failure else (low, min(high, goal))
        return low, high

    @property
    def mistakes(self) -> collections.Counter[str]:
        """By kind."""
        kinds = {0: "wrong yes", 1: "wrong no"} if self._evidence.context.n_classes == 2 else {}
        kinds[NO_ANSWER] = "unanswered"
        return collections.Counter(kinds.get(k, "wrong class") for k in self.mistaken.values())

    @property
    def outcome(self) -> dict[str, int]:
        """What a journal keeps of it once it is over."""
        counts = {"n": self.n, "mistakes": len(self.mistaken)}
        return counts | {"unanswered": self.mistakes["unanswered"]}

    def advance(self) -> None:
        self.repeatable = self._evidence.answers_are_final
        self._unproven.clear()
        super().advance()

    def _gives_up(self) -> bool:
        expected = self.n * self.claim.target
        # Each failure makes it likelier that the rule is as good as it gets, and near the goal.
        allowed = 2.5 + self._failed_tests + min(0.5 + 0.1 * self._failed_tests, 0.7) * expected
        return expected > LONGEST or (len(self.mistaken) >= allowed and not self.is_patient)

    def _count_mistake(self, label: int) -> None:
        self._best = self.limit
        super()._count_mistake(label)
        self.size = betting.points_needed(self.claim.target, len(self.mistaken), self.risk)

    def _may_be_mistaken(self, points: Array, expected: Array) -> Array:
        is_open = super()._may_be_mistaken(points, expected)
        if prover := self._evidence.prover:
            is_open[is_open] = prover.proof.verdicts(points[is_open]) != expected[is_open]
        return is_open

    def _label(self, number: int) -> int | None:
        evidence, question = self._evidence, self._open[number].question
        if self._is_unanswered(number) or (number in self.record.given and not evidence.votes):
            return super()._label(number)
        # Where answers vary, an estimate's points are asked afresh.
        is_final = self.repeatable and question.key not in evidence.outdated
        if is_final and (known := evidence.known.get(question.key)):
            self.reused |= number not in self.record.answers
            return known.label
        if (proven := self._proof(number)) is not None:
            return proven
        declined = is_final and question.key in evidence.closed
        if number not in self._askable:
            self._askable[number] = self.claim.manifold.can_ask(question.point)
        return NO_ANSWER if declined or not self._askable[number] else None

    def _proof(self, number: int) -> int | None:
        prover = self._evidence.prover
        if prover and number not in self._proven and number not in self._unproven:
            later = (n for n in self._open if n >= number and n not in self._proven)
            numbers = list(itertools.islice(later, max(PROVEN_AT_ONCE, len(self._unproven))))
            points = np.array([self._open[n].question.point for n in numbers])
            pairs = zip(numbers, prover.proof.verdicts(points).tolist(), strict=True)
            self._proven.update(pair for pair in pairs if pair[1] != UNDECIDED)
            self._unproven.update(numbers)
        return self._proven.get(number)

    def questions(self, count: int, pending: Sequence[Question]) -> list[Question]:
        """The next points to ask, or others whose answers would prove several of them."""
        evidence, wanted = self._evidence, dict[bytes, Draw]()
        busy, most = {question.key for question in pending}, MOST_WEIGHED * bool(evidence.prover)
        for draw in self.next():
            if draw.question.key not in busy:
                wanted.setdefault(draw.question.key, draw)
            if len(wanted) >= max(count, most):
                break
        questions = [draw.question for draw in wanted.values()]
        # A shortcut without an answer counts for nothing, so the point itself comes next.
        if questions and evidence.prover and not evidence.counts.skips_in_a_row:
            turn, points = evidence.turn(count, pending), np.array([q.point for q in questions])
            expected = np.array([draw.expected for draw in wanted.values()])
            shortcuts = filter(turn.is_new, evidence.prover.shortcuts(turn, points, expected))
            questions = [Question(point, Role.CHECK) for point in shortcuts] or questions
        return list({question.key: question for question in questions}.values())[:count]
