"""`learn`: the learner, driven by an oracle."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import Executor
from typing import Any

from alframe.errors import ArgumentError, Failure, OracleError, Quit, Skip, Undo
from alframe.files.events import Event
from alframe.files.journal import Journal
from alframe.geometry import Array
from alframe.interfaces import Density, Manifold, Oracle, Query, VersionSpace
from alframe.loop import oracle_change, stops
from alframe.loop.asking import MAX_FAILURES_IN_A_ROW, Workers, as_oracle, ask_oracle, cleaning_up
from alframe.loop.examples import read_examples, updates
from alframe.loop.learner import Learner
from alframe.loop.result import Result
from alframe.loop.settings import settings_among, suggesting_keywords
from alframe.report.provenance import oracle_text


@suggesting_keywords
def learn(
    space: Manifold | str,
    oracle: Oracle | Callable[[Array], Any] | str,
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
    restart: bool = False,
    progress: bool = False,
    callback: Callable[[Learner], object] | None = None,
    workers: int = 1,
    keep_busy: bool = False,
    executor: Executor | None = None,
) -> Result:
    """Ask an oracle until a goal is reached or the labels are spent, and return what was learned.

    The settings from `error` to `per_factor` are explained with `Learner`. Give at least one of
    `error`, `failure_below`, `diameter` and `max_labels`.

    Parameters
    ----------
    space : Manifold or str
        What can be asked.
    oracle : callable, Oracle or str
        The black box. A function is called with a point as a 1-D array. It returns True or False,
        a class, or with a `spec` a mapping of measurements. It may raise `Skip`, `Failure`, `Undo`
        or `Quit`.
    restart : bool
        If the journal's oracle has changed and now answers otherwise, begin anew. The old answers
        stay in the file, but no longer count. With an unchanged oracle this does nothing.
    progress : bool
        Show the labels and the bound on standard error.
    callback : callable, optional
        Called with the `Learner` after every answer.
    workers : int
        How many questions are asked at once, at most 1,024. Answers count in the order asked, so
        that a seed gives one run.
    keep_busy : bool
        Start a new question as soon as one ends. A seed then no longer gives one run.
    executor : concurrent.futures.Executor, optional
        Runs the questions in place of threads, such as a Dask client's ``get_executor()``. The
        oracle must be picklable. Ctrl-C waits for the questions that may have started.

    Returns
    -------
    Result

    Raises
    ------
    ArgumentError
        For a bad setting. Nothing has been asked.
    OracleError
        If the oracle raises, fails eight times in a row, never gives its measurements, or has
        changed and disagrees with the journal. The error carries the work so far as ``result``
        and ``learner``, and so does the ``KeyboardInterrupt`` of a Ctrl-C.

    Examples
    --------
    >>> import alframe
    >>> space = alframe.manifold("ranges", parameters={"a": (0, 1), "b": (0, 1)})
    >>> result = alframe.learn(space, lambda x: x[0] > x[1] ** 2, error=0.1, seed=0)
    >>> print(result.status, result.error_bound <= 0.1, result.confidence)
    certified True 0.95
    """
    settings, oracle = settings_among(locals()), as_oracle(oracle, workers)
    if per_factor and not oracle.per_factor:
        raise ArgumentError("per_factor needs an oracle that can answer for a single factor")
    if not (callback is None or callable(callback)):
        raise ArgumentError(f"callback must be a function, not {callback!r}")
    if not (executor is None or isinstance(executor, Executor)):
        raise ArgumentError(
            f"executor must be a concurrent.futures executor, such as a Dask client's "
            f"get_executor(), not {executor!r:.60}"
        )
    with cleaning_up(oracle), _Driven(space, **settings) as learner, _progress(progress) as show:
        learner.listeners = [show, *([callback] if callback else [])]
        try:
            with learner.meeting(oracle, restart):
                learner.reopen_failures()
                if workers == 1 and executor is None:
                    while learner.calls_left > 0 and not learner.done:
                        query = learner.ask()
                        learner.take(query, functools.partial(ask_oracle, oracle, query))
                else:
                    learner.ask_in_parallel(Workers(oracle, workers, executor), workers, keep_busy)
            learner.finish()
        except Quit:
            pass
        except BaseException as error:
            vars(error).update(learner=learner, result=learner.result())
            error.add_note(f"The {learner.n_labels} labels so far are in this error's .result")
            raise
        return learner.result()


class _Driven(Learner):
    """A learner that also deals with what only an oracle does: fail, or answer out of turn."""

    def __init__(self, space: Manifold | str, **settings: Any) -> None:
        super().__init__(space, **settings)
        self.listeners: list[Callable[[Learner], object]] = []
        self._unanswered = self._failures_in_a_row = 0
        self._retried: set[int] = set()

    @property
    def calls_left(self) -> float:
        """A skip is no label, but the call was paid for."""
        return self._run.labels_left - self._unanswered

    @contextlib.contextmanager
    def meeting(self, oracle: Oracle, restart: bool) -> Iterator[None]:
        self._oracle, archive = (oracle_text(oracle), oracle.assumptions()), self._archive
        if not (archive.journal and archive.is_writable):
            yield
            return
        with archive.meeting(oracle) as fingerprint:
            self._compare(oracle, fingerprint, restart)
            yield

    def _compare(self, oracle: Oracle, fingerprint: str, restart: bool) -> None:
        """Make sure that the journal's answers are this oracle's too."""
        ledger, data = self._ledger, {"fingerprint": fingerprint}
        if ledger.oracle == data["fingerprint"] and not ledger.dispute:
            return
        is_known = ledger.oracle in (None, data["fingerprint"])
        if not (is_known or self._run.lacks_numbers):
            dispute = oracle_change.disagreement(self._run, oracle, fingerprint, self._archive.add)
            data |= {"dispute": dispute} if dispute else {}
        if restart and "dispute" in data:
            self._archive.add(Event("restart", data={"fingerprint": data["fingerprint"]}))
            self._archive.add(
                *updates(self._setup, read_examples(self._setup, self._reader), ledger)
            )
        elif ledger.oracle is None:
            self._archive.add(Event("oracle", data=data), durable=False)
            return
        else:
            self._archive.add(Event("oracle", data=data))
        self._replay()
        if ledger.dispute:
            raise OracleError(ledger.dispute)

    def reopen_failures(self) -> None:
        """Ask again where the oracle broke down, and everywhere if it never gave a number."""
        run, told = self._run, self._ledger.told()
        answered = {entry.question.key for entry in told if not entry.skipped}
        failed = [
            e for e in told if run.lacks_numbers or (e.failed and e.question.key not in answered)
        ]
        is_settled = stops.goal_reached(run) and run.evidence.n_audits >= self._setup.audit
        if failed and (run.lacks_numbers or not (stops.stop_at_once(run) or is_settled)):
            # Of several tries at one point, the first stands for all.
            firsts = {entry.question.key: entry for entry in reversed(failed)}.values()
            self._retried = {entry.id for entry in firsts if entry.id is not None}
            self._archive.add(*(Event("retract", e.position) for e in failed if e not in firsts))
            self._archive.add(*(Event("retry", id) for id in sorted(self._retried)))
            self._replay()

    def finish(self) -> None:
        if ending := stops.no_numbers(self._run):
            raise OracleError(ending.reason)
        if self.calls_left <= 0 and not self.done:
            self._archive.add(Event("spent", data=int(self._setup.settings.max_labels or 0)))

    def take(self, query: Query, answer: Callable[[], Any]) -> None:
        try:
            self.tell(query, answer())
            self._failures_in_a_row = 0
        except Skip as skip:
            self._unanswered += 1
            self._answer(Event("fail" if isinstance(skip, Failure) else "skip", query.id))
            # A place where the oracle always fails must not stop every later run at its start.
            self._failures_in_a_row += isinstance(skip, Failure) and query.id not in self._retried
            if self._failures_in_a_row >= MAX_FAILURES_IN_A_ROW:
                raise OracleError(
                    f"the oracle failed {self._failures_in_a_row} times in a row. The next run "
                    f"asks those questions again. The last failure: {skip}"
                ) from None
        except Undo:
            with contextlib.suppress(ArgumentError):  # nothing to undo yet
                self.undo()
        for listener in self.listeners:
            listener(self)

    def ask_in_parallel(self, pool: Workers, workers: int, keep_busy: bool) -> None:
        """Each answer is stored as it arrives. Unless `keep_busy`, it counts in the order asked."""
        waiting: dict[int, Callable[[], None]] = {}

        def more() -> list[Query]:
            count = int(min(workers, self.calls_left))
            if count <= len(pool.running) or (pool.running and not keep_busy):
                return []
            queries = [query for query in self.ask_batch(count) if query.id not in pool.running]
            return queries[: count - len(pool.running)]

        def has_its_turn(id: int) -> bool:
            return keep_busy or all(id < other for other in pool.running)

        def arrive(query: Query, answer: Callable[[], Any]) -> None:
            waiting[query.id] = functools.partial(self.take, query, answer)
            if not has_its_turn(query.id):
                with contextlib.suppress(Exception):  # it is raised again in its turn
                    self._archive.add(self._told(query, answer())._replace(kind="hold"))
            with contextlib.ExitStack() as steps:  # each runs even if one before it raises
                for id in sorted(filter(has_its_turn, waiting), reverse=True):
                    steps.callback(waiting.pop(id))

        pool.run(more, arrive)


@contextlib.contextmanager
def _progress(wanted: bool) -> Iterator[Callable[[Learner], None]]:
    if not wanted:
        yield lambda _: None
        return
    from rich.console import Console

    console = Console(stderr=True)
    with console.status("starting") as status:

        def show(learner: Learner) -> None:
            text = f"{learner.n_labels} labels"
            if (bound := learner.error_bound) is not None:
                text += f", bound {bound:.3g}"
            if (estimate := learner.estimated_error) is not None:
                text += f", the model's guess at its error {estimate:.2g}"
            status.update(text)
            if not console.is_terminal and learner.n_labels % 50 == 0:
                console.print(text, highlight=False)

        yield show
