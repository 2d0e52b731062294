"""One sequential test of a claim: fresh random points, counted in the order drawn."""

from __future__ import annotations

import collections
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from alframe.interfaces import Question, Role
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.claims import ANY_LABEL, Claim
from alframe.loop.evidence import Evidence
from alframe.loop.ledger import SampleRecord
from alframe.statistics import betting

PROVEN_AT_ONCE = 64
MOST_WEIGHED = 2048  # undecided points, for which a version space may suggest shortcuts
LONGEST = 200  # a test ends after this many points, times 1/target

NO_ANSWER = -2  # in place of the label of a point that was skipped or cannot be asked


class Draw(NamedTuple):
    question: Question  # its tag is its number in the order drawn
    expected: int


class SampleTest:
    """The bound holds for the whole sequence of points, so no reading of it is a second look."""

    def __init__(
        self, record: SampleRecord, claim: Claim, evidence: Evidence, failures: int
    ) -> None:
        self.record, self.claim, self._evidence = record, claim, evidence
        self.risk = record.data["share"] * claim.risk_share * evidence.risk
        self.n = 0
        """The points before the first whose label is still open."""
        self.mistakes: collections.Counter[str] = collections.Counter()
        self.reused = False
        """Whether an earlier answer stood for a drawn point."""
        self.failed = False
        self._failed_tests = failures  # of the tests before it
        self._needed = betting.points_needed(claim.target, 0, self.risk)
        self._best = 1.0
        self._n_drawn = 0
        self._open: dict[int, Draw] = {}  # from n on, but for those known to be no mistake
        self._askable: dict[int, bool] = {}
        self._proven: dict[int, int] = {}
        self._unproven: set[int] = set()  # at the latest reading
        self.is_as_recorded = True
        """Another density, or another release of a library, may draw other points."""
        while self._n_drawn <= max(record.points, default=-1):
            self._draw()

    @property
    def passed(self) -> bool:
        return self.n >= self._needed

    @property
    def is_running(self) -> bool:
        return not (self.passed or self.failed)

    @property
    def bound(self) -> float:
        """On the share of mistakes."""
        bound = min(self._best, betting.limit(self.n, self.mistakes.total(), self.risk))
        return min(bound, self.claim.target) if self.passed else bound

    @property
    def error_bound(self) -> float:
        return self.claim.error_bound(self.bound)

    @property
    def failure_bounds(self) -> tuple[float, float]:
        low, high = self.claim.failure_bounds(self.bound) if self.bound < 1 else (0.0, 1.0)
        goal = self._evidence.context.failure_below
        if not (self.passed and goal):
            return low, high
        return (
            (max(low, goal), high) if self.claim.is_failure else (low, min(high, goal))
        )  # rounding

    @property
    def outcome(self) -> dict[str, int]:
        """What a journal keeps of it once it is over."""
        mistakes = self.mistakes
        return {"n": self.n, "mistakes": mistakes.total(), "unanswered": mistakes["unanswered"]}

    def advance(self, patient: bool) -> None:
        """Count the points whose labels are in. Unless `patient`, give up if it goes badly."""
        self._unproven.clear()
        self.failed = False
        while not self.passed:
            self.failed = self._goes_badly(patient)
            if self.failed:
                return
            if self.n not in self._open:
                self._pass_over_free_points()
            elif (label := self._label(self.n)) is None:
                return
            else:
                self._count(label)

    def _goes_badly(self, patient: bool) -> bool:
        expected = self.n * self.claim.target
        # Each failure makes it likelier that the rule is as good as it gets, and near the goal.
        allowed = 2.5 + self._failed_tests + min(0.5 + 0.1 * self._failed_tests, 0.7) * expected
        return expected > LONGEST or (self.mistakes.total() >= allowed and not patient)

    def _pass_over_free_points(self) -> None:
        if self.n == self._n_drawn:
            self._draw()
        self.n = min(next(iter(self._open), self._n_drawn), self._needed)

    def _count(self, label: int) -> None:
        if label != self._open.pop(self.n).expected:
            self._best = self.bound
            self.mistakes[mistake_kind(label, self._evidence.context.n_classes)] += 1
            self._needed = betting.points_needed(
                self.claim.target, self.mistakes.total(), self.risk
            )
        self.n += 1

    def _draw(self) -> None:
        first, asked = self._n_drawn, self.record.points
        points, expected = self.claim.drawn(self.record.data["seed"], first)
        self._n_drawn += len(points)
        is_open = expected != ANY_LABEL
        if prover := self._evidence.prover:
            is_open[is_open] = prover.proof.verdicts(points[is_open]) != expected[is_open]
        for number in (n for n in asked if first <= n < self._n_drawn):
            is_open[number - first] = expected[number - first] != ANY_LABEL
            self.is_as_recorded &= np.allclose(points[number - first], asked[number], 1e-9, 0)
        for row in np.flatnonzero(is_open).tolist():
            question = Question(points[row].copy(), Role.CHECK, first + row)
            self._open[first + row] = Draw(question, int(expected[row]))

    def _label(self, number: int) -> int | None:
        """The least favourable label that a point was given; None while it must be asked."""
        evidence, (question, expected) = self._evidence, self._open[number]
        standing, given = self.record.standing.get(number), self.record.given.get(number, ())
        if None in given or (standing and standing.skipped):
            return NO_ANSWER
        if number in self.record.crashed and not evidence.answers_are_final:
            return NO_ANSWER  # runs that vary may crash when they go badly, so a retry selects
        if not evidence.votes:
            # A withdrawn answer still counts against the claim, so that undo buys nothing.
            if wrong := [label for label in given if label != expected]:
                return wrong[0]
            if standing or given:
                return expected if standing else None
        # Where answers vary, an estimate's points are asked afresh.
        is_final = question.key not in evidence.outdated and evidence.answers_are_final
        if is_final and (known := evidence.known.get(question.key)):
            self.reused |= not standing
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

    def _upcoming(self) -> Iterator[int]:
        """The numbers of the open points that a sample without further mistakes would need."""
        first = self.n
        while first < self._needed:
            if first == self._n_drawn:
                self._draw()
            yield from [number for number in self._open if first <= number < self._needed]
            first = self._n_drawn

    def questions(self, count: int, pending: Sequence[Question]) -> list[Question]:
        """The next points to ask, or others whose answers would prove several of them."""
        evidence, wanted = self._evidence, dict[bytes, Draw]()
        busy, most = {question.key for question in pending}, MOST_WEIGHED * bool(evidence.prover)
        for number in self._upcoming():
            draw = self._open[number]
            if draw.question.key not in busy and self._label(number) is None:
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


def mistake_kind(label: int, n_classes: int) -> str:
    if label == NO_ANSWER:
        return "unanswered"
    if n_classes > 2:
        return "wrong class"
    return "wrong no" if label else "wrong yes"
