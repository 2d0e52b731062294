"""The loop, as ask and tell."""

from __future__ import annotations

import contextlib
import os
import secrets
import warnings
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from alframe.errors import AlframeError, ArgumentError, JournalError
from alframe.files.events import Event
from alframe.files.journal import Journal
from alframe.geometry import Array
from alframe.interfaces import (
    Density,
    Hypotheses,
    Manifold,
    Oracle,
    Query,
    Question,
    Role,
    VersionSpace,
)
from alframe.loop import stops
from alframe.loop.aiming import require_objective
from alframe.loop.answers import AnswerReader
from alframe.loop.archive import Archive
from alframe.loop.asking import as_oracle
from alframe.loop.conclusion import conclude
from alframe.loop.counts import FOR_LEARNING
from alframe.loop.examples import read_examples, updates
from alframe.loop.ledger import Ledger
from alframe.loop.oracle_change import NOT_COMPARED
from alframe.loop.past_checks import heed_checks
from alframe.loop.result import Result
from alframe.loop.run import Run
from alframe.loop.settings import settings_among, suggesting_keywords
from alframe.loop.setup import Setup
from alframe.loop.stages import next_questions
from alframe.options import require_whole
from alframe.report.outcome import Status
from alframe.report.provenance import oracle_text


class Learner:
    """Asks questions about a space and takes their answers, one `ask` and `tell` at a time.

    Use it where the answers come from outside your program. `learn` drives one with an oracle.
    Give at least one of `error`, `failure_below`, `diameter` and `max_labels`; the run stops at
    the first that is reached.

    Parameters
    ----------
    space : Manifold or str
        What can be asked, such as ``alframe.manifold("ranges", parameters=...)``.
    error : float, optional
        Stop once a wrong prediction is shown to be at most this likely. Where random points must
        show that, it is at least 1e-5.
    failure_below : float, optional
        Stop once the probability of failure is shown to be below this, or above it.
    max_labels : int, optional
        Never take more answers than this, with those of a check, the audit and votes. `learn`
        counts the oracle's skips and failures against it too.
    design : mapping, optional
        Aims the questions. ``{"failure_below": p}`` seeks all settings whose units fail so seldom.
        With ``"minimize"`` or ``"maximize"`` and the name of a measurement or a setting, it seeks
        the best of them, and ``{"minimize": "failure_probability"}`` seeks the highest yield. It
        needs `max_labels`. A measurement's name is checked at the first run that gives numbers.
    at : mapping, optional
        With `failure_below`, the settings of the one design that is to be bounded.
    spec : mapping, optional
        Limits on measurements, such as ``{"delay": {"max": 6e-10, "unit": "s"}}``. An answer then
        maps each name to a number or an array, and is a yes if all keep their limits. NaN fails.
    classes : sequence, optional
        The names that an answer may take in place of no and yes, at most 1,000. Of two, the
        second is yes.
    chance : float, optional
        For answers that scatter: seek the region where at least this share of runs pass.
    density : Density or str, optional
        Where the points that matter lie. By default it is the space's own measure.
    version_space : VersionSpace or str, optional
        The method, and with it what is assumed about the region. On ranges the default is
        ``"smooth"``, which assumes nothing.
    examples : optional
        Answers that you have already, at no cost in labels: (point, answer) pairs, or a table with
        a column for each parameter and one named ``label``, or one for each measurement. For a
        pool, also a mapping from row numbers to answers, or a pandas Series. One outside the space
        is set aside with a warning. A journal keeps them, and another answer at the same point
        replaces the stored one.
    journal : path or Journal, optional
        A file that keeps every answer. The same call resumes from it.
    seed : int, optional
        Makes the run repeatable. A journal keeps the seed that it was started with.
    confidence : float
        The probability with which a bound from random points, or under `noise`, holds.
    noise : float
        The most that the probability of a wrong answer is, anywhere and independently.
    tolerance : float, optional
        For a proof, how near the boundary answers may be wrong. For planes it is an angle in
        radians, and for ``monotone`` and ``convex`` a share of each range. By default only float64
        rounding is allowed for. For planes, 1e-6 suits a float32 model, and an instrument needs its
        resolution over half the range.
    audit : int, optional
        How many proven points to ask at the end, at most 10,000. The default is 20, or a tenth of
        a small grid and at least 3.
    diameter : float, optional
        For planes, stop once no two possible normals are farther apart than this angle.
    search : int, optional
        For planes on a product, the most tries to find a first yes. The default is 4,096.
    per_factor : bool
        For planes on a product, the oracle labels the one factor ``query.factor``, as in the paper.

    Raises
    ------
    ArgumentError
        For a bad setting, one that does nothing with the version space, or components that do
        not work together.
    JournalError
        If the journal cannot be opened, or belongs to another study.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"volts": (0, 2)})
    >>> learner = alframe.Learner(space, max_labels=15, seed=0)
    >>> while not learner.done:
    ...     query = learner.ask()
    ...     learner.tell(query, query.values["volts"] > 1.3)
    >>> learner.result().classifier.predict([[1.0], [1.5]]).tolist()
    [False, True]
    """

    @suggesting_keywords
    def __init__(
        self,
        space: Manifold | str,
        *,
        error: float | None = None,
        failure_below: float | None = None,
        max_labels: int | None = None,
        design: Mapping[str, Any] | None = None,
        at: Mapping[str, Any] | None = None,
        spec: Mapping[str, Any] | None = None,
        classes: Sequence[str | int | float] | None = None,
        chance: float | None = None,
        density: Density | str | None = None,
        version_space: VersionSpace | str | None = None,
        examples: Any = None,
        journal: str | os.PathLike[str] | Journal | None = None,
        seed: int | None = None,
        confidence: float = 0.95,
        noise: float = 0.0,
        tolerance: float | None = None,
        audit: int | None = None,
        diameter: float | None = None,
        search: int | None = None,
        per_factor: bool = False,
    ) -> None:
        self._setup = setup = Setup.build(space, settings_among(locals()))
        self._reader = AnswerReader(setup.classes, setup.spec)
        self._queries: dict[int, Query] = {}
        self._next: list[Question] | None = None
        self._oracle: tuple[str | None, Sequence[str]] = None, ()  # its caption and assumptions
        self._period: tuple[datetime, datetime] | None = None
        given = read_examples(setup, self._reader)
        self._archive = archive = Archive(
            setup, secrets.randbits(63) if seed is None else int(seed)
        )
        try:
            if journal is not None:
                Run(archive)  # what it refuses must leave no file
                archive.open(own := Journal.own(journal))
                self._period = own.period
            # These waited for slower ones when the last run was killed.
            held = sorted(self._ledger.held.items())
            archive.add(*(event._replace(kind="tell") for _, event in held), durable=False)
            archive.add(*updates(setup, given, self._ledger))
            self._latest_run = Run(archive)
            require_objective(self._run)
            if self._run.schedule and archive.is_writable:
                self._run.schedule.warn_of_cost()
            self._begin_test_if_due()
        except BaseException:
            self.close()
            raise
        for note in archive.notes:
            warnings.warn(note, stacklevel=3)

    @property
    def done(self) -> bool:
        """Whether there is nothing more to ask."""
        if stops.stop_at_once(self._run):
            return True
        return not self._ledger.open and not self._upcoming()

    @property
    def n_labels(self) -> int:
        """How many answers it has taken. Examples and skips do not count."""
        return self._run.evidence.counts.labels

    @property
    def error_bound(self) -> float | None:
        """The latest bound that was read, to show progress. `result()` reads it afresh."""
        return (
            None if self._run.objection or self._run.evidence.refutation else self._run.error_bound
        )

    @property
    def estimated_error(self) -> float | None:
        """The model's latest guess at its error, to show progress. It is no bound."""
        estimates = self._run.readings.estimates
        return estimates[-1][1] if estimates else None

    @property
    def hypotheses(self) -> Hypotheses:
        """What the version space knows, for experiments. It changes with every answer."""
        return self._run.evidence.hypotheses

    @property
    def pending(self) -> list[Query]:
        """The queries that have been asked and await their answers."""
        return [self.query(id) for id in self._ledger.open]

    def ask(self) -> Query:
        """The next query. It stays the same until it is told or skipped.

        Returns
        -------
        Query
            It has an `id`, a `point`, its `values` by name, and in a pool its `index`.

        Raises
        ------
        AlframeError
            If the run is `done`.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> learner.ask().id, learner.ask().id
        (0, 0)
        """
        if self.done:
            raise AlframeError("the run is done, so there is nothing to ask; see result()")
        if not self._ledger.open:
            self._open(self._upcoming())
        return self.query(next(iter(self._ledger.open)))

    def ask_batch(self, k: int, *, new: bool = False) -> list[Query]:
        """Several queries, the open ones first, that can be answered in any order.

        Parameters
        ----------
        k : int
            The most to give.
        new : bool
            Give only queries that were not open before, so that no other station holds them.

        Returns
        -------
        list of Query
            It may have fewer than `k`, and is empty once the run is done.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> [query.id for query in learner.ask_batch(2)], learner.ask_batch(1, new=True)[0].id
        ([0, 1], 2)
        """
        require_whole("k", k, 1)
        if self.done:
            return []
        first = len(self._ledger.open) if new else 0
        self.ask()
        while (lacking := first + k - len(self._ledger.open)) > 0:
            if not (more := next_questions(self._run, lacking)):
                break
            self._open(more)
        return self.pending[first : int(min(first + k, self._run.labels_left))]

    def query(self, id: int) -> Query:
        """A query by its id, such as one that was asked before a restart.

        Parameters
        ----------
        id : int
            The query's `id`.

        Returns
        -------
        Query

        Raises
        ------
        ArgumentError
            If no such query has been asked.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> learner.ask() is learner.query(0)
        True
        """
        if id not in self._queries:
            if id not in range(len(self._ledger.questions)):
                raise ArgumentError(f"no query with the id {id!r} has been asked")
            asked, setup = self._ledger.questions[id], self._setup
            asked.point.setflags(write=False)
            parts = asked.part, setup.classes, setup.spec, self._run.evidence.context.seed
            self._queries[id] = Query(id, asked.point, setup.manifold, *parts)
        return self._queries[id]

    def tell(self, query: Query, label: Any, point: Any = None) -> None:
        """Give a query's answer. With a journal, it is on disk when this returns.

        Parameters
        ----------
        query : Query
            An open one, from `ask`, `ask_batch` or `query`.
        label : bool, class or dict
            True, False, 1 or 0; one of the `classes`; or with a `spec` the measurements by name, of
            up to a million numbers in all.
        point : array or dict, optional
            The point that was really tested, if it is another. ``"box"`` and ``"simplex"`` refuse
            that. It may lie up to a twentieth of a range outside a limit, and a proof then assumes
            that its shape holds there too. A check's point that was tested elsewhere counts as a
            mistake. If a bench can set only certain values, give its parameters a ``step``.

        Raises
        ------
        ArgumentError
            If the query is not open, or the answer or the point does not fit. Nothing is changed,
            so it can be told again.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> learner.tell(learner.ask(), True, point={"a": 0.75})
        >>> learner.result().history.points.tolist()
        [[0.75]]
        """
        self._answer(self._told(query, label, point))

    def skip(self, query: Query) -> None:
        """Decline a query. It is not asked again, and costs no label.

        Parameters
        ----------
        query : Query
            An open one.

        Raises
        ------
        ArgumentError
            If the query is not open.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> learner.skip(learner.ask())
        >>> learner.ask().id, learner.n_labels
        (1, 0)
        """
        self._answer(Event("skip", self._open_id(query)))

    def undo(self, id: int | None = None) -> Query:
        """Withdraw the answer or skip of a query. All other answers are replayed.

        Parameters
        ----------
        id : int, optional
            The query, by default the latest that was answered. `Result.suspects` and
            ``result.history.ids`` have such ids.

        Returns
        -------
        Query
            That query, which is open again.

        Raises
        ------
        ArgumentError
            If there is no such answer.

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> learner.tell(learner.ask(), True)
        >>> learner.undo().id, learner.n_labels
        (0, 0)
        """
        told = {e.id: e.position for e in self._ledger.all_entries() if e.id is not None}
        if id is None and not told:
            raise ArgumentError("there is no answer to undo")
        if id is not None and self.query(id).id not in told:
            raise ArgumentError(f"query {id} has no answer to undo")
        latest = max(told, key=told.__getitem__)
        self._archive.add(Event("undo", latest) if id is None else Event("reopen", int(id)))
        self._replay()
        return self.query(latest if id is None else id)

    def result(self, oracle: Oracle | Callable[[Array], Any] | None = None) -> Result:
        """Where the run stands. Later answers do not change it.

        Parameters
        ----------
        oracle : callable or Oracle, optional
            It is not asked. If it is not the one whose answers the journal holds, the result
            claims no bound.

        Returns
        -------
        Result

        Examples
        --------
        >>> import alframe
        >>> space = alframe.manifold("ranges", parameters={"a": (0, 1)})
        >>> learner = alframe.Learner(space, max_labels=10, seed=0)
        >>> print(learner.result().status)
        running
        """
        oracle = None if oracle is None else as_oracle(oracle, 1)
        of_oracle = (oracle_text(oracle), oracle.assumptions()) if oracle else self._oracle
        result = conclude(self._run, self._archive, self.done, *of_oracle, self._period)
        ledger = self._ledger
        if oracle and ledger.oracle not in (None, ledger.oracle_of(oracle.fingerprint())):
            result.withdraw(*stops.withdrawn(self._run) or (Status.RUNNING, NOT_COMPARED))
        heed_checks(result, self._archive)  # one may have been killed before its end
        self._archive.results.add(result)
        return result

    def close(self) -> None:
        """Release the journal for another learner to write to, as leaving a `with` block does."""
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            self.close()
        except JournalError:
            if failure is None:  # else keep the first failure, which carries the labels
                raise

    def __del__(self) -> None:
        with contextlib.suppress(JournalError, AttributeError):
            self.close()

    @property
    def _ledger(self) -> Ledger:
        return self._archive.ledger

    @property
    def _run(self) -> Run:
        if self._latest_run.revision != self._archive.revision:
            self._replay()
        return self._latest_run

    def _told(self, query: Query, answer: Any, point: Any = None) -> Event:
        id, (label, measurements) = self._open_id(query), self._reader.read(answer)
        tested = None if point is None else self._tested(query, point)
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

    def _answer(self, event: Event) -> None:
        """The way of every answer: into the journal and the ledger, and from there into the run."""
        run, entries = self._run, self._ledger.entries
        count, now = len(entries), datetime.now(UTC)
        self._period = self._period[0] if self._period else now, now
        self._archive.add(event, durable=event.id not in self._ledger.held)
        if len(entries) == count or entries[-1].id != event.id:  # set aside, or a correction
            self._replay()
            return
        self._next = None
        try:
            bound, estimate = run.add(entries[-1])
            if bound is not None or estimate is not None:
                self._archive.add(Event("bound", bound=bound, estimate=estimate), durable=False)
            self._begin_test_if_due()
        except KeyboardInterrupt:  # the hypotheses may be half updated
            self._replay()
            raise

    def _replay(self) -> None:
        self._latest_run, self._next = Run(self._archive), None
        self._begin_test_if_due()

    def _begin_test_if_due(self) -> None:
        run, schedule = self._run, self._run.schedule
        if not (schedule and self._archive.is_writable) or run.evidence.is_searching:
            return
        if run.lacks_numbers or (stops.stop_asking | stops.stop_learning)(run):
            return
        has_begun = schedule.begin_if_due(is_stuck=False)
        is_idle = not (has_begun or self._ledger.open or (run.test and run.test.is_running))
        if is_idle and all(question.role is Role.AUDIT for question in self._upcoming()):
            has_begun = schedule.begin_if_due(is_stuck=True)
        if has_begun:
            self._next = None

    def _upcoming(self) -> list[Question]:
        if self._next is None:
            self._next = next_questions(self._run, 1)
        return self._next

    def _open(self, questions: list[Question]) -> None:
        schedule, test = self._run.schedule, self._run.test
        if schedule and questions[0].role in FOR_LEARNING and (not test or test.failed):
            schedule.end()  # the run is back to learning
        for question in questions:
            self._archive.add(Event("ask", len(self._ledger.questions), question), durable=False)
        self._next = None

    def _open_id(self, query: Query) -> int:
        if not isinstance(query, Query):
            raise ArgumentError(f"expected a query from ask() or query(id), not {query!r:.60}")
        questions = self._ledger.questions
        asked = questions[query.id].point if 0 <= query.id < len(questions) else None
        if asked is None or not (asked is query.point or np.array_equal(asked, query.point)):
            raise ArgumentError("this query is not one that this learner asked")
        if query.id not in self._ledger.open and query.id not in self._ledger.unasked:
            raise ArgumentError(f"query {query.id} is already answered; undo withdraws an answer")
        return query.id
