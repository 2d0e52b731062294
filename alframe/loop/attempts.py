"""The questions that follow a skip or a crash.

A crash is tried again, which tells bad luck from a bad place. A skip always marks its place. Some
further questions then find how far such places reach into the passing region.
"""

from __future__ import annotations

import collections
import functools
import math
from collections.abc import Callable, Collection

import attrs
import numpy as np

from alframe import registry
from alframe.analysis.unanswered import Unanswered
from alframe.errors import ArgumentError
from alframe.interfaces import Answer, Context, Question, Role, Rule, Turn
from alframe.loop.ledger import Entry, Ledger
from alframe.loop.setup import ASSUMES_NOTHING, Setup

BAD_LUCK, MOST_TRIES = 0.02, 5  # how seldom all retries of a point may crash by chance
PROBES_EACH = 3  # for each point without an answer
ONE_IN = 3  # questions, at most, is such a probe
PATIENCE = 15  # questions after the latest miss, for which probes go on
IN_A_ROW = 3  # misses, after which questions retreat toward the answers
PROPOSED = 8
KNOWN = 0.04  # the error of the region without answers, as a share of its mass


class Attempts:
    def __init__(self, setup: Setup, context: Context, ledger: Ledger) -> None:
        self._setup, self._context, self._ledger = setup, context, ledger
        self._entries: list[Entry] = []
        self._answered: dict[bytes, Question] = {}
        self._missed: dict[bytes, Entry] = {}
        self._crashes: collections.Counter[bytes] = collections.Counter()
        self._n_by_chance = 0

    def add(self, entry: Entry) -> None:
        question, key = entry.question, entry.question.key
        if question.part is not None:
            return
        self._entries.append(entry)
        if not entry.skipped:
            self._answered.setdefault(key, question)
            self._missed.pop(key, None)
        elif key not in self._answered:
            self._missed[key] = entry
        if entry.failed:
            self._crashes[key] += 1 + (entry.id in self._ledger.retried)
        if key in self._answered:
            self._n_by_chance += self._crashes.pop(key, 0)

    @property
    def _by_chance(self) -> float:
        return self._n_by_chance / (self._n_by_chance + len(self._answered) or 1)

    def _is_a_place(self, entry: Entry) -> bool:
        """Where crashes are known to strike by chance, a single one says nothing of its point."""
        return not (entry.failed and self._n_by_chance and self._crashes[entry.question.key] < 2)

    @property
    def unanswered(self) -> Unanswered:
        ledger = self._ledger
        waiting = [question for id, question in ledger.open.items() if id in ledger.retried]
        places = {key for key, entry in self._missed.items() if self._is_a_place(entry)}
        places |= {question.key for question in waiting} - self._answered.keys()
        asked = (*(entry.question for entry in self._entries), *waiting) if places else ()
        outcomes = tuple(
            Answer(Question(point), key not in places)
            for key, point in {question.key: question.point for question in asked}.items()
            if key in places or key in self._answered
        )
        version_space = registry.version_space(ASSUMES_NOTHING)
        return Unanswered(outcomes, self._plain_context, version_space, self._by_chance)

    @functools.cached_property
    def _plain_context(self) -> Context:
        context = self._context
        return Context(manifold=context.manifold, density=context.density, seed=context.seed)

    def retry(self, turn: Turn, roles: Collection[Role]) -> Question | None:
        """Only just after an answer, since an oracle that is down would fail at anything."""
        busy = {question.key for question in turn.pending}
        for key, entry in () if turn.skips_in_a_row else self._missed.items():
            role = entry.question.role
            is_open = entry.failed and role in roles and key not in busy
            if is_open and self._crashes[key] < self._tries(entry):
                # In a sample test the crash stays a mistake, whatever comes of this.
                return Question(entry.point, Role.CUT if role is Role.CHECK else role)
        return None

    def _tries(self, entry: Entry) -> int:
        """Fewer where a crash is expected, and more once some crash has gone away."""
        if entry.question.role is Role.SEARCH or self._is_beside_a_place(entry):
            return 2 if self._n_by_chance else 1
        if not self._n_by_chance:
            return 2
        return min(1 + max(math.ceil(math.log(BAD_LUCK, self._by_chance)), 2), MOST_TRIES)

    def _is_beside_a_place(self, entry: Entry) -> bool:
        """Whether the nearest other point is one at which the oracle has crashed twice."""
        others = (other for other in self._missed.values() if other is not entry)
        twice = [other.point for other in others if self._crashes[other.question.key] > 1]
        if not (twice and self._setup.manifold.box_axes):
            return False
        points = [entry.point, *twice, *(question.point for question in self._answered.values())]
        rows = self._setup.manifold.model_coordinates(np.array(points))
        return bool(np.linalg.norm(rows[1:] - rows[0], axis=1).argmin() < len(twice))

    def retreat(self, turn: Turn) -> Question | None:
        """After several misses in a row, a point ever nearer to the middle of the answers.

        The boundary may lie where the oracle always crashes, which is not an oracle that is down.
        """
        manifold, latest = self._setup.manifold, turn.skipped[-1].point[None]
        is_due = IN_A_ROW <= turn.skips_in_a_row <= 2 * IN_A_ROW
        if not (is_due and self._answered and manifold.box_axes):
            return None
        own = [q.point for q in self._answered.values() if q.role is not Role.SEARCH]
        points = np.array(own or [question.point for question in self._answered.values()])
        rows = manifold.model_coordinates(points)
        typical = points[[np.linalg.norm(rows - rows.mean(axis=0), axis=1).argmin()]]
        (point,) = manifold.points_between(typical, latest, np.array([0.4]))
        is_open = turn.is_new(point) and manifold.can_ask(point)
        return Question(point, Role.SEARCH) if is_open else None

    def probe(self, turn: Turn, rule: Callable[[], Rule]) -> Question | None:
        """Among the points that may pass, the one that best shows where answers end."""
        recent, manifold = self._entries[-PATIENCE:], self._setup.manifold
        roles = [q.role for q in (*(entry.question for entry in self._entries), *turn.pending)]
        is_due = any(entry.skipped for entry in recent) and Role.SEARCH not in roles[1 - ONE_IN :]
        if turn.skips_in_a_row or not is_due:
            return None
        unanswered = self.unanswered
        is_spent = roles.count(Role.SEARCH) >= PROBES_EACH * len(unanswered.points)
        if is_spent or not (hypotheses := unanswered.hypotheses()):
            return None
        try:
            mass = 1 - hypotheses.rule.labels(manifold, self._plain_context.probes).mean()
        except ArgumentError:  # the density cannot sample
            return None
        if (hypotheses.estimated_error or 0) < KNOWN * mass:
            return None
        turn = attrs.evolve(turn, count=PROPOSED, skipped=(), left=np.inf)
        questions = turn.new_among(hypotheses.propose(turn), Role.CUT)
        if not (points := [question.point for question in questions if question.role is Role.CUT]):
            return None
        passes = rule().labels(manifold, np.array(points))
        return Question(points[int(passes.argmax())], Role.SEARCH) if passes.any() else None
