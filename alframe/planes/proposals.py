"""Turns the cuts that cells want, and the search for a positive point, into questions."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence

import numpy as np

from alframe.geometry import Array, random_directions
from alframe.interfaces import Question, Role, Turn
from alframe.planes.cuts import CUT, SEARCH, Cuts


def with_part(cuts: Cuts, factor: int, part: Array) -> Array:
    """The positive point with one factor's part replaced: its label is that factor's."""
    if len(cuts.factors) == 1:
        return part
    base = cuts.positive
    if base is None:  # per-factor labels need no positive point
        parts = [
            f.from_sphere(np.full((1, f.normal_size), f.normal_size**-0.5)) for f in cuts.factors
        ]
        base = np.hstack(parts)[0]
    point = base.copy()
    cuts.manifold.split(point)[factor][:] = part
    return point


def _directions(questions: Sequence[Question], factor: int) -> list[Array]:
    return [q.note for q in questions if q.tag == factor and q.note is not None]


class FactorRequest:
    """The `Request` for one factor's cell."""

    def __init__(self, cuts: Cuts, factor: int, count: int, turn: Turn) -> None:
        self.count = count
        self.pending = _directions(turn.pending, factor) if turn.pending else []
        self.skipped = _directions(turn.skipped, factor) if turn.skipped else []
        self._cuts, self.factor, self._turn = cuts, factor, turn
        self._offered: dict[bytes, Array] = {}

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        position = len(self._cuts.answers[self.factor]), len(self.skipped), len(self.pending)
        return self._cuts.context.stream(
            CUT, self.factor, *position, *self._cuts.progress(self.factor)
        )

    def offer(self, normal: Array, spread: Array) -> Array:
        cuts, turn, manifold = self._cuts, self._turn, self._cuts.factors[self.factor]
        taken: set[int] = set()
        if cuts.finite:
            rows = (manifold.index(question.point) for question in (*turn.pending, *turn.skipped))
            taken = cuts.taken_rows | {row for row in rows if row is not None}
        parts = np.asarray(manifold.offer(normal, spread, self.rng, taken), dtype=float)
        parts = parts[[turn.is_new(self._question(part, None)) for part in parts]]
        directions = manifold.to_sphere(parts)
        self._offered.update((u.tobytes(), x) for u, x in zip(directions, parts, strict=True))
        return directions

    def _question(self, part: Array, direction: Array | None, role: Role = Role.CUT) -> Question:
        cuts, factor = self._cuts, self.factor
        alone = factor if cuts.per_factor else None
        return Question(with_part(cuts, factor, part), role, factor, direction, alone)

    def questions(self, directions: Sequence[Array], role: Role = Role.CUT) -> list[Question]:
        questions = []
        manifold = self._cuts.factors[self.factor]
        for direction in directions:
            part = self._offered.get(direction.tobytes()) if self._offered else None
            if part is None:
                part = manifold.from_sphere(direction[None])[0]
            questions.append(self._question(part.copy(), direction.copy(), role))
        return questions

    def from_cell(self) -> list[Question]:
        return self.questions(self._cuts.cells[self.factor].propose(self))


def from_factors(
    cuts: Cuts, turn: Turn, source: Callable[[FactorRequest], list[Question]]
) -> list[Question]:
    """The factors with the fewest answers per dimension come first."""
    if not cuts.is_product:
        return source(FactorRequest(cuts, 0, turn.count, turn))

    def answers_per_dimension(factor: int) -> float:
        asked = cuts.n_answers(factor)
        asked += len(_directions(turn.pending, factor))
        return asked / max(cuts.factors[factor].normal_size - 1, 1)

    chosen: dict[bytes, Question] = {}
    for factor in sorted(range(len(cuts.cells)), key=answers_per_dimension):
        if len(chosen) >= turn.count:
            break
        for question in source(FactorRequest(cuts, factor, turn.count - len(chosen), turn)):
            if turn.is_new(question):
                chosen.setdefault(question.key, question)
    return list(chosen.values())


def search_question(cuts: Cuts, attempt: int) -> Question:
    """A guess at a positive point.

    On k whole spheres one of the 2^k sign patterns of any k directions is positive, so those
    factors run through the patterns. The others are drawn afresh each time.
    """
    pattern_bits = sum(factor.whole_sphere for factor in cuts.factors)
    lap, pattern = divmod(attempt, 2**pattern_bits)
    fixed, fresh = cuts.context.stream(SEARCH, 0, lap), cuts.context.stream(SEARCH, 1, attempt)
    parts = []
    for factor in cuts.factors:
        if factor.whole_sphere:
            pattern, flipped = divmod(pattern, 2)
            direction = random_directions(1, factor.normal_size, fixed)
            parts.append(factor.from_sphere(-direction if flipped else direction))
        else:
            parts.append(factor.sample(1, fresh))
    return Question(np.hstack(parts)[0], Role.SEARCH)
