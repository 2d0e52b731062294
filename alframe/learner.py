"""The loop, as ask and tell."""

from __future__ import annotations

import secrets
from typing import Any, Self

import numpy as np

from alframe.certificate import Certificate, point_key
from alframe.errors import AlframeError, ArgumentError, JournalError
from alframe.geometry import random_frame
from alframe.interfaces import Manifold, Query
from alframe.journal import Journal
from alframe.options import as_label, require_whole
from alframe.result import Result
from alframe.run import plan
from alframe.run.conclusion import conclude, read_bound
from alframe.run.evidence import Evidence
from alframe.run.ledger import Event, Ledger, Question, Role
from alframe.run.proposals import FRAME, stream
from alframe.run.settings import Setup


class Learner:
    """Asks questions about a manifold and takes their answers.

    It stops on the first of `error`, `diameter` and `max_labels`; give at least one. The other
    settings are `density`, `version_space`, `seed`, `examples`, `tolerance`, `audit`, `noise`,
    `confidence`, `journal`, `search` and `per_factor`.
    """

    def __init__(self, space: Manifold | str, **settings: Any) -> None:
        self._setup = setup = Setup.build(space, settings)
        examples = setup.examples()
        seed, journal = setup.settings.seed, setup.settings.journal
        self._seed = secrets.randbits(63) if seed is None else int(seed)
        self._frames = [
            random_frame(factor.normal_size, stream(self._seed, FRAME, position))
            for position, factor in enumerate(setup.manifold.factors)
        ]
        self._ledger = Ledger()
        self._queries: dict[int, Query] = {}
        self._journal = None
        if journal is not None:
            self._journal = journal if isinstance(journal, Journal) else Journal(journal)
        try:
            if self._journal:
                self._seed, self._frames = self._journal.resume(
                    setup, self._seed, self._frames, self._ledger
                )
            # Answers that the journal holds must not count twice when they come as examples too.
            known = {(point_key(answer.point), answer.label) for answer in self._ledger.answers}
            self._record(
                *(
                    Event("example", question=Question(Role.EXAMPLE, point), label=label)
                    for point, label in examples
                    if (point_key(point), label) not in known
                )
            )
            self._rebuild()
        except BaseException:
            self.close()
            raise

    @property
    def done(self) -> bool:
        """Whether there is nothing more to ask."""
        if self._evidence.conflict or plan.labels_left(self._evidence) <= 0:
            return True
        return not self._ledger.open and not self._upcoming()

    @property
    def n_labels(self) -> int:
        return self._evidence.n_labels

    @property
    def error_bound(self) -> float | None:
        """The latest bound that was read, to show progress. `result()` reads it afresh."""
        return None if self._evidence.conflict else self._bound

    @property
    def certificate(self) -> Certificate:
        """A live view of the cells, for experiments. It changes with every answer."""
        return self._evidence.certificate()

    @property
    def pending(self) -> list[Query]:
        """The queries that have been asked and await their answers."""
        return [self.query(id) for id in self._ledger.open]

    def ask(self) -> Query:
        """The next query. It stays the same until it is told or skipped."""
        if self.done:
            raise AlframeError("the run is done, so there is nothing to ask; see result()")
        if not self._ledger.open:
            self._open(self._upcoming())
        return self.query(next(iter(self._ledger.open)))

    def ask_batch(self, k: int) -> list[Query]:
        """Up to `k` queries, the open ones first, that can be answered in any order."""
        require_whole("k", k, 1)
        if self.done:
            return []
        self.ask()
        while len(self._ledger.open) < k and (more := self._plan(k - len(self._ledger.open))):
            self._open(more)
        return self.pending[: int(min(k, plan.labels_left(self._evidence)))]

    def query(self, id: int) -> Query:
        """A query by its id, such as one that was asked before a restart."""
        if id not in self._queries:
            if id not in range(len(self._ledger.questions)):
                raise ArgumentError(f"no query with the id {id!r} has been asked")
            question = self._ledger.questions[id]
            question.point.flags.writeable = False
            factor = question.factor if self._setup.settings.per_factor else None
            self._queries[id] = Query(id, question.point, self._setup.manifold, factor)
        return self._queries[id]

    def tell(self, query: Query, label: Any, point: Any = None) -> None:
        """Give a query's answer. If another `point` was really tested, give that too."""
        id, label = self._open_id(query), as_label(label)
        if point is not None:
            point = self._setup.point(point, "point")
            if np.array_equal(point, query.point):
                point = None
            elif not self._setup.version_space.takes_any_point or query.factor is not None:
                raise ArgumentError(
                    "this run takes answers only at the points it asks about. To answer "
                    "elsewhere, use a version space that takes any labelled point"
                )
        self._answer(Event("tell", id, None, point, label))

    def skip(self, query: Query) -> None:
        """Decline a query. It is not asked again, and costs no label."""
        self._answer(Event("skip", self._open_id(query)))

    def undo(self) -> None:
        """Withdraw the latest answer or skip. Its query is open again."""
        if not (told := self._ledger.told()):
            raise ArgumentError("there is no answer to undo")
        self._record(Event("undo", told[-1].id))
        self._rebuild()

    def result(self) -> Result:
        """Where the run stands. Later answers do not change it."""
        return conclude(self._evidence, self._ledger, self.done)

    def close(self) -> None:
        """Release the journal, so that another learner can write to it."""
        if self._journal:
            self._journal.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self.close()
        except JournalError:
            if failure is None:  # else keep the first failure, which carries the labels
                raise

    def _record(self, *events: Event) -> None:
        if self._journal and events:
            self._journal.append(events)
        for event in events:
            self._ledger.apply(event)

    def _rebuild(self) -> None:
        answers = self._ledger.answers
        self._evidence = Evidence(self._setup, self._frames, answers)
        self._stride = max(self._setup.density.stride, *(c.stride for c in self._evidence.cells))
        self._next: list[Question] | None = None
        self._bound: float | None = None
        self._reached = False
        if self._setup.version_space.guaranteed:
            read = [answer.bound for answer in answers if answer.bound is not None]
            self._bound = read[-1] if read else 1.0
            # Read the bound exactly when an unbroken run would, so that both stop together.
            told = self._ledger.told()
            if self._is_due() or not told or told[-1].bound is not None:
                self._bound, self._reached = read_bound(self._evidence)
                if told and told[-1] is answers[-1] and told[-1].bound is None:
                    self._record(Event("bound", bound=self._bound))

    def _is_due(self) -> bool:
        """Whether to read the bound: more often near the goal, where lateness costs labels."""
        evidence, stride, error = self._evidence, self._stride, self._setup.settings.error
        if error and self._bound is not None and self._bound < 2 * error:
            stride = 1 + stride // 8
        return not evidence.conflict and (self._reached or evidence.n_cuts % stride == 0)

    def _answer(self, event: Event) -> None:
        self._record(event)
        self._next = None
        evidence = self._evidence
        try:
            cuts = evidence.n_cuts
            evidence.add(self._ledger.answers[-1])
            if self._bound is not None and self._is_due():
                if evidence.n_cuts != cuts:
                    self._bound, self._reached = read_bound(evidence)
                self._record(Event("bound", bound=self._bound))
        except KeyboardInterrupt:  # a cell may be half updated
            self._rebuild()
            raise

    def _plan(self, count: int) -> list[Question]:
        waiting = list(self._ledger.open.values())
        return plan.next_questions(self._evidence, count, waiting, self._reached, self._seed)

    def _upcoming(self) -> list[Question]:
        if self._next is None:
            self._next = self._plan(1)
        return self._next

    def _open(self, questions: list[Question]) -> None:
        for question in questions:
            self._record(Event("ask", len(self._ledger.questions), question))
        self._next = None

    def _open_id(self, query: Query) -> int:
        if not isinstance(query, Query):
            raise ArgumentError(f"expected a query from ask() or query(id), not {query!r:.60}")
        questions = self._ledger.questions
        asked = questions[query.id].point if 0 <= query.id < len(questions) else None
        if asked is None or not (asked is query.point or np.array_equal(asked, query.point)):
            raise ArgumentError("this query is not one that this learner asked")
        if query.id not in self._ledger.open and query.id not in self._ledger.withdrawn:
            raise ArgumentError(
                f"query {query.id} is already answered; undo withdraws the latest answer"
            )
        return query.id
