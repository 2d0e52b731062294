"""The random points of one claim, counted in the order drawn."""

from __future__ import annotations

import collections
from collections.abc import Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

from alframe.bounds.claims import ANY_LABEL, Claim
from alframe.geometry import Array
from alframe.interfaces import Answer, Question, Role

NO_ANSWER = -2  # in place of the label of a point that was skipped or cannot be asked


@attrs.define(eq=False)
class SampleRecord:
    """What a ledger knows of a sample. Its points go by their number in the order drawn."""

    position: int
    data: dict[str, Any]
    points: dict[int, Array] = attrs.field(factory=dict)
    """Those that were asked."""
    answers: dict[int, Answer] = attrs.field(factory=dict)
    """The latest of each, unless it is withdrawn."""
    given: dict[int, set[int]] = attrs.field(factory=lambda: collections.defaultdict(set))
    """Every label that each was ever given, withdrawn or not."""
    crashed: set[int] = attrs.field(factory=set)
    """Those at which the oracle ever failed."""
    looks: list[dict[str, Any]] = attrs.field(factory=list)
    """Each call of `Result.check` that added to it."""
    outcome: dict[str, Any] | None = None
    """How a run's test ended, or what the latest check found."""

    def tell(self, number: int, answer: Answer, crashed: bool = False) -> None:
        self.answers[number] = answer
        if crashed:
            self.crashed.add(number)
        else:
            self.given[number].add(answer.label)


class Draw(NamedTuple):
    question: Question  # its tag is its number in the order drawn
    expected: int


class Sample:
    """The first `size` points of a claim. `next` gives those to ask, and the record is told."""

    def __init__(self, record: SampleRecord, claim: Claim, size: int, repeatable: bool) -> None:
        self.record, self.claim, self.size = record, claim, size
        self.repeatable = repeatable
        """Whether a point that has its answer would get the same one again."""
        self.n = 0
        """The points before the first whose label is still open."""
        self.mistaken: dict[int, int] = {}
        """The labels of those among them that go against the claim."""
        self.is_as_recorded = True
        """Another density, or another release of a library, may draw other points."""
        self._n_drawn = 0
        self._open: dict[int, Draw] = {}  # from n on, but for those known to be no mistake
        while self._n_drawn <= max(record.points, default=-1):
            self._draw()

    def next(self) -> Iterator[Draw]:
        """The points that must still be asked, in order."""
        first = self.n
        while first < self.size:
            if first == self._n_drawn:
                self._draw()
            numbers, first = [n for n in self._open if first <= n < self.size], self._n_drawn
            yield from (self._open[number] for number in numbers if self._label(number) is None)

    def advance(self) -> None:
        """Count the points whose labels are in."""
        while self.n < self.size and not self._gives_up():
            if self.n not in self._open:
                if self.n == self._n_drawn:
                    self._draw()
                self.n = min(next(iter(self._open), self._n_drawn), self.size)
            elif (label := self._label(self.n)) is None:
                return
            else:
                if label != self._open.pop(self.n).expected:
                    self._count_mistake(label)
                self.n += 1

    def _gives_up(self) -> bool:
        return False

    def _count_mistake(self, label: int) -> None:
        self.mistaken[self.n] = label

    def _may_be_mistaken(self, points: Array, expected: Array) -> Array:
        return np.asarray(expected != ANY_LABEL)

    def _draw(self) -> None:
        first, asked = self._n_drawn, self.record.points
        points, expected = self.claim.drawn(self.record.data["seed"], first)
        self._n_drawn += len(points)
        is_open = self._may_be_mistaken(points, expected)
        if rows := [n - first for n in asked.keys() & range(first, self._n_drawn)]:
            is_open[rows] = expected[rows] != ANY_LABEL
            stored = [asked[first + row] for row in rows]
            self.is_as_recorded &= np.allclose(points[rows], stored, 1e-9, 0)
        for row in np.flatnonzero(is_open).tolist():
            question = Question(points[row].copy(), Role.CHECK, first + row)
            self._open[first + row] = Draw(question, int(expected[row]))

    def _is_unanswered(self, number: int) -> bool:
        record = self.record
        if NO_ANSWER in record.given.get(number, ()):
            return True
        # Runs that vary may crash when they go badly, so a retry would select the good ones.
        has_no_retry = number in record.answers and record.answers[number].label == NO_ANSWER
        return number in record.crashed and (has_no_retry or not self.repeatable)

    def _label(self, number: int) -> int | None:
        """The least favourable label that a point was given; None while it must be asked."""
        if self._is_unanswered(number):
            return NO_ANSWER
        expected = self._open[number].expected
        # A withdrawn answer still counts against the claim, so that undo buys nothing.
        wrong = (label for label in self.record.given.get(number, ()) if label != expected)
        return next(wrong, expected if number in self.record.answers else None)
