"""Turns the cuts that cells want, and the search for a positive point, into questions."""

from __future__ import annotations

import functools
from collections.abc import Sequence

import numpy as np

from alframe.geometry import Array, random_directions
from alframe.run.evidence import Evidence
from alframe.run.ledger import Question, Role

FRAME, CUT, SEARCH, AUDIT = range(4)


def stream(seed: int, *key: int) -> np.random.Generator:
    """Randomness that depends on where a run stands, so that a resumed run draws the same."""
    return np.random.default_rng(np.random.SeedSequence(seed, spawn_key=key))


def with_part(evidence: Evidence, factor: int, part: Array) -> Array:
    """The positive point with one factor's part replaced: its label is that factor's."""
    if len(evidence.factors) == 1:
        return part
    base = evidence.positive
    if base is None:  # per-factor labels need no positive point
        parts = [
            f.from_sphere(np.full((1, f.normal_size), f.normal_size**-0.5))
            for f in evidence.factors
        ]
        base = np.hstack(parts)[0]
    point = base.copy()
    evidence.setup.manifold.split(point)[factor][:] = part
    return point


class FactorRequest:
    """The `Request` for one factor's cell."""

    def __init__(
        self, evidence: Evidence, factor: int, count: int, waiting: Sequence[Question], seed: int
    ) -> None:
        self.count = count
        self.pending = [
            q.direction for q in waiting if q.factor == factor and q.direction is not None
        ]
        self.skipped = evidence.skipped[factor]
        self._evidence, self._factor, self._waiting, self._seed = evidence, factor, waiting, seed
        self._offered: dict[bytes, Array] = {}

    @functools.cached_property
    def rng(self) -> np.random.Generator:
        position = len(self._evidence.cuts[self._factor]), len(self.skipped), len(self.pending)
        return stream(self._seed, CUT, self._factor, *position)

    def offer(self, normal: Array, spread: Array) -> Array:
        evidence, manifold = self._evidence, self._evidence.factors[self._factor]
        taken: set[int] = set()
        if evidence.finite:
            waiting = (manifold.index(question.point) for question in self._waiting)
            taken = evidence.taken_rows | {row for row in waiting if row is not None}
        parts = np.asarray(manifold.offer(normal, spread, self.rng, taken), dtype=float)
        busy = {evidence.signature(question) for question in self._waiting}
        signatures = (evidence.signature(self._question(part, None)) for part in parts)
        parts = parts[[s not in evidence.seen and s not in busy for s in signatures]]
        directions = manifold.to_sphere(parts)
        self._offered.update((u.tobytes(), x) for u, x in zip(directions, parts, strict=True))
        return directions

    def _question(self, part: Array, direction: Array | None) -> Question:
        return Question(
            Role.CUT, with_part(self._evidence, self._factor, part), self._factor, direction
        )

    def questions(self) -> list[Question]:
        questions = []
        manifold = self._evidence.factors[self._factor]
        for direction in self._evidence.cells[self._factor].propose(self):
            part = self._offered.get(direction.tobytes()) if self._offered else None
            if part is None:
                part = manifold.from_sphere(direction[None])[0]
            questions.append(self._question(part.copy(), direction.copy()))
        return questions


def cut_questions(
    evidence: Evidence, count: int, waiting: Sequence[Question], seed: int
) -> list[Question]:
    """Up to `count` new questions, from the factors with the fewest cuts per dimension first."""
    factors: Sequence[int] = range(len(evidence.cells))
    if len(factors) > 1:
        asked = [len(cuts) for cuts in evidence.cuts]
        for question in waiting:
            if question.factor is not None:
                asked[question.factor] += 1
        dims = [max(factor.normal_size - 1, 1) for factor in evidence.factors]
        factors = sorted(factors, key=lambda factor: asked[factor] / dims[factor])
    busy = {evidence.signature(question) for question in waiting}
    chosen: list[Question] = []
    for factor in factors:
        for question in FactorRequest(
            evidence, factor, count - len(chosen), waiting, seed
        ).questions():
            signature = evidence.signature(question)
            if signature not in evidence.seen and signature not in busy:
                busy.add(signature)
                chosen.append(question)
            if len(chosen) == count:
                return chosen
    return chosen


def search_question(evidence: Evidence, attempt: int, seed: int) -> Question:
    """A guess at a positive point.

    On k whole spheres one of the 2^k sign patterns of any k directions is positive, so those
    factors run through the patterns. The others are drawn afresh each time.
    """
    pattern_bits = sum(factor.whole_sphere for factor in evidence.factors)
    lap, pattern = divmod(attempt, 2**pattern_bits)
    fixed, fresh = stream(seed, SEARCH, 0, lap), stream(seed, SEARCH, 1, attempt)
    parts = []
    for factor in evidence.factors:
        if factor.whole_sphere:
            pattern, flipped = divmod(pattern, 2)
            direction = random_directions(1, factor.normal_size, fixed)
            parts.append(factor.from_sphere(-direction if flipped else direction))
        else:
            parts.append(factor.sample(1, fresh))
    return Question(Role.SEARCH, np.hstack(parts)[0])
