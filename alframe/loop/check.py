"""One sample check: a frozen rule against fresh points, counted in the order drawn."""

from __future__ import annotations

import collections
import functools
from collections.abc import Sequence

import numpy as np

from alframe.geometry import Array, by_blocks
from alframe.interfaces import Question, Role, Rule
from alframe.interfaces.context import stream
from alframe.interfaces.rule import UNDECIDED
from alframe.loop.evidence import Evidence
from alframe.loop.ledger import CheckRecord
from alframe.statistics import betting

DRAWN_AT_ONCE = 256
PROVEN_AT_ONCE = 64
LONGEST = 200  # a check ends after this many points, times 1/error

NO_ANSWER = -2  # in place of the label of a point that was skipped or cannot be asked


class Check:
    """The bound holds for the whole sequence of points, so no reading of it is a second look."""

    def __init__(self, record: CheckRecord, rule: Rule, evidence: Evidence, failures: int) -> None:
        self.record, self.rule, self._evidence = record, rule, evidence
        self.error = float(evidence.context.error or 0)
        self.risk = record.data["share"] * evidence.risk
        self.n = 0  # the points before the first whose label is still open
        self.mistakes: collections.Counter[str] = collections.Counter()
        self.reused = False  # whether an earlier answer stood for a drawn point
        self.failed = False
        self._failures = failures  # of the checks before it
        self._needed = betting.points_needed(self.error, 0, self.risk)
        self._best = 1.0
        self._questions: list[Question] = []
        self._predicted: list[int] = []
        self._proven: dict[int, int] = {}
        self._unproven: set[int] = set()  # at the latest reading

    @property
    def passed(self) -> bool:
        return self.n >= self._needed

    @property
    def running(self) -> bool:
        return not (self.passed or self.failed)

    @property
    def bound(self) -> float:
        bound = min(self._best, betting.limit(self.n, self.mistakes.total(), self.risk))
        return min(bound, self.error) if self.passed else bound

    def draws_as_recorded(self) -> bool:
        """Another density, or another release of a library, may draw other points."""
        asked = self.record.points
        return np.allclose([self._question(d).point for d in asked], list(asked.values()), 1e-9, 0)

    def advance(self, patient: bool) -> None:
        """Count the points whose labels are in. Unless `patient`, give up if it goes badly."""
        self._unproven.clear()
        self.failed = False
        while not self.passed:
            expected, mistakes = self.n * self.error, self.mistakes.total()
            # Each failure makes it likelier that the rule is as good as it gets, and near the goal.
            allowed = 2.5 + self._failures + min(0.5 + 0.1 * self._failures, 0.7) * expected
            self.failed = expected > LONGEST or (mistakes >= allowed and not patient)
            if self.failed or (label := self._label(self.n)) is None:
                return
            if label != self._predicted[self.n]:
                self._best = self.bound
                self.mistakes[self._kind(label)] += 1
                self._needed = betting.points_needed(self.error, mistakes + 1, self.risk)
            self.n += 1

    def _kind(self, label: int) -> str:
        if label == NO_ANSWER:
            return "unanswered"
        if self._evidence.context.n_classes > 2:
            return "wrong class"
        return "wrong no" if label else "wrong yes"

    def _label(self, draw: int) -> int | None:
        """The least favourable label that a point was given; None while it must be asked."""
        evidence, question = self._evidence, self._question(draw)
        predicted, standing = self._predicted[draw], self.record.standing.get(draw)
        given = self.record.given.get(draw, ())
        if None in given or (standing and standing.skipped):
            return NO_ANSWER
        if not evidence.votes:
            # A withdrawn answer still counts against the rule, so that undo buys nothing.
            if wrong := [label for label in given if label != predicted]:
                return wrong[0]
            if standing or given:
                return predicted if standing else None
        if known := evidence.known.get(question.key):
            self.reused |= not standing
            return known.label
        if (proven := self._proof(draw)) is not None:
            return proven
        # Under noise an estimate's points are asked afresh, since no earlier answer is sure.
        declined = question.key in evidence.closed and (
            evidence.votes or not evidence.context.noise
        )
        return (
            NO_ANSWER if declined or not evidence.setup.manifold.can_ask(question.point) else None
        )

    def _proof(self, draw: int) -> int | None:
        if self._evidence.proves and draw not in self._proven and draw not in self._unproven:
            proof = self._evidence.hypotheses.proof
            assert proof
            draws = [d for d in range(draw, draw + PROVEN_AT_ONCE) if d not in self._proven]
            verdicts = proof.verdicts(np.array([self._question(d).point for d in draws]))
            pairs = zip(draws, verdicts.tolist(), strict=True)
            self._proven.update(pair for pair in pairs if pair[1] != UNDECIDED)
            self._unproven.update(draws)
        return self._proven.get(draw)

    def _question(self, draw: int) -> Question:
        context = self._evidence.context
        while draw >= (drawn := len(self._questions)):
            rng = stream(self.record.data["seed"], drawn)
            points = np.array(context.density.sample(context.manifold, DRAWN_AT_ONCE, rng), float)
            self._questions += (Question(x, Role.CHECK, n) for n, x in enumerate(points, drawn))
            self._predicted += predictions(self.rule, self._evidence, points).tolist()
        return self._questions[draw]

    def questions(self, count: int, waiting: Sequence[Question]) -> list[Question]:
        """The next points to ask, but none that a sample without further mistakes could spare."""
        evidence, wanted = self._evidence, dict[bytes, Question]()
        busy = {question.key for question in waiting}
        for draw in range(self.n, self._needed):
            if len(wanted) >= count and not evidence.proves:
                break
            question = self._question(draw)
            if question.key not in busy and self._label(draw) is None:
                wanted.setdefault(question.key, question)
        questions = list(wanted.values())
        if questions and evidence.proves:
            turn, points = evidence.turn(count, waiting), np.array([q.point for q in questions])
            predicted = np.array([self._predicted[q.tag or 0] for q in questions])
            shortcuts = filter(turn.is_new, evidence.hypotheses.shortcuts(turn, points, predicted))
            questions = [Question(point, Role.CHECK) for point in shortcuts] or questions
        return list({question.key: question for question in questions}.values())[:count]


def predictions(rule: Rule, evidence: Evidence, points: Array) -> Array:
    return by_blocks(functools.partial(rule.labels, evidence.context.manifold), points).astype(int)
