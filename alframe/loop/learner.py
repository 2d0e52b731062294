"""The loop, as ask and tell."""

from __future__ import annotations

import secrets
import warnings
from typing import Any, Self

import numpy as np

from alframe.errors import AlframeError, ArgumentError, JournalError
from alframe.files.events import Event
from alframe.files.journal import Journal
from alframe.geometry import Array
from alframe.interfaces import Manifold, Query, Question, Role
from alframe.loop.answers import AnswerReader
from alframe.loop.checks import point_out_trouble
from alframe.loop.conclusion import conclude
from alframe.loop.examples import news, read_examples
from alframe.loop.ledger import Ledger
from alframe.loop.resuming import resume
from alframe.loop.setup import Setup
from alframe.loop.state import State
from alframe.options import require_whole
from alframe.results.result import Result


class Learner:
    """Asks questions about a manifold and takes their answers.

    It stops on the first of `error`, `diameter` and `max_labels`; give at least one. The other
    settings are `density`, `version_space`, `spec`, `classes`, `seed`, `examples`, `tolerance`,
    `audit`, `noise`, `confidence`, `journal`, `search` and `per_factor`.
    """

    def __init__(self, space: Manifold | str, **settings: Any) -> None:
        self._setup = setup = Setup.build(space, settings)
        self._reader = AnswerReader(setup.classes, setup.spec)
        self._ledger, self._notes = Ledger(), list[str]()
        self._queries: dict[int, Query] = {}
        self._next: list[Question] | None = None
        self._journal = None
        examples = read_examples(setup, self._reader)
        seed, journal = setup.settings.seed, setup.settings.journal
        self._context = setup.context(secrets.randbits(63) if seed is None else int(seed), {})
        try:
            if journal is not None:
                State(setup, self._context, self._ledger)  # what it refuses must leave no file
                self._journal = Journal.own(journal)
                self._context, self._notes = resume(
                    self._journal, setup, self._context, self._ledger
                )
                self._require_lengths()
            # These waited for slower ones when the last run was killed.
            held = sorted(self._ledger.held.items())
            self._record(*(event._replace(kind="tell") for _, event in held), durable=False)
            self._record(*news(setup, examples, self._ledger))
            self._state = State(setup, self._context, self._ledger)
            if self._state.checks and not self._is_reading:
                point_out_trouble(self._state.checks, self._state.evidence)
            self._settle()
        except BaseException:
            self.close()
            raise
        for note in self._notes:
            warnings.warn(note, stacklevel=2)

    @property
    def done(self) -> bool:
        """Whether there is nothing more to ask."""
        if self._state.evidence.conflict or self._state.labels_left <= 0:
            return True
        return not self._ledger.open and not self._upcoming()

    @property
    def n_labels(self) -> int:
        return self._state.evidence.n_labels

    @property
    def error_bound(self) -> float | None:
        """The latest bound that was read, to show progress. `result()` reads it afresh."""
        return None if self._state.evidence.refutation else self._state.bound

    @property
    def estimated_error(self) -> float | None:
        """The model's latest guess at its error, to show progress. It is no bound."""
        estimates = self._state.gauge.estimates
        return estimates[-1][1] if estimates else None

    @property
    def certificate(self) -> Any:
        """For planes, a live `Certificate`, for experiments. It changes with every answer."""
        if (certificate := getattr(self._state.evidence.hypotheses, "certificate", None)) is None:
            raise ArgumentError("only a version space for planes has a certificate")
        return certificate

    @property
    def pending(self) -> list[Query]:
        """The queries that have been asked and await their answers."""
        return [self.query(id) for id in self._ledger.open]

    def ask(self) -> Query:
        """The next query. It stays the same until it is told or skipped."""
        if not self._next and self.done:
            raise AlframeError("the run is done, so there is nothing to ask; see result()")
        if not self._ledger.open:
            self._open(self._upcoming())
        return self.query(next(iter(self._ledger.open)))

    def ask_batch(self, k: int, *, new: bool = False) -> list[Query]:
        """Up to `k` queries, the open ones first, that can be answered in any order.

        With `new`, only queries that were not open before, so that no one else holds them.
        """
        require_whole("k", k, 1)
        if self.done:
            return []
        first = len(self._ledger.open) if new else 0
        self.ask()
        while (lacking := first + k - len(self._ledger.open)) > 0:
            if not (more := self._state.questions(lacking)):
                break
            self._open(more)
        return self.pending[first : int(min(first + k, self._state.labels_left))]

    def query(self, id: int) -> Query:
        """A query by its id, such as one that was asked before a restart."""
        if id not in self._queries:
            if id not in range(len(self._ledger.questions)):
                raise ArgumentError(f"no query with the id {id!r} has been asked")
            asked, setup = self._ledger.questions[id], self._setup
            asked.point.flags.writeable = False
            query = Query(id, asked.point, setup.manifold, asked.part, setup.classes, setup.spec)
            self._queries[id] = query
        return self._queries[id]

    def tell(self, query: Query, label: Any, point: Any = None) -> None:
        """Give a query's answer: a label, a class, or with a `spec` the measurements by name.

        If another `point` was really tested, give that too.
        """
        self._answer(self._told(query, label, point))

    def skip(self, query: Query) -> None:
        """Decline a query. It is not asked again, and costs no label."""
        self._answer(Event("skip", self._open_id(query)))

    def undo(self, id: int | None = None) -> Query:
        """Withdraw the answer or skip of a query, by default the latest. It is open again."""
        told = {e.id: e.position for e in self._ledger.all_entries() if e.id is not None}
        if id is None and not told:
            raise ArgumentError("there is no answer to undo")
        if id is not None and self.query(id).id not in told:
            raise ArgumentError(f"query {id} has no answer to undo")
        latest = max(told, key=told.__getitem__)
        self._record(Event("undo", latest) if id is None else Event("reopen", int(id)))
        self._reader.lengths = self._stored_lengths()
        self._rebuild()
        return self.query(latest if id is None else id)

    def result(self) -> Result:
        """Where the run stands. Later answers do not change it."""
        return conclude(self._state, self.done, self._notes)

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

    @property
    def _is_reading(self) -> bool:
        return bool(self._journal and self._journal.read_only)

    def _stored_lengths(self) -> dict[str, int]:
        stored = AnswerReader(self._setup.classes, self._setup.spec)
        for entry in self._ledger.entries:
            if entry.measurements:
                stored.remember(entry.measurements)
        return stored.lengths

    def _require_lengths(self) -> None:
        for name, length in self._stored_lengths().items():
            if self._reader.lengths.setdefault(name, length) != length:
                raise ArgumentError(f"examples: {name!r} has {length} numbers in the journal")

    def _told(self, query: Query, answer: Any, point: Any = None) -> Event:
        id, (label, measurements) = self._open_id(query), self._reader.read(answer)
        tested = None if point is None else self._tested(query, point)
        if measurements:
            self._reader.remember(measurements)
        return Event("tell", id, None, tested, label, measurements)

    def _tested(self, query: Query, given: Any) -> Array | None:
        point = self._setup.point(given, "point", or_near=True)
        if np.array_equal(point, query.point):
            return None
        if not self._setup.version_space.takes_any_point or query.factor is not None:
            raise ArgumentError(
                "this run takes answers only at the points it asks about. To answer "
                "elsewhere, use a version space that takes any labelled point"
            )
        return point

    def _record(self, *events: Event, durable: bool = True) -> None:
        if self._journal and events:
            self._journal.append(events, durable)
        for event in events:
            self._ledger.apply(event)

    def _answer(self, event: Event) -> None:
        entries = self._ledger.entries
        count = len(entries)
        self._record(event, durable=event.id not in self._ledger.held)
        if len(entries) == count or entries[-1].id != event.id:  # set aside, or a correction
            self._rebuild()
            return
        self._next = None
        try:
            bound, estimate = self._state.add(entries[-1])
            if bound is not None or estimate is not None:
                self._record(Event("bound", bound=bound, estimate=estimate), durable=False)
            if self._state.checks:
                self._settle()
        except KeyboardInterrupt:  # the hypotheses may be half updated
            self._rebuild()
            raise

    def _rebuild(self) -> None:
        self._state = State(self._setup, self._context, self._ledger)
        self._settle()

    def _settle(self) -> None:
        """Begin a check if one is due. It is recorded first, since it may pass at no cost."""
        self._next = None
        state = self._state
        if not state.checks or self._is_reading or state.evidence.hypotheses.searching:
            return
        if state.reached or state.evidence.conflict or state.trouble:
            return
        share = state.checks.share_now(state.gauge.estimates, stuck=False)
        if not (share or self._ledger.open or (state.check and state.check.running)):
            stuck = all(question.role is Role.AUDIT for question in self._upcoming())
            share = state.checks.share_now(state.gauge.estimates, stuck)
        if share:
            data, rule = state.checks.begin(share)
            self._end_check()
            self._record(Event("check", data=data))
            state.checks.began(rule)
            self._next = None

    def _end_check(self) -> None:
        if self._ledger.check:
            check = self._state.check
            outcome = {"n": check.n, "mistakes": check.mistakes.total()} if check else {}
            self._record(Event("checked", data=outcome), durable=False)
        if self._state.checks:
            self._state.checks.current = None

    def _upcoming(self) -> list[Question]:
        if self._next is None:
            self._next = self._state.questions(1)
        return self._next

    def _open(self, questions: list[Question]) -> None:
        if self._ledger.checks and questions[0].role is Role.CUT:
            check = self._state.check
            if not check or check.failed:  # the run is back to learning
                self._end_check()
        for question in questions:
            self._record(Event("ask", len(self._ledger.questions), question), durable=False)
        self._next = None

    def _open_id(self, query: Query) -> int:
        if not isinstance(query, Query):
            raise ArgumentError(f"expected a query from ask() or query(id), not {query!r:.60}")
        questions = self._ledger.questions
        asked = questions[query.id].point if 0 <= query.id < len(questions) else None
        if asked is None or not (asked is query.point or np.array_equal(asked, query.point)):
            raise ArgumentError("this query is not one that this learner asked")
        if query.id not in self._ledger.open and query.id not in self._ledger.withdrawn:
            raise ArgumentError(f"query {query.id} is already answered; undo withdraws an answer")
        return query.id
