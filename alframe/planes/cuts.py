"""Turns the labels of whole points into cuts of each factor's cell."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

from alframe.errors import ArgumentError
from alframe.geometry import Array, length
from alframe.interfaces import (
    Answer,
    Ball,
    Cell,
    Certificate,
    Context,
    Question,
    Reach,
    Role,
    VersionSpace,
    require_directions,
)
from alframe.interfaces.question import point_key
from alframe.options import MAX_DIM
from alframe.planes.normals import Normals

CUT, SEARCH, AUDIT, NOISY_SEARCH = range(1, 5)  # the streams of randomness


class Cuts:
    """A question for a cut has its factor as `tag`, and the direction it stands for as `note`."""

    def __init__(
        self,
        version_space: VersionSpace,
        start: Callable[[Array], Cell],
        context: Context,
        proves: bool = True,
    ) -> None:
        self.version_space, self.context, self.proves = version_space, context, proves
        self.manifold = require_directions(context.manifold)
        self.per_factor: bool = context.settings.get("per_factor", False)
        self.factors = self.manifold.factors
        if (size := max(factor.normal_size for factor in self.factors)) > MAX_DIM + 1:
            raise ArgumentError(f"the dimension is {size - 1:,}, above the limit of {MAX_DIM:,}")
        self.is_product = len(self.factors) > 1
        self.and_of_factors = self.is_product and not self.per_factor
        self.finite = self.manifold.reach is Reach.FINITE
        self.cells = tuple(
            start(context.frame(position, factor.normal_size))
            for position, factor in enumerate(self.factors)
        )
        self.answers: list[list[Answer]] = [[] for _ in self.cells]  # behind each cell's cuts
        self.tolerance = math.sin(context.tolerance)
        self.slacks = [self.tolerance + factor.rounding for factor in self.factors]
        self.taken_rows: set[int] = set()  # of a finite manifold
        self.labels: tuple[dict[bytes, bool], ...] = tuple({} for _ in self.cells)  # of the parts
        self.whole_labels: set[bool] = set()
        self.unused: list[Answer] = []
        self.hints: dict[bool, Array] = {}  # an example of each label, to be voted on
        self.positive: Array | None = None
        self.conflict: list[Answer] = []
        self.count = self.n_searched = 0

    @property
    def one_sided(self) -> bool:
        return len(self.whole_labels) == 1

    def is_unvoted(self, question: Question) -> bool:
        """Under noise, whether it searches for a boundary, and not for a positive point."""
        searches = question.role is Role.SEARCH and self.context.noise and self.proves
        return bool(searches) and (question.tag is not None or not self.and_of_factors)

    def n_answers(self, factor: int) -> int:
        return len(self.answers[factor])

    def progress(self, factor: int) -> tuple[int, ...]:
        """What else than its cuts decides a factor's next random draws."""
        return ()

    def add(self, answer: Answer) -> None:
        question, label, version_space = answer.question, bool(answer.label), self.version_space
        point, role = question.point, question.role
        trusted = answer.sure or not self.proves
        if role is Role.EXAMPLE and not trusted:
            if self.manifold.can_ask(point):
                self.hints.setdefault(label, point)
            return
        if self.finite and (row := self.manifold.index(point)) is not None:
            self.taken_rows.add(row)
        if role is Role.SEARCH and self.is_unvoted(question):
            self._take_unvoted(answer)
            return
        self.n_searched += role is Role.SEARCH
        if not trusted:
            return
        if question.part is None:
            self.whole_labels.add(label)
            if not self.is_product:
                self.labels[0][question.key] = label
            if label and self.positive is None and self.manifold.can_ask(point):
                self.positive = point
        if role is Role.AUDIT and self.proves:
            if label != self.normals().labels(self.manifold, point[None])[0]:
                self.unused.append(answer)
        elif question.tag is not None and question.note is not None:
            # After an undo, the positive point that this question was built on may be gone.
            if not self.and_of_factors or question.tag in self.informed(answer):
                self._cut(question.tag, answer)
        elif version_space.takes_any_point and (factors := self.informed(answer)):
            for factor in factors:
                self._cut(factor, answer)
        elif question.part is None:
            self.unused.append(answer)

    def _take_unvoted(self, answer: Answer) -> None:
        """No cell may rest on it."""

    def informed(self, answer: Answer) -> Sequence[int]:
        """The factors whose own label follows from an answer."""
        if answer.question.part is not None:
            return [answer.question.part]
        if answer.label or not self.is_product:
            return range(len(self.factors))
        if self.positive is None:
            return []
        changed = self.manifold.split(answer.point != self.positive)
        factors = [factor for factor, part in enumerate(changed) if part.any()]
        return factors if len(factors) == 1 else []

    def _reading(self, factor: int, answer: Answer) -> tuple[Array, bool, float]:
        """The direction, label and slack of the cut that an answer makes."""
        question, label = answer.question, bool(answer.label)
        part = self.manifold.split(question.point)[factor] if self.is_product else question.point
        direction, slack = self.factors[factor].to_sphere(part[None])[0], self.slacks[factor]
        if (wanted := question.note) is None or self.version_space.takes_any_point:
            return direction, label, slack
        if (miss := length(direction - wanted)) > 1:
            miss, label = length(direction + wanted), not label
        return wanted, label, slack + miss

    def _cut(self, factor: int, answer: Answer) -> None:
        if self.is_product:
            part = self.manifold.split(answer.point)[factor]
            self.labels[factor][point_key(part)] = bool(answer.label)
        self.cells[factor].cut(*self._reading(factor, answer))
        self.answers[factor].append(answer)
        self.count += 1
        for other, cell in enumerate(self.cells):
            if cell.conflict and not self.conflict and self._own_answers(other):
                self.conflict += [self.answers[other][position] for position in cell.conflict]

    def _own_answers(self, factor: int) -> bool:
        """Whether no other part of the positive point can have caused this factor's "no"."""
        if not (self.tolerance and self.and_of_factors) or self.positive is None:
            return True
        certificates = Certificate(self.manifold, self.cells, self.tolerance).factors
        parts = self.manifold.split(self.positive[None])
        pairs = enumerate(zip(certificates, parts, strict=True))
        return all(c.certain(part)[0] for other, (c, part) in pairs if other != factor)

    def best_cells(self) -> tuple[Cell, ...]:
        """Those that predict."""
        return self.cells

    def normals(self) -> Normals:
        return Normals(tuple(cell.center for cell in self.best_cells()))

    def cells_alone(self) -> Certificate:
        """What the cells prove, leaving aside the labels that were given outright."""
        cells = self.best_cells()
        if self.positive_is_doubtful():
            cells = tuple(Ball(cell.center) for cell in cells)
        return Certificate(self.manifold, cells, self.tolerance)

    def certificate(self) -> Certificate:
        if self.tolerance:  # then an answer does not prove its own point
            return self.cells_alone()
        return Certificate(self.manifold, self.best_cells(), 0.0, self.labels)

    def positive_is_doubtful(self) -> bool:
        """Whether a "no" for one factor may have come from another's part of the positive point."""
        if not (self.tolerance and self.and_of_factors) or self.positive is None:
            return False
        if any(cell.conflict for cell in self.cells):
            return True
        point = self.positive[None]
        proven = Certificate(self.manifold, self.best_cells(), self.tolerance).certain(point)[0]
        return not (proven and self.normals().labels(self.manifold, point)[0])
