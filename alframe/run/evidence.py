"""What the answers imply. Replaying the same answers always gives the same state."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence

import numpy as np

from alframe.certificate import Ball, Certificate, point_key
from alframe.classifier import Classifier
from alframe.geometry import Array, length
from alframe.interfaces import Reach
from alframe.run.ledger import Answer, Question, Role
from alframe.run.settings import Setup
from alframe.run.votes import Votes

VOTES_PER_COORDINATE = 12  # about the cuts that a run needs; any positive number is sound


class Evidence:
    def __init__(self, setup: Setup, frames: Sequence[Array], answers: Iterable[Answer]) -> None:
        self.setup = setup
        self.factors = setup.manifold.factors
        self.and_of_factors = len(self.factors) > 1 and not setup.settings.per_factor
        self.finite = setup.manifold.reach is Reach.FINITE
        self.cells = tuple(setup.version_space.start(frame) for frame in frames)
        self.cuts: list[list[Answer]] = [[] for _ in frames]
        self.skipped: list[list[Array]] = [[] for _ in frames]
        self.tolerance = math.sin(setup.settings.tolerance or 0.0)
        self.slacks = [self.tolerance + factor.rounding for factor in self.factors]
        self.votes = None
        if setup.settings.noise and setup.version_space.guaranteed:
            horizon = VOTES_PER_COORDINATE * sum(map(len, frames))
            self.votes = Votes(setup.settings.noise, setup.settings.confidence, horizon)
        self.seen: set[int] = set()  # hashes of the questions that are dealt with
        self.taken_rows: set[int] = set()  # their positions in a finite manifold
        self.settled: dict[bytes, Answer] = {}
        self.labels: tuple[dict[bytes, bool], ...] = tuple({} for _ in frames)  # of the parts
        self.unused: list[Answer] = []  # trusted answers that no cell could take
        self.hints: dict[bool, Array] = {}  # an example of each label, to be voted on
        self.positive: Array | None = None
        self.audits: list[Answer] = []  # since the latest cut
        self.conflict: list[Answer] = []
        self.n_labels = self.n_cuts = self.n_searched = self.skips_in_a_row = 0
        for answer in answers:
            self.add(answer)

    def signature(self, question: Question, key: bytes | None = None) -> int:
        factor = question.factor if self.setup.settings.per_factor else None
        return hash((factor, key or point_key(question.point)))

    def add(self, answer: Answer) -> None:
        question, label, key = answer.question, answer.label, point_key(answer.point)
        moved = answer.point is not question.point
        if question.role is not Role.EXAMPLE:
            self.n_labels += label is not None
            lost = label is None or (moved and self.votes)  # a vote needs the same point again
            self.skips_in_a_row = self.skips_in_a_row + 1 if lost else 0
        if moved:
            self._close(question, point_key(question.point), skipped=True)
            question = Question(question.role, answer.point)
        if label is None:
            self._close(question, key, skipped=True)
        elif not self.votes:
            self._close(question, key)
            self._settle(answer, question, label, key)
        elif question.role is Role.EXAMPLE:
            if self.setup.manifold.can_ask(answer.point):
                self.hints.setdefault(label, answer.point)
        else:
            self._vote(self.votes, answer, question, label, key)

    def _vote(
        self, votes: Votes, answer: Answer, question: Question, label: bool, key: bytes
    ) -> None:
        harmless = None
        if question.role is Role.SEARCH:
            harmless = False
        elif question.role is Role.AUDIT:
            harmless = self._predict(answer.point)
        if votes.add(key, question, label, harmless):
            self._close(question, key)
            if label is not harmless:
                self._settle(answer, question, label, key)
            elif question.role is Role.AUDIT:
                self.audits.append(answer)

    def _close(self, question: Question, key: bytes, skipped: bool = False) -> None:
        self.seen.add(self.signature(question, key))
        if self.finite and (row := self.setup.manifold.index(question.point)) is not None:
            self.taken_rows.add(row)
        self.n_searched += question.role is Role.SEARCH
        if self.votes:
            self.votes.open.pop(key, None)
        if skipped and question.factor is not None and question.direction is not None:
            self.skipped[question.factor].append(question.direction)

    def _settle(self, answer: Answer, question: Question, label: bool, key: bytes) -> None:
        strategy, settings = self.setup.version_space, self.setup.settings
        if not (settings.per_factor and question.factor is not None):
            earlier = self.settled.setdefault(key, answer)
            if len(self.factors) == 1:
                self.labels[0][key] = label
            if earlier.label is not label and strategy.guaranteed and not self.tolerance:
                self.conflict = self.conflict or [earlier, answer]
            if label and self.positive is None and self.setup.manifold.can_ask(answer.point):
                self.positive = answer.point
        if question.role is Role.AUDIT and strategy.guaranteed:
            self.audits.append(answer)
            if label is not self._predict(answer.point):
                self.unused.append(answer)
                self.check([answer])
        elif question.factor is not None and question.direction is not None:
            # After an undo, the positive point that this question was built on may be gone.
            if not self.and_of_factors or question.factor in self._informed(answer.point, label):
                self._cut(question.factor, answer, label, question.direction)
        elif strategy.takes_any_point and (factors := self._informed(answer.point, label)):
            for factor in factors:
                self._cut(factor, answer, label, None)
        else:
            self.unused.append(answer)

    def _informed(self, point: Array, label: bool) -> Sequence[int]:
        """The factors whose own label follows from the label of a whole point."""
        if label or len(self.factors) == 1:
            return range(len(self.factors))
        if self.positive is None:
            return []
        changed = self.setup.manifold.split(point != self.positive)
        factors = [factor for factor, part in enumerate(changed) if part.any()]
        return factors if len(factors) == 1 else []

    def _cut(self, factor: int, answer: Answer, label: bool, wanted: Array | None) -> None:
        part = answer.point
        if len(self.factors) > 1:
            part = self.setup.manifold.split(part)[factor]
            self.labels[factor][point_key(part)] = label
        direction = self.factors[factor].to_sphere(part[None])[0]
        slack = self.slacks[factor]
        if wanted is not None and not self.setup.version_space.takes_any_point:
            miss = length(direction - wanted)
            if miss > 1:
                miss, label = length(direction + wanted), not label
            direction, slack = wanted, slack + miss
        cell = self.cells[factor]
        cell.cut(direction, label, slack)
        self.cuts[factor].append(answer)
        self.n_cuts += 1
        self.audits.clear()
        self._note_conflicts()

    def _note_conflicts(self) -> None:
        for factor, cell in enumerate(self.cells):
            if cell.conflict and not self.conflict and self._own_answers(factor):
                self.conflict = [self.cuts[factor][position] for position in cell.conflict]

    def _own_answers(self, factor: int) -> bool:
        """Whether no other part of the positive point can have caused this factor's "no"."""
        if not (self.tolerance and self.and_of_factors) or self.positive is None:
            return True
        certificates = Certificate(self.setup.manifold, self.cells, self.tolerance).factors
        parts = self.setup.manifold.split(self.positive[None])
        pairs = enumerate(zip(certificates, parts, strict=True))
        return all(c.certain(part)[0] for other, (c, part) in pairs if other != factor)

    def _predict(self, point: Array) -> bool:
        return bool(self.classifier().predict(point)[0])

    def check(self, answers: Sequence[Answer]) -> None:
        """Note a conflict if one of these answers contradicts a label that the cells prove."""
        if self.conflict or not answers or not self.setup.version_space.guaranteed:
            return
        points = np.array([answer.point for answer in answers])
        wrong = self.classifier().predict(points) != [answer.label for answer in answers]
        wrong[wrong] = self.cells_alone().certain(points[wrong])
        if wrong.any():
            self.conflict = [answers[int(wrong.argmax())]]

    def only_label(self) -> bool | None:
        """The label of every answer so far, if they are all alike."""
        labels = {bool(answer.label) for answer in self.settled.values()}
        return labels.pop() if len(labels) == 1 else None

    def count_audited(self) -> int:
        """The audit's answers at proven points. One given elsewhere than asked may not be."""
        moved = [a.point for a in self.audits if a.point is not a.question.point]
        unproven = (~self.cells_alone().certain(np.array(moved))).sum() if moved else 0
        return len(self.audits) - int(unproven)

    def classifier(self) -> Classifier:
        return Classifier(self.setup.manifold, [cell.center for cell in self.cells])

    def cells_alone(self) -> Certificate:
        """What the cells prove, leaving aside the labels that were given outright."""
        cells = self.cells
        if self.positive_is_doubtful():
            cells = tuple(Ball(cell.center) for cell in cells)
        return Certificate(self.setup.manifold, cells, self.tolerance)

    def certificate(self) -> Certificate:
        if self.tolerance:  # then an answer does not prove its own point
            return self.cells_alone()
        return Certificate(self.setup.manifold, self.cells, 0.0, self.labels)

    def positive_is_doubtful(self) -> bool:
        """Whether a "no" for one factor may have come from another's part of the positive point."""
        if not (self.tolerance and self.and_of_factors) or self.positive is None:
            return False
        if any(cell.conflict for cell in self.cells):
            return True
        certificate = Certificate(self.setup.manifold, self.cells, self.tolerance)
        return not (certificate.certain(self.positive[None])[0] and self._predict(self.positive))
